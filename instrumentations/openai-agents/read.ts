// Pure readings of the SDK's values.

import { isDeepStrictEqual } from 'node:util';
import type { ModelRequest } from '@openai/agents';
import {
  type CompactionFacts,
  fieldsOf,
  type Item,
  numberOf,
  readItems,
  type TokenUsage,
} from '../../src/observer/index.js';
import { compactionStrategyIn } from '../shared/openai-strategy.js';

/** Items as the SDK holds them. */
export type Entries = readonly unknown[];

export const isCompactionItem = (entry: unknown): boolean => fieldsOf(entry).type === 'compaction';

export const fromLastCompaction = (entries: Entries): Entries =>
  entries.slice(Math.max(0, entries.findLastIndex(isCompactionItem)));

export const afterLastCompaction = (entries: Entries): Entries =>
  entries.slice(entries.findLastIndex(isCompactionItem) + 1);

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

export const inputOf = ({ input }: ModelRequest): Entries =>
  typeof input === 'string' ? [{ role: 'user', content: input }] : fromLastCompaction(input);

/** A request or a run then holds only what is new. */
export const serverHoldsHistory = (request: unknown): boolean =>
  Boolean(fieldsOf(request).conversationId ?? fieldsOf(request).previousResponseId);

/** A copy that shares its strings, so that making it and comparing with it cost nothing for their length. */
export function snapshotOf<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(snapshotOf) as Value;
  if (typeof value !== 'object' || value?.constructor?.name !== 'Object') return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, snapshotOf(field)])) as Value;
}

/** Whether every entry is still there, unchanged and in order, whatever was added. */
export function keepsAll(before: Entries, after: Entries): boolean {
  let found = 0;
  for (const entry of after) if (found < before.length && isDeepStrictEqual(entry, before[found])) found++;
  return found === before.length;
}

/** The trigger of a request that lets the provider compact. Later sources win, as they do in the request's body. */
export function inlineTriggerOf({ modelSettings }: ModelRequest): CompactionFacts | undefined {
  const extra = fieldsOf(modelSettings.providerData);
  const strategies =
    fieldsOf(extra.extraBody ?? extra.extra_body).context_management ??
    extra.context_management ??
    modelSettings.contextManagement;
  const strategy = compactionStrategyIn(strategies);
  if (!strategy) return undefined;
  return {
    trigger: 'token_threshold',
    tokenThreshold: numberOf(strategy.compactThreshold ?? strategy.compact_threshold),
  };
}

/** A bill in the SDK's own shape. Its type demands numbers, so 0 stands for "not known". */
export function billOf(value: unknown): TokenUsage {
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
