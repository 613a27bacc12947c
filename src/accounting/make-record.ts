import type { CompactionFacts } from '../adapter/reporter.js';
import { defined } from '../defined.js';
import type { ToolPair } from '../harm/tool-pairs.js';
import type { Harm } from '../harm/warnings.js';
import { hasKnownType, type Item, itemType, type TimeRange } from '../items/item.js';
import type { CompactionRecord, CompactionStart } from '../record.js';
import type { CompactionItemType, CompactionPart, CompactionTokensSource } from '../semconv.js';
import { type Change, type Loss, strategyOf } from './change.js';
import type { Ending } from './ending.js';
import type { Sizes } from './sizes.js';

/** What was worked out from an ending and the conversation's past. */
export interface Findings {
  /** Known if both contexts are, unless it is known that nothing changed. */
  readonly change: Change | undefined;
  readonly itemsBefore: number | undefined;
  readonly itemsAfter: number | undefined;
  readonly summary: Item | undefined;
  readonly sizes: Sizes & { readonly source?: CompactionTokensSource };
  readonly range: TimeRange;
  readonly previousId: string | undefined;
  readonly callsSincePrevious: number | undefined;
  /** For a transient compaction, if the last request was seen. */
  readonly newlyRemoved: readonly Item[] | undefined;
  /** Without what an earlier transient compaction is known to have lost already. */
  readonly loss: Loss | undefined;
  /** Those of before, if it was applied. */
  readonly toolPairs: readonly ToolPair[];
  readonly isStalled: boolean;
}

/** A limit or a bill comes from the user or the wire, and may be anything. */
export const count = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : undefined;

const seconds = (milliseconds: number | undefined): number | undefined =>
  milliseconds === undefined ? undefined : milliseconds / 1000;

export function makeStart(id: string, facts: CompactionFacts): CompactionStart {
  return defined({
    id,
    framework: facts.framework,
    conversationId: facts.conversation?.id,
    userId: facts.conversation?.userId,
    appName: facts.conversation?.appName,
    agentName: facts.agentName,
    trigger: facts.trigger,
    tokenThreshold: count(facts.tokenThreshold),
    itemThreshold: count(facts.itemThreshold),
    strategy: facts.strategy,
    effect: facts.effect,
    summarizerModel: facts.summarizerModel,
    summarizerType: facts.summarizerType,
  });
}

export function makeRecord(
  id: string,
  ending: Ending,
  findings: Findings,
  harm: Harm,
  durationSeconds: number | undefined,
): CompactionRecord {
  const { change, sizes, range } = findings;
  const hadNoSummarizer = ending.assumesSummarizer && change && !change.summary;
  const facts = hadNoSummarizer
    ? { ...ending.facts, summarizerModel: undefined, summarizerUsage: undefined }
    : ending.facts;
  const removed = ending.isUnchanged ? [] : change?.removed;
  const tokensBefore = count(sizes.before);
  const tokensAfter = count(sizes.after);
  const fields = defined({
    ...makeStart(id, facts),
    strategy: facts.strategy ?? (change && strategyOf(change)),
    previousId: findings.previousId,
    outcome: ending.outcome,
    skipReason: ending.skipReason,
    errorType: ending.errorType,
    durationSeconds,
    itemsBefore: findings.itemsBefore,
    itemsAfter: findings.itemsAfter,
    itemsRemoved: removed?.length,
    itemsModified: ending.isUnchanged ? 0 : change?.modified.length,
    removed: removed && countByType(removed),
    itemsNewlyRemoved: findings.newlyRemoved?.length,
    newlyRemoved: findings.newlyRemoved && countByType(findings.newlyRemoved),
    callsSincePrevious: findings.callsSincePrevious,
    inferred: facts.inferred,
    tokensBefore,
    tokensAfter,
    tokensSource: (tokensBefore ?? tokensAfter) === undefined ? undefined : sizes.source,
    startTimestamp: seconds(range.start),
    endTimestamp: seconds(range.end),
    itemsUnsummarized: harm.itemsUnsummarized,
    warnings: harm.warnings,
    lostPins: harm.lostPins.length > 0 ? harm.lostPins : undefined,
    summarizerInputTokens: count(facts.summarizerUsage?.inputTokens),
    summarizerOutputTokens: count(facts.summarizerUsage?.outputTokens),
    summarizerCacheReadTokens: count(facts.summarizerUsage?.cacheReadTokens),
    summarizerCacheWriteTokens: count(facts.summarizerUsage?.cacheWriteTokens),
  });
  return { ...fields, part: makePart(fields, findings.summary) };
}

function countByType(items: readonly Item[]): Record<CompactionItemType, number> | undefined {
  if (!items.every(hasKnownType)) return undefined;
  const counts = {
    user_message: 0,
    assistant_message: 0,
    tool_call: 0,
    tool_result: 0,
    reasoning: 0,
    summary: 0,
    other: 0,
  };
  for (const item of items) counts[itemType(item)]++;
  return counts;
}

function makePart(record: Omit<CompactionRecord, 'part'>, summary: Item | undefined): CompactionPart {
  const parts = summary?.parts.filter((part) => part.kind === 'summary') ?? [];
  return defined({
    type: 'compaction',
    id: parts.find((part) => part.id)?.id,
    content: parts.map((part) => part.text).join('\n') || undefined,
    items_removed: record.itemsRemoved,
    tokens_before: record.tokensBefore,
    tokens_after: record.tokensAfter,
    start_timestamp: record.startTimestamp,
    end_timestamp: record.endTimestamp,
    summarizer_model: record.summarizerModel,
    trigger: record.trigger,
    effect: record.effect,
  });
}
