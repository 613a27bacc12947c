// Which history a context continues.

import { isModelPart, openingOfPart, type SeenPart } from '../analysis/digest.js';
import { hashOf } from '../analysis/hash.js';
import type { Hash, Manifest, PartDigest } from '../model/manifest.js';
import { type Alignment, align, turnEndsIn } from './align.js';
import { branchPoints, handleKey, keysAt, ownerKey } from './keys.js';
import { type Clues, mayBeSameOwner, ownerOf } from './observation.js';
import type { ManifestReader } from './store.js';

export interface Match extends Alignment {
  readonly manifest: Manifest;
  /** How many parts the two share. */
  readonly shared: number;
  /** The model's turns at the end of the context that the manifest does not have. */
  readonly addedTurns: number;
  /** No request can have come between the two, so whatever the context lacks is a new loss. */
  readonly isNext: boolean;
  /** It goes back to before the manifest's end: a retry, an edit, or the turn after a side call. */
  readonly isRewound: boolean;
  /** It still holds most of what the last compaction removed. */
  readonly undoesLast: boolean;
}

/** How well a match suits the one who asks, the higher the better; `undefined` rules it out. */
export type Rating = (match: Match) => number | undefined;

/** If more than this many histories share a key, it tells none of them apart. */
export const MAX_CANDIDATES = 24;
/** A summary stands at the head of a context, perhaps after the first question or the messages kept with it. */
const SUMMARY_SEARCH_DEPTH = 6;

export function matchOf(manifest: Manifest, parts: readonly SeenPart[]): Match {
  const { origins, oldEnd, end, isExtension } = align(manifest, parts);
  const { parts: old, reply, source, ending, last } = manifest;
  // A reply that ends a request is the start of the next one, written by the app.
  const isPrefilled = parts.length > end && source === 'request' && parts.at(-1)?.kind === 'reply';
  // A side call may end on the same prompt each time, so the turns are counted from the last one that is shared.
  const lastShared = parts.findLastIndex((part, index) => index < end && isModelPart(part) && origins[index] !== -1);
  const from = lastShared < 0 ? end : lastShared + 1;
  const turnEnds = turnEndsIn(parts, from, parts.length - Number(isPrefilled));
  // What follows the reply with no question between is the rest of it.
  const addedTurns =
    turnEnds.length -
    Number(
      lastShared >= 0 && turnEndsIn(parts, lastShared, (turnEnds[0] ?? 0) + 1).length === 1 && turnEnds.length > 0,
    );
  const requestEnd = reply?.at ?? old.length;
  const holdsReply = oldEnd > requestEnd;
  const holdsRequest = old
    .slice(oldEnd, requestEnd)
    .every((part) => !isModelPart(part) && part.kind !== 'result' && part.kind !== 'summary');
  const dropsQuestion = old.slice(oldEnd, requestEnd).some((part) => part.kind === 'user');
  // The app may send a reply back in other words, or we may not have seen it.
  const hasOtherReply = !holdsReply && addedTurns === 1 && ending !== 'failed' && !dropsQuestion;
  const isNext = holdsReply ? addedTurns === 0 : holdsRequest && (hasOtherReply || (addedTurns === 0 && !reply));

  const sample = last?.awaitsNextCall && parts.length > (last.requestLength ?? 0) ? last.removedSample : [];
  // A user may well say something again, so what has just been added does not count.
  const held = new Set(
    sample.length > 0 ? parts.slice(0, sample.length > 1 ? -1 : end || -1).map(({ hash }) => hash) : [],
  );
  return {
    origins,
    oldEnd,
    end,
    isExtension,
    manifest,
    shared: isExtension ? end : origins.reduce((count, origin) => count + Number(origin >= 0), 0),
    addedTurns,
    isNext: isNext && end > 0 && !(dropsQuestion && addedTurns === 0),
    isRewound: !holdsReply && oldEnd < old.length && !(hasOtherReply && holdsRequest),
    undoesLast: 2 * sample.filter((hash) => held.has(hash)).length > sample.length,
  };
}

/** Whether what it lacks is a new loss. It may also go on from before the last question, which was refused, edited or a side call's. */
export const showsNewLoss = ({ isNext, isRewound, addedTurns, manifest, oldEnd }: Match): boolean =>
  isNext || (isRewound && addedTurns === 0 && turnEndsIn(manifest.parts, oldEnd).length <= 1);

/** Whether it has turns that went unseen, as when another process served them. */
export const skipsTurns = ({ isNext, addedTurns }: Match): boolean => !isNext && addedTurns > 0;

/** Any reply passes for a changed one in its place, so the place alone is no evidence. */
const isSameTurn = ({ hash, part }: SeenPart, old: PartDigest | undefined): boolean =>
  old !== undefined &&
  (isModelPart(old) || old.kind === 'summary') &&
  (old.hash === hash || old.callId !== 0 || (old.opening !== 0 && old.opening === openingOfPart(part)));

