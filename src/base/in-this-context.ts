import { AsyncResource } from 'node:async_hooks';
import { context } from '@opentelemetry/api';

/** What is put off still runs in the trace and the conversation that it came from. Either `bind` takes ten times as long. */
export function inThisContext<Args extends unknown[]>(work: (...args: Args) => void): (...args: Args) => void {
  const [resource, active] = [new AsyncResource('otel-compaction'), context.active()];
  return (...args) => resource.runInAsyncScope(() => context.with(active, work, undefined, ...args));
}
