// What one compaction did to the pins.

import type { Pin } from '../../model/config.js';
import type { Item } from '../../model/item.js';
import { pinFatesIn, pinsGivenIn } from './pin-match.js';

export interface PinHarm {
  readonly lost: readonly Pin[];
  readonly reworded: readonly Pin[];
  /** Those that are neither in what was taken nor in what is left. */
  readonly unmatched: readonly Pin[];
}

export function harmToPins(pins: readonly Pin[], taken: readonly Item[], left: readonly Item[]): PinHarm {
  const [before, after] = [pinsGivenIn(() => taken), pinFatesIn(() => left)];
  const harm = { lost: [] as Pin[], reworded: [] as Pin[], unmatched: [] as Pin[] };
  for (const pin of new Set(pins)) {
    const fate = after(pin);
    if (fate === 'kept') continue;
    if (before(pin) !== 'lost') harm[fate].push(pin);
    else if (fate === 'lost') harm.unmatched.push(pin);
  }
  return harm;
}