/** Whether what the two share shows that they are one history. An id is no evidence by itself. */
function isConvincing(
  { manifest, origins, oldEnd, end, undoesLast, shared, isExtension }: Match,
  parts: readonly SeenPart[],
): boolean {
  if (undoesLast || (isExtension && manifest.reply)) return true;
  const old = manifest.parts;
  const kept = origins.filter((origin) => origin >= 0).map((origin) => old[origin] as PartDigest);
  const isWhole = shared > 0 && shared === (manifest.reply?.at ?? old.length) && oldEnd === shared;
  // Many users open with the same words, so a request that no model has answered yet begins a history of its own.
  if (!parts.some((part, index) => isSameTurn(part, old[origins[index] as number])))
    return (
      isWhole &&
      !kept.some(isModelPart) &&
      (manifest.source !== 'request' || parts.length > end || manifest.last !== undefined)
    );

  const lacking = old.slice(0, oldEnd).filter(isModelPart).length - kept.filter(isModelPart).length;
  const same = parts.filter(({ hash }, index) => old[origins[index] as number]?.hash === hash);
  if (lacking === 0 || same.length === end || same.some(({ kind }) => kind === 'summary' || kind === 'call'))
    return true;

  // Two users may end on the same "thanks" and "you're welcome", each with a past of their own.
  const strangers = parts.filter((part, index) => index < end && origins[index] === -1 && isModelPart(part));
  const distinct = new Set(same.map(({ hash }) => hash)).size;
  // A one-word reply, such as a label, is in its place only after the same question.
  const answer = parts.findLastIndex((part, index) => index < end && part.kind === 'reply');
  const question = parts.findLast((part, index) => index < answer && part.kind === 'user');
  const isLabel = answer >= 0 && !isTelling(parts[answer]?.part.text.length ?? 0);
  if (isLabel && question && question !== parts[0] && !same.includes(question)) return false;
  // A summary may be a turn of the model's, or be followed by a stock one.
  const mayBeSummary = strangers.length <= 1 && strangers[0]?.kind !== 'call';
  return mayBeSummary ? distinct >= 2 || same.some(({ part }) => isTelling(part.text.length)) : distinct >= 4;
}

/**
 * Whether what a context lacks may only be another user's past, while its own history is with another process. Many
 * users open and close with the same words.
 */
function mayBeLookAlike(store: ManifestReader, match: Match, parts: readonly SeenPart[]): boolean {
  const { manifest, origins, oldEnd, end, shared, undoesLast } = match;
  if (shared === oldEnd || undoesLast) return false;
  const kept = new Set(origins);
  const gone = manifest.parts.filter((part, index) => index < oldEnd && !kept.has(index) && isModelPart(part));
  if (gone.length === 0) return false;

  const firstTurn = parts.findIndex((part, index) => origins[index] !== -1 && isModelPart(part));
  const strangers = parts.filter((part, at) => at > firstTurn && at < end && origins[at] === -1 && isModelPart(part));
  // A summary is shorter than what it replaces.
  if (strangers.length >= gone.length && gone.some(({ seenAt }) => !Number.isNaN(seenAt))) return true;

  const turns = new Set(parts.slice(0, end).flatMap((part) => (isModelPart(part) ? part.hash : [])));
  const isBetweenTwoTurns = shared === end && turns.size === 2 && origins[firstTurn] === firstTurn;
  if (isBetweenTwoTurns && gone.some(({ kind }) => kind === 'reply')) return true;

  // A history with yet another past has the same words too.
  const sharedHashes = parts.flatMap(({ hash }, index) => (origins[index] === -1 ? [] : hash));
  const lastShared = manifest.parts[oldEnd - 1] as PartDigest;
  return store.find(lastShared.hash, MAX_CANDIDATES + 1).some((other) => {
    if (other.root === manifest.root) return false;
    const held = new Set(other.parts.map(({ hash }) => hash));
    return sharedHashes.every((hash) => held.has(hash)) && !gone.some(({ hash }) => held.has(hash));
  });
}

/** A shorter reply, with nothing before it, could be any conversation's. */
export const isTelling = (length: number): boolean => length >= 32;

export function* keyGroupsOf({ origin, parts = [] }: Clues): Generator<readonly Hash[]> {
  if (origin.follows !== undefined) yield [handleKey(hashOf(origin.follows))];
  for (const end of branchPoints(parts)) for (const key of keysAt(parts, end)) yield [key];
  const summaries = parts.filter((part, index) => index < SUMMARY_SEARCH_DEPTH || part.kind === 'summary');
  yield summaries.map(({ hash }) => hash);
}

/** The histories of a conversation, the newest first. */
export function historiesOf(store: ManifestReader, { origin }: Clues): Manifest[] {
  const owner = ownerOf(origin.conversation);
  const named = owner ? store.find(ownerKey(owner.conversation), MAX_CANDIDATES) : [];
  return named.filter((manifest) => mayBeSameOwner(manifest.owner, owner));
}

