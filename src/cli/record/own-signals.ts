// What a recording holds beyond the convention.

import type { Attributes } from '@opentelemetry/api';
import { LRUCache } from 'lru-cache';
import { count } from '../../engine/judge/measure.js';
import { callIdOf, isModelPart } from '../../engine/parts.js';
import { hashOf } from '../../engine/text/hash.js';
import type { Item } from '../../model/item.js';
import type { Manifest } from '../../model/manifest.js';
import { type ConversationRef, shownOwnerOf } from '../../model/observation.js';
import {
  ATTR_ADDED_RESULT_TOKENS,
  ATTR_ADDED_RESULT_TOOLS,
  ATTR_ADDED_TOKENS,
  ATTR_ADDED_USER_MESSAGES,
  ATTR_CACHE_WRITE_TOKENS,
  ATTR_HISTORY,
  ATTR_HOUR_CACHE_WRITE_TOKENS,
  ATTR_OWNER,
  ATTR_PREFIX_CONTEXT_TOKENS,
  ATTR_PROVIDER,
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
function addContextSizes(attributes: Attributes, { parts }: Manifest): void {
  const sums: { readonly type: string; tokens: number }[] = [];
  for (const { itemType = 'other', tokens, isUnsent } of parts) {
    if (isUnsent) continue;
    const sum = sums.find(({ type }) => type === itemType);
    if (sum) sum.tokens += tokens;
    else sums.push({ type: itemType, tokens });
  }
  for (const { type, tokens } of sums) attributes[ATTR_PREFIX_CONTEXT_TOKENS + type] = count(Math.round(tokens));
}

/** By a call's id, and by its history and its place in the last reply: Gemini's calls get their ids from the app. */
const toolNames = new LRUCache<number | string, string>({ max: 10_000 });

function noteToolCalls(output: readonly Item[], root: string): void {
  const calls = output.flatMap(({ parts }) => parts.filter(({ kind }) => kind === 'tool_call'));
  for (const [at, call] of calls.entries())
    toolNames.set(callIdOf(call), call.toolName ?? '').set(`${root} ${at}`, call.toolName ?? '');
}

function addAdded(attributes: Attributes, { parts, root }: Manifest): void {
  const added = parts.slice(parts.findLastIndex((part) => isModelPart(part) || part.itemType === 'summary') + 1);
  const results = added.filter(({ kind }) => kind === 'result');
  attributes[ATTR_ADDED_TOKENS] = Math.round(added.reduce((sum, { tokens }) => sum + (tokens || 0), 0));
  attributes[ATTR_ADDED_USER_MESSAGES] =
    added.filter(({ startsItem, itemType }) => startsItem && itemType === 'user_message').length || undefined;
  if (results.length === 0) return;
  attributes[ATTR_ADDED_RESULT_TOOLS] = results.map(
    ({ callId }, at) => toolNames.get(callId) ?? toolNames.get(`${root} ${at}`) ?? '',
  );
  attributes[ATTR_ADDED_RESULT_TOKENS] = results.map(({ tokens }) => Math.round(tokens || 0));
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
    [semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK]: event.framework,
    [ATTR_PROVIDER]: event.provider,
    [ATTR_CACHE_WRITE_TOKENS]: count(event.usage?.cacheWriteTokens),
    [ATTR_HOUR_CACHE_WRITE_TOKENS]: count(event.usage?.hourCacheWriteTokens),
    [ATTR_HISTORY]: event.manifest?.root,
    [ATTR_SHARED_STATE]: event.isStateShared || undefined,
  };
  const { manifest, output = [] } = event;
  if (manifest?.source === 'request') {
    addContextSizes(attributes, manifest);
    addAdded(attributes, manifest);
    noteToolCalls(output, manifest.root);
  }
  return { name: EVENT_MODEL_CALL, attributes };
}
