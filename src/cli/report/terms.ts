// The convention's values in plain words. Another emitter's own values are shown as they are.

import type { CompactionItemType } from '../../semconv.js';

const ITEMS: Readonly<Record<CompactionItemType, readonly [one: string, many: string]>> = {
  summary: ['summary', 'summaries'],
  user_message: ['user message', 'user messages'],
  assistant_message: ['assistant message', 'assistant messages'],
  tool_call: ['tool call', 'tool calls'],
  tool_result: ['tool result', 'tool results'],
  reasoning: ['reasoning item', 'reasoning items'],
  other: ['other item', 'other items'],
};

export const ITEM_TYPES = Object.keys(ITEMS) as readonly CompactionItemType[];

export const itemWords = (type: string): readonly [one: string, many: string] =>
  Object.hasOwn(ITEMS, type) ? ITEMS[type as CompactionItemType] : [type, type];

const VALUES = {
  strategy: {
    summarize: 'replaced with a summary',
    truncate: 'dropped with no summary',
    prune: 'parts cut out',
  },
  trigger: {
    token_threshold: 'at a token limit',
    item_threshold: 'at an item limit',
    sliding_window: 'aged out of a window',
    context_overflow: "caused by an overflow of the model's limit",
    agent_controlled: 'the agent asked for it',
    manual: 'the user or the app asked for it',
    custom: "by the app's own rule",
  },
  effect: {
    write: 'erased from the stored history',
    view: 'still stored, but hidden from the model',
    transient: 'still stored, but left out of the request',
  },
  skipReason: {
    no_change: 'it changed nothing',
    session_changed: 'the session was written to meanwhile',
    history_not_covered: 'the session has items that the last model call did not cover',
    not_stored: 'the run ended before the result was stored',
    no_model_exchange: 'there was no model call to compact from',
    no_response_id: "the last response's id was not known",
  },
} as const;

/** Empty for an unknown value. */
export function plainWords(attribute: keyof typeof VALUES, value = ''): string {
  const words: Readonly<Record<string, string>> = VALUES[attribute];
  return (Object.hasOwn(words, value) && words[value]) || value;
}
