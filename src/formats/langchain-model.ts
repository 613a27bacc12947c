// What a LangChain chat model is asked, and what it answers.

import { type Fields, fieldsOf, listOf, stringOf } from '../base/values.js';
import type { Item } from '../model/item.js';
import type { CompactionFacts, ModelReply, ModelRequest } from '../model/observation.js';
import { historyOf } from './history.js';
import { isLangChainSummary } from './langchain.js';
import { readEnding } from './read-ending.js';
import { readItem } from './read-item.js';
import { readUsage } from './read-usage.js';
import { asItIsNow } from './snapshot.js';
import { toolNames } from './wire/wire-format.js';

export function readChatRequest(messages: readonly unknown[], { tools }: Fields): ModelRequest {
  // Only the system prompt comes before a summary.
  const summary = messages.slice(0, 2).map(fieldsOf).find(isLangChainSummary);
  return {
    history: historyOf(asItIsNow(messages)),
    summary: summary && readItem(summary),
    // A model binds tools in its provider's shape.
    tools: toolNames(listOf(tools).map((tool) => fieldsOf(tool).function ?? tool)),
  };
}

export function readChatReply(message: unknown): ModelReply {
  const { response_metadata, additional_kwargs, usage_metadata, tool_calls: calls } = fieldsOf(message);
  const metadata = { ...fieldsOf(additional_kwargs), ...fieldsOf(response_metadata) };
  const usage = readUsage(usage_metadata);
  const ending = readEnding(metadata.finish_reason ?? metadata.stop_reason ?? metadata.stopReason);
  return {
    model: stringOf(metadata.model_name ?? metadata.model),
    // LangChain fills in zeros where the provider gave no usage.
    usage: usage?.inputTokens ? usage : undefined,
    output: message ? historyOf([message]) : undefined,
    ending: ending !== 'length' && listOf(calls).length > 0 ? 'tool_call' : ending,
  };
}

/** Where it gets no summary, the summarization middleware stores a stock sentence as one. */
export function factsInSummary(summary: Item | undefined): CompactionFacts {
  const text = summary?.parts.at(-1)?.text ?? '';
  // Nothing fitted into `trimTokensToSummarize`, so the summariser was never called.
  if (text === 'Previous conversation was too long to summarize.') return { summarizerInput: '' };
  return { summarizerFailed: text.startsWith('Error generating summary: ') };
}
