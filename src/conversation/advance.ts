// The step that every context takes, whoever showed it: the manifest moves on to its parts.

import { digestOf, isModelPart, isReference, lengthOf, openingOfPart, type SeenPart } from '../analysis/digest.js';
import type { LastCompaction, Manifest, PartDigest } from '../model/manifest.js';
import { turnEndsIn } from './align.js';
import { changed, changedPart } from './changed.js';
import { withAppended } from './counted.js';
import { isEdit } from './edit.js';
import { type Match, skipsTurns } from './match.js';
import { type Miss, missesIn } from './misses.js';
import { type Clues, type Environment, newManifest, ownerOf } from './observation.js';

/** A first context with more parts than this brings a history along. */
const MAX_OPENING_PARTS = 16;

/** A history seen for the first time is entering now only if the model has not spoken in it yet. */
export const isOpening = (parts: readonly SeenPart[]): boolean =>
  parts.length <= MAX_OPENING_PARTS && parts.every(({ kind }) => ['user', 'media', 'other'].includes(kind));

/** When a part of a context entered the history; NaN if that was not seen. */
export function seenAtOf(match: Match | undefined, parts: readonly SeenPart[], now: number): (index: number) => number {
  const addedAt = (match ? !skipsTurns(match) : isOpening(parts)) ? now : Number.NaN;
  return (index) =>
    match && index < match.end ? (match.manifest.parts[match.origins[index] as number]?.seenAt ?? Number.NaN) : addedAt;
}

/** Whether it holds all of the manifest that it goes on from, word for word. */
function isIntact({ manifest, origins, oldEnd }: Match, parts: readonly SeenPart[]): boolean {
  const isSame = ({ hash, part }: SeenPart, index: number): boolean => {
    const old = manifest.parts[origins[index] as number];
    return old !== undefined && (old.hash === hash || isReference(part));
  };
  return parts.filter(isSame).length === oldEnd;
}

/** What is known of the parts that the manifest has is carried over. Only the others are read and sized. */
function digestsOf(match: Match | undefined, parts: readonly SeenPart[], environment: Environment): PartDigest[] {
  const { countTokens, now } = environment;
  const seenAt = seenAtOf(match, parts, now);
  const wasSent = match?.manifest.source === 'request';
  const lastTurn = parts.findLastIndex(isModelPart);
  // What came in place of something while turns went unseen may be a summary, and so is no passing note.
  const showsInsertions = match !== undefined && (!skipsTurns(match) || isIntact(match, parts));
  const [known, origins] = [match?.manifest.parts ?? [], match?.origins ?? []];
  return parts.map((seen, index) => {
    const origin = origins[index] ?? -1;
    const old = origin < 0 ? undefined : known[origin];
    if (!old) {
      const isInserted = showsInsertions && index < match.end;
      const isNew = match !== undefined || isOpening(parts) || (lastTurn >= 0 && index > lastTurn);
      return digestOf(seen, countTokens, { seenAt: seenAt(index), isNew, isInserted });
    }
    if (old.hash !== seen.hash && !isReference(seen.part) && seen.kind !== 'summary') {
      const hasShrunk = lengthOf(seen.part) < old.length;
      const isShortened = hasShrunk || (!old.isShortened && old.opening !== openingOfPart(seen.part));
      const mayBeOther = seen.kind === 'user' && match !== undefined && skipsTurns(match);
      return digestOf(seen, countTokens, { seenAt: mayBeOther ? undefined : old.seenAt, isShortened });
    }
    const isNew = old.isNew && !(wasSent && match?.isRewound === false);
    const isAsItWas = old.hash === seen.hash && old.startsItem === seen.startsItem && old.isNew === isNew;
    return isAsItWas && !old.isUnsent
      ? old
      : changedPart(old, { hash: seen.hash, startsItem: seen.startsItem, isNew, isUnsent: false });
  });
}

/** The last compaction, as far as it is still known to be the last. */
function lastAfter(match: Match, context: readonly SeenPart[]): LastCompaction | undefined {
  const { manifest, isNext, isRewound, addedTurns, oldEnd, shared, undoesLast } = match;
  const { last, parts, ending } = manifest;
  if (!last) return undefined;
  if (undoesLast) return skipsTurns(match) ? undefined : { ...last, isInForce: false };
  if (isNext) {
    // A reply without a call means that the model is called where nothing sees it.
    const sawEveryCall = addedTurns === 0 || ending !== undefined;
    return sawEveryCall ? last : { ...last, calls: undefined };
  }
  if (isRewound && addedTurns === 0) {
    // The calls of a branch that was left are not this one's. A retry drops no question, and both attempts count.
    const dropped = parts.slice(oldEnd);
    const sideCalls = dropped.some(({ kind }) => kind === 'user') ? Math.max(1, turnEndsIn(dropped).length) : 0;
    return { ...last, calls: last.calls === undefined ? undefined : Math.max(0, last.calls - sideCalls) };
  }
  // Another process served a turn, and so made the next call. It may have compacted too, unless that would show.
  // Pruning may have touched only what came since.
  const isPruning = last.kind.strategy === 'prune' && manifest.source === 'request';
  const wouldShow = last.isInForce && last.kind.effect !== 'transient' && !isPruning;
  const isLast = wouldShow && match.end === shared && isIntact(match, context);
  return isLast ? { ...last, calls: undefined, awaitsNextCall: false } : undefined;
}

export interface Advance {
  readonly manifest: Manifest;
  /** Among the parts that this context is the first to show. */
  readonly misses: readonly Miss[];
}

/** What a history's past becomes once `parts` continue it. `added` are the digests of those that were appended. */
export function pastAfter(
  match: Match,
  parts: readonly SeenPart[],
  added: readonly PartDigest[],
): Pick<Manifest, 'last' | 'forgotten' | 'counted' | 'pins' | 'skips' | 'hasOverflowed'> & Pick<Advance, 'misses'> {
  const { manifest: old, undoesLast, isNext } = match;
  const known = undoesLast ? old.forgotten.filter(({ compaction }) => compaction !== old.last?.id) : old.forgotten;
  // In turns that went unseen, a pin may have been lost, a compactor may have worked, and an overflow been dealt with.
  const { pins = [], skips, hasOverflowed }: Partial<Manifest> = skipsTurns(match) ? {} : old;
  const { misses, forgotten } = missesIn(known, old.parts, parts, isNext || isEdit(match, parts) ? added : []);
  return {
    pins,
    skips,
    hasOverflowed,
    last: lastAfter(match, parts),
    counted: isNext && !undoesLast ? withAppended(old.counted, added) : undefined,
    forgotten,
    misses,
  };
}

/** The manifest of a context that continues `match`, or that begins a history. */
export function advance(match: Match | undefined, { origin, parts = [] }: Clues, environment: Environment): Advance {
  const digests = digestsOf(match, parts, environment);
  if (!match) return { manifest: { ...newManifest(environment.newId(), origin), parts: digests }, misses: [] };

  const old = match.manifest;
  const past = pastAfter(match, parts, digests.slice(match.end));
  const manifest = changed(old, {
    revision: old.revision + 1,
    owner: ownerOf(origin.conversation) ?? old.owner,
    parts: digests,
    ending: undefined,
    reply: undefined,
    aliases: [],
    asks: undefined,
    list: undefined,
    pins: past.pins,
    skips: past.skips,
    hasOverflowed: past.hasOverflowed,
    last: past.last,
    counted: past.counted,
    forgotten: past.forgotten,
    unconfirmed: match.isNext && old.reply ? undefined : old.unconfirmed,
  });
  return { manifest, misses: past.misses };
}
