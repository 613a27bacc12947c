// Cohere's `/v2/chat`. Its messages are those of Chat Completions, and its replies and events have other names.

import { type Fields, fieldsOf, isFields } from '../../base/values.js';
import { chatCompletions } from './chat-completions.js';
import { translating, type WireFormat } from './wire-format.js';

const REASONS = new Map<unknown, string>([
  ['COMPLETE', 'stop'],
  ['STOP_SEQUENCE', 'stop'],
  ['MAX_TOKENS', 'length'],
  ['TOOL_CALL', 'tool_calls'],
  ['ERROR', 'error'],
  ['TIMEOUT', 'error'],
]);

/** `tokens` is what the model read and wrote. The billed units leave out Cohere's own prompt. */
function usageOf(usage: unknown): Fields | undefined {
  const { tokens, cached_tokens } = fieldsOf(usage);
  return isFields(tokens) ? { ...tokens, cached_tokens } : undefined;
}

export const cohere: WireFormat = {
  path: /\/v2\/chat\/?$/,
  listField: 'messages',
  readRequest: chatCompletions.readRequest,

  readReply({ message, finish_reason: reason, usage }) {
    if (!isFields(message)) return undefined;
    const choice = { message: { content: null, ...message }, finish_reason: REASONS.get(reason) };
    return chatCompletions.readReply({ choices: [choice], usage: usageOf(usage) });
  },

  assembler: translating(chatCompletions, ({ index, delta }) => {
    const { message, finish_reason: reason, usage, error } = fieldsOf(delta);
    const { content, tool_calls: call } = fieldsOf(message);
    const { text, thinking: reasoning } = fieldsOf(content);
    const calls = isFields(call) && !Array.isArray(call) ? [{ ...call, index }] : undefined;
    const choice = { delta: { content: text, reasoning, tool_calls: calls }, finish_reason: REASONS.get(reason) };
    return { choices: [choice], usage: usageOf(usage), error };
  }),
};