/** The likeliest first, since the search often ends there. */
function* candidateGroups(
  store: ManifestReader,
  clues: Clues,
  own: Manifest | undefined,
  hasOwner: boolean,
): Generator<readonly Manifest[]> {
  if (own) yield [own];
  if (hasOwner) yield historiesOf(store, clues).slice(0, 1);
  for (const keys of keyGroupsOf(clues)) {
    const found = keys.map((key) => store.find(key, MAX_CANDIDATES + 1));
    yield found.flatMap((each) => (each.length > MAX_CANDIDATES && !hasOwner ? [] : each));
  }
  if (hasOwner) yield historiesOf(store, clues);
}

/** The one history that a context continues. If two fit equally well, it continues neither. */
export function findMatch(store: ManifestReader, clues: Clues, rate: Rating = () => 0): Match | undefined {
  const { parts = [], origin, bound } = clues;
  const owner = ownerOf(origin.conversation);
  const tried = new Set<string>();

  const bestOf = (candidates: readonly Manifest[]): Match | 'ambiguous' | undefined => {
    const ranked = candidates.flatMap((manifest) => {
      if (tried.has(manifest.id) || !mayBeSameOwner(manifest.owner, owner)) return [];
      tried.add(manifest.id);
      const match = matchOf(manifest, parts);
      const rating = isConvincing(match, parts) ? rate(match) : undefined;
      if (rating === undefined) return [];
      const isNamed = owner !== undefined && manifest.owner !== undefined;
      if (!isNamed && manifest.id !== bound && mayBeLookAlike(store, match, parts)) return [];
      // Where only one side has an id, nothing less than the very next step joins the two.
      if (!isNamed && (owner ?? manifest.owner) && manifest.id !== bound && !(match.isNext && !match.undoesLast))
        return [];
      // A side call that was shown the whole history has a shorter past of its own.
      const past = match.isRewound ? manifest.revision : 0;
      const scores = [+(manifest.id === bound), +isNamed, +match.isNext, rating, +!match.isRewound, match.shared, past];
      return [{ match, isNamed, scores }];
    });
    const compare = (one: (typeof ranked)[0], other: (typeof ranked)[0]): number =>
      one.scores.map((score, index) => (other.scores[index] as number) - score).find(Boolean) ?? 0;
    const [best, ...rest] = ranked.sort(compare);
    const isRival = (other: (typeof ranked)[0]): boolean =>
      best !== undefined && compare(best, other) === 0 && other.match.manifest.root !== best.match.manifest.root;
    return best && !best.isNamed && rest.some(isRival) ? 'ambiguous' : best?.match;
  };

  const own = bound === undefined ? undefined : store.get(bound);
  let fallback: Match | undefined;
  for (const candidates of candidateGroups(store, clues, own, owner !== undefined)) {
    const best = bestOf(candidates);
    if (best === 'ambiguous') return fallback?.manifest.owner && owner ? fallback : undefined;
    // A branch that was taken up long ago must not hide the one that ends where this context goes on.
    if (best?.isNext && (!owner || best.manifest.owner)) return best;
    if (best && isBetter(best, fallback, owner !== undefined)) fallback = best;
    // It is, word for word, an earlier stage of that history, which explains it better than a loss from another.
    if (best?.isRewound && best.addedTurns === 0 && best.shared === best.end && best.shared === best.oldEnd && !owner) {
      if (candidates[0] !== own) return best;
    }
  }
  return fallback;
}

function isBetter(match: Match, other: Match | undefined, hasOwner: boolean): boolean {
  if (!other) return true;
  const isNamed = ({ manifest }: Match): number => Number(hasOwner && manifest.owner !== undefined);
  return (
    (isNamed(match) - isNamed(other) ||
      +showsNewLoss(match) - +showsNewLoss(other) ||
      +match.isNext - +other.isNext ||
      match.shared - other.shared) > 0
  );
}

/** The history of a request or a compaction that shows no items. `isNext` where nothing can have come between. */
export function findByIds(store: ManifestReader, clues: Clues): { manifest: Manifest; isNext: boolean } | undefined {
  const { origin, bound } = clues;
  const handle = origin.follows === undefined ? undefined : hashOf(origin.follows);
  const [followed, twin] = handle === undefined ? [] : store.find(handleKey(handle), 2);
  const owner = ownerOf(origin.conversation);
  if (followed && !twin && mayBeSameOwner(followed.owner, owner)) return { manifest: followed, isNext: true };
  const [summarized, other] = clues.summary === undefined ? [] : store.find(clues.summary, 2);
  if (summarized && !other && mayBeSameOwner(summarized.owner, owner)) return { manifest: summarized, isNext: false };
  const own = bound === undefined ? undefined : store.get(bound);
  if (own) return { manifest: own, isNext: handle === undefined ? !origin.conversation : handle === own.handle };
  // Only its last reply leads to a history: a request that follows an earlier one is another branch.
  const named = handle === undefined ? historiesOf(store, clues) : [];
  const manifest = named.find(({ last, skips }) => last ?? skips) ?? named[0];
  return manifest && { manifest, isNext: false };
}
