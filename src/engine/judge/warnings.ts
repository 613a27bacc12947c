// What went wrong in one compaction, as far as it is sure: a warning that cries wolf is a bug.

import { guard } from '../../base/guard.js';
import { hasOpaquePassage } from '../../model/item.js';
import type { PartDigest } from '../../model/manifest.js';
import type { CompactionWarning } from '../../semconv.js';
import { isNoSummary, isRefusal, wroteNothing } from '../text/summarizer-reply.js';
import type { Cut, LostItem, Past } from './cut.js';
import { type Measures, removedAmong } from './measure.js';
import { harmToPins, type PinHarm } from './pins.js';
import { firedEarly } from './provider-count.js';
import { unsummarizedAmong, type WasShown } from './shown.js';

/** The estimate may be this much too high, so only a size beyond that is surely over a limit. */
const ESTIMATE_MARGIN = 1.2;

export interface Harm {
  readonly warnings: readonly CompactionWarning[];
  /** The removed items that the summariser was not shown; absent where that is unknown. */
  readonly unsummarized: readonly LostItem[] | undefined;
  readonly pins: PinHarm | undefined;
  /** A pin is gone from all that can be read of the context, and the rest may hold it. */
  readonly mayLosePin: boolean;
}

export function harmOf(cut: Cut, past: Past, measures: Measures): Harm {
  const { facts, outcome, summary } = cut;
  const { lost, newlyLost, added } = measures;
  const isApplied = outcome === 'applied';
  // Whether or not the loss is new, a summary that has just been written is.
  const loss = newlyLost ?? (summary && lost);
  // A transient compaction that only repeats the last one has had its warnings.
  const isNews = isApplied && loss?.length !== 0;
  // What was added in a shape that we cannot read may hold anything: a summary, a pin, a call's result.
  const isJudged = isNews && !added.some(({ isUnread }) => isUnread);
  const text = isJudged ? summary?.text : undefined;

  const isEmpty = text !== undefined && (isNoSummary(text) || wroteNothing(facts, summary?.stored ?? ''));
  const unsummarized =
    text !== undefined && loss && summary?.wasShown
      ? sureUnsummarized(loss, summary.wasShown, loss === newlyLost)
      : undefined;
  const hasPins = isJudged && newlyLost && cut.pins.length > 0;
  const inReadable = hasPins ? guard(() => harmToPins(cut.pins, cut.pinBefore, cut.pinAfter)) : undefined;
  const pins = inReadable && !hasOpaquePassage(cut.context) ? inReadable : undefined;
  // A summariser was named, and the compaction failed with no sign that it had answered.
  const diedBeforeSummary =
    outcome === 'failed' && cut.isUnchanged && facts.summarizerModel !== undefined && !facts.summarizerUsage;

  const raised: Record<Exclude<CompactionWarning, 'archive_failed' | 'not_applied' | 'next_call_refused'>, unknown> = {
    // What a request has gained beside a cut may be a passage, which would have been sent anyway.
    no_reduction: isJudged && !(facts.inferred && !summary && added.length > 0) && hasNotShrunk(measures),
    over_threshold: isNews && isOverThreshold(cut, measures),
    empty_summary: isEmpty,
    summary_truncated: summary && facts.summarizerEnding === 'length' && !isEmpty,
    summarizer_failed:
      (text !== undefined && isRefusal(text)) ||
      (facts.summarizerEnding === 'filtered' && (summary || !cut.assumesSummarizer)) ||
      (!cut.errorType?.includes('Abort') && (facts.summarizerFailed ?? diedBeforeSummary)),
    unsummarized_content: unsummarized?.length,
    broken_tool_pair: isJudged && lost && breaksPair(cut, loss ?? lost, loss === undefined),
    pinned_text_lost: pins?.lost.length,
    instructions_lost: cut.losesInstructions,
    // A message that was added may be a summary, or the request in other words.
    request_lost: isJudged && loss && added.length === 0 && losesRequest(cut, loss),
    fired_early: isApplied && hasFiredEarly(cut, past, measures),
    history_lost: outcome === 'failed' && (facts.historyLost || removedAmong(loss ?? []).length),
    stalled: cut.isStalled,
  };
  const warnings = Object.keys(raised).filter((name) => raised[name as keyof typeof raised]) as CompactionWarning[];
  return { warnings, unsummarized, pins, mayLosePin: !pins && Boolean(inReadable?.lost.length) };
}

function sureUnsummarized(lost: readonly LostItem[], wasShown: WasShown, isNew: boolean): LostItem[] | undefined {
  const [removed, unshown] = [removedAmong(lost), unsummarizedAmong(lost, wasShown)];
  // A summariser that is not shown the oldest items may have been shown an earlier summary of them.
  if (!isNew && unshown.includes(removed[0] as LostItem)) return undefined;
  // None would be an all-clear for items that were not looked for.
  const isUnknown = (part: PartDigest): boolean =>
    part.isUnread || (part.marks.length > 0 && wasShown(part) === undefined);
  return unshown.length === 0 && removed.some(({ parts }) => parts.some(isUnknown)) ? undefined : unshown;
}

