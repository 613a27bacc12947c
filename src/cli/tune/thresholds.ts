// Which thresholds are worth trying, and which the model can take.

import { median } from '../../base/lists.js';
import { listingOf } from '../cost/prices.js';
import type { Replay } from '../cost/replay.js';

/** The largest request that a history's model is known to take. */
export type Room = (replay: Replay) => number;

/** A listed window also has to hold the reply, for which OpenAI keeps back a third. */
const USABLE_SHARE = 0.65;
/** A threshold nearer than this to what a summary leaves is met again at once. */
const HEADROOM = 1.3;
const ROUND_NUMBERS = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
const MAX_THRESHOLDS = 10;

/** What the model has really answered fits. More is assumed only of a listed window, and while nothing has overflowed. */
export function roomOf(replays: readonly Replay[], hasOverflowed: boolean): Room {
  const rooms = new Map<string | undefined, number>();
  for (const { habits } of replays) {
    for (const { call } of habits.course.steps) {
      const listed = hasOverflowed ? 0 : USABLE_SHARE * (listingOf(call).window ?? 0);
      rooms.set(call.model, Math.max(rooms.get(call.model) ?? 0, listed, call.input));
    }
  }
  return ({ habits }) => rooms.get(habits.course.steps.at(-1)?.call.model) ?? 0;
}

/** From a little above what a summary leaves, to the model's window or to where nothing is compacted any more. */
export function ladderOf(replays: readonly Replay[], room: Room, lowest: number): number[] {
  const sizeOf = ({ habits: { course, work } }: Replay): number =>
    work.reduce((size, { added }) => size + added, course.base);
  const [longest] = replays.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  if (!longest) return [];
  const left = median(replays.flatMap(({ habits }) => [...habits.summaries.keys()].map(({ input }) => input)));
  const { base } = longest.habits.course;
  const from = HEADROOM * (left ?? base + (sizeOf(longest) - base) / 20);
  const all = [2, 3, 4, 5, 6].flatMap((power) => ROUND_NUMBERS.map((each) => Math.round(each * 10 ** power)));
  const open = all.filter(
    (each) => each >= lowest && longest.sizeAt(each) >= from && longest.sizeAt(each) <= room(longest),
  );
  const useful = open.filter((_, at) => at === 0 || longest.sizeAt(open[at - 1] as number) < sizeOf(longest));
  const stride = Math.ceil(useful.length / MAX_THRESHOLDS);
  return useful.filter((_, at) => (useful.length - 1 - at) % stride === 0);
}
