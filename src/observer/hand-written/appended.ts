import { readItems } from '../../formats/history.js';
import type { Item } from '../../model/item.js';
import type { CompactionFacts } from '../../model/observation.js';

/**
 * What the loop pushed to its list while a compaction ran. None, where the compaction may have pushed it itself.
 * `entries` is the list as it began, and `live` the same list now.
 */
export function appendedMeanwhile(
  entries: readonly unknown[],
  live: readonly unknown[],
  after: readonly Item[] | undefined,
  { effect, strategy, summarizerModel }: CompactionFacts,
): Item[] {
  const hasOnlyGrown = live.length > entries.length && entries.every((entry, index) => entry === live[index]);
  // A view stores its summary by appending it.
  if (!hasOnlyGrown || effect === 'view') return [];

  const pushed = readItems(live.slice(entries.length));
  const sources = new Set(pushed.map((item) => item.source));
  const others = after?.filter((item) => !sources.has(item.source));
  if (!others || others.length === after?.length) return pushed;

  // Some of it is in the result. If nothing else there is new, the summary may be among it.
  const old = new Set(entries);
  if (others.some((item) => !old.has(item.source))) return pushed;
  const isSaidToSummarize = strategy ? strategy === 'summarize' : summarizerModel !== undefined;
  const keptAllPushed = others.length + pushed.length === after?.length;
  return !isSaidToSummarize && keptAllPushed && others.some((item) => item.role !== 'instruction') ? pushed : [];
}

/** An entry that is there more often than it was appended loses its last places. */
export function withoutAppended(after: readonly Item[], appended: readonly Item[]): readonly Item[] {
  if (appended.length === 0) return after;
  const counts = new Map<unknown, number>();
  const add = ({ source }: Item, step: number): number => {
    const count = (counts.get(source) ?? 0) + step;
    counts.set(source, count);
    return count;
  };
  for (const item of appended) add(item, 1);
  return after
    .toReversed()
    .filter((item) => add(item, -1) < 0)
    .reverse();
}
