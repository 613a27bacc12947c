// The pins of a history, from one request to the next.

import type { Pin } from '../../model/config.js';
import type { Manifest } from '../../model/manifest.js';
import { type FateOfPin, hashOfPin, notedOf, notePins, pinFatesIn } from '../judge/pins.js';
import { isSameSetup, likenessOf } from '../locate/caller.js';
import { wasDropped } from '../locate/dropped.js';
import type { Match } from '../locate/match.js';
import { hasRepliesInARow } from '../locate/speakers.js';
import type { Caller, RequestObservation } from '../observation.js';
import type { SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';

export function pinsIn(
  store: ManifestReader,
  { id, pins: known }: Manifest,
  { parts = [], caller, pins, context }: RequestObservation,
  match: Match | undefined,
): Manifest['pins'] {
  // What is sent again has been lost once already.
  const isNew = (part: SeenPart, index: number): boolean =>
    !match ||
    index >= match.end ||
    (match.manifest.parts[match.origins[index] as number]?.hash !== part.hash && !wasDropped(match.manifest, part));
  return notePins(known, pins, {
    added: () => parts.filter(isNew).map(({ hash, item }) => ({ hash, items: [item] })),
    inAll: pinFatesIn(context),
    instructions: { hash: caller.hash, items: caller.items, isNew: store.get(id)?.caller?.hash !== caller.hash },
    hasPart: (giver) => parts.some(({ hash }) => hash === giver),
  });
}

/**
 * How the context before a cut held each pin, leaving out what would have gone anyway: a note, or the instructions of another
 * agent or mode. `cutsInstructions`: they, or the summary in them, went with the cut.
 */
export function pinsBefore(
  { manifest: old, fates }: Match,
  caller: Caller | undefined,
  cutsInstructions: boolean,
): FateOfPin {
  const isSameAgent = (): boolean => {
    const likeness = caller && !hasRepliesInARow(old) && likenessOf(old.caller, caller);
    return likeness === 'same' || (likeness === 'alike' && isSameSetup(old.caller, caller as Caller));
  };
  return (pin) => {
    const [, fate = 'lost', giver] = notedOf(old.pins, pin) ?? [];
    const at = old.parts.findIndex(({ hash }) => hash === giver);
    const wasMeantToStay =
      at >= 0 ? fates[at] !== 'passing' : !giver || cutsInstructions || (giver === old.caller?.hash && isSameAgent());
    return wasMeantToStay ? fate : 'lost';
  };
}

/** After a cut, a pin keeps its giver if it fares as was noted. */
export const pinsAfter = ({ pins: known }: Manifest, pins: readonly Pin[], fateOf: FateOfPin): Manifest['pins'] =>
  pins.map((pin) => {
    const noted = notedOf(known, pin);
    return noted?.[1] === fateOf(pin) ? noted : [hashOfPin(pin), fateOf(pin)];
  });
