// Which parts of a context are which parts of the one before it.

import { callIdOf, isModelPart, isReference, openingOfPart, type SeenPart } from '../analysis/digest.js';
import { placesBy } from '../base/group.js';
import type { Hash, Manifest, PartDigest } from '../model/manifest.js';

type Kinded = Pick<PartDigest, 'kind'>;

export interface Alignment {
  /** For each part of the context, its index in the manifest, perhaps changed since; -1 if it is not there. */
  readonly origins: readonly number[];
  /** The parts of the manifest from here on are not in the context: it has dropped the end, if there are any. */
  readonly oldEnd: number;
  /** The parts of the context from here on were added since. */
  readonly end: number;
  /** It is the manifest, unchanged, and then one step more. */
  readonly isExtension?: boolean | undefined;
}

/** Keeps the search for a changed part linear. */
const MAX_LOOKBACK = 256;

/** The indices at which the model's turns end, among the parts from `from` up to `to`. */
export function turnEndsIn(parts: readonly Kinded[], from = 0, to = parts.length): number[] {
  const ends: number[] = [];
  let isInTurn = false;
  for (let index = from; index < to; index++) {
    const part = parts[index] as Kinded & { readonly startsItem?: boolean };
    if (isModelPart(part)) {
      if (isInTurn) ends.pop();
      ends.push(index);
      isInTurn = true;
      // A tool that the provider runs has its result in the model's own item.
    } else if (part.kind === 'user' || (part.kind === 'result' && part.startsItem)) isInTurn = false;
  }
  return ends;
}

export function align(manifest: Manifest, parts: readonly SeenPart[]): Alignment {
  const old = manifest.parts;
  const isExtension =
    old.length <= parts.length &&
    old.every(({ hash }, index) => {
      const seen = parts[index] as SeenPart;
      return hash === seen.hash || manifest.aliases.some((pair) => pair[0] === seen.hash && pair[1] === hash);
    });
  if (isExtension && turnEndsIn(parts, old.length).length <= (manifest.reply ? 0 : 1)) {
    const origins = parts.map((_, index) => (index < old.length ? index : -1));
    return { origins, oldEnd: old.length, end: old.length, isExtension };
  }

  const aliases = new Map(manifest.aliases);
  const hashes = parts.map(({ hash }) => aliases.get(hash) ?? hash);
  const origins = parts.map(() => -1);
  const places = placesBy(old, ({ hash }) => hash);
  const anchor = uniqueAnchor(places, hashes) ?? repeatedAnchor(manifest, parts, hashes);
  if (!anchor) return { origins, oldEnd: 0, end: 0 };

  let [oldLast, last] = anchor;
  origins[last] = oldLast;
  for (let index = anchor[1] + 1; index < parts.length && oldLast < old.length - 1; index++) {
    const place = places.get(hashes[index] as Hash)?.find((each) => each > oldLast);
    if (place !== undefined) [origins[index], oldLast, last] = [place, place, index];
  }
  for (let index = anchor[1] - 1, limit = anchor[0]; index >= 0 && limit > 0; index--) {
    const earlier = places.get(hashes[index] as Hash) ?? [];
    while ((earlier.at(-1) ?? -1) >= limit) earlier.pop();
    const place = earlier.at(-1);
    // One that has moved, as a reminder does, must not cut off the parts that it has moved past.
    const previous = places.get(hashes[index - 1] as Hash)?.findLast((each) => each < limit) ?? -1;
    if (place !== undefined && !(place < limit - 1 && previous > place)) origins[index] = limit = place;
  }
  pairChanged(old, parts, origins, last);
  pairMoved(old, hashes, origins, last, oldLast);
  return { origins, oldEnd: oldLast + 1, end: last + 1 };
}

function pairMoved(
  old: readonly PartDigest[],
  hashes: readonly Hash[],
  origins: number[],
  last: number,
  oldLast: number,
): void {
  if (origins.indexOf(-1) > last || !origins.includes(-1)) return;
  const taken = new Set(origins);
  const free = new Map(old.flatMap(({ hash }, index) => (index < oldLast && !taken.has(index) ? [[hash, index]] : [])));
  for (let index = 0; index < last; index++) {
    const place = origins[index] === -1 ? free.get(hashes[index] as Hash) : undefined;
    if (place !== undefined && free.delete(hashes[index] as Hash)) origins[index] = place;
  }
}

/** The manifest's last part that is once on each side. Equal parts, such as "thanks", take their places around it. */
function uniqueAnchor(places: ReadonlyMap<Hash, number[]>, hashes: readonly Hash[]): [number, number] | undefined {
  const shared = new Map<Hash, number>();
  hashes.forEach((hash, index) => {
    if (places.get(hash)?.length === 1) shared.set(hash, shared.has(hash) ? -1 : index);
  });
  let anchor: [number, number] | undefined;
  for (const [hash, index] of shared) {
    const place = places.get(hash)?.[0] as number;
    if (index >= 0 && place > (anchor?.[0] ?? -1)) anchor = [place, index];
  }
  return anchor;
}

/** Where every part repeats, the manifest is taken to end one turn ago. */
function repeatedAnchor(
  { parts: old, reply }: Manifest,
  parts: readonly SeenPart[],
  hashes: readonly Hash[],
): [number, number] | undefined {
  const hash = old.at(-1)?.hash ?? Number.NaN;
  const beforeUnseenReply = reply ? -1 : hashes.lastIndexOf(hash, turnEndsIn(parts).at(-1) ?? 0);
  const index = beforeUnseenReply >= 0 ? beforeUnseenReply : hashes.lastIndexOf(hash);
  return index < 0 ? undefined : [old.length - 1, index];
}

/** Between two parts that are as they were, pairs those that have changed, such as a cleared result. */
function pairChanged(old: readonly PartDigest[], parts: readonly SeenPart[], origins: number[], last: number): void {
  for (let gapEnd = last; gapEnd > 0; ) {
    let gapStart = gapEnd - 1;
    while (gapStart >= 0 && origins[gapStart] === -1) gapStart--;
    const floor = origins[gapStart] ?? -1;
    let limit = origins[gapEnd] as number;
    const isPartForPart = gapStart >= 0 && limit - floor === gapEnd - gapStart;

    for (let index = gapEnd - 1; index > gapStart && limit > floor + 1; index--) {
      const { kind, part } = parts[index] as SeenPart;
      const callId = callIdOf(part);
      const opening = callId === 0 ? openingOfPart(part) : 0;
      for (let place = limit - 1; place > Math.max(floor, limit - MAX_LOOKBACK); place--) {
        const other = old[place] as PartDigest;
        if (other.kind !== kind || other.isInserted || kind === 'summary') continue;
        // The last question may have been sent once with passages in it, and from then on without.
        const isInPlace = place === limit - 1 && (isPartForPart || (kind === 'user' && other.isNew));
        const isSame =
          callId === 0 || isReference(part)
            ? isInPlace || (opening !== 0 && opening === other.opening)
            : callId === other.callId;
        if (!isSame) continue;
        origins[index] = limit = place;
        break;
      }
    }
    gapEnd = gapStart;
  }
}
