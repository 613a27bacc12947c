// Chat Completions messages. Responses, Anthropic, Bedrock, `ai` and pi put their own blocks in the same envelope.

import { type Fields, fieldsOf, listOf } from '../base/values.js';
import type { Part } from '../model/item.js';
import { type ContentReader, mediaPart, type Reading, ROLES, resultOfOutput, toolCall, unknownPart } from './parts.js';

export function readChatMessage(message: Fields, readContent: ContentReader): Reading | undefined {
  const role = ROLES.get(message.role);
  if (role === undefined) return undefined;
  const { content } = message;
  const calls = message.function_call ? [{ function: message.function_call }] : message.tool_calls;
  // A role with its words under some other name is a shape that we do not know.
  if (!('content' in message || calls || message.refusal || message.audio))
    return { role, parts: [unknownPart(message)] };
  if (role === 'tool')
    return {
      role,
      parts: [resultOfOutput(message.tool_call_id, message.name ?? message.tool_name, content, readContent)],
    };

  // Beside calls, no text is spelt as `''`, as `null` or not at all.
  const parts = content === '' && listOf(calls).length > 0 ? [] : readContent(content ?? message.refusal);
  if (message.audio) parts.push(mediaPart({ audio: fieldsOf(message.audio).id }));
  // Ollama has them beside the text.
  for (const data of listOf(message.images)) parts.push(mediaPart({ data }));
  if (calls) for (const call of listOf(calls)) parts.push(readCall(fieldsOf(call)));
  return { role, parts };
}

function readCall(call: Fields): Part {
  const detail = fieldsOf(call.function ?? call.custom ?? call);
  return toolCall(call.id, detail.name, detail.arguments ?? detail.input ?? detail.args);
}
