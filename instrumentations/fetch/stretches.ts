// Most requests repeat much of an earlier one's list, even where a window has moved on. So a list's text is cut into
// stretches of whole entries, and one that comes again is only hashed. Nothing that is remembered is content.

import { LRUCache } from 'lru-cache';
import { shortHash } from '../../src/engine/text/hash.js';
import type { Stretch } from '../../src/model/item.js';
import type { Hash } from '../../src/model/manifest.js';
import { endOfValue, isComma, type SentBody } from './sent-body.js';

/** In characters or bytes. A longer stretch takes less memory, and more of the list's end has to be parsed. */
export const MIN_STRETCH = 2 ** 14;
/** A stretch is looked up by the hash of this much. */
const OPENING = 512;

interface Remembered extends Stretch {
  readonly key: Hash;
  /** Of its text, with the comma behind it. */
  readonly size: number;
}

const remembered = new LRUCache<number, Remembered>({
  maxSize: 8 * 2 ** 20,
  // With what the engine notes in it, for two parts to an entry.
  sizeCalculation: ({ length }) => 400 + 32 * length,
});

/** A stretch in one body. Its text is between `from` and `to`. */
export interface Placed {
  readonly stretch: Stretch;
  readonly from: number;
  readonly to: number;
  /** Only on one that is new. Call it if its entries are plain ones, which read the same wherever they stand. */
  remember?(): void;
}

/**
 * `end` is the place of the list's closing bracket. The last entry is always new, since it may be a request's trigger.
 * `seed` tells the APIs apart.
 */
export function cutList(body: SentBody, start: number, seed: Hash): { placed: Placed[]; end: number } {
  const placed: Placed[] = [];
  const openingAt = (at: number): number => shortHash(body.hash(at, at + OPENING, seed));
  let [from, at, length] = [start, start, 0];

  const closeNew = (isLast: boolean): void => {
    const size = at - from;
    const stretch = isLast || size < MIN_STRETCH ? undefined : { length, size, key: body.hash(from, at, seed) };
    const opening = stretch && openingAt(from);
    const remember = (): void => void (opening && remembered.set(opening, stretch));
    if (length > 0) placed.push({ stretch: stretch ?? { length }, from, to: at - 1, remember });
    [from, length] = [at, 0];
  };

  for (let isLast = false; !isLast; ) {
    const known = at + MIN_STRETCH < body.length ? remembered.get(openingAt(at)) : undefined;
    if (known && isComma(body, at + known.size - 1) && body.hash(at, at + known.size, seed) === known.key) {
      closeNew(false);
      from = at += known.size;
      placed.push({ stretch: known, from: at - known.size, to: at - 1 });
      continue;
    }
    at = endOfValue(body, at) + 1;
    length++;
    isLast = !isComma(body, at - 1);
    if (isLast || at - from >= MIN_STRETCH) closeNew(isLast);
  }
  return { placed, end: at - 1 };
}
