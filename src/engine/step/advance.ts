// The step that every context takes, whoever showed it: the manifest moves on to its parts.

import { once } from '../../base/once.js';
import type { Finding, Hash, LastCompaction, Manifest, NextCall, PartDigest } from '../../model/manifest.js';
import { changed, changedPart } from '../changed.js';
import { shareHeld } from '../diff.js';
import { missesIn } from '../judge/misses.js';
import { withAppended } from '../judge/provider-count.js';
import { lacksCall, type Match, skipsTurns } from '../locate/match.js';
import { isAnswered, isMovedQuestion, isNextPassage, showsNotes } from '../locate/notes.js';
import { type Clues, type Environment, newManifest, ownerOf, type Step } from '../observation.js';
import {
  type CountTokens,
  digestOf,
  isModelPart,
  isOpening,
  isQuestion,
  isReference,
  replyBeforeQuestion,
  type SeenPart,
  saidBy,
  turnEndsIn,
} from '../parts.js';

/** The digest of a part that descends from `old`. What is known is carried over, and only a changed part is read again. */
export function carried(old: PartDigest, seen: SeenPart, count: CountTokens, changes: Partial<PartDigest>): PartDigest {
  const { hash, callId, startsItem } = seen;
  const { isSettled = old.isSettled, isUnsent = old.isUnsent, isShortened = old.isShortened } = changes;
  // One that was left out of a request was not sketched.
  const isSame =
    old.hash === hash || isReference(seen.part) || seen.kind === 'summary' || (old.kind === 'summary' && !isShortened);
  if (!isSame || (old.isUnsent && !isUnsent))
    return digestOf(seen, count, {
      // A reply's own were chosen for being rare.
      marks: old.kind === 'reply' && shareHeld(old, seen.part.text) === 1 ? old.marks : undefined,
      seenAt: old.seenAt,
      isSummarized: old.isSummarized,
      isSettled,
      isUnsent,
      isShortened,
    });
  const isAsItWas =
    old.hash === hash &&
    old.callId === callId &&
    old.startsItem === startsItem &&
    old.isSettled === isSettled &&
    old.isUnsent === isUnsent;
  return isAsItWas ? old : changedPart(old, { hash, callId, startsItem, isSettled, isUnsent });
}

/** `isList`: a compactor was shown them, and the model may not be. */
function digestsOf(
  match: Match | undefined,
  parts: readonly SeenPart[],
  { countTokens, now }: Environment,
  isList: boolean,
): PartDigest[] {
  const { origins = [], fates = [], end = 0 } = match ?? {};
  const addedAt = (match ? !skipsTurns(match) : isOpening(parts)) ? now : Number.NaN;
  const isSentAgain = match?.manifest.source === 'request' && !match.isRewound;
  // A question or a picture settles only behind a newer one, since a tool loop sends it again with all its passages.
  const beforeQuestion = replyBeforeQuestion(parts);
  const isSameTurn =
    (beforeQuestion < 0 ? -1 : origins[beforeQuestion]) === replyBeforeQuestion(match?.manifest.parts ?? []);
  const turnBefore = (end: number): number => parts.findLastIndex((part, index) => index < end && isModelPart(part));
  const lastTurn = turnBefore(parts.length);
  const beforePicture = once(() =>
    Math.max(beforeQuestion, turnBefore(parts.findLastIndex(({ kind }) => kind === 'media'))),
  );
  const isBehind = ({ kind }: SeenPart, index: number): boolean =>
    index < (kind === 'user' ? beforeQuestion : kind === 'media' ? beforePicture() : lastTurn);
  // What came in place of something while turns went unseen may be a summary, and so is no passing note.
  const showsInsertions = match !== undefined && (!skipsTurns(match) || !fates.includes('removed'));

  return parts.map((seen, index) => {
    const origin = origins[index] ?? -1;
    const old = origin < 0 ? undefined : match?.manifest.parts[origin];
    if (!old || !match) {
      const isOlder = index < end;
      const isInserted = isOlder && showsInsertions && !isList;
      const isSettled = !isInserted && isAnswered(parts, index) && isBehind(seen, index);
      return digestOf(seen, countTokens, {
        seenAt: isOlder ? undefined : addedAt,
        isSettled,
        isInserted,
        isUnsent: isList && isOlder,
      });
    }
    if (isSentAgain && isNextPassage(match, parts, index)) return digestOf(seen, countTokens, { isInserted: true });
    const settles = isSentAgain && !(old.isInserted && isSameTurn) && isBehind(seen, index);
    // What has been put at the end of a question may go again, as a reminder does.
    const hasGrown = old.hash !== seen.hash && isQuestion(old) && seen.length > old.length;
    const isSettled = fates[origin] === 'kept' && !hasGrown && (old.isSettled || settles);
    // A list has whole what the last request had cut short.
    const isShortened = fates[origin] === 'shortened' || (old.isShortened && (isList || old.hash === seen.hash));
    const from = old.isInserted && isMovedQuestion(match, parts, index) ? changedPart(old, { isInserted: false }) : old;
    return carried(from, seen, countTokens, { isSettled, isShortened, isUnsent: isList && old.isUnsent });
  });
}

