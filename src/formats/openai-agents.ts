// The requests, replies and stored lists of the OpenAI Agents SDK. Its items are read as those of the Responses API.

import { fieldsOf, listOf, numberOf, stringOf } from '../base/values.js';
import type { Item } from '../model/item.js';
import type { ModelReply, ModelRequest, TokenUsage } from '../model/observation.js';
import { historyOf, readItems } from './history.js';
import { readItem } from './read-item.js';
import { asItIsNow } from './snapshot.js';
import { toolNames } from './wire/wire-format.js';

/** Items as the SDK holds them. */
export type Entries = readonly unknown[];

/** As the Responses API and Chat Completions word them. */
const ENDINGS = new Map<unknown, ModelReply['ending']>([
  ['completed', 'complete'],
  ['stop', 'complete'],
  ['max_output_tokens', 'length'],
  ['length', 'length'],
  ['content_filter', 'filtered'],
]);
const APP_CALL = /^(?:function|computer|shell|apply_patch)_call$/;

export const isCompactionItem = (entry: unknown): boolean => fieldsOf(entry).type === 'compaction';

export const fromLastCompaction = (entries: Entries): Entries =>
  entries.slice(Math.max(0, entries.findLastIndex(isCompactionItem)));

/** What the runner sends of a store: nothing before the last compaction item, and no unanswered call. */
export function contextOf(stored: Entries): Item[] {
  const entries = fromLastCompaction(stored).map(fieldsOf);
  const answered = new Set(entries.filter(({ type }) => type === 'function_call_result').map(({ callId }) => callId));
  const isUnanswered = (index: number): boolean =>
    entries[index]?.type === 'function_call' && !answered.has(entries[index].callId);
  // Reasoning is dropped with the call that it led to.
  const isDropped = (index: number): boolean =>
    entries[index]?.type === 'reasoning' ? isDropped(index + 1) : isUnanswered(index);
  return readItems(entries.filter((_, index) => !isDropped(index)));
}

/** A request or a run then holds only what is new. */
export const serverHoldsHistory = (request: unknown): boolean =>
  Boolean(fieldsOf(request).conversationId ?? fieldsOf(request).previousResponseId);

export function readAgentsRequest(request: unknown): ModelRequest {
  const { input, systemInstructions, prompt, tools, handoffs, conversationId, previousResponseId } = fieldsOf(request);
  const entries = typeof input === 'string' ? [{ role: 'user', content: input }] : fromLastCompaction(listOf(input));
  const id = stringOf(conversationId);
  return {
    ...(id && { conversation: { id } }),
    follows: stringOf(previousResponseId),
    history: serverHoldsHistory(request) ? undefined : historyOf(asItIsNow(entries)),
    instructions: [systemInstructions, ...Object.values(fieldsOf(fieldsOf(prompt).variables))].filter(Boolean),
    tools: toolNames([...listOf(tools), ...listOf(handoffs).map((each) => ({ name: fieldsOf(each).toolName }))]),
    summary: isCompactionItem(entries[0]) ? readItem(entries[0]) : undefined,
  };
}

/** A `ModelResponse`, or the last event of a stream. Only the provider's own fields tell why the model stopped. */
export function readAgentsReply(reply: unknown): ModelReply {
  const { output, usage, responseId, id, providerData } = fieldsOf(reply);
  const { status, incomplete_details: details, choices } = fieldsOf(providerData);
  const told = ENDINGS.get(fieldsOf(details).reason ?? fieldsOf(listOf(choices)[0]).finish_reason ?? status);
  const callsTool = listOf(output).some((entry) => APP_CALL.test(String(fieldsOf(entry).type)));
  return {
    usage: readAgentsUsage(usage),
    handle: stringOf(responseId ?? id),
    output: historyOf(listOf(output)),
    ending: callsTool && (told ?? 'complete') === 'complete' ? 'tool_call' : told,
  };
}

/** The SDK's type demands numbers, so 0 stands for "not known". */
export function readAgentsUsage(value: unknown): TokenUsage {
  const usage = fieldsOf(value);
  const inputTokens = numberOf(usage.inputTokens) || undefined;
  const [details] = [usage.inputTokensDetails].flat();
  return {
    inputTokens,
    outputTokens: numberOf(usage.outputTokens) || undefined,
    cacheReadTokens: inputTokens && numberOf(fieldsOf(details).cached_tokens),
    cacheWriteTokens: inputTokens && numberOf(fieldsOf(details).cache_write_tokens),
  };
}
