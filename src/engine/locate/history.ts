// Which history a context continues. Only rare text ties the two, and if two histories fit, it continues neither.

import { entryOf, sum } from '../../base/lists.js';
import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import { isLost } from '../judge/cut.js';
import { type Clues, mayBeSameOwner, ownerOf } from '../observation.js';
import {
  identityOf,
  isModelPart,
  isQuestion,
  isReference,
  MAX_STOCK_LENGTH,
  MIN_RARE_LENGTH,
  requestEndOf,
  type SeenPart,
} from '../parts.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { hashOf } from '../text/hash.js';
import { phrasesIn } from '../text/phrases.js';
import { foreignRepliesIn } from './dropped.js';
import { handleKey, keysOfContext, ownerKey, unseenKey } from './keys.js';
import { goneIn, holdsMostOf, isRepeat, type Match, matchOf, resolved, sentAt, showsNewLoss } from './match.js';
import { isTakenTurn } from './unseen.js';

/** How well a match suits the one who asks, the higher the better; `undefined` rules it out. */
export type Rating = (match: Match) => number | undefined;

/** A greeting and its answer are shorter. */
const MIN_OWN_LENGTH = 64;
/** A summary stands at the head of a context, perhaps after the first question or the messages kept with it. */
const SUMMARY_DEPTH = 6;
/** The first groups of candidates, among which is the history that a context has whole, if there is one. */
const EXACTING_GROUPS = 3;
/** Other agents may have said this much since a caller's own last turn. */
const MAX_LATER_PARTS = 12;
/** A phrase that more histories than this end in is a stock one. */
const MAX_UNDER_PHRASE = 8;

/** The manifests that have any of these phrases in their last reply or last parts, those with most of their own first. */
export function historiesEndingIn(store: ManifestReader, phrases: Int32Array): Manifest[] {
  const hits = new Map<string, { manifest: Manifest; weight: number }>();
  const counted = new Set<number>();
  for (let at = 0; at < phrases.length; at++) {
    const phrase = phrases[at] as number;
    const count = store.count(phrase);
    if (count === 0 || count > MAX_UNDER_PHRASE || counted.has(phrase)) continue;
    counted.add(phrase);
    for (const manifest of store.find(phrase, count))
      entryOf(hits, manifest.id, () => ({ manifest, weight: 0 })).weight += 1 / count;
  }
  const best = [...hits.values()].sort((one, other) => other.weight - one.weight);
  return best.slice(0, MAX_CANDIDATES).map(({ manifest }) => manifest);
}

/** The histories of a conversation, the newest first. */
export function historiesOf(store: ManifestReader, { origin }: Clues): Manifest[] {
  const owner = ownerOf(origin.conversation);
  const named = owner ? store.find(ownerKey(owner.conversation), MAX_CANDIDATES) : [];
  return named.filter((manifest) => mayBeSameOwner(manifest.owner, owner));
}

/** The keys that may lead to a context's history, the most exacting first. */
export function* keyGroupsOf({ origin, caller, parts = [] }: Clues): Generator<readonly Hash[]> {
  if (origin.follows !== undefined) yield [handleKey(hashOf(origin.follows))];
  for (const key of keysOfContext(parts)) yield [key];
  const mayBeSummary = parts.filter((part, index) => index < SUMMARY_DEPTH || part.kind === 'summary');
  yield [...mayBeSummary, ...(caller?.hash ? [caller] : [])].map(({ hash }) => hash);
  yield parts
    .filter(isModelPart)
    .slice(-MAX_LATER_PARTS)
    .map(({ hash }) => hash);
}

/** A history is filed under the phrases of its last reply, so this finds one whose reply was sent back changed, or retold. */
export function lastReplyIn(parts: readonly SeenPart[]): string {
  const retold = parts.at(-1)?.startsItem === false ? parts.slice(-2, -1).filter(isQuestion) : [];
  return [parts.findLast(({ kind }) => kind === 'reply'), ...retold].map((seen) => seen?.part.text ?? '').join('\n');
}

