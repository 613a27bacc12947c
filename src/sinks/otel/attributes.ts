import type { Attributes } from '@opentelemetry/api';
import type { CompactionRecord, CompactionStart } from '../../model/record.js';
import * as semconv from '../../semconv.js';
import type { Kind } from '../sink.js';
import { bounded, boundedValue } from './bounds.js';

export function spanName(start: CompactionStart): string {
  const operation = semconv.GEN_AI_OPERATION_NAME_VALUE_COMPACT_CONTEXT;
  const trigger = boundedValue(semconv.ATTR_GEN_AI_COMPACTION_TRIGGER, start.trigger);
  return trigger ? `${operation} ${trigger}` : operation;
}

/** What kind of compaction it is: the only attributes of few enough values for a metric. */
export function kindAttributes(kind: Kind): Attributes {
  return bounded({
    [semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK]: kind.framework,
    [semconv.ATTR_GEN_AI_COMPACTION_TRIGGER]: kind.trigger,
    [semconv.ATTR_GEN_AI_COMPACTION_STRATEGY]: kind.strategy,
    [semconv.ATTR_GEN_AI_COMPACTION_EFFECT]: kind.effect,
  });
}

export function identityAttributes(start: CompactionStart): Attributes {
  return bounded({
    [semconv.ATTR_GEN_AI_OPERATION_NAME]: semconv.GEN_AI_OPERATION_NAME_VALUE_COMPACT_CONTEXT,
    [semconv.ATTR_GEN_AI_COMPACTION_ID]: start.id,
    [semconv.ATTR_GEN_AI_CONVERSATION_ID]: start.conversationId,
  });
}

/** Those that a sampler sees. */
export function startAttributes(start: CompactionStart): Attributes {
  const own = bounded({
    [semconv.ATTR_GEN_AI_AGENT_NAME]: start.agentName,
    [semconv.ATTR_GEN_AI_COMPACTION_TOKEN_THRESHOLD]: start.tokenThreshold,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEM_THRESHOLD]: start.itemThreshold,
  });
  return Object.assign(identityAttributes(start), kindAttributes(start), own);
}

export function spanAttributes(record: CompactionRecord): Attributes {
  const { removed } = record;
  const own = bounded({
    [semconv.ATTR_ERROR_TYPE]: record.errorType,
    [semconv.ATTR_GEN_AI_COMPACTION_PREVIOUS_ID]: record.previousId,
    [semconv.ATTR_GEN_AI_COMPACTION_OUTCOME]: record.outcome,
    [semconv.ATTR_GEN_AI_COMPACTION_SKIP_REASON]: record.skipReason,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEMS_BEFORE]: record.itemsBefore,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEMS_AFTER]: record.itemsAfter,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED]: record.itemsRemoved,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEMS_MODIFIED]: record.itemsModified,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_USER_MESSAGE]: removed?.user_message,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_ASSISTANT_MESSAGE]: removed?.assistant_message,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_TOOL_CALL]: removed?.tool_call,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_TOOL_RESULT]: removed?.tool_result,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_REASONING]: removed?.reasoning,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_SUMMARY]: removed?.summary,
    [semconv.ATTR_GEN_AI_COMPACTION_REMOVED_OTHER]: removed?.other,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEMS_NEWLY_REMOVED]: record.itemsNewlyRemoved,
    [semconv.ATTR_GEN_AI_COMPACTION_CALLS_SINCE_PREVIOUS]: record.callsSincePrevious,
    [semconv.ATTR_GEN_AI_COMPACTION_INFERRED]: record.inferred,
    [semconv.ATTR_GEN_AI_COMPACTION_ITEMS_UNSUMMARIZED]: record.itemsUnsummarized,
    [semconv.ATTR_GEN_AI_COMPACTION_IDENTIFIERS_REMOVED]: record.identifiersRemoved,
    [semconv.ATTR_GEN_AI_COMPACTION_IDENTIFIERS_LOST]: record.identifiersLost,
    [semconv.ATTR_GEN_AI_COMPACTION_MEDIA_REMOVED]: record.mediaRemoved,
    [semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]: record.warnings.length > 0 ? [...record.warnings] : undefined,
    [semconv.ATTR_GEN_AI_COMPACTION_ARCHIVE_REF]: record.archiveRef,
    [semconv.ATTR_GEN_AI_COMPACTION_TOKENS_BEFORE]: record.tokensBefore,
    [semconv.ATTR_GEN_AI_COMPACTION_TOKENS_AFTER]: record.tokensAfter,
    [semconv.ATTR_GEN_AI_COMPACTION_TOKENS_SOURCE]: record.tokensSource,
    [semconv.ATTR_GEN_AI_COMPACTION_PREVIOUS_INPUT_TOKENS]: record.previousInputTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_START_TIMESTAMP]: record.startTimestamp,
    [semconv.ATTR_GEN_AI_COMPACTION_END_TIMESTAMP]: record.endTimestamp,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_MODEL]: record.summarizerModel,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_TYPE]: record.summarizerType,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_INPUT_TOKENS]: record.summarizerInputTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_OUTPUT_TOKENS]: record.summarizerOutputTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_CACHE_READ_TOKENS]: record.summarizerCacheReadTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_CACHE_WRITE_TOKENS]: record.summarizerCacheWriteTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_HOUR_CACHE_WRITE_TOKENS]: record.summarizerHourCacheWriteTokens,
  });
  return Object.assign(startAttributes(record), own);
}
