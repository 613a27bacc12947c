// The compaction that a request shows, where nobody announced one.

import { count, countByType, namesOf, seconds, withPart } from '../analysis/accounting/make-record.js';
import { timeRangeOf } from '../analysis/accounting/time-range.js';
import { dropsRequest } from '../analysis/harm/essentials.js';
import { isNoSummary, isRefusal } from '../analysis/harm/summarizer-reply.js';
import { partsReasoning } from '../analysis/harm/tool-pairs.js';
import { hashOf } from '../analysis/hash.js';
import { landmarksOf } from '../analysis/openings.js';
import { defined } from '../base/defined.js';
import { sumOfUsage } from '../formats/read-usage.js';
import { isOpaque } from '../model/item.js';
import type { KnownSummary, Manifest, PartDigest } from '../model/manifest.js';
import type { CompactionRecord } from '../model/record.js';
import type { CompactionStrategy, CompactionWarning } from '../semconv.js';
import {
  lastCompaction,
  mayBeEarlierSummary,
  momentOf,
  summaryInInstructions,
  summaryWith,
  withSummary,
} from './compacted.js';
import type { Continuation } from './continuation.js';
import { forget } from './forgotten.js';
import { breaksToolPair, type LostItem, lossIn, lostItemsIn } from './loss.js';
import type { Environment, RequestObservation } from './observation.js';
import { notePins, pinsHarmedBetween } from './pins.js';

export interface Inference {
  readonly record: CompactionRecord;
  readonly manifest: Manifest;
  readonly lost: readonly LostItem[];
}

const sum = (parts: readonly { readonly tokens?: number | undefined }[]): number =>
  parts.reduce((all, { tokens = Number.NaN }) => all + tokens, 0);

const itemsAmong = (parts: readonly PartDigest[]): number => parts.filter(({ startsItem }) => startsItem).length;

