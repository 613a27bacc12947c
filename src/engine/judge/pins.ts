// How a context holds the pins, kept up from request to request by reading only what is new.

import { once } from '../../base/once.js';
import { contextItemOf } from '../../model/archive.js';
import type { Pin } from '../../model/config.js';
import type { Item, Part } from '../../model/item.js';
import type { Hash, Manifest, PinFate } from '../../model/manifest.js';
import { asWrittenMatcher, rewordedMatcher } from '../match/match.js';
import { Reading } from '../match/reading.js';
import { hashOf } from '../text/hash.js';

export const hashOfPin = (pin: Pin): Hash => hashOf(String(pin));

/** Tells how a context holds a pin. The context is read once, and only if a pin is asked for. */
function pinFatesIn(context: () => readonly Item[]): (pin: Pin) => PinFate {
  const readings = once(() => context().map((item) => new Reading(contextItemOf(item))));
  return (pin) => {
    if (readings().some(asWrittenMatcher(pin))) return 'kept';
    return typeof pin === 'string' && readings().some(rewordedMatcher(pin)) ? 'reworded' : 'lost';
  };
}

/** The same for items that may have given a pin. A tool's arguments often name its subject without saying it. */
export function pinsGivenIn(items: () => readonly Item[]): (pin: Pin) => PinFate {
  const isSaid = ({ kind }: Part): boolean => kind !== 'tool_call';
  const inAll = pinFatesIn(items);
  const inSaid = pinFatesIn(() => items().map((item) => ({ ...item, parts: item.parts.filter(isSaid) })));
  return (pin) => {
    const fate = inAll(pin);
    return fate === 'reworded' ? inSaid(pin) : fate;
  };
}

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

export interface PinHarm {
  readonly lost: readonly Pin[];
  readonly reworded: readonly Pin[];
  /** Those that were in neither context. */
  readonly unmatched: readonly Pin[];
}

/** The pins that fare worse in `context` than they did. */
export function harmToPins(
  pins: readonly Pin[],
  before: (pin: Pin) => PinFate,
  context: () => readonly Item[],
): PinHarm {
  const after = pinFatesIn(context);
  const harm = { lost: [] as Pin[], reworded: [] as Pin[], unmatched: [] as Pin[] };
  for (const pin of new Set(pins)) {
    const is = after(pin);
    if (is === 'kept') continue;
    const was = before(pin);
    if (was === 'lost' && is === 'lost') harm.unmatched.push(pin);
    else if (was !== 'lost' && was !== is) harm[is].push(pin);
  }
  return harm;
}

/** The record's form of some pins. */
export const namesOf = (pins: readonly Pin[] = []): string[] | undefined =>
  pins.length > 0 ? pins.map(String) : undefined;
