// Prints the longest delay of the event loop, in milliseconds, in a large app that does nothing.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';

await import('@google/adk');
const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
await setTimeout(25_000);
console.log(delays.max / 1e6);