/** The likeliest first, since the search often ends there. */
function* candidateGroups(store: ManifestReader, clues: Clues): Generator<readonly Manifest[]> {
  const own = clues.bound === undefined ? undefined : store.get(clues.bound);
  if (own) yield [own];
  const named = historiesOf(store, clues);
  yield named.slice(0, 1);
  for (const keys of keyGroupsOf(clues))
    yield keys.flatMap((key) => (store.count(key) > MAX_CANDIDATES ? [] : store.find(key, MAX_CANDIDATES)));
  yield named;
  yield historiesEndingIn(store, phrasesIn(lastReplyIn(clues.parts ?? [])).phrases);
}

/** How much the two share that no other history was seen to say. */
function rareLengthIn(store: ManifestReader, match: Match, parts: readonly SeenPart[]): number {
  const { manifest, origins, fates } = match;
  const lastTurn = manifest.parts.slice(0, requestEndOf(manifest)).findLastIndex(isModelPart);
  // What was not seen entering may be examples that every request has, so a loss cannot rest on it.
  const isWary = manifest.source === 'request' && fates.includes('removed');
  // Unless it is a retry, a question that is asked again may be the prompt of every user's side call.
  const askedAgain =
    manifest.source === 'request' && manifest.ending !== 'failed' && parts.at(-1)?.kind === 'user'
      ? parts.length - 1
      : -1;
  return origins.reduce((sum, origin, index) => {
    const [old, seen] = [manifest.parts[origin], parts[index] as SeenPart];
    if (!old || index === askedAgain || (isWary && Number.isNaN(old.seenAt) && origin <= lastTurn)) return sum;
    // Replies from one template resemble each other, so a changed part counts only if it was merged with another.
    const isMerged = fates[origin] === 'kept' && fates[origin - 1] === 'kept' && origins[index - 1] !== origin - 1;
    const isSame = old.hash === seen.hash || (isMerged && seen.length > old.length);
    const isSameId = old.callId === seen.callId;
    if (!isSame || store.timesSaid(isSameId ? identityOf(old) : old.hash) > 1) return sum;
    // The app's own replies are in no tally of what was said.
    if (old.kind === 'reply' && sum < MIN_RARE_LENGTH && store.timesSaid(unseenKey(old.hash)) > 0) return sum;
    const { toolName = '', id = '' } = old.kind === 'call' && sum < MIN_RARE_LENGTH ? seen.part : {};
    const length = old.length + toolName.length + (isSameId ? id.length : 0);
    return sum + Math.max(MIN_RARE_LENGTH / 2, length);
  }, 0);
}

/** Whether a context surely is the next of this very history, and no other user's that has gone the same way. */
export function sharesRareText(store: ManifestReader, { manifest, fates }: Match): boolean {
  let length = 0;
  return manifest.parts.some((part, index) => {
    if (fates[index] === 'kept' && (part.kind === 'summary' || store.timesSaid(identityOf(part)) === 1))
      length += part.callId === 0 ? part.length : MIN_OWN_LENGTH;
    return length >= MIN_OWN_LENGTH;
  });
}

/**
 * Whether a context is the end of a history, with its last reply. Examples that are taken from earlier calls look the same,
 * so it must have lost rare text, or be known to slide.
 */
function isSlidingWindow(store: ManifestReader, match: Match): boolean {
  const { manifest, origins, isNext, holdsReply, oldEnd, end } = match;
  const isRare = (part: PartDigest): boolean =>
    part.length >= MIN_RARE_LENGTH && store.timesSaid(identityOf(part)) === 1;
  const isEnd = isNext && holdsReply && origins.every((origin, index) => origin === oldEnd - end + index);
  // An edit of the second question may leave an opening that is also the last exchange.
  const mayBeEdit = manifest.parts[0]?.hash === manifest.parts[oldEnd - end]?.hash && !manifest.last;
  return isEnd && !mayBeEdit && (manifest.last?.isInferred === true || goneIn(match).some(isRare));
}

