// What a request lacks of the one before it, and whether that is a compaction.

import { isModelPart } from '../analysis/digest.js';
import type { PartDigest } from '../model/manifest.js';
import type { Match } from './match.js';

/** `passing` was never meant to stay: a passage or a reminder for one turn, or a part of a reply that was not sent back. */
export type PartFate = 'kept' | 'shortened' | 'removed' | 'passing';

export interface Loss {
  /** For each part of the manifest, up to where the request goes on from it. */
  readonly fates: readonly PartFate[];
  readonly isCompaction: boolean;
}

/** A result that lost no more than this, one turn after it came, lost a reminder that was appended to it. */
const MAX_REMINDER_LENGTH = 400;

function fateOfChanged(old: PartDigest, now: PartDigest): PartFate {
  if (old.hash === now.hash || old.kind === 'reasoning') return 'kept';
  const cut = old.length - now.length;
  // What was cleared for one request is back.
  if (old.isShortened && cut < 0) return 'kept';
  if (old.kind === 'call') return cut > 0 && old.opening !== now.opening ? 'shortened' : 'kept';
  if (old.kind === 'user' && old.isNew) return 'kept';
  // A placeholder may be longer than the result that it replaces.
  if (old.opening !== now.opening) return cut > 0 || (cut < 0 && old.kind === 'result') ? 'shortened' : 'kept';
  const isReminder = old.isNew && old.kind === 'result' && cut <= Math.min(MAX_REMINDER_LENGTH, old.length / 2);
  return cut > 0 && !isReminder ? 'shortened' : 'kept';
}

/**
 * The places of examples, or of passages with a stock answer, that have been swapped for others: exchanges that the
 * model was not seen to have, and in whose place the request has at least as many.
 */
function swappedExchanges({ manifest, origins, oldEnd, end }: Match, now: readonly PartDigest[]): number[] {
  const replies = (parts: readonly PartDigest[]): number => parts.filter(({ kind }) => kind === 'reply').length;
  const isWrittenByApp = ({ kind, seenAt }: PartDigest): boolean =>
    (kind === 'user' || kind === 'reply') && Number.isNaN(seenAt);
  const swapped: number[] = [];
  let [oldFrom, from] = [0, 0];
  for (let index = 0; index < end; index++) {
    const origin = origins[index] as number;
    if (origin < oldFrom || origin >= oldEnd || manifest.parts[origin]?.hash !== now[index]?.hash) continue;
    const gap = origin - oldFrom > 1 ? manifest.parts.slice(oldFrom, origin) : [];
    if (gap[0]?.kind === 'user' && replies(gap) > 0 && gap.every(isWrittenByApp))
      if (replies(now.slice(from, index)) >= replies(gap)) swapped.push(...gap.map((_, at) => oldFrom + at));
    [oldFrom, from] = [origin + 1, index + 1];
  }
  return swapped;
}

/** A message that was not seen entering, and that had no answer, may have been put there for one request. */
const mayBeNote = (parts: readonly PartDigest[], index: number): boolean =>
  Number.isNaN(parts[index]?.seenAt) && parts[index + 1]?.kind === 'user';

/** `now` are the digests of the request's parts. With `isReplaced`, a summary has taken the place of all that is gone. */
export function lossIn(match: Match, now: readonly PartDigest[], isReplaced: boolean): Loss {
  const { manifest, origins, oldEnd, end } = match;
  const old = manifest.parts.slice(0, oldEnd);
  const replyAt = manifest.reply?.at ?? Number.POSITIVE_INFINITY;
  const fates = old.map((): PartFate => 'removed');
  /** The places in the manifest after which the request has a message of its own. */
  const filled = new Set<number>();
  let place = -1;
  origins.forEach((origin, index) => {
    const part = now[index] as PartDigest;
    if (origin >= 0) {
      fates[origin] = fateOfChanged(old[origin] as PartDigest, part);
      place = origin;
    } else if (index < end && part.kind === 'user') filled.add(place);
  });

  for (const at of isReplaced ? [] : swappedExchanges(match, now))
    fates[at] = fates[at] === 'removed' ? 'passing' : 'kept';

  const holdsReply = fates.some((fate, index) => index >= replyAt && fate !== 'removed');
  const lastTurn = old.findLastIndex((part, index) => index < replyAt && isModelPart(part));
  const keepsQuestion = old.some(
    (part, index) => index > lastTurn && index < replyAt && fates[index] !== 'removed' && part.kind !== 'reasoning',
  );
  let isCompaction = false;
  place = -1;
  old.forEach((part, index) => {
    if (fates[index] !== 'removed') {
      place = index;
      isCompaction ||= fates[index] === 'shortened' && (isModelPart(part) || part.kind === 'result');
      return;
    }
    const isUsers = part.kind === 'user' || part.kind === 'media' || part.kind === 'other';
    const isSwapped = isUsers && part.isNew && (part.isInserted || (index > lastTurn && keepsQuestion));
    const wasNeverSent = index >= replyAt && (holdsReply || !isReplaced || part.kind === 'reasoning');
    if (isSwapped || wasNeverSent) fates[index] = 'passing';
    else if (isModelPart(part) || part.kind === 'result') isCompaction = true;
    else if (part.kind === 'user' && !part.isInserted)
      isCompaction ||= isReplaced || !(filled.has(place) || mayBeNote(old, index));
  });
  return { fates, isCompaction };
}

export interface LostItem {
  readonly fate: 'removed' | 'modified';
  /** The index of its first part. */
  readonly at: number;
  readonly parts: readonly PartDigest[];
}

/** Reasoning that is left out of an item that stays is not a change to it. */
export function lostItemsIn(parts: readonly PartDigest[], fates: readonly PartFate[]): LostItem[] {
  const lost: LostItem[] = [];
  for (let at = 0, end = 1; at < fates.length; at = end++) {
    while (end < fates.length && !parts[end]?.startsItem) end++;
    const own = parts.slice(at, end);
    const stays = fates.slice(at, end).some((fate) => fate === 'kept' || fate === 'shortened');
    const isLost = ({ kind }: PartDigest, index: number): boolean =>
      fates[at + index] === 'shortened' || (fates[at + index] === 'removed' && !(stays && kind === 'reasoning'));
    if (own.some(isLost)) lost.push({ fate: stays ? 'modified' : 'removed', at, parts: own });
  }
  return lost;
}

/** Whether a call or a result has just lost its partner. Providers refuse such a request. */
export function breaksToolPair(
  old: readonly PartDigest[],
  fates: readonly PartFate[],
  now: readonly PartDigest[],
): boolean {
  const surplusOfCalls = (parts: readonly PartDigest[]): Map<number, number> => {
    const surplus = new Map<number, number>();
    for (const { kind, callId } of parts)
      if (callId !== 0) surplus.set(callId, (surplus.get(callId) ?? 0) + (kind === 'call' ? 1 : -1));
    return surplus;
  };
  const [before, after] = [surplusOfCalls(old), surplusOfCalls(now)];
  return old.some(({ kind, callId }, index) => {
    if (fates[index] !== 'removed' || callId === 0) return false;
    const left = after.get(callId) ?? 0;
    return kind === 'call' ? left < 0 : left > Math.max(0, before.get(callId) ?? 0);
  });
}
