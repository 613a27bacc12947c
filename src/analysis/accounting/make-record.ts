import { defined } from '../../base/defined.js';
import { type Item, knownTypeOf, summaryText, type TimeRange } from '../../model/item.js';
import type { ProviderCount } from '../../model/manifest.js';
import type { CompactionFacts } from '../../model/observation.js';
import type { CompactionRecord, CompactionStart } from '../../model/record.js';
import type { CompactionItemType, CompactionPart, CompactionTokensSource } from '../../semconv.js';
import type { ToolPair } from '../harm/tool-pairs.js';
import type { Harm } from '../harm/warnings.js';
import { type Change, type Loss, strategyOf } from './change.js';
import type { Ending, HiddenItems } from './ending.js';
import type { Sizes } from './sizes.js';

/** What only a history's past can say of a compaction. */
export interface Continuity {
  readonly range: TimeRange;
  readonly previousId: string | undefined;
  readonly callsSincePrevious: number | undefined;
  /** For a transient compaction, if the last request was seen. */
  readonly newlyRemoved: readonly Item[] | undefined;
  /** What is lost now, and was not before. Absent where that is unknown. */
  readonly loss: Loss | undefined;
  readonly isStalled: boolean;
  readonly counted: ProviderCount | undefined;
  /** The provider refused the last request as too long. */
  readonly followsOverflow: boolean;
  /** A user's message, by its shape, that may be an earlier summary. */
  readonly untyped: Item | undefined;
}

/** What a compaction newly took, apart from items and tokens. */
export type Taken = Pick<
  CompactionRecord,
  'identifiersRemoved' | 'identifiersLost' | 'lostIdentifiers' | 'mediaRemoved'
>;

/** What was worked out from an ending and the conversation's past. */
export interface Findings extends Continuity {
  /** Known if both contexts are, unless it is known that nothing changed. */
  readonly change: Change | undefined;
  readonly itemsBefore: number | undefined;
  readonly itemsAfter: number | undefined;
  readonly summary: Item | undefined;
  readonly sizes: Sizes & { readonly source?: CompactionTokensSource };
  /** Those of before, if it was applied. */
  readonly toolPairs: readonly ToolPair[];
  readonly taken: Taken;
  readonly losesInstructions: boolean;
}

/** A limit or a token count comes from the user or the wire, and may be anything. */
export const count = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : undefined;

export const seconds = (milliseconds: number | undefined): number | undefined =>
  milliseconds === undefined ? undefined : milliseconds / 1000;

/** The record's form of some pins. */
export const namesOf = (pins: readonly unknown[] = []): string[] | undefined =>
  pins.length > 0 ? pins.map(String) : undefined;

/** A limit that was reached stays the reason. */
export const triggerAfterOverflow = (trigger: CompactionFacts['trigger']): CompactionFacts['trigger'] =>
  trigger === undefined || trigger === 'custom' || trigger === 'manual' ? 'context_overflow' : trigger;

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
  const { types: hidden = {}, tokens: hiddenTokens = 0 } = ending.hidden ?? {};
  const hiddenItems = Object.values(hidden).reduce((all, each) => all + each, 0);
  const typesOf = (items: readonly Item[]) =>
    items.map((item) => (item === findings.untyped ? undefined : knownTypeOf(item)));
  const tokensBefore = count((sizes.before ?? Number.NaN) + hiddenTokens);
  const tokensAfter = count(sizes.after);
  const fields = defined({
    ...makeStart(id, facts),
    strategy: facts.strategy ?? (change && strategyOf(change)),
    trigger: findings.followsOverflow ? triggerAfterOverflow(facts.trigger) : facts.trigger,
    previousId: findings.previousId,
    outcome: ending.outcome,
    skipReason: ending.skipReason,
    errorType: ending.errorType,
    durationSeconds,
    itemsBefore: findings.itemsBefore && findings.itemsBefore + hiddenItems,
    itemsAfter: findings.itemsAfter,
    itemsRemoved: removed && removed.length + hiddenItems,
    itemsModified: ending.isUnchanged ? 0 : change?.modified.length,
    removed: removed && countByType(typesOf(removed), hidden),
    itemsNewlyRemoved: findings.newlyRemoved?.length,
    newlyRemoved: findings.newlyRemoved && countByType(typesOf(findings.newlyRemoved)),
    callsSincePrevious: findings.callsSincePrevious,
    inferred: facts.inferred,
    tokensBefore,
    tokensAfter,
    tokensSource: (tokensBefore ?? tokensAfter) === undefined ? undefined : sizes.source,
    startTimestamp: seconds(range.start),
    endTimestamp: seconds(range.end),
    itemsUnsummarized: harm.itemsUnsummarized,
    warnings: harm.warnings,
    lostPins: namesOf(harm.pins?.lost),
    rewordedPins: namesOf(harm.pins?.reworded),
    ...findings.taken,
    previousInputTokens: count(findings.counted?.input),
    summarizerInputTokens: count(facts.summarizerUsage?.inputTokens),
    summarizerOutputTokens: count(facts.summarizerUsage?.outputTokens),
    summarizerCacheReadTokens: count(facts.summarizerUsage?.cacheReadTokens),
    summarizerCacheWriteTokens: count(facts.summarizerUsage?.cacheWriteTokens),
  });
  const { summary } = findings;
  const providersId = summary?.parts.find((part) => part.kind === 'summary' && part.id)?.id;
  return withPart(fields, summary && { id: providersId, text: summaryText(summary) });
}

/** Absent if any type is unknown, since the others would then read as all that there was. */
export function countByType(
  types: readonly (CompactionItemType | undefined)[],
  { unknown, ...more }: HiddenItems['types'] = {},
): CompactionRecord['removed'] {
  if (unknown || types.includes(undefined)) return undefined;
  const counts = {
    user_message: 0,
    assistant_message: 0,
    tool_call: 0,
    tool_result: 0,
    reasoning: 0,
    summary: 0,
    other: 0,
    ...more,
  };
  for (const type of types) counts[type as CompactionItemType]++;
  return counts;
}

/** `summary.id` is the provider's own. */
export function withPart(
  record: Omit<CompactionRecord, 'part'>,
  summary: { readonly id: string | undefined; readonly text: string | undefined } | undefined,
): CompactionRecord {
  const part: CompactionPart = defined({
    type: 'compaction',
    id: summary?.id,
    content: summary?.text || undefined,
    items_removed: record.itemsRemoved,
    tokens_before: record.tokensBefore,
    tokens_after: record.tokensAfter,
    start_timestamp: record.startTimestamp,
    end_timestamp: record.endTimestamp,
    summarizer_model: record.summarizerModel,
    trigger: record.trigger,
    effect: record.effect,
  });
  return { ...record, part };
}
