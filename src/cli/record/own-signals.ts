// What a recording holds beyond the convention.

import type { Attributes } from '@opentelemetry/api';
import { count } from '../../engine/judge/measure.js';
import { hashOf } from '../../engine/text/hash.js';
import type { Manifest } from '../../model/manifest.js';
import { type ConversationRef, shownOwnerOf } from '../../model/observation.js';
import {
  ATTR_HISTORY,
  ATTR_OWNER,
  ATTR_PREFIX_CONTEXT_TOKENS,
  ATTR_SHARED_STATE,
  EVENT_DECLINED,
  EVENT_MODEL_CALL,
  EVENT_SUMMARIZER_CALL,
} from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import type { LogEvent } from '../../sinks/otel/events.js';
import { evaluationAttributes } from '../../sinks/otel/metrics.js';
import type { SinkEvent } from '../../sinks/sink.js';

export function ownerAttributes({ appName, userId }: Pick<ConversationRef, 'appName' | 'userId'> = {}): Attributes {
  if ((appName ?? userId) === undefined) return {};
  const hash = hashOf(`${appName ?? ''}\0${userId ?? ''}`) >>> 0;
  return { [ATTR_OWNER]: hash.toString(16).padStart(8, '0') };
}

/** A type is left out if any of its parts has no known size. */
function addContextSizes(attributes: Attributes, manifest: Manifest | undefined): void {
  const sums: { readonly type: string; tokens: number }[] = [];
  for (const { itemType = 'other', tokens, isUnsent } of manifest?.source === 'request' ? manifest.parts : []) {
    if (isUnsent) continue;
    const sum = sums.find(({ type }) => type === itemType);
    if (sum) sum.tokens += tokens;
    else sums.push({ type: itemType, tokens });
  }
  for (const { type, tokens } of sums) attributes[ATTR_PREFIX_CONTEXT_TOKENS + type] = count(Math.round(tokens));
}

export function ownEventOf(event: SinkEvent): LogEvent | undefined {
  if (event.type === 'declined') {
    const attributes = {
      [semconv.ATTR_GEN_AI_CONVERSATION_ID]: shownOwnerOf(event.facts)?.id,
      ...ownerAttributes(shownOwnerOf(event.facts)),
      ...evaluationAttributes(event.facts, semconv.GEN_AI_COMPACTION_OUTCOME_VALUE_DECLINED),
    };
    return { name: EVENT_DECLINED, attributes };
  }
  if (event.type === 'summarizer_call') return { name: EVENT_SUMMARIZER_CALL, attributes: {} };
  if (event.type !== 'model_call') return undefined;
  const attributes = {
    [semconv.ATTR_GEN_AI_CONVERSATION_ID]: event.conversation?.id,
    ...ownerAttributes(event.conversation),
    [semconv.ATTR_GEN_AI_RESPONSE_MODEL]: event.model,
    [semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS]: count(event.usage?.inputTokens),
    [semconv.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS]: count(event.usage?.outputTokens),
    [semconv.ATTR_GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS]: count(event.usage?.cacheReadTokens),
    [semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED]: event.isCompacted || undefined,
    [semconv.ATTR_GEN_AI_COMPACTION_ID]: event.compactionId,
    [ATTR_HISTORY]: event.conversation?.id ? undefined : event.manifest?.root,
    [ATTR_SHARED_STATE]: event.isStateShared || undefined,
  };
  addContextSizes(attributes, event.manifest);
  return { name: EVENT_MODEL_CALL, attributes };
}
