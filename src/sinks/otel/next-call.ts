import type { TokenUsage } from '../../model/observation.js';
import * as semconv from '../../semconv.js';
import type { Instances } from '../instances.js';
import type { Kind } from './attributes.js';
import { emitEvent } from './events.js';
import { countWarning } from './metrics.js';

export interface NextCall {
  readonly compactionId: string;
  readonly conversationId: string | undefined;
  readonly usage: TokenUsage | undefined;
  /** The kind of the compaction, if the request still holds what it removed. */
  readonly notApplied: Kind | undefined;
}

export function emitNextCall(
  instances: Instances,
  { compactionId, conversationId, usage, notApplied }: NextCall,
): void {
  const warning = semconv.GEN_AI_COMPACTION_WARNING_VALUE_NOT_APPLIED;
  if (notApplied) countWarning(instances, notApplied, warning);
  const attributes = {
    [semconv.ATTR_GEN_AI_COMPACTION_ID]: compactionId,
    [semconv.ATTR_GEN_AI_CONVERSATION_ID]: conversationId,
    [semconv.ATTR_GEN_AI_COMPACTION_NEXT_INPUT_TOKENS]: usage?.inputTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_NEXT_CACHE_READ_TOKENS]: usage?.cacheReadTokens,
    [semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]: notApplied && [warning],
  };
  emitEvent(instances, semconv.EVENT_GEN_AI_COMPACTION_NEXT_CALL, attributes);
}
