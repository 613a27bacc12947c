// The time at which what is observed happens. Timeouts and retention go by the real time, not by this.

let replayedTime: number | undefined;
let lateTime: number | undefined;

/** Epoch milliseconds. */
export const now = (): number => lateTime ?? replayedTime ?? Date.now();

/** Milliseconds for measuring a duration, which a change of the system's time does not disturb. */
export const monotonicNow = (): number => lateTime ?? replayedTime ?? performance.now();

/** Stops the clock at a time of the past, for a replay. `undefined` lets it run again. */
export function setClock(time: number | undefined): void {
  replayedTime = time;
}

/** Reports, synchronously, something that happened at `time` and is learnt of only now. With no time, it is now. */
export function at(time: number | undefined, report: () => void): void {
  const outer = lateTime;
  lateTime = time;
  try {
    report();
  } finally {
    lateTime = outer;
  }
}

/** Inside `at`, its time. */
export const backdatedTo = (): number | undefined => lateTime;