/** The last compaction, as far as it is still known to be the last. */
function lastAfter(match: Match, clues: Clues): LastCompaction | undefined {
  const { manifest, isNext, isRewound, isIntact, addedTurns, oldEnd, undoesLast } = match;
  const { last, parts } = manifest;
  if (!last) return undefined;
  if (undoesLast) return skipsTurns(match) ? undefined : { ...last, isInForce: false };
  if (isNext || (isRewound && addedTurns === 0)) {
    if (last.calls === undefined || lacksCall(match, clues)) return { ...last, calls: undefined };
    // The calls of a branch that was left are not this one's. A retry drops no question, and both attempts count.
    const dropped = parts.slice(oldEnd);
    const sideCalls = dropped.some(({ kind }) => kind === 'user') ? Math.max(1, turnEndsIn(dropped).length) : 0;
    if (sideCalls === 0) return last;
    // Where no request was seen, what is dropped may as well be turns that a stale store had not caught up with.
    return {
      ...last,
      calls: manifest.source === 'request' && last.calls >= sideCalls ? last.calls - sideCalls : undefined,
    };
  }
  // Another process served a turn, and so made the next call. It may have compacted too, unless that would show.
  // Pruning may have touched only what came since.
  const isPruning = last.kind.strategy === 'prune' && manifest.source === 'request';
  const wouldShow = last.isInForce && last.kind.effect !== 'transient' && !isPruning;
  return wouldShow && isIntact ? { ...last, calls: undefined, awaitsNextCall: false } : undefined;
}

/**
 * Whether it goes back and puts a new message of the user's where an earlier one stood, said to a model that lacks what
 * the last compaction took. A tool that is run again is a retry.
 */
function isEditSinceLast(match: Match, parts: readonly SeenPart[]): boolean {
  const { manifest, oldEnd, end, origins, undoesLast, isRewound, addedTurns } = match;
  const { parts: old, last, summaries, hiddenHead } = manifest;
  if (!last || !isRewound || undoesLast || addedTurns > 0) return false;
  const bringsBack = origins.includes(-1) && parts[0]?.hash !== hiddenHead;
  if (bringsBack || parts.slice(end).some(({ kind }) => kind === 'result')) return false;
  const summary = summaries.find(({ compactionId }) => compactionId === last.id);
  const summaryAt = old.findIndex(({ hash }) => hash === summary?.hash);
  return summaryAt >= 0 ? summaryAt < oldEnd : turnEndsIn(old, oldEnd).length <= (last.calls ?? 0);
}

/** The answer to a call may come long after a compaction has taken that call, as an approval does. */
function lateAnswersIn(
  { forgotten, last }: Manifest,
  parts: readonly SeenPart[],
  added: readonly PartDigest[],
): NextCall[] {
  const isOrphan = ({ kind, callId }: PartDigest): boolean =>
    kind === 'result' && !parts.some((part) => part.kind === 'call' && part.callId === callId);
  const orphans = forgotten.length > 0 ? added.filter(isOrphan) : [];
  const taker = forgotten.findLast(({ calls }) => orphans.some(({ callId }) => calls.includes(callId)));
  if (!taker) return [];
  const { kind, callsServed } = last?.id === taker.compaction ? last : { kind: undefined, callsServed: undefined };
  return [
    {
      type: 'next_call',
      compactionId: taker.compaction,
      usage: undefined,
      warnings: ['broken_tool_pair'],
      kind,
      callsServed,
    },
  ];
}

/** From now on, the last call is known by its reply as the app keeps it. */
function callsAfter(
  { manifest: { calls, parts: old }, origins, isIntact }: Match,
  parts: readonly SeenPart[],
): Manifest['calls'] {
  const last = calls.at(-1);
  const at = last && !isIntact ? old.findLastIndex(({ hash }) => hash === last.hash) : -1;
  const kept = at < 0 ? undefined : parts[origins.indexOf(at)];
  return last && kept ? calls.with(-1, { ...last, hash: kept.hash }) : calls;
}

const saidIn = (added: readonly PartDigest[]): Hash[] => saidBy(added.filter(({ seenAt }) => !Number.isNaN(seenAt)));

/** The manifest of a context that continues `match`, or that begins a history. */
export function advance(match: Match | undefined, clues: Clues, environment: Environment, isList = false): Step {
  const { origin, parts = [] } = clues;
  const digests = digestsOf(match, parts, environment, isList);
  if (!match)
    return {
      manifest: changed(newManifest(environment.newId(), origin), { parts: digests }),
      findings: [],
      said: saidIn(digests),
    };

  const { manifest: old, undoesLast, isNext } = match;
  const added = digests.slice(match.end);
  const fresh = isNext || isEditSinceLast(match, parts) ? added : [];
  const known = undoesLast ? old.forgotten.filter(({ compaction }) => compaction !== old.last?.id) : old.forgotten;
  const { misses, forgotten } = missesIn(known, old.parts, parts, fresh);
  const findings: Finding[] = [...misses, ...(isList ? [] : lateAnswersIn(old, parts, fresh))];
  // In turns that went unseen, a pin may have been lost, a compactor may have worked, and an overflow been dealt with.
  const { pins = [], skips, hasOverflowed }: Partial<Manifest> = skipsTurns(match) ? {} : old;
  const manifest = changed(old, {
    revision: old.revision + 1,
    // A request that may be a guest's must not leave a history that its owner would take for her own.
    owner: ownerOf(origin.conversation) ?? (origin.isUnowned && clues.caller ? undefined : old.owner),
    parts: digests,
    ending: undefined,
    reply: undefined,
    aliases: [],
    calls: callsAfter(match, parts),
    hasNotes: old.hasNotes || showsNotes(match) || undefined,
    pins,
    skips,
    hasOverflowed,
    forgotten,
    last: lastAfter(match, clues),
    counted: isNext && !undoesLast && match.oldEnd === old.parts.length ? withAppended(old.counted, added) : undefined,
  });
  return { manifest, findings, said: saidIn(digests.slice(match.seenEnd ?? match.end)) };
}
