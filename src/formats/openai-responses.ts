// The items of the Responses API other than messages, also as the Agents SDK spells them.

import { type Fields, fieldsOf, listOf, stringOf } from '../base/values.js';
import type { Part } from '../model/item.js';
import {
  type BlockReader,
  type ContentReader,
  joined,
  NOT_SENT,
  otherPart,
  type Reading,
  reasoningPart,
  resultOfOutput,
  summaryPart,
  textPart,
  toolCall,
  toolResult,
} from './parts.js';

const readText: BlockReader = (block) => textPart(block.text);

export const RESPONSES_BLOCKS: Record<string, BlockReader> = {
  input_text: readText,
  output_text: readText,
  summary_text: readText,
  refusal: (block) => textPart(block.refusal ?? block.text),
  reasoning_text: (block) => reasoningPart(block.text),
};

const RESULT_TYPE = /_(?:output|result)$/;
/** The fields of a call that are not its arguments. */
const ENVELOPE = new Set(['type', 'id', 'call_id', 'callId', 'name', 'status', 'execution', 'caller', 'providerData']);

const byAssistant = (part: Part): Reading => ({ role: 'assistant', parts: [part] });
const byTool = (part: Part): Reading => ({ role: 'tool', parts: [part] });
const callIdOf = (item: Fields): unknown => item.call_id ?? item.callId ?? fieldsOf(item.providerData).call_id;

export function readResponsesItem(item: Fields, readContent: ContentReader): Reading | undefined {
  const { type } = item;
  if (typeof type !== 'string') return isBareReference(item) ? reference(item) : undefined;
  if (type === 'hosted_tool_call') return readTyped(unwrapHosted(item), readContent) ?? readCall(item, readContent);
  // The Agents SDK's wrapper for an item that it does not know.
  return readTyped(type === 'unknown' ? fieldsOf(item.providerData) : item, readContent);
}

function readTyped(item: Fields, readContent: ContentReader): Reading | undefined {
  const type = stringOf(item.type) ?? '';
  switch (type) {
    case 'message':
      return undefined;
    case 'function_call':
      return byAssistant(toolCall(callIdOf(item) ?? item.id, item.name, item.arguments));
    case 'function_call_output':
    case 'function_call_result':
      return readResult(callIdOf(item), item, readContent);
    case 'reasoning':
      return byAssistant(readReasoning(item, readContent));
    case 'compaction':
      return byAssistant(summaryPart(item.content, item.encrypted_content, item.id));
    case 'item_reference':
      return reference(item);
    // They travel in the list, and are no part of the conversation.
    case 'compaction_trigger':
    case 'additional_tools':
    case 'configuration_update':
      return NOT_SENT;
    case 'mcp_list_tools':
      return { role: 'unknown', parts: [otherPart(item.error ?? item.tools)] };
    case 'current_time_reminder':
    case 'reasoning_deadline':
      return { role: 'unknown', parts: [otherPart(item.current_time ?? item.deadline)] };
    case 'mcp_approval_request':
      return byAssistant(toolCall(item.id, item.name, item.arguments));
    case 'mcp_approval_response':
      return byTool(toolResult(item.approval_request_id, undefined, item.reason));
    case 'program':
      return readCall(item, readContent);
    // Its `id` is the call's.
    case 'local_shell_call_output':
      return readResult(callIdOf(item) ?? item.id, item, readContent);
    // A search that the server ran has no call id, so the name pairs the two.
    case 'tool_search_call':
      return byAssistant(toolCall(callIdOf(item), type, item.arguments));
    case 'tool_search_output':
      return byTool(toolResult(callIdOf(item), 'tool_search_call', item.tools));
    case 'image_generation_call':
      return readImageGeneration(item);
    default:
      if (type.endsWith('_call')) return readCall(item, readContent);
      return RESULT_TYPE.test(type) && (callIdOf(item) !== undefined || 'output' in item)
        ? readResult(callIdOf(item), item, readContent)
        : undefined;
  }
}

const isBareReference = (item: Fields): boolean =>
  item.role === undefined &&
  typeof item.id === 'string' &&
  Object.keys(item).every((key) => key === 'id' || key === 'type');

/** What it stands for is on the server, so its type and size are unknown. */
const reference = (item: Fields): Reading => ({
  role: 'unknown',
  parts: [{ kind: 'unreadable', text: '', blob: stringOf(item.id) }],
});

/** The Agents SDK names a hosted call after its type, and keeps the API's own item, less its output, in `providerData`. */
function unwrapHosted(item: Fields): Fields {
  const own = fieldsOf(item.providerData);
  return { arguments: item.arguments, output: item.output, ...own, type: own.type ?? item.name, id: own.id ?? item.id };
}

export function readReasoning(item: Fields, readContent: ContentReader): Part {
  const own = fieldsOf(item.providerData);
  const texts = [...listOf(item.summary), ...readable(item.content), ...listOf(item.rawContent ?? own.content)];
  const words = joined(readContent(texts));
  if (words.kind === 'unreadable') return words;
  return reasoningPart(words.text, item.encrypted_content ?? own.encrypted_content ?? own.encryptedContent);
}

const readable = (content: unknown): readonly unknown[] => (typeof content === 'string' ? [content] : listOf(content));

const readResult = (callId: unknown, item: Fields, readContent: ContentReader): Reading =>
  byTool(resultOfOutput(callId, item.name, item.output ?? item.result, readContent));

function readCall(item: Fields, readContent: ContentReader): Reading {
  const id = callIdOf(item) ?? item.id;
  const name = item.name ?? item.type;
  // A tool that the provider runs keeps its result, or its error, in the call's own item.
  const output = item.output ?? item.outputs ?? item.results ?? item.error;
  const named =
    item.arguments ?? item.input ?? item.actions ?? item.action ?? item.operation ?? item.code ?? item.queries;
  const args = named ?? (output ? undefined : looseArguments(item));
  const call = toolCall(id, name, args);
  return { role: 'assistant', parts: output ? [call, resultOfOutput(id, name, output, readContent)] : [call] };
}

/** Some calls, such as `video_read_call`, have their arguments as fields of the item. */
function looseArguments(item: Fields): Fields | undefined {
  const fields = Object.entries(item).filter(([key, value]) => !ENVELOPE.has(key) && (value ?? null) !== null);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

function readImageGeneration(item: Fields): Reading {
  const call = toolCall(item.id, item.type, item.revised_prompt);
  const image = stringOf(item.result ?? item.output);
  const parts = image || item.error ? [call, toolResult(item.id, item.type, item.error, image)] : [call];
  return { role: 'assistant', parts };
}
