// Reads what the providers are asked for, and what they say that they did.

import {
  fieldsOf,
  listOf,
  numberOf,
  type Origin,
  readUsage,
  stringOf,
  type TokenUsage,
} from '../../src/observer/index.js';
import { type Cleared, type Edit, iterationsOf, readEdits } from '../shared/anthropic-edits.js';
import { compactionStrategyIn } from '../shared/openai-strategy.js';

/** Providers go by names that users choose, such as `azure`, so a field is looked for under each. */
const fieldOf = (byProvider: unknown, name: string): unknown =>
  Object.values(fieldsOf(byProvider))
    .map((fields) => fieldsOf(fields)[name])
    .find(Boolean);

/** Where the server holds the history, so that a request has only what is new. */
export function serverHistoryOf(providerOptions: unknown): Origin | undefined {
  const id = stringOf(fieldOf(providerOptions, 'conversation'));
  const follows = stringOf(
    fieldOf(providerOptions, 'previousResponseId') ??
      fieldOf(providerOptions, 'previousInteractionId') ??
      fieldsOf(fieldOf(providerOptions, 'thread')).previousMessageId,
  );
  return id || follows ? { conversation: id ? { id } : undefined, follows } : undefined;
}

/** What a request allows the provider to do. Middleware may ask for more, where we do not see it. */
export function askedIn(providerOptions: unknown): Edit[] {
  const summarizing = (facts: Edit['facts']): Edit[] => [
    { type: 'compaction', facts: { ...facts, strategy: 'summarize' } },
  ];
  const isRequested =
    fieldOf(providerOptions, 'compactionTrigger') === true ||
    fieldsOf(fieldOf(providerOptions, 'compaction')).type === 'summarize';
  if (isRequested) return summarizing({ trigger: 'manual' });
  const management = fieldOf(providerOptions, 'contextManagement');
  const ofOpenAI = compactionStrategyIn(management);
  return ofOpenAI
    ? summarizing({ trigger: 'token_threshold', tokenThreshold: numberOf(ofOpenAI.compactThreshold) })
    : readEdits(fieldsOf(management).edits);
}

export const appliedEditsIn = (providerMetadata: unknown): Cleared['applied'] =>
  listOf(fieldsOf(fieldOf(providerMetadata, 'contextManagement')).appliedEdits)
    .map(fieldsOf)
    .map((edit) => ({ type: edit.type, tokens: edit.clearedInputTokens }));

/** What the model read and wrote for its reply. */
export function replyUsageOf(usage: unknown): TokenUsage | undefined {
  const iterations = iterationsOf(fieldsOf(usage).raw);
  // The SDK's totals then take in the summariser's bill.
  if (iterations.some(({ type }) => type === 'compaction'))
    return readUsage(iterations.findLast(({ type }) => type === 'message'));
  const { inputTokens, outputTokens } = fieldsOf(usage);
  const { total = inputTokens, cacheRead, cacheWrite } = fieldsOf(inputTokens);
  return readUsage({
    inputTokens: total,
    outputTokens: fieldsOf(outputTokens).total ?? outputTokens,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
  });
}
