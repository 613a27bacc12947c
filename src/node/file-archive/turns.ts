/** Node's file calls and DNS look-ups share one pool of threads, 4 by default, and a sync holds one for long. */
const MAX_AT_ONCE = 2;

const waiting: (() => void)[] = [];
let running = 0;

/** Runs disk work in its turn, which all archives of the process share, so that the host's own is never queued behind it. */
export async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  if (running < MAX_AT_ONCE) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}
