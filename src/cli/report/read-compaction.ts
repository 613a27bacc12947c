import { defined } from '../../base/defined.js';
import { NONE } from '../../base/lists.js';
import { ATTR_OWNER } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { MAX_EPOCH_SECONDS } from '../check/rules/number-rules.js';
import { isAdkSpan, isCompactionSpan } from '../otlp/relevance.js';
import type { SpanSignal } from '../otlp/signals.js';
import { lean, sharedValue } from './lean.js';
import type { Compaction, Summarizer } from './model.js';
import { processOf } from './process-name.js';
import { asCount, asText, asTexts, asTime } from './values.js';

/** A recording keeps what happens at one time in order by steps of a microsecond. */
const MIN_DURATION_MS = 0.01;

const REMOVED: Readonly<Record<semconv.CompactionItemType, string>> = {
  user_message: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_USER_MESSAGE,
  assistant_message: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_ASSISTANT_MESSAGE,
  tool_call: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_TOOL_CALL,
  tool_result: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_TOOL_RESULT,
  reasoning: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_REASONING,
  summary: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_SUMMARY,
  other: semconv.ATTR_GEN_AI_COMPACTION_REMOVED_OTHER,
};

/** A compaction, with what places it among the others. */
export interface CompactionSpan {
  readonly compaction: Compaction;
  readonly conversationId: string | undefined;
  /** In a recording, whose conversation it is. */
  readonly owner: string | undefined;
  readonly previousId: string | undefined;
  readonly parentSpanId: string | undefined;
  readonly agent: string | undefined;
  /** What its resource says of the process that made it. */
  readonly process: string | undefined;
  /** ADK's own span, which has no sizes and no warnings. */
  readonly isAdk: boolean;
}

