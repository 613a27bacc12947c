// Agents with instructions of their own that take turns on one list have one history, so that a cut of it is told once.
// They are known by holding each other's replies, which a router, a guard or a call for a title never does. An agent that
// is shown more or less of the list than the others has a history of its own.

import type { Manifest, Speaker } from '../../model/manifest.js';
import { changed } from '../changed.js';
import type { RequestObservation } from '../observation.js';
import { identityOf, isModelPart, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { likenessOf } from './caller.js';
import { wasDropped } from './dropped.js';
import { findMatch } from './history.js';
import { holdsMostOf, type Match, matchAt } from './match.js';

const MAX_SPEAKERS = 8;

/** The speakers of a list, with the one that sent its last request. */
export const speakersOf = ({ speakers = [], caller, pins }: Manifest): Speaker[] =>
  (caller ? [...speakers, { caller, pins }] : [...speakers]).slice(-MAX_SPEAKERS);

const without = (speakers: readonly Speaker[], others: readonly Speaker[]): Speaker[] =>
  speakers.filter(({ caller }) => !others.some((other) => other.caller.hash === caller.hash));

/** A history as it is to one of its speakers: as if that had sent the last request. To any other caller it is unchanged. */
export function asSeenBy(manifest: Manifest, { caller, parts = [] }: RequestObservation): Manifest {
  const { speakers, last, pins, counted } = manifest;
  if (!speakers || likenessOf(manifest.caller, caller) === 'same') return manifest;
  const speaker = speakers.findLast((each) => likenessOf(each.caller, caller) === 'same');
  const holdsWhatIsGone = (): boolean =>
    holdsMostOf(last?.removedSample ?? [], parts) ||
    parts.some(
      (part) =>
        isModelPart(part) && wasDropped(manifest, part) && !manifest.parts.some(({ hash }) => hash === part.hash),
    );
  if (!speaker || speaker.isApart || holdsWhatIsGone()) return manifest;
  return changed(manifest, {
    caller: speaker.caller,
    speakers: without(speakersOf(manifest), [speaker]),
    // A pin that only one of the two had may be in its instructions, which also count in the provider's tokens.
    pins: pins.filter(([pin, fate]) => speaker.pins.some((own) => own[0] === pin && own[1] === fate)),
    counted: counted && { ...counted, added: Number.NaN },
  });
}

/** Whether each of the two begins no further back than the other does. */
function areOneList(own: Manifest, other: Match, parts: readonly SeenPart[]): boolean {
  const oldest = other.manifest.parts.find(isModelPart);
  const wasOwn = own.parts.some(({ hash }) => hash === oldest?.hash);
  const since = parts.findIndex((part) => isModelPart(part) && own.parts.some(({ hash }) => hash === part.hash));
  return wasOwn && (other.origins[since] ?? -1) >= 0;
}

/** The match of a request in which other agents have spoken since its own caller did. Any other is given back as it is. */
export function amongSpeakers(store: ManifestReader, request: RequestObservation, found: Match): Match {
  const { parts = [], caller } = request;
  const othersEnd = parts.findLastIndex(isModelPart) + 1;
  const isOwn = ({ manifest }: Match): boolean => likenessOf(asSeenBy(manifest, request).caller, caller) === 'same';
  const isLatest = ({ holdsReply, end }: Match): boolean => holdsReply && end >= othersEnd;
  const isEarlier = (match: Match): boolean => match.holdsReply && !isLatest(match) && isOwn(match);
  const isOthers = (match: Match): boolean => isLatest(match) && !isOwn(match);
  if (!isEarlier(found) && !isOthers(found)) return found;
  const [own, other] = [isEarlier, isOthers].map((is) =>
    is(found) ? found : findMatch(store, request, (match) => (is(match) ? 0 : undefined)),
  );
  // A turn that this process did not see may be the caller's own, served elsewhere.
  const wasSeen = (part: SeenPart): boolean => !isModelPart(part) || store.timesSaid(identityOf(part)) > 0;
  if (!own || !other || !parts.slice(own.end, othersEnd - 1).every(wasSeen)) return found;

  const [mine, theirs] = [asSeenBy(own.manifest, request), other.manifest];
  const newcomer = speakersOf(theirs).slice(-1);
  const known = without(mine.speakers ?? [], newcomer);
  const wasApart = mine.speakers?.some((each) => each.isApart && !known.includes(each));
  const isApart = wasApart || !areOneList(mine, other, parts);
  // Their history goes on if it has a past, since it may have told what this request lacks.
  if (!isApart && (theirs.last || theirs.speakers)) {
    const speakers = [...without(speakersOf(mine), speakersOf(theirs)), ...(theirs.speakers ?? [])];
    return { ...other, manifest: changed(theirs, { speakers }) };
  }
  const speakers = [...known, ...newcomer.map((each) => ({ ...each, isApart }))].slice(-MAX_SPEAKERS);
  return matchAt(changed(mine, { speakers }), parts, { oldEnd: own.oldEnd, end: own.end, othersEnd });
}
