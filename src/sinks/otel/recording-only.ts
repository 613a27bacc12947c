import { createHash } from 'node:crypto';
import { type Attributes, trace } from '@opentelemetry/api';
import { count } from '../../analysis/accounting/make-record.js';
import { guard } from '../../base/guard.js';
import type { CompactionFacts, ConversationRef, ModelReply } from '../../model/observation.js';
import { ATTR_OWNER, EVENT_DECLINED, EVENT_MODEL_CALL } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { bounded } from './bounds.js';
import { evaluationAttributes } from './metrics.js';
import { tap } from './tap.js';

export interface AnsweredCall {
  readonly conversation: ConversationRef | undefined;
  readonly isCompacted: boolean;
  readonly compactionId: string | undefined;
}

/** Empty unless recording. */
export function ownerAttributes({ appName, userId }: Pick<ConversationRef, 'appName' | 'userId'> = {}): Attributes {
  if (!tap() || (appName ?? userId) === undefined) return {};
  return {
    [ATTR_OWNER]: createHash('sha256')
      .update(`${appName ?? ''}\0${userId ?? ''}`)
      .digest('hex')
      .slice(0, 8),
  };
}

/** The attributes are made only while recording. */
export function tapEvent(name: string, attributes: () => object): void {
  guard(() => tap()?.event(name, bounded(attributes()), trace.getActiveSpan()?.spanContext()));
}

export function tapDeclined(facts: CompactionFacts): void {
  tapEvent(EVENT_DECLINED, () => ({
    [semconv.ATTR_GEN_AI_CONVERSATION_ID]: facts.conversation?.id,
    ...ownerAttributes(facts.conversation),
    ...evaluationAttributes(facts, semconv.GEN_AI_COMPACTION_OUTCOME_VALUE_DECLINED),
  }));
}

export function tapModelCall(call: AnsweredCall, { model, usage }: ModelReply): void {
  tapEvent(EVENT_MODEL_CALL, () => ({
    [semconv.ATTR_GEN_AI_CONVERSATION_ID]: call.conversation?.id,
    ...ownerAttributes(call.conversation),
    [semconv.ATTR_GEN_AI_RESPONSE_MODEL]: model,
    [semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS]: count(usage?.inputTokens),
    [semconv.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS]: count(usage?.outputTokens),
    [semconv.ATTR_GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS]: count(usage?.cacheReadTokens),
    [semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED]: call.isCompacted || undefined,
    [semconv.ATTR_GEN_AI_COMPACTION_ID]: call.compactionId,
  }));
}
