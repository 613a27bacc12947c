// How a context stands to one manifest: where it takes that history up, and what became of the parts before there.

import { groupBy } from '../../base/lists.js';
import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import { changed, changedPart } from '../changed.js';
import { type Diff, diff, type Fate, isRetold, shareHeld } from '../diff.js';
import type { Clues } from '../observation.js';
import {
  type Comparable,
  identityOf,
  isInput,
  isModelPart,
  isQuestion,
  isText,
  ReadPart,
  referenceTo,
  replyBeforeQuestion,
  type SeenPart,
  turnEndsIn,
} from '../parts.js';
import { MIN_PHRASES_QUOTED, phrasesIn } from '../text/phrases.js';

/** In characters. Less rare text than this, in one part, two conversations may share by chance. */
export const MIN_RARE_LENGTH = 16;
/** In characters. An app may put a reply's writer or time around it. */
export const MAX_LABEL_LENGTH = 64;

/** Where the old history ends and what was added begins, on either side. */
export interface Seam {
  /** The parts of the manifest from here on are not in the context: it has dropped the end, if there are any. */
  readonly oldEnd: number;
  /** The parts of the context from here on were added since. */
  readonly end: number;
  /** Where the added turns end, if they are other agents' or the rest of its reply, and so no sign of an unseen request. */
  readonly seenEnd?: number | undefined;
}

/** Its diff is of the two sides up to the seam. */
export interface Match extends Seam, Diff {
  readonly manifest: Manifest;
  /** It has all of the manifest up to the seam, word for word, and nothing in between. */
  readonly isIntact: boolean;
  /** It has some of the manifest's last reply. */
  readonly holdsReply: boolean;
  /** The model's turns after the seam, which the manifest does not have. */
  readonly addedTurns: number;
  /** No request can have come between the two, so whatever the context lacks is a new loss. */
  readonly isNext: boolean;
  /** It goes back to before the manifest's end: a retry, an edit, or the turn after a side call. */
  readonly isRewound: boolean;
  /** It still holds most of what the last compaction removed. */
  readonly undoesLast: boolean;
}

export const requestEndOf = ({ reply, parts }: Manifest): number => reply?.at ?? parts.length;

export const sentAt = ({ failedAt, calls }: Manifest): number => failedAt ?? calls.at(-1)?.sentAt ?? 0;

/** Whether what it lacks is a new loss. It may also go on from before the last question, which was refused, edited or a side call's. */
export const showsNewLoss = ({ isNext, isRewound, addedTurns, manifest, oldEnd }: Match): boolean =>
  isNext || (isRewound && addedTurns === 0 && turnEndsIn(manifest.parts, oldEnd).length <= 1);

/** Whether it is the manifest's last request over again. */
export const isRepeat = ({ manifest, isIntact, oldEnd, end }: Match, parts: readonly SeenPart[]): boolean =>
  isIntact && oldEnd === requestEndOf(manifest) && end === parts.length;

/** Whether it has turns that went unseen, as when another process served them. */
export const skipsTurns = ({ isNext, addedTurns }: Match): boolean => !isNext && addedTurns > 0;

/** In a request, a reply at the end is the app's prefill. In a compactor's list it is a turn that may have gone unseen. */
export function listEndsInNewReply({ end, holdsReply }: Match, { parts = [], caller }: Clues): boolean {
  return holdsReply && !caller && parts.length > end && parts.at(-1)?.kind === 'reply';
}

/** The parts of the manifest, up to the seam, that the context lacks. */
export const goneIn = ({ manifest, fates }: Match): PartDigest[] =>
  manifest.parts.filter((_, index) => fates[index] === 'removed');

/** Whether it has a user's text that the manifest has not, at its end or in front of the history. */
export const asksAnew = ({ origins }: Match, parts: readonly Pick<PartDigest, 'kind'>[], summaryAt?: number): boolean =>
  parts.some((part, index) => isQuestion(part) && index !== summaryAt && (origins[index] ?? -1) < 0);

