// How a context holds the pins, kept up from request to request by reading only what is new.

import { pinFatesIn, pinsGivenIn } from '../analysis/harm/pin-match.js';
import { hashOf } from '../analysis/hash.js';
import type { Pin } from '../model/config.js';
import type { Item } from '../model/item.js';
import type { Hash, Manifest } from '../model/manifest.js';

export const hashOfPin = (pin: Pin): Hash => hashOf(String(pin));

/** `added` are the items that are new since `known` was noted, and `all` the whole context. */
export function notePins(
  known: Manifest['pins'],
  pins: readonly Pin[],
  added: () => readonly Item[],
  all = added,
): Manifest['pins'] {
  if (pins.length === 0) return known;
  const fates = new Map(known);
  const [inAdded, inAll] = [pinsGivenIn(added), pinFatesIn(all)];
  return pins.map((pin) => {
    const hash = hashOfPin(pin);
    const was = fates.get(hash);
    if (was === undefined || was === 'kept') return [hash, was ?? inAll(pin)];
    const fate = inAdded(pin);
    return [hash, fate === 'lost' ? was : fate];
  });
}

/** The pins that fare worse than they did. */
export function pinsHarmedBetween(
  before: Manifest['pins'],
  after: Manifest['pins'],
  pins: readonly Pin[],
): Record<'lost' | 'reworded', Pin[]> {
  const [was, is] = [new Map(before), new Map(after)];
  const turned = (fate: string): Pin[] =>
    [...new Set(pins)].filter((pin) => {
      const earlier = was.get(hashOfPin(pin)) ?? 'lost';
      return earlier !== 'lost' && earlier !== fate && is.get(hashOfPin(pin)) === fate;
    });
  return { lost: turned('lost'), reworded: turned('reworded') };
}
