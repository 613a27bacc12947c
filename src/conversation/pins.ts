// Which pins a context holds, kept up from request to request by reading only what is new.

import { pinsHeldIn } from '../analysis/harm/pins.js';
import { hashOf } from '../analysis/hash.js';
import type { Item } from '../model/item.js';
import type { Manifest } from '../model/manifest.js';

/** `added` are the items that are new since `known` was noted, and `all` the whole context. */
export function notePins(
  known: Manifest['pins'],
  pins: readonly string[],
  added: () => readonly Item[],
  all = added,
): Manifest['pins'] {
  if (pins.length === 0) return known;
  const wasHeld = new Map(known);
  const heldIn = (items: typeof all, was: boolean | undefined): string[] => {
    const sought = pins.filter((pin) => wasHeld.get(hashOf(pin)) === was);
    return sought.length > 0 ? pinsHeldIn(sought, items()) : [];
  };
  const found = new Set([...heldIn(added, false), ...heldIn(all, undefined)]);
  return pins.map((pin) => [hashOf(pin), wasHeld.get(hashOf(pin)) === true || found.has(pin)]);
}

/** The pins that were held and are not any more. */
export function pinsLostBetween(before: Manifest['pins'], after: Manifest['pins'], pins: readonly string[]): string[] {
  const [was, is] = [new Map(before), new Map(after)];
  return [...new Set(pins)].filter((pin) => was.get(hashOf(pin)) && is.get(hashOf(pin)) === false);
}