/** Whether what the two share shows that they are one history. An owner may have several, so an id does not suffice. */
function isTied(
  store: ManifestReader,
  match: Match,
  { parts: sent = [], caller }: Clues,
  isKnownOwn: boolean,
): boolean {
  const { manifest, origins, fates, oldEnd, end, undoesLast, isNext, isIntact } = match;
  if (undoesLast) return true;
  const parts = resolved(manifest, sent);
  // What a window shows of one list may be the end of any other.
  const isOtherList = manifest.hiddenHead !== undefined && origins[0] === -1 && parts[0]?.hash !== manifest.hiddenHead;
  if (isOtherList && rareLengthIn(store, match, parts) < MIN_RARE_LENGTH) return false;
  const isKeptTurn = (origin: number, index: number): boolean => {
    const old = manifest.parts[origin] as PartDigest;
    // Any reply passes for a masked one in its place.
    const isSame =
      old?.hash === parts[index]?.hash ||
      origin >= requestEndOf(manifest) ||
      (origin >= 0 && isReference((parts[index] as SeenPart).part));
    return origin >= 0 && isSame && (isModelPart(old) || old.kind === 'summary');
  };
  // A summary in the instructions tells users apart who go on with the same words.
  const hasSummary = manifest.standing !== undefined && manifest.source === 'request';
  const hasOtherSummary = hasSummary && manifest.caller?.hash !== caller?.hash;
  // Many users open with the same words, so a request that no model has answered yet begins a history of its own.
  if (!origins.some(isKeptTurn)) {
    const isWhole = oldEnd > 0 && oldEnd === requestEndOf(manifest) && !fates.some(isLost);
    return (
      isWhole &&
      !hasOtherSummary &&
      (manifest.source !== 'request' || parts.length > end || manifest.last !== undefined)
    );
  }
  // Where nothing is missing, a wrong tie would lose nothing.
  const isWholeList = parts[0]?.hash === manifest.hiddenHead && !fates.includes('removed');
  const lacksAny = manifest.source === 'request' && fates.includes('removed');
  if (isKnownOwn && (!lacksAny || isSlidingWindow(store, match))) return true;
  if (hasSummary ? !hasOtherSummary && showsNewLoss(match) : isNext && (isIntact || isWholeList)) return true;
  // No conversation begins with a call, so one that does has been cut from some history.
  const needed = isKnownOwn || parts[0]?.kind === 'call' ? 1 : MIN_RARE_LENGTH;
  // A stock reply seems rare to a process that has seen it once, as after a restart. Other earlier replies outweigh it.
  // Not those that its last compaction removed, which another process may have seen.
  const foreign =
    isKnownOwn || holdsMostOf(manifest.last?.removedSample ?? [], parts)
      ? []
      : foreignRepliesIn(manifest, origins, parts).map((reply) => (isTakenTurn(store, reply) ? 0 : reply.length));
  return rareLengthIn(store, match, parts) >= Math.max(needed, Math.min(MAX_STOCK_LENGTH, sum(foreign)));
}

interface Fit {
  readonly match: Match;
  readonly isKnownOwn: boolean;
  /** The weightiest first. */
  readonly scores: readonly number[];
}

const byScore = (one: Fit, other: Fit): number =>
  one.scores.map((score, index) => (other.scores[index] as number) - score).find(Boolean) ?? 0;

/** An older branch gives way to a later one that has made this very request, or has seen all of it, as a side call has not. */
function supersedes(later: Match, older: Match, parts: readonly SeenPart[]): boolean {
  const [own, other] = [later.manifest, older.manifest];
  if (sentAt(own) < sentAt(other)) return false;
  if (isRepeat(later, parts)) return own.caller?.hash === other.caller?.hash;
  if (older.addedTurns <= 0 || own.root !== other.root || other.dropsReplies) return false;
  return showsNewLoss(later) && parts.every((part, at) => !isModelPart(part) || (later.origins[at] ?? -1) >= 0);
}

/** The best first. An owner's own history goes before any other, and so do its branches, which may have gone on unnamed. */
function ranked(fits: Fit[], { parts = [], caller }: Clues): Fit[] {
  const roots = fits.flatMap(({ isKnownOwn, match }) => (isKnownOwn ? match.manifest.root : []));
  const isOwn = ({ match }: Fit): boolean => roots.includes(match.manifest.root);
  const stale = fits.filter(
    (fit) => caller && fits.some((other) => other !== fit && supersedes(other.match, fit.match, parts)),
  );
  const isStale = (fit: Fit): boolean => stale.includes(fit);
  return fits.sort(
    (one, other) => +isOwn(other) - +isOwn(one) || +isStale(one) - +isStale(other) || byScore(one, other),
  );
}

