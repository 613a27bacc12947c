// The time at which what is observed happens. Timeouts and retention go by the real time, not by this.

let replayedTime: number | undefined;

/** Epoch milliseconds. */
export const now = (): number => replayedTime ?? Date.now();

/** Milliseconds for measuring a duration, which a change of the system's time does not disturb. */
export const monotonicNow = (): number => replayedTime ?? performance.now();

/** Stops the clock at a time of the past, for a replay. `undefined` lets it run again. */
export function setClock(time: number | undefined): void {
  replayedTime = time;
}
