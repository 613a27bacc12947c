import { holds, type Item } from '../../model/item.js';
import type { Fate } from './diff.js';
import { keepsAllOf } from './reduction.js';

/**
 * Pairs the items that only had text added, such as a reminder or retrieved passages. Holding an item's text is no
 * evidence by itself, since a summary may quote it: the new item must also stand in the old one's place.
 */
export function pairGrown(before: readonly Item[], after: readonly Item[], fates: Fate[], origins: number[]): void {
  const pair = (old: number, current: number): void => {
    const [oldItem, item] = [before[old], after[current]];
    if (!oldItem || !item || fates[old] !== 'removed' || origins[current] !== -1) return;
    if (holds(item, 'summary') || holds(oldItem, 'summary')) return;
    if (oldItem.role !== item.role || !keepsAllOf(oldItem, item)) return;
    fates[old] = 'kept';
    origins[current] = old;
  };

  // Between two pairs, a gap of one length on both sides is item for item.
  let last = { old: -1, current: -1 };
  [...origins, before.length].forEach((old, current) => {
    if (old === -1) return;
    const gap = current - last.current;
    if (gap === old - last.old) for (let step = 1; step < gap; step++) pair(last.old + step, last.current + step);
    last = { old, current };
  });
  // The newest item is the one that gets such text, also where older ones are dropped.
  if ((origins.at(-2) ?? -1) === before.length - 2) pair(before.length - 1, after.length - 1);
}