function fitOf(store: ManifestReader, manifest: Manifest, clues: Clues, rate: Rating): Fit | undefined {
  const { parts = [], origin, bound } = clues;
  const owner = ownerOf(origin.conversation);
  if (!mayBeSameOwner(manifest.owner, owner)) return undefined;
  // Until its labels were known, such a text was read as one message.
  if (clues.labels && !manifest.labels && manifest.source === 'request') return undefined;
  const match = matchOf(manifest, parts);
  const isKnownOwn = manifest.id === bound || Boolean(owner && manifest.owner);
  // Where only one side has an id, the two are joined by the very next step, or by an edit of a history that is no other's.
  const isStep = match.isNext || (showsNewLoss(match) && sharesRareText(store, match));
  if (!isKnownOwn && (owner ?? manifest.owner) && (!isStep || match.undoesLast)) return undefined;
  const rating = isTied(store, match, clues, isKnownOwn) ? rate(match) : undefined;
  if (rating === undefined) return undefined;
  const { isNext, isIntact, holdsReply, origins } = match;
  const old = manifest.parts;
  const shared = origins.reduce((sum, origin, index) => sum + +(old[origin]?.callId === parts[index]?.callId), 0);
  // A side call that was shown the whole history has a shorter past of its own.
  const past = match.isRewound ? manifest.revision : 0;
  const scores = [
    +showsNewLoss(match),
    +isNext,
    +isKnownOwn,
    rating,
    -parts.slice(match.end).filter(isModelPart).length,
    +(manifest.source !== 'unseen'),
    +holdsReply,
    +isIntact,
    shared,
    past,
  ];
  return { match, isKnownOwn, scores };
}

export function findMatch(
  store: ManifestReader,
  clues: Clues,
  rate: Rating = () => 0,
  mayBeBettered = (_: Match): boolean => false,
): Match | undefined {
  const tried = new Set<string>();
  const fits: Fit[] = [];
  let groups = 0;
  for (const candidates of candidateGroups(store, clues)) {
    for (const manifest of candidates) {
      const fit = tried.has(manifest.id) ? undefined : fitOf(store, manifest, clues, rate);
      tried.add(manifest.id);
      if (fit) fits.push(fit);
    }
    const [best] = ranked(fits, clues);
    // A history that it has lost something of may be an old branch, which must not hide the one that it has whole.
    const isSettled = (best?.match.isIntact || ++groups > EXACTING_GROUPS) && !(best && mayBeBettered(best.match));
    if (best?.match.isNext && isSettled && (best.isKnownOwn || !clues.origin.conversation)) break;
  }
  const [best, ...rest] = fits;
  if (!best || best.isKnownOwn) return best?.match;
  const isRival = (other: Fit): boolean =>
    byScore(best, other) === 0 && other.match.manifest.root !== best.match.manifest.root;
  return rest.some(isRival) ? undefined : best.match;
}

/** The history of a request or a compaction that shows no items. `isNext` where nothing can have come between. */
export function findByIds(store: ManifestReader, clues: Clues): { manifest: Manifest; isNext: boolean } | undefined {
  const { origin, bound } = clues;
  const owner = ownerOf(origin.conversation);
  const onlyOneUnder = (key: Hash | undefined): Manifest | undefined => {
    const [found, twin] = key === undefined ? [] : store.find(key, 2);
    return found && !twin && mayBeSameOwner(found.owner, owner) ? found : undefined;
  };
  const handle = origin.follows === undefined ? undefined : hashOf(origin.follows);
  const followed = onlyOneUnder(handle && handleKey(handle));
  if (followed) return { manifest: followed, isNext: true };
  const summarized = onlyOneUnder(clues.summary);
  if (summarized) return { manifest: summarized, isNext: false };
  const own = bound === undefined ? undefined : store.get(bound);
  if (own) return { manifest: own, isNext: handle === undefined ? !origin.conversation : handle === own.handle };
  // Only its last reply leads to a history: a request that follows an earlier one is another branch.
  const named = handle === undefined ? historiesOf(store, clues) : [];
  const manifest = named.find(({ last, skips }) => last ?? skips) ?? named[0];
  return manifest && { manifest, isNext: false };
}