/** `next` is the manifest of the request, as it would be if nothing were lost. */
export function inferCompaction(
  { match, summary: found }: Continuation,
  next: Manifest,
  request: RequestObservation,
  { newId, countTokens, tokensSource }: Environment,
): Inference | undefined {
  const { manifest: old, origins, end } = match;
  const { fates, isCompaction } = lossIn(match, next.parts, found !== undefined);
  if (!isCompaction) return undefined;

  const id = newId();
  const at = found?.at;
  const summarizers = found?.summarizers ?? [];
  const seenSummary = request.parts?.[at ?? -1]?.part;
  const text = [...new Set(summarizers.map((quote) => quote.text))].join('\n') || seenSummary?.text;
  const parts = next.parts.map(
    (part, index): PartDigest =>
      index === at ? { ...part, kind: 'summary', itemType: 'summary', isInserted: false } : part,
  );

  const lost = lostItemsIn(old.parts, fates);
  const standing = summaryInInstructions(old);
  // One that the instructions no longer hold was absorbed, or dropped.
  const absorbed = standing && !summaryInInstructions(next) ? standing : undefined;
  const replaced = at === undefined ? [] : old.parts.slice(at, at + 2);
  const isUntyped = Number.isNaN(replaced[0]?.seenAt) && mayBeEarlierSummary(replaced, parts.slice(at));
  const untyped = isUntyped ? replaced[0] : undefined;
  const types = lost.flatMap(({ fate, parts: [first] }) =>
    fate === 'removed' ? [first === untyped ? undefined : first?.itemType] : [],
  );
  const removed = absorbed ? ['summary' as const, ...types] : types;
  const range = timeRangeOf([
    ...(absorbed ? [{ time: absorbed.range, isSummary: true }] : []),
    ...lost.map(({ parts: [first] }) => {
      const known = summaryWith(old, first?.hash ?? 0);
      return { time: known?.range ?? momentOf(first?.seenAt), isSummary: first?.kind === 'summary' };
    }),
  ]);
  const summary: KnownSummary | undefined = found && {
    hash: parts[at ?? -1]?.hash ?? hashOf(text ?? ''),
    compactionId: id,
    tokens: at === undefined ? countTokens(text ?? '') : undefined,
    range,
    openings: at === undefined ? landmarksOf(text ?? '').openings : undefined,
  };

  // A note or a summary that was put among the older items was not there before. Passages swapped for others were.
  const isSwapping = fates.some((fate, index) => fate === 'passing' && old.parts[index]?.isInserted);
  const isShortened = (index: number): boolean => fates[origins[index] as number] === 'shortened';
  const isTaken = (index: number): boolean => fates[index] === 'removed' || fates[index] === 'shortened';
  const onBothSides = parts.filter(
    (_, index) => index !== at && (index >= end || (origins[index] as number) >= 0 || isSwapping),
  );
  const kept = standing && !absorbed ? [standing] : [];
  const inInstructions = [...kept, ...(summary?.openings ? [summary] : [])];
  const tokensBefore =
    sum(onBothSides) -
    sum(parts.filter((_, index) => isShortened(index))) +
    sum(old.parts.filter((_, index) => isTaken(index))) +
    sum(standing ? [standing] : []);
  const tokensAfter = sum(parts) + sum(inInstructions);
  const itemsAfter = itemsAmong(parts) + Math.min(1, inInstructions.length);
  const itemsAdded = itemsAmong(parts) - itemsAmong(onBothSides);
  const modified = lost.length - types.length;

  const pins = notePins([], request.pins, request.items);
  const harmed =
    request.pins.length === 0 || isOpaque(request.items())
      ? undefined
      : pinsHarmedBetween(old.pins, pins, request.pins);
  const lostParts = old.parts.filter((part, index) => isTaken(index) && !part.isShortened && part !== untyped);
  const { forgotten, taken, carried } = forget(next.forgotten, id, { lost: lostParts, kept: parts }, request.items);
  const endings = summarizers.map(({ call }) => call.reply.ending);
  // A message that we did not see being written may or may not be a summary.
  const mayBeSummarized = itemsAdded > 0 && !isSwapping;
  const isRequestLost = dropsRequest(
    [...old.parts.slice(0, fates.length), ...parts.slice(end)],
    (index) => fates[index] === 'removed',
  );
  // Reasoning with no words and no ciphertext cannot be told from any other.
  const sent = old.parts
    .slice(0, fates.length)
    .map(({ kind, isStored, length }) => ({ kind, isStored: isStored && length > 0 }));
  const hasUnsized = lost.some((item) => item.parts.some(({ tokens, length }) => tokens === 0 && length > 0));
  const raised: Partial<Record<CompactionWarning, boolean>> = {
    no_reduction: found !== undefined && tokensAfter >= tokensBefore && !hasUnsized,
    empty_summary:
      summarizers.length > 0 && !endings.includes('filtered') && summarizers.every((quote) => isNoSummary(quote.text)),
    summary_truncated: summarizers.some((quote) => quote.call.reply.ending === 'length' && quote.text !== ''),
    summarizer_failed: endings.includes('filtered') || summarizers.some((quote) => isRefusal(quote.text)),
    unsummarized_content: found?.unshown?.some((part) => fates[old.parts.indexOf(part)] === 'removed') === true,
    broken_tool_pair:
      breaksToolPair(old.parts, fates, parts) || partsReasoning(sent, (index) => fates[index] !== 'removed'),
    pinned_text_lost: Boolean(harmed?.lost.length),
    instructions_lost: next.instructions?.hasLostOne === true,
    request_lost: isRequestLost && !found && itemsAdded === 0,
  };
  const trigger = old.hasOverflowed ? ('context_overflow' as const) : undefined;
  const dropping = removed.length > 0 ? (mayBeSummarized ? undefined : 'truncate') : 'prune';
  const strategy: CompactionStrategy | undefined = found ? 'summarize' : dropping;
  const [usage, ...moreUsage] = summarizers.map(({ call }) => call.reply.usage);
  const cost = usage && moreUsage.reduce((all, each) => sumOfUsage(all, each ?? {}), usage);
  const { conversation, framework, agentName } = request.origin;
  const isSized = count(tokensBefore) !== undefined || count(tokensAfter) !== undefined;

  const fields = defined({
    id,
    framework,
    conversationId: conversation?.id,
    userId: conversation?.userId,
    appName: conversation?.appName,
    agentName,
    strategy,
    trigger,
    previousId: next.last?.id,
    callsSincePrevious: next.last?.calls,
    outcome: 'applied' as const,
    inferred: true as const,
    itemsBefore: itemsAmong(onBothSides) + kept.length + removed.length,
    itemsAfter,
    itemsRemoved: removed.length,
    itemsModified: modified,
    removed: countByType(removed),
    tokensBefore: count(tokensBefore),
    tokensAfter: count(tokensAfter),
    tokensSource: isSized ? tokensSource : undefined,
    startTimestamp: seconds(range.start),
    endTimestamp: seconds(range.end),
    summarizerModel: summarizers[0]?.call.reply.model,
    summarizerInputTokens: count(cost?.inputTokens),
    summarizerOutputTokens: count(cost?.outputTokens),
    summarizerCacheReadTokens: count(cost?.cacheReadTokens),
    summarizerCacheWriteTokens: count(cost?.cacheWriteTokens),
    warnings: (Object.keys(raised) as CompactionWarning[]).filter((name) => raised[name]),
    lostPins: namesOf(harmed?.lost),
    rewordedPins: namesOf(harmed?.reworded),
    ...taken,
    previousInputTokens: count(next.counted?.input),
  });

  // What a window leaves out it may well send again, but what was summarised should stay away.
  const kind = { framework, trigger, strategy };
  const last = { ...lastCompaction(id, kind, found && old.parts, found && parts), isInferred: true };
  const manifest: Manifest = {
    ...next,
    parts: parts.map((part, index) => (index === at ? { ...part, sketch: carried } : part)),
    pins,
    instructions: next.instructions && { ...next.instructions, hasLostOne: false },
    summaries: withSummary(next.summaries, summary),
    last: { ...last, freed: next.last?.awaitsNextCall ? undefined : tokensBefore - tokensAfter || 0 },
    forgotten,
  };
  const record = withPart(fields, found && { id: seenSummary?.kind === 'summary' ? seenSummary.id : undefined, text });
  return { record, manifest, lost };
}