/** Whether a call or a result has just lost its partner, or reasoning the part after it. Providers refuse such a request. */
function breaksPair(
  { before = [], after = [], diff, facts }: Cut,
  lost: readonly LostItem[],
  mayBeOld: boolean,
): boolean {
  const isRemoved = (index: number): boolean => diff?.fates[index] === 'removed';
  const gone = new Set<PartDigest>();
  for (const { at, parts } of lost) parts.forEach((part, index) => void (isRemoved(at + index) && gone.add(part)));
  // A filter leaves the same orphan on each request. It is news when a call has just gone.
  if (facts.breaksUnsentPair && (mayBeOld || [...gone].some(({ kind }) => kind === 'call'))) return true;

  const surplusOfCalls = (parts: readonly PartDigest[]): Map<number, number> => {
    const surplus = new Map<number, number>();
    for (const { kind, callId } of parts)
      if (callId !== 0) surplus.set(callId, (surplus.get(callId) ?? 0) + (kind === 'call' ? 1 : -1));
    return surplus;
  };
  const [was, is] = [surplusOfCalls(before), surplusOfCalls(after)];
  const leavesPartner = ({ kind, callId }: PartDigest): boolean => {
    const [earlier, left] = [was.get(callId) ?? 0, is.get(callId) ?? 0];
    return kind === 'call' ? left < Math.min(0, earlier) : left > Math.max(0, earlier);
  };
  // OpenAI refuses either without the other, where they carry its ids.
  const partsReasoning = (part: PartDigest, index: number): boolean => {
    const next = before[index + 1];
    if (part.kind !== 'reasoning' || !part.isStored || !next?.isStored || next.kind === 'reasoning') return false;
    return isRemoved(index) !== isRemoved(index + 1) && (gone.has(part) || gone.has(next));
  };
  return [...gone].some(leavesPartner) || before.some(partsReasoning);
}

/** Whether the user's last words are all gone before the model has answered them. */
function losesRequest({ before = [], after = [], diff }: Cut, lost: readonly LostItem[]): boolean {
  const last = before.findLastIndex(({ kind }, index) => kind === 'user' && diff?.fates[index] !== 'passing');
  if (last < 0 || before.at(-1)?.kind === 'reply' || after.some(({ hash }) => hash === before[last]?.hash))
    return false;
  const gone = new Set(removedAmong(lost).flatMap(({ parts }) => parts));
  for (let index = last; before[index]?.kind === 'user'; index--)
    if (!gone.has(before[index] as PartDigest)) return false;
  return true;
}

function hasFiredEarly({ facts }: Cut, { counted, last }: Past, { tokensBefore }: Measures): boolean {
  const { trigger, tokenThreshold, itemThreshold, effect } = facts;
  // A transient trigger counts the whole list, where the provider counted what was left of it.
  // A test of the user's own may have another reason once. If it keeps firing, its limit is not what stops it.
  const mayGoByTokens = trigger === 'token_threshold' || (trigger === 'custom' && last !== undefined);
  if (!mayGoByTokens || itemThreshold !== undefined || effect === 'transient') return false;
  return tokenThreshold !== undefined && firedEarly(counted, tokenThreshold, tokensBefore);
}

/** Our sizes leave out images, files and encrypted reasoning. Dropping those is a reduction too. */
function hasNotShrunk({ tokensBefore, tokensAfter, tokensSource, lost = [] }: Measures): boolean {
  if (tokensBefore === undefined || tokensAfter === undefined || tokensAfter < tokensBefore) return false;
  return tokensSource === 'provider' || !lost.some(({ parts }) => parts.some(({ isUnsized }) => isUnsized));
}

function isOverThreshold({ facts, after, summary }: Cut, measures: Measures): boolean {
  const { tokenThreshold, itemThreshold } = facts;
  const { tokensAfter = 0, tokensSource, itemsAfter = 0, lost } = measures;
  const margin = tokensSource === 'estimate' ? ESTIMATE_MARGIN : 1;
  // The JSON of a shape that we do not know may hold much that the model is not sent.
  const isSizeSure = tokensSource === 'provider' || !after?.some(({ isUnread }) => isUnread);
  const isOverTokens = isSizeSure && tokensAfter > (tokenThreshold ?? Infinity) * margin;
  const isOverItems = itemsAfter > (itemThreshold ?? Infinity);
  // A trigger with two limits may need both to be reached.
  if (tokenThreshold !== undefined) return isOverTokens && (itemThreshold === undefined || isOverItems);
  // Pruning leaves every item in place, so their number says nothing of how well it did.
  return isOverItems && !(lost && !summary && removedAmong(lost).length === 0);
}