/** The same parts, with those that stand for one of the manifest's under that one's hash. */
export function resolved({ aliases, parts: old }: Manifest, parts: readonly SeenPart[]): readonly SeenPart[] {
  // A provider's summary may also be sent whole, after a reference to it was.
  const [summary] = parts;
  const reference = summary?.kind === 'summary' ? referenceTo(summary) : 0;
  const all = summary && reference === old[0]?.hash ? [...aliases, [summary.hash, reference] as const] : aliases;
  if (!all.some(([alias]) => parts.some(({ hash }) => hash === alias))) return parts;
  const own = new Map(all);
  return parts.map((seen) =>
    own.has(seen.hash) ? new ReadPart(seen.part, seen.item, seen.startsItem, own.get(seen.hash)) : seen,
  );
}

export function matchOf(manifest: Manifest, context: readonly SeenPart[]): Match {
  const [old, parts] = [manifest.parts, resolved(manifest, context)];
  // Most requests only add to the last one, and need no search.
  const onlyAdds =
    old.length <= parts.length &&
    old.every(({ hash }, index) => hash === parts[index]?.hash) &&
    turnEndsIn(parts, old.length).length <= (old.length > requestEndOf(manifest) ? 0 : 1);
  return matchAt(manifest, parts, onlyAdds ? { oldEnd: old.length, end: old.length } : seamOf(manifest, parts));
}

/** `summaryAt` is as for `diff`. */
export function matchAt(known: Manifest, context: readonly SeenPart[], seam: Seam, summaryAt?: number): Match {
  const { oldEnd, end, seenEnd } = seam;
  const requestEnd = requestEndOf(known);
  const dropped = known.parts.slice(oldEnd, requestEnd);
  const manifest = known.source === 'request' && dropped.some(isQuestion) ? unsettled(known, oldEnd) : known;
  const { parts: old, source, hasOverflowed } = manifest;
  const parts = resolved(manifest, context);
  const isIntact = oldEnd === end && old.every(({ hash }, index) => index >= end || hash === parts[index]?.hash);
  const { fates, origins } = isIntact
    ? { fates: Array<Fate>(end).fill('kept'), origins: old.slice(0, end).map((_, index) => index) }
    : diff(partsUpTo(manifest, oldEnd), parts.slice(0, end), summaryAt);

  const holdsReply = oldEnd > requestEnd;
  // A reply that ends a request is the start of the next one, written by the app.
  const isPrefilled = parts.length > end && source === 'request' && parts.at(-1)?.kind === 'reply';
  // A side call may end on the same prompt each time, so the turns are counted from the last one that is shared.
  const lastShared = origins.findLastIndex((origin, index) => origin >= 0 && isModelPart(parts[index] as SeenPart));
  const from = lastShared < 0 || (summaryAt !== undefined && lastShared < end - 1) ? end : lastShared;
  const addedTurns = seenEnd
    ? 0
    : turnEndsIn(parts, from, parts.length - Number(isPrefilled)).length - Number(from < end);

  const holdsRequest = dropped.every(({ kind }) => kind === 'reasoning' || kind === 'media' || kind === 'other');
  // Behind a newer question, or after an overflow, a turn answers another request.
  const mayAnswer = !hasOverflowed && (source !== 'request' || parts[end]?.kind !== 'user');
  // The app may send a reply back in other words, or keep a note of an error or what came before a stop in its place.
  const hasOtherReply = !holdsReply && holdsRequest && addedTurns === 1 && mayAnswer;
  const isRetry = holdsRequest && old.length === requestEnd;
  return {
    manifest,
    oldEnd,
    end,
    seenEnd,
    fates,
    origins,
    isIntact,
    holdsReply,
    addedTurns,
    isNext: oldEnd > 0 && (hasOtherReply || (addedTurns === 0 && (holdsReply || isRetry))),
    isRewound: !holdsReply && oldEnd < old.length && !hasOtherReply,
    undoesLast: undoesLast(manifest, parts, end),
  };
}

/** A question that is taken back, as a side call's is, has settled none of the notes that were sent with it. */
function unsettled(manifest: Manifest, oldEnd: number): Manifest {
  const { parts } = manifest;
  const from = replyBeforeQuestion(parts, oldEnd);
  const mayBeNote = (part: PartDigest, at: number): boolean =>
    part.isSettled && (part.isInserted || (at > from && isInput(part)));
  return changed(manifest, {
    parts: parts.map((part, at) => (mayBeNote(part, at) ? changedPart(part, { isSettled: false }) : part)),
  });
}

