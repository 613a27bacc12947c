// Agents with instructions of their own that take turns on one list have one history, so that a cut of it is told once.
// They are known by holding each other's replies, which a router, a guard or a call for a title never does. An agent that
// is shown more or less of the list than the others stands apart, with a history of its own.

import type { Manifest, Speaker } from '../../model/manifest.js';
import { changed } from '../changed.js';
import type { RequestObservation } from '../observation.js';
import { hashesOf, isModelPart, requestEndOf, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { isSameSetup, type Likeness, likenessOf } from './caller.js';
import { wasDropped } from './dropped.js';
import { findMatch } from './history.js';
import { holdsMostOf, type Match, matchAt } from './match.js';
import { isTakenTurn } from './unseen.js';

const MAX_SPEAKERS = 8;

const isOne = ({ caller }: Speaker, other: Speaker): boolean =>
  caller.hash === other.caller.hash && caller.setup.tools === other.caller.setup.tools;

/** Those who have had a history, with the sender of its last request at the end. */
export const speakersOf = ({ speakers = [], caller, calls }: Manifest): Speaker[] =>
  joined(speakers, caller ? [{ caller, reply: calls.at(-1)?.hash ?? 0, isApart: false }] : []);

const joined = (earlier: readonly Speaker[] = [], later: readonly Speaker[] = []): Speaker[] =>
  [...earlier.filter((each) => !later.some((other) => isOne(each, other))), ...later].slice(-MAX_SPEAKERS);

/** Agents with much the same instructions pass for one, which is then seen to answer its own replies. */
export const hasRepliesInARow = ({ parts }: Manifest): boolean =>
  parts.some(
    ({ kind, startsItem, seenAt }, at) =>
      kind === 'reply' && startsItem && seenAt > 0 && parts[at - 1]?.kind === 'reply',
  );

function holdsLostTurns(manifest: Manifest, parts: readonly SeenPart[]): boolean {
  const old = hashesOf(manifest.parts);
  const isLost = (part: SeenPart): boolean => isModelPart(part) && !old.has(part.hash) && wasDropped(manifest, part);
  return holdsMostOf(manifest.last?.removedSample ?? [], parts) || parts.some(isLost);
}

/** Whether a request has turns that a history has lost, or passes over some that were taken since `speaker` spoke. */
function isOtherView(manifest: Manifest, speaker: Speaker | undefined, parts: readonly SeenPart[]): boolean {
  if (holdsLostTurns(manifest, parts)) return true;
  const now = hashesOf(parts);
  // The last reply may come back in other words.
  const turns = manifest.parts.slice(0, requestEndOf(manifest)).filter(isModelPart);
  const spokeAt = turns.findLastIndex(({ hash }) => hash === speaker?.reply);
  const held = turns.slice(Math.max(0, spokeAt)).map(({ hash }) => now.has(hash));
  return held.includes(true) && held.lastIndexOf(false) > held.indexOf(true);
}

/** The earlier speaker of a history that sends this request, unless that has a history of its own. */
function returningSpeaker(manifest: Manifest, { caller, parts = [] }: RequestObservation): Speaker | undefined {
  const toLast = manifest.speakers && likenessOf(manifest.caller, caller);
  if (toLast === undefined || toLast === 'same') return undefined;
  const having = (likeness: Likeness): Speaker[] =>
    manifest.speakers?.filter((each) => likenessOf(each.caller, caller) === likeness) ?? [];
  // The last was a summariser if its reply is no turn. Its words may have changed the instructions.
  const mayHaveSummary = toLast === 'different' && !hashesOf(parts).has(manifest.calls.at(-1)?.hash ?? 0);
  const alike = mayHaveSummary ? having('alike').filter((each) => isSameSetup(each.caller, caller)) : [];
  const speaker = having('same').at(-1) ?? alike.at(-1);
  return speaker?.isApart ? undefined : speaker;
}

/** The same, if the two still have one list. */
export function speakerOf(manifest: Manifest, request: RequestObservation): Speaker | undefined {
  const speaker = returningSpeaker(manifest, request);
  return speaker && !isOtherView(manifest, speaker, request.parts ?? []) ? speaker : undefined;
}

/** The agent that handed a history over may be sent again what the handoff left out, which must not be lost a second time. */
export const takesBack = ({ manifest, isNext }: Match, request: RequestObservation): boolean =>
  isNext && returningSpeaker(manifest, request) !== undefined && holdsLostTurns(manifest, request.parts ?? []);

/** A history as if this speaker had sent its last request. */
export function asSeenBy(manifest: Manifest, speaker: Speaker | undefined): Manifest {
  if (!speaker) return manifest;
  const { counted } = manifest;
  return changed(manifest, {
    caller: speaker.caller,
    speakers: speakersOf(manifest).filter((each) => each !== speaker),
    // The last agent's instructions counted in the provider's tokens.
    counted: counted && { ...counted, added: Number.NaN },
  });
}

/** Whether the other agent was shown the caller's list: no older turn that the caller lacked, and all that it has now. */
function sharesList(own: Manifest, other: Match, { parts = [] }: RequestObservation): boolean {
  const { manifest: theirs, origins } = other;
  const had = hashesOf(own.parts);
  const wasApart = own.speakers?.some(({ isApart, caller }) => isApart && caller.hash === theirs.caller?.hash);
  const spokeAt = theirs.parts.findLastIndex(({ hash }) => hash === own.calls.at(-1)?.hash);
  const sawMore =
    spokeAt < 0 || theirs.parts.some((part, at) => at < spokeAt && isModelPart(part) && !had.has(part.hash));
  const sawLess = origins.some(
    (origin, at) => origin < 0 && isModelPart(parts[at] as SeenPart) && had.has(parts[at]?.hash ?? 0),
  );
  return !wasApart && !sawMore && !sawLess && !isOtherView(theirs, speakersOf(own).at(-1), parts);
}

/**
 * Where other agents have spoken since the caller did, there are two histories: its own, and that of whoever spoke last.
 * Gives the match with the one that goes on, which then knows both agents. `found` is either of the two, or any other.
 */
export function amongSpeakers(store: ManifestReader, request: RequestObservation, found: Match): Match {
  const { parts = [], caller } = request;
  const lastTurn = parts.findLastIndex(isModelPart);
  const isCallers = ({ manifest }: Match): boolean =>
    likenessOf(manifest.caller, caller) === 'same' || speakerOf(manifest, request) !== undefined;
  const isOwn = (match: Match): boolean => match.holdsReply && match.end <= lastTurn && isCallers(match);
  const isOthers = (match: Match): boolean => match.holdsReply && match.end > lastTurn && !isCallers(match);
  if (!isOwn(found) && !isOthers(found)) return found;
  const [own, other] = [isOwn, isOthers].map((is) =>
    is(found) ? found : findMatch(store, request, (match) => (is(match) ? 0 : undefined)),
  );
  // A turn that this process did not see may be the caller's own, served elsewhere.
  const wasSeen = (part: SeenPart): boolean => !isModelPart(part) || isTakenTurn(store, part);
  if (!own || !other || !parts.slice(own.end, lastTurn).every(wasSeen)) return found;

  const [mine, theirs] = [asSeenBy(own.manifest, speakerOf(own.manifest, request)), other.manifest];
  const isShared = sharesList(mine, other, request);
  // Theirs goes on if it may have told what this request lacks, or if more have had it and the caller's has no past.
  if (isShared && (theirs.last || (theirs.speakers && !mine.last)))
    return { ...other, manifest: changed(theirs, { speakers: joined(speakersOf(mine), theirs.speakers) }) };
  const others = speakersOf(theirs).filter(({ caller: { hash } }) => hash === theirs.caller?.hash);
  const manifest = changed(mine, {
    speakers: joined(
      mine.speakers,
      others.map((each) => ({ ...each, isApart: !isShared })),
    ),
  });
  return matchAt(manifest, parts, { oldEnd: own.oldEnd, end: own.end, seenEnd: lastTurn + 1 });
}
