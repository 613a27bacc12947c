// Ollama's own `/api/chat`. Its messages are those of Chat Completions, and its stream is one JSON object on each line.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import { chatCompletions } from './chat-completions.js';
import { replyByEvents, translating, type WireFormat } from './wire-format.js';

const assembler = translating(chatCompletions, (event) => {
  const { model, message, done, done_reason: reason = 'stop', error } = event;
  if (!isFields(message)) return { error };
  const { content, thinking: reasoning, tool_calls: calls } = message;
  const usage = { prompt_tokens: event.prompt_eval_count, completion_tokens: event.eval_count };
  const choice = { delta: { content, reasoning, tool_calls: calls }, finish_reason: done ? reason : undefined };
  return { model, choices: [choice], usage: done ? usage : undefined };
});

export const ollama: WireFormat = {
  path: /\/api\/chat\/?$/,
  listField: 'messages',
  hasJsonLines: true,
  // Many apps have a route of this name, which is sent messages of another shape, or no model.
  readRequest: (body: Fields) =>
    stringOf(body.model) && !('parts' in fieldsOf(listOf(body.messages).at(-1)))
      ? chatCompletions.readRequest(body)
      : undefined,
  readReply: replyByEvents(assembler),
  assembler,
};