function undoesLast({ last }: Manifest, parts: readonly SeenPart[], end: number): boolean {
  const sample = last?.awaitsNextCall && parts.length > (last.requestLength ?? 0) ? last.removedSample : [];
  // A user may well say something again, so what has just been added does not count.
  return sample.length > 0 && holdsMostOf(sample, parts.slice(0, sample.length > 1 ? -1 : end || -1));
}

/** The old history may also come back some calls later, as from a store that the compaction never reached. */
export function undoesLater({ manifest, origins, isIntact, isNext }: Match, parts: readonly SeenPart[]): boolean {
  const { last } = manifest;
  if (isIntact || !isNext || !last?.isInForce || last.awaitsNextCall || last.removedSample.length === 0) return false;
  const back = origins.flatMap((origin, index) =>
    manifest.parts[origin]?.hash === parts[index]?.hash ? [] : (parts[index] as SeenPart),
  );
  return holdsMostOf(last.removedSample, back);
}

export function holdsMostOf(sample: readonly Hash[], parts: readonly SeenPart[]): boolean {
  return 2 * sample.filter((hash) => parts.some((part) => part.hash === hash)).length > sample.length;
}

/** The last part that the two share, on either side. */
type Anchor = readonly [old: number, now: number];

function seamOf(manifest: Manifest, parts: readonly SeenPart[]): Seam {
  const old = manifest.parts;
  const anchor = uniqueAnchor(old, parts) ?? repeatedAnchor(manifest, parts);
  let [oldLast, last] = anchor ?? [-1, -1];
  // Equal parts, such as "thanks", take their places behind the anchor.
  const places = groupBy([...old.keys()].slice(oldLast + 1), (index) => old[index]?.hash);
  for (let index = last + 1; anchor && index < parts.length && oldLast < old.length - 1; index++) {
    const part = parts[index] as SeenPart;
    const place = places.get(part.hash)?.find((each) => each > oldLast);
    if (place !== undefined) [oldLast, last] = [place, index];
    else if (turnEndsIn(parts, last + 1, index + 1).length > 0 && part.kind === 'user') break;
  }
  const split = oldLast < requestEndOf(manifest) ? splitReply(manifest, parts, last) : undefined;
  if (split) return split;
  const [replyEnd = oldLast, turnEnd = last] =
    oldLast < requestEndOf(manifest)
      ? (retoldReply(manifest, parts, [oldLast, last]) ?? changedReply(manifest, parts, last))
      : [];
  return { oldEnd: replyEnd + 1, end: endOfSteps(manifest, parts, turnEnd + 1) };
}

/** An app may put a reply into the message of the turn's earlier calls. Those, or their results, then stand behind it. */
function endOfSteps(manifest: Manifest, parts: readonly SeenPart[], from: number): number {
  const replyAt = requestEndOf(manifest);
  if (from === 0 || !parts[from]?.callId || replyAt === manifest.parts.length) return from;
  const steps = groupBy(manifest.parts.slice(0, replyAt), ({ callId }) => callId);
  for (const { callId } of manifest.parts.slice(replyAt)) steps.delete(callId);
  const isEarlierStep = ({ callId, hash }: SeenPart): boolean =>
    callId !== 0 && steps.get(callId)?.some((part) => part.hash === hash) === true;
  let end = from;
  while (end < parts.length && isEarlierStep(parts[end] as SeenPart)) end++;
  return end;
}

/** The place of each part by the lower bits of its identity, which are quicker to look up; -1 where several have them. */
function solePlacesIn(parts: readonly Comparable[]): Map<number, number> {
  const places = new Map<number, number>();
  parts.forEach((part, index) => {
    const key = identityOf(part) | 0;
    places.set(key, places.has(key) ? -1 : index);
  });
  return places;
}

/** The last part of the manifest that is once on each side. */
function uniqueAnchor(old: readonly PartDigest[], parts: readonly SeenPart[]): Anchor | undefined {
  const [oldPlaces, places] = [solePlacesIn(old), solePlacesIn(parts)];
  let anchor: Anchor | undefined;
  for (let index = old.length - 1; index >= 0; index--) {
    const part = old[index] as PartDigest;
    const key = identityOf(part) | 0;
    const place = places.get(key) ?? -1;
    if (oldPlaces.get(key) !== index || parts[place]?.hash !== part.hash) continue;
    // A message that ends the context may be a note, or the start of a reply, that moves along with the end.
    if (place < parts.length - 1 || !isText(part) || (index === old.length - 1 && part.kind !== 'user'))
      return [index, place];
    anchor = [index, place];
  }
  return repeatsEnd(old, parts) ? undefined : anchor;
}

