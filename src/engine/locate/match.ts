// How a context stands to one manifest: where it takes that history up, and what became of the parts before there.

import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import { changed, changedPart } from '../changed.js';
import { type Diff, diff, type Fate } from '../diff.js';
import type { Clues } from '../observation.js';
import {
  isInput,
  isModelPart,
  isQuestion,
  ReadPart,
  referenceTo,
  replyBeforeQuestion,
  requestEndOf,
  type SeenPart,
  turnEndsIn,
} from '../parts.js';
import { type Seam, seamOf } from './seam.js';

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

export const sentAt = ({ failedAt, calls }: Manifest): number => failedAt ?? calls.at(-1)?.sentAt ?? 0;

/** Whether one of a history's last few calls gave this part as its reply. */
export const isRecentReply = ({ calls }: Pick<Manifest, 'calls'>, { hash }: Pick<PartDigest, 'hash'>): boolean =>
  calls.some((call) => call.hash === hash);

/** Whether only the last turn is dropped from here on. The same call with another result is another user's. */
const dropsLastTurn = (parts: readonly PartDigest[], from: number): boolean =>
  from > replyBeforeQuestion(parts) && parts[from]?.kind !== 'result';

/**
 * Whether what it lacks is a new loss. It may also go on from before the last question, which was refused, edited or a side
 * call's, or from that question without the steps that followed it.
 */
export const showsNewLoss = ({ isNext, isRewound, addedTurns, manifest: { parts }, oldEnd }: Match): boolean =>
  isNext ||
  (isRewound &&
    addedTurns === 0 &&
    (turnEndsIn(parts, oldEnd).length <= 1 ||
      (dropsLastTurn(parts, oldEnd) && !isQuestion(parts[oldEnd] as PartDigest))));

/** Whether it is the manifest's last request over again. */
export const isRepeat = ({ manifest, isIntact, oldEnd, end }: Match, parts: readonly SeenPart[]): boolean =>
  isIntact && oldEnd === requestEndOf(manifest) && end === parts.length;

/** Whether it has turns that went unseen, as when another process served them. */
export const skipsTurns = ({ isNext, addedTurns }: Match): boolean => !isNext && addedTurns > 0;

/** Whether it has a reply that no call was seen to give. In a request, one at the end is the app's prefill. */
export function lacksCall(
  { manifest: { ending }, addedTurns, end, holdsReply }: Match,
  { parts = [], caller }: Clues,
): boolean {
  if (addedTurns > 0 && (ending === undefined || ending === 'failed')) return true;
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
  const { parts: old, source, ending, hasOverflowed } = manifest;
  const parts = resolved(manifest, context);
  const isIntact = oldEnd === end && old.every(({ hash }, index) => index >= end || hash === parts[index]?.hash);
  const { fates, origins } = isIntact
    ? { fates: Array<Fate>(end).fill('kept'), origins: old.slice(0, end).map((_, index) => index) }
    : diff(partsUpTo(manifest, oldEnd), parts.slice(0, end), summaryAt, manifest.hasNotes);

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
  // A turn that broke off may come back without its passages or its steps.
  const mayAnswer = holdsRequest || (ending === 'failed' && dropsLastTurn(old, oldEnd));
  // The app may send a reply back in other words, or keep a note of an error or what came before a stop in its place.
  const hasOtherReply = !holdsReply && addedTurns === 1 && mayAnswer && !hasOverflowed;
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

/** The parts up to a seam. A reply that ends there is known by all its phrases, since little of it may have come back. */
function partsUpTo({ parts, reply }: Manifest, oldEnd: number): PartDigest[] {
  const before = parts.slice(0, oldEnd);
  const last = before.at(-1);
  if (last?.kind === 'reply' && reply?.last !== undefined && oldEnd === parts.length)
    before[oldEnd - 1] = changedPart(last, { marks: [...last.marks, ...reply.phrases, reply.last] });
  return before;
}