/** `undefined` for any other span. */
export function readCompaction(span: SpanSignal): CompactionSpan | undefined {
  const { attributes } = span;
  const isAdk = isAdkSpan(span);
  if (!isAdk && !isCompactionSpan(span)) return undefined;

  const text = (name: string): string | undefined => asText(attributes[name]);
  const count = (name: string): number | undefined => asCount(attributes[name]);
  // ADK for JavaScript gives milliseconds, and all others seconds.
  const moment = (name: string): number | undefined =>
    asTime(attributes[name], isAdk && Number(attributes[name]) > MAX_EPOCH_SECONDS ? 1 : 1000);
  const summarizer = defined<Summarizer>({
    model: text(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_MODEL),
    type: text(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_TYPE),
    // ADK for Go puts the summariser's tokens in the span's usage.
    inputTokens: count(
      isAdk ? semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS : semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_INPUT_TOKENS,
    ),
    outputTokens: count(
      isAdk ? semconv.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS : semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_OUTPUT_TOKENS,
    ),
    cacheReadTokens: count(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_CACHE_READ_TOKENS),
    cacheWriteTokens: count(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_CACHE_WRITE_TOKENS),
    hourCacheWriteTokens: count(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_HOUR_CACHE_WRITE_TOKENS),
  });
  const removed = Object.entries(REMOVED).map(([type, name]) => [type, count(name) ?? 0] as const);
  const warnings = asTexts(attributes[semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]);
  const [start, end] = [asTime(span.start), asTime(span.end)];
  const inferred = attributes[semconv.ATTR_GEN_AI_COMPACTION_INFERRED] === true || undefined;
  const compaction = lean<Compaction>({
    id: text(semconv.ATTR_GEN_AI_COMPACTION_ID),
    traceId: asText(span.traceId),
    spanId: span.spanId,
    time: start,
    // One whose start was not seen is a point in time.
    durationMs: !inferred && start && end && end - start >= MIN_DURATION_MS ? end - start : undefined,
    inferred,
    outcome: outcomeOf(span, isAdk),
    skipReason: text(semconv.ATTR_GEN_AI_COMPACTION_SKIP_REASON) ?? text(semconv.ATTR_GEN_AI_COMPACTION_DECLINED),
    errorType: text(semconv.ATTR_ERROR_TYPE),
    framework: text(semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK),
    trigger: text(semconv.ATTR_GEN_AI_COMPACTION_TRIGGER),
    tokenThreshold: count(semconv.ATTR_GEN_AI_COMPACTION_TOKEN_THRESHOLD),
    itemThreshold: count(semconv.ATTR_GEN_AI_COMPACTION_ITEM_THRESHOLD),
    strategy: text(semconv.ATTR_GEN_AI_COMPACTION_STRATEGY),
    effect: text(semconv.ATTR_GEN_AI_COMPACTION_EFFECT),
    itemsBefore: count(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_BEFORE),
    itemsAfter: count(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_AFTER),
    itemsRemoved: count(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED),
    itemsNewlyRemoved: count(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_NEWLY_REMOVED),
    itemsModified: count(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_MODIFIED),
    itemsUnsummarized: count(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_UNSUMMARIZED),
    identifiersRemoved: count(semconv.ATTR_GEN_AI_COMPACTION_IDENTIFIERS_REMOVED),
    identifiersLost: count(semconv.ATTR_GEN_AI_COMPACTION_IDENTIFIERS_LOST),
    mediaRemoved: count(semconv.ATTR_GEN_AI_COMPACTION_MEDIA_REMOVED) || undefined,
    eventCount: count(semconv.ATTR_GEN_AI_COMPACTION_EVENT_COUNT),
    removed: sharedValue(Object.fromEntries(removed.filter(([, items]) => items > 0))),
    removedFrom: moment(semconv.ATTR_GEN_AI_COMPACTION_START_TIMESTAMP),
    removedTo: moment(semconv.ATTR_GEN_AI_COMPACTION_END_TIMESTAMP),
    tokensBefore: count(semconv.ATTR_GEN_AI_COMPACTION_TOKENS_BEFORE),
    tokensAfter: count(semconv.ATTR_GEN_AI_COMPACTION_TOKENS_AFTER),
    tokensSource: text(semconv.ATTR_GEN_AI_COMPACTION_TOKENS_SOURCE),
    previousInputTokens: count(semconv.ATTR_GEN_AI_COMPACTION_PREVIOUS_INPUT_TOKENS),
    summarizer: Object.keys(summarizer).length > 0 ? summarizer : undefined,
    callsSincePrevious: count(semconv.ATTR_GEN_AI_COMPACTION_CALLS_SINCE_PREVIOUS),
    isThrashing: false,
    archiveRef: text(semconv.ATTR_GEN_AI_COMPACTION_ARCHIVE_REF),
    warnings: warnings.length > 0 ? warnings : NONE,
    misses: NONE,
  });
  return {
    compaction,
    conversationId: text(semconv.ATTR_GEN_AI_CONVERSATION_ID),
    owner: text(ATTR_OWNER),
    previousId: text(semconv.ATTR_GEN_AI_COMPACTION_PREVIOUS_ID),
    parentSpanId: span.parentSpanId,
    agent: text(semconv.ATTR_GEN_AI_AGENT_NAME),
    process: processOf(span.resource),
    isAdk,
  };
}

function outcomeOf({ attributes, isError }: SpanSignal, isAdk: boolean): Compaction['outcome'] {
  const outcome = attributes[semconv.ATTR_GEN_AI_COMPACTION_OUTCOME];
  if (outcome === 'applied' || outcome === 'skipped' || outcome === 'failed') return outcome;
  if (isError) return 'failed';
  if (!isAdk) return outcome === undefined ? 'applied' : 'skipped';
  // ADK names the summary's event only if there is one. Go adds a reason, under a key of its own, if it is not kept.
  const isDiscarded = semconv.ATTR_GEN_AI_COMPACTION_DECLINED in attributes;
  return semconv.ATTR_GEN_AI_COMPACTION_RESULT_EVENT_ID in attributes && !isDiscarded ? 'applied' : 'skipped';
}
