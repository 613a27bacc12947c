import * as semconv from '../../semconv.js';
import type { SinkEvent } from '../sink.js';
import type { LogEvent } from './events.js';
import { type Measurement, oneDeclined, oneMiss, oneWarning } from './metrics.js';

const NOT_APPLIED = semconv.GEN_AI_COMPACTION_WARNING_VALUE_NOT_APPLIED;

/** What the convention makes of an event. */
export function signalsOf(event: SinkEvent): { measurement?: Measurement | undefined; logEvent?: LogEvent } {
  switch (event.type) {
    case 'declined':
      return { measurement: oneDeclined(event.facts) };
    case 'miss':
      return {
        measurement: oneMiss(event.missType),
        logEvent: {
          name: semconv.EVENT_GEN_AI_COMPACTION_MISS,
          attributes: {
            [semconv.ATTR_GEN_AI_COMPACTION_ID]: event.compactionId,
            [semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]: event.missType,
            [semconv.ATTR_GEN_AI_CONVERSATION_ID]: event.conversationId,
            [semconv.ATTR_GEN_AI_TOOL_NAME]: event.toolName,
          },
        },
      };
    case 'next_call':
      return {
        measurement: event.notApplied && oneWarning(event.notApplied, NOT_APPLIED),
        logEvent: {
          name: semconv.EVENT_GEN_AI_COMPACTION_NEXT_CALL,
          attributes: {
            [semconv.ATTR_GEN_AI_COMPACTION_ID]: event.compactionId,
            [semconv.ATTR_GEN_AI_CONVERSATION_ID]: event.conversationId,
            [semconv.ATTR_GEN_AI_COMPACTION_NEXT_INPUT_TOKENS]: event.usage?.inputTokens,
            [semconv.ATTR_GEN_AI_COMPACTION_NEXT_CACHE_READ_TOKENS]: event.usage?.cacheReadTokens,
            [semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]: event.notApplied && [NOT_APPLIED],
          },
        },
      };
    default:
      return {};
  }
}