const repeatsEnd = (old: readonly PartDigest[], parts: readonly SeenPart[]): boolean =>
  parts.slice(0, -1).some(({ hash }) => hash === old.at(-1)?.hash);

/** Where every part repeats, or has another id, the manifest is taken to end one turn ago. */
function repeatedAnchor(manifest: Manifest, parts: readonly SeenPart[]): Anchor | undefined {
  const old = manifest.parts;
  const hashes = parts.map(({ hash }) => hash);
  const hash = old.at(-1)?.hash ?? Number.NaN;
  const isAnswered = old.length > requestEndOf(manifest);
  const beforeUnseenReply = isAnswered ? -1 : hashes.lastIndexOf(hash, turnEndsIn(parts).at(-1) ?? 0);
  const index = beforeUnseenReply >= 0 ? beforeUnseenReply : hashes.lastIndexOf(hash);
  return index < 0 ? undefined : [old.length - 1, index];
}

/** An app may fold a turn into the user's message: the question, and right behind it the reply. */
function retoldReply(
  { parts: old, reply }: Manifest,
  parts: readonly SeenPart[],
  [oldLast, last]: Anchor,
): Anchor | undefined {
  const [written, seen] = [old.at(-1), parts[last + 1]];
  const isBehindQuestion = reply && oldLast === old.findLastIndex(isQuestion);
  return isBehindQuestion && written && seen && isRetold(written, seen) ? [old.length - 1, last + 1] : undefined;
}

/** An app whose tools are called in text may send a reply back in pieces, each with a result behind it. */
function splitReply({ parts: old, reply }: Manifest, parts: readonly SeenPart[], last: number): Seam | undefined {
  const turnEnds = turnEndsIn(parts, last + 1);
  const [first = 0, final = 0] = [turnEnds[0], turnEnds.at(-1)];
  const has = (at: number, phrase = 0): boolean => phrasesIn(parts[at]?.part.text ?? '').phrases.includes(phrase);
  const isSplit = first < final && has(first, reply?.first) && !has(first, reply?.last) && has(final, reply?.last);
  return isSplit ? { oldEnd: old.length, end: first + 1, seenEnd: final + 1 } : undefined;
}

/** An app may trim a reply, merge it into its neighbour, or keep only the answer from its thoughts, its JSON or its call. */
function changedReply(manifest: Manifest, parts: readonly SeenPart[], last: number): Anchor | [] {
  const turnEnds = turnEndsIn(parts, last + 1);
  const now = (last < 0 ? turnEnds.at(-1) : turnEnds[0]) ?? -1;
  const seen = parts[now];
  if (!seen) return [];
  const { text } = seen.part;
  const isSame = (old: PartDigest): boolean => {
    if (seen.kind === 'call') return old.kind === 'call' && old.callId === seen.callId;
    // A router's one word may be in any reply.
    const isChance =
      old.length < MIN_RARE_LENGTH && (manifest.dropsReplies || seen.length > old.length + MAX_LABEL_LENGTH);
    if (!isModelPart(old) || isChance) return false;
    return shareHeld(old, text) >= 0.5 || (seen.length < old.length && isExcerpt(manifest, text));
  };
  const old = manifest.parts.slice(requestEndOf(manifest)).findLastIndex(isSame);
  return old < 0 ? [] : [requestEndOf(manifest) + old, now];
}

function isExcerpt({ reply }: Manifest, text: string): boolean {
  const { phrases } = phrasesIn(text);
  const held = reply?.phrases.filter((phrase) => phrases.includes(phrase)) ?? [];
  return held.length >= MIN_PHRASES_QUOTED || phrases.includes(reply?.last ?? 0);
}

/** The parts up to a seam. A reply that ends there is known by all its phrases, since little of it may have come back. */
function partsUpTo({ parts, reply }: Manifest, oldEnd: number): PartDigest[] {
  const before = parts.slice(0, oldEnd);
  const last = before.at(-1);
  if (last?.kind === 'reply' && reply?.last !== undefined && oldEnd === parts.length)
    before[oldEnd - 1] = changedPart(last, { marks: [...last.marks, ...reply.phrases, reply.last] });
  return before;
}
