import type { TimeRange } from '../../model/item.js';

export interface LostSpan {
  readonly time: TimeRange | undefined;
  readonly isSummary: boolean;
}

/**
 * The range of the lost items, which are in the order of the history. A bound is known only if the item at that end
 * has one, and a summary with no known start may reach back before any other item.
 */
export function timeRangeOf(lost: readonly LostSpan[]): TimeRange {
  let start = lost[0]?.time?.start;
  let end = lost.at(-1)?.time?.end;
  for (const { time, isSummary } of lost) {
    if (start !== undefined)
      start = time?.start === undefined ? (isSummary ? undefined : start) : Math.min(start, time.start);
    if (end !== undefined && time?.end !== undefined) end = Math.max(end, time.end);
  }
  return { start, end };
}
