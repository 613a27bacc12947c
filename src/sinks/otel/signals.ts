import * as semconv from '../../semconv.js';
import type { SinkEvent } from '../sink.js';
import type { LogEvent } from './events.js';
import { type Measurement, oneDeclined, oneMiss, oneOverflow, oneWarning } from './metrics.js';

/** Whether it shows harm, which a backend that takes only traces must see too. */
export const showsHarm = (event: SinkEvent): boolean =>
  event.type === 'miss' || event.type === 'overflow' || (event.type === 'next_call' && event.warnings.length > 0);

/** What the convention makes of an event. */
export function signalsOf(event: SinkEvent): { measurements: readonly Measurement[]; logEvent?: LogEvent } {
  switch (event.type) {
    case 'declined':
      return { measurements: [oneDeclined(event.facts)] };
    case 'miss':
      return {
        measurements: [oneMiss(event.missType)],
        logEvent: {
          name: semconv.EVENT_GEN_AI_COMPACTION_MISS,
          attributes: {
            [semconv.ATTR_GEN_AI_COMPACTION_ID]: event.compactionId,
            [semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]: event.missType,
            [semconv.ATTR_GEN_AI_CONVERSATION_ID]: event.conversationId,
            [semconv.ATTR_GEN_AI_TOOL_NAME]: event.toolName,
            [semconv.ATTR_GEN_AI_COMPACTION_REFETCHED_TOKENS]: event.refetchedTokens,
          },
        },
      };
    case 'next_call':
      return {
        measurements: event.warnings.map((warning) => oneWarning(event.kind ?? {}, warning)),
        logEvent: {
          name: semconv.EVENT_GEN_AI_COMPACTION_NEXT_CALL,
          attributes: {
            [semconv.ATTR_GEN_AI_COMPACTION_ID]: event.compactionId,
            [semconv.ATTR_GEN_AI_CONVERSATION_ID]: event.conversationId,
            [semconv.ATTR_GEN_AI_COMPACTION_NEXT_INPUT_TOKENS]: event.usage?.inputTokens,
            [semconv.ATTR_GEN_AI_COMPACTION_NEXT_CACHE_READ_TOKENS]: event.usage?.cacheReadTokens,
            [semconv.ATTR_GEN_AI_COMPACTION_NEXT_UNCOMPACTED_TOKENS]: event.uncompactedTokens,
            [semconv.ATTR_GEN_AI_COMPACTION_CALLS_SERVED]: event.callsServed,
            [semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]: event.warnings.length > 0 ? [...event.warnings] : undefined,
          },
        },
      };
    case 'overflow':
      return {
        measurements: [oneOverflow(event)],
        logEvent: {
          name: semconv.EVENT_GEN_AI_COMPACTION_OVERFLOW,
          attributes: {
            [semconv.ATTR_GEN_AI_CONVERSATION_ID]: event.conversationId,
            [semconv.ATTR_GEN_AI_COMPACTION_ID]: event.compactionId,
            [semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK]: event.framework,
            [semconv.ATTR_GEN_AI_REQUEST_MODEL]: event.model,
            [semconv.ATTR_GEN_AI_COMPACTION_OVERFLOW_TOKENS]: event.tokens,
            [semconv.ATTR_GEN_AI_COMPACTION_CONTEXT_LIMIT]: event.limit,
          },
        },
      };
    default:
      return { measurements: [] };
  }
}
