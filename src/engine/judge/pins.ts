// How a context holds the pins, kept up from request to request by reading only what is new.

import { LRUCache } from 'lru-cache';
import { entryOf } from '../../base/lists.js';
import { once } from '../../base/once.js';
import { contextItemOf } from '../../model/archive.js';
import type { Pin } from '../../model/config.js';
import { allItemsOf, type Item, type Part, type Passage } from '../../model/item.js';
import type { Hash, Manifest, NotedPin, PinFate } from '../../model/manifest.js';
import { asWrittenMatcher, rewordedMatcher } from '../match/match.js';
import { Reading } from '../match/reading.js';
import { combine, hashOf } from '../text/hash.js';

export const hashOfPin = (pin: Pin): Hash => hashOf(String(pin));

export type FateOfPin = (pin: Pin) => PinFate;

/** A window is searched at each of its steps. By the key of a passage and the hash of a pin. */
const searched = new LRUCache<Hash, PinFate>({ maxSize: 2 ** 14, sizeCalculation: () => 1 });

/** The items are read once, and only if a pin is asked for. */
function pinFatesAmong(items: () => readonly Item[]): FateOfPin {
  const readings = once(() => items().map((item) => new Reading(contextItemOf(item))));
  return (pin) => {
    if (readings().some(asWrittenMatcher(pin))) return 'kept';
    return typeof pin === 'string' && readings().some(rewordedMatcher(pin)) ? 'reworded' : 'lost';
  };
}

function pinFatesUnder(key: Hash, passage: Passage): FateOfPin {
  const search = pinFatesAmong(() => passage.items());
  return (pin) => {
    // A string and a pattern may be spelt alike.
    const place = combine(key, hashOfPin(pin) + Number(typeof pin === 'string'));
    const fate = searched.get(place) ?? search(pin);
    searched.set(place, fate);
    return fate;
  };
}

/** Tells how a context holds a pin. */
export function pinFatesIn(context: () => readonly Passage[]): FateOfPin {
  const searches = once(() => [
    pinFatesAmong(() => allItemsOf(context().filter(({ key }) => key === undefined))),
    ...context().flatMap((passage) => (passage.key === undefined ? [] : pinFatesUnder(passage.key, passage))),
  ]);
  const search = (pin: Pin): PinFate =>
    searches().reduce<PinFate>((best, fateIn) => (best === 'kept' ? best : better(best, fateIn(pin))), 'lost');
  const known = new Map<Pin, PinFate>();
  return (pin) => entryOf(known, pin, () => search(pin));
}

const better = (one: PinFate, other: PinFate): PinFate => (one === 'kept' || other === 'lost' ? one : other);

/** The same for items that may have given a pin. A tool's arguments often name its subject without saying it. */
export function pinsGivenIn(items: () => readonly Item[]): FateOfPin {
  const isSaid = ({ kind }: Part): boolean => kind !== 'tool_call';
  const inAll = pinFatesAmong(items);
  const inSaid = pinFatesAmong(() => items().map((item) => ({ ...item, parts: item.parts.filter(isSaid) })));
  return (pin) => {
    const fate = inAll(pin);
    return fate === 'reworded' ? inSaid(pin) : fate;
  };
}

export const notedOf = (known: Manifest['pins'], pin: Pin): NotedPin | undefined => {
  const hash = hashOfPin(pin);
  return known.find((each) => each[0] === hash);
};

/** A part, or the instructions. */
export interface Giver {
  readonly hash?: Hash;
  readonly items: readonly Item[];
}

interface News {
  /** What is new since the pins were noted, the oldest first. */
  added(): readonly Giver[];
  /** These three are given for a request. `inAll` tells of its whole context. */
  readonly inAll?: FateOfPin;
  readonly instructions?: { readonly hash: Hash; readonly isNew: boolean; items(): readonly Item[] };
  hasPart?(hash: Hash): boolean;
}

export function notePins(known: Manifest['pins'], pins: readonly Pin[], news: News): Manifest['pins'] {
  if (pins.length === 0) return known;
  const { inAll, instructions, hasPart } = news;
  const added = once(() => news.added().map(({ hash, items }) => ({ hash, fateOf: pinsGivenIn(() => items) })));
  const instructed = instructions ? [{ hash: instructions.hash, fateOf: pinFatesAmong(instructions.items) }] : [];
  return pins.map((pin): NotedPin => {
    const noted = notedOf(known, pin);
    const giver = noted?.[2];
    const isInstructed = giver !== undefined && giver === instructions?.hash;
    // A note or a mode's instructions may go with no compaction.
    const was = giver === undefined || isInstructed || hasPart?.(giver) !== false ? noted : undefined;
    // A message outlasts the instructions, so one that says the same takes their place.
    if (was?.[1] === 'kept' && !isInstructed) return was;
    const least = was?.[1] ?? inAll?.(pin);
    if (!was && least === 'lost') return [hashOfPin(pin), least];
    const givers = [...added(), ...(!was || instructions?.isNew ? instructed : [])];
    const fates = givers.map(({ fateOf }) => fateOf(pin));
    const best = fates.reduce(better, least ?? 'lost');
    const { hash } = (best !== 'lost' && givers[fates.indexOf(best)]) || {};
    if (was?.[1] === best && !(isInstructed && hash)) return was;
    return hash ? [hashOfPin(pin), best, hash] : [hashOfPin(pin), best];
  });
}

export interface PinHarm {
  readonly lost: readonly Pin[];
  readonly reworded: readonly Pin[];
  /** Those that were in neither context. */
  readonly unmatched: readonly Pin[];
}

/** The pins that fare worse than they did. */
export function harmToPins(pins: readonly Pin[], before: FateOfPin, after: FateOfPin): PinHarm {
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
