import { setImmediate } from 'node:timers/promises';

const TURN_MS = 10;

/** Await what it gives between steps of a long job, to let the host's own work run. */
export function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    if (performance.now() - since < TURN_MS) return undefined;
    return setImmediate().then(() => {
      since = performance.now();
    });
  };
}
