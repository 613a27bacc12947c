import { isFields } from '../../base/values.js';
import { holds, type Item } from '../../model/item.js';
import type { Hash } from '../../model/manifest.js';
import { fingerprint, sameContent } from '../fingerprint.js';
import { pairGrown } from './grown.js';
import { anchorsOf, isReductionOf, keepsAllOf } from './reduction.js';

export type Fate = 'kept' | 'modified' | 'removed';

export interface Diff {
  /** For each item of before. */
  readonly fates: readonly Fate[];
  /** For each item of after, its index in before; -1 if it is new. */
  readonly origins: readonly number[];
  readonly beforePrints: readonly Hash[];
  readonly afterPrints: readonly Hash[];
}

/** Keeps the search linear where thousands of unrelated items begin with the same words. */
const MAX_CANDIDATES = 64;

type KeysOf = (item: Item, print: Hash) => readonly unknown[];

/**
 * Pairs each item of after with at most one of before, by the strongest evidence first. Among equals the later one
 * is taken, since compactors keep the tail.
 */
export function diff(before: readonly Item[], after: readonly Item[]): Diff {
  const beforePrints = before.map(fingerprint);
  const afterPrints = after.map(fingerprint);
  const fates = before.map((): Fate => 'removed');
  const origins = after.map(() => -1);

  function pairBy(keysOf: KeysOf, matches: (old: Item, current: Item) => boolean): void {
    const waiting = new Map<unknown, number[]>();
    after.forEach((item, index) => {
      if (origins[index] !== -1) return;
      for (const key of keysOf(item, afterPrints[index] as Hash)) {
        const queue = waiting.get(key);
        if (queue) queue.push(index);
        else waiting.set(key, [index]);
      }
    });
    const takeFrom = (queue: number[], old: Item): number | undefined => {
      while (queue.length > 0 && origins[queue.at(-1) as number] !== -1) queue.pop();
      for (let at = queue.length - 1; at >= Math.max(0, queue.length - MAX_CANDIDATES); at--) {
        const index = queue[at] as number;
        if (origins[index] === -1 && matches(old, after[index] as Item)) return queue.splice(at, 1)[0];
      }
      return undefined;
    };
    for (let index = before.length - 1; index >= 0 && waiting.size > 0; index--) {
      if (fates[index] !== 'removed') continue;
      const old = before[index] as Item;
      for (const key of keysOf(old, beforePrints[index] as Hash)) {
        const queue = waiting.get(key);
        const partner = queue && takeFrom(queue, old);
        if (partner === undefined) continue;
        origins[partner] = index;
        fates[index] = keepsAllOf(old, after[partner] as Item) ? 'kept' : 'modified';
        break;
      }
    }
  }

  pairBy((item) => (isFields(item.source) ? [item.source] : []), sameContent);

  pairBy((item, print) => (item.id === undefined ? [] : [`${print}${item.id}`]), sameContent);
  pairBy((_, print) => [print], mayBeCopy);
  pairBy(anchorsOf, isReductionOf);
  pairGrown(before, after, fates, origins);
  return { fates, origins, beforePrints, afterPrints };
}

/** A summary with a new id is a new summary, even where the summariser repeated itself. */
function mayBeCopy(old: Item, current: Item): boolean {
  const bothHaveIds = old.id !== undefined && current.id !== undefined;
  return sameContent(old, current) && !(bothHaveIds && holds(current, 'summary') && old.id !== current.id);
}
