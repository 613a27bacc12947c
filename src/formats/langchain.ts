// LangChain's messages: instances, their two serialised forms, and the plain objects and pairs that it takes for them.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../base/values.js';
import type { Part } from '../model/item.js';
import { readReasoningContent } from './bedrock.js';
import { readReasoning } from './openai-responses.js';
import {
  type BlockReader,
  type ContentReader,
  mediaPart,
  type Reading,
  ROLES,
  resultOfOutput,
  summaryPart,
  textPart,
  toolCall,
  toolResult,
} from './parts.js';

const readCall = (call: Fields): Part => toolCall(call.id, call.name, call.args);

export const LANGCHAIN_BLOCKS: Record<string, BlockReader> = {
  tool_call: readCall,
  invalid_tool_call: readCall,
  server_tool_call: readCall,
  server_tool_call_result: (block) => toolResult(block.toolCallId, block.name, block.output),
  'text-plain': (block) => (typeof block.text === 'string' ? textPart(block.text) : mediaPart(block)),
  reasoning_content: readReasoningContent,
};

const TYPES = new Set<unknown>(['human', 'ai', 'system', 'tool', 'function', 'generic']);
/** Content blocks that repeat what is in a message's `tool_calls`. */
const CALL_BLOCKS = new Set<unknown>(['tool_use', 'tool_call', 'tool_call_chunk', 'input_json_delta', 'functionCall']);

const BLANK_LINE = '\n\n';
const MAX_HEADINGS = 32;
const longHeadings = new Set<string>();

/** A summary follows its heading and a blank line, so only a heading of several lines needs remembering. */
export function noteSummaryHeading(heading: string | undefined): void {
  if (heading?.includes('\n') && longHeadings.size < MAX_HEADINGS) longHeadings.add(heading + BLANK_LINE);
}

export const isLangChainSummary = (message: unknown): boolean =>
  fieldsOf(fieldsOf(message).additional_kwargs).lc_source === 'summarization';

export function readLangChainMessage(entry: Fields, readContent: ContentReader): Reading | undefined {
  const { type } = entry;
  if (TYPES.has(type)) return readFields(type, isFields(entry.data) ? entry.data : entry, readContent);
  if (type === 'constructor') {
    const className = stringOf(listOf(entry.id).at(-1)) ?? '';
    return readFields(className.replace(/Message(?:Chunk)?$/, '').toLowerCase(), fieldsOf(entry.kwargs), readContent);
  }
  if (type !== undefined) return undefined;
  // Before 1.0, only a method gave the type.
  if (typeof entry._getType === 'function') return readFields(entry._getType(), entry, readContent);
  return Array.isArray(entry) && entry.length === 2
    ? readFields(entry[0], { content: entry[1] }, readContent)
    : undefined;
}

function readFields(type: unknown, message: Fields, readContent: ContentReader): Reading | undefined {
  const role = ROLES.get(type) ?? ROLES.get(message.role);
  const content = message.content ?? message.content_blocks;
  if (role === undefined || (content === undefined && !message.tool_calls)) return undefined;
  const id = stringOf(message.id);
  if (role === 'tool')
    return { role, id, parts: [resultOfOutput(message.tool_call_id, message.name, content, readContent)] };
  if (typeof content === 'string' && isLangChainSummary(message)) return { role, id, parts: readSummary(content) };

  const calls = listOf(message.tool_calls);
  const hasRepeats = calls.length > 0 && Array.isArray(content);
  const parts = readContent(
    hasRepeats ? content.filter((block) => !CALL_BLOCKS.has(fieldsOf(block).type)) : content || undefined,
  );
  // OpenAI's reasoning item is kept beside the content, which may repeat its summary.
  const { reasoning } = fieldsOf(message.additional_kwargs);
  if (isFields(reasoning)) {
    const repeat = parts.findIndex((part) => part.kind === 'reasoning');
    parts.splice(Math.max(0, repeat), repeat < 0 ? 0 : 1, readReasoning(reasoning, readContent));
  }
  for (const call of calls) parts.push(callAsSent(fieldsOf(call), message));
  return { role, id, parts };
}

/** Where a message still holds the provider's own form of a call, that is sent, whatever was cleared from LangChain's. */
function callAsSent(call: Fields, message: Fields): Part {
  const isSameCall = (block: unknown): boolean =>
    call.id !== undefined && (fieldsOf(block).call_id ?? fieldsOf(block).id) === call.id;
  const own = fieldsOf(
    listOf(message.content).find(isSameCall) ?? listOf(fieldsOf(message.response_metadata).output).find(isSameCall),
  );
  // A streamed `input` is text, and LangChain then sends its own arguments.
  return toolCall(call.id, call.name, isFields(own.input) ? own.input : stringOf(own.arguments) || call.args);
}

function readSummary(content: string): Part[] {
  const heading =
    [...longHeadings].find((known) => content.startsWith(known)) ?? /^[\s\S]*?\n\n/.exec(content)?.[0] ?? '';
  return [textPart(heading), summaryPart(content.slice(heading.length))];
}
