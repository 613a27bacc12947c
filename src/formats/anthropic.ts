// The content blocks of Anthropic's Messages API.

import { type Fields, fieldsOf } from '../base/values.js';
import type { Part } from '../model/item.js';
import {
  type BlockReader,
  type ContentReader,
  joined,
  mediaPart,
  otherPart,
  reasoningPart,
  resultOfOutput,
  resultOfParts,
  summaryPart,
  textPart,
  toolCall,
} from './parts.js';

const readToolUse = (block: Fields): Part => toolCall(block.id, block.name, block.input);

export const ANTHROPIC_BLOCKS: Record<string, BlockReader> = {
  tool_use: readToolUse,
  tool_result: ({ tool_use_id: id, content }, readContent) =>
    Array.isArray(content)
      ? resultOfParts(id, undefined, readContent(content))
      : resultOfOutput(id, undefined, content, readContent),
  // pi has the same block, with a name of its own for the signature.
  thinking: (block) => reasoningPart(block.thinking ?? block.text, block.signature ?? block.thinkingSignature),
  redacted_thinking: (block) => reasoningPart('', block.data),
  document: readDocument,
  search_result: (block, readContent) => joined([textPart(block.title), ...readContent(block.content)]),
  container_upload: mediaPart,
  // The block of a compaction that failed holds nothing, and the server ignores it.
  compaction: ({ content, encrypted_content: ciphertext, id }) =>
    (content ?? ciphertext ?? null) === null ? otherPart('') : summaryPart(content, ciphertext, id),
  tool_addition: otherPart,
  tool_removal: otherPart,
  mcp_tool_listing: otherPart,
  fallback: otherPart,
};

/** Each tool that the server runs has block types of its own. */
export function readServerToolBlock(type: string, block: Fields, readContent: ContentReader): Part | undefined {
  if (type.endsWith('_tool_use')) return readToolUse(block);
  if (type.endsWith('_tool_result')) return resultOfOutput(block.tool_use_id, undefined, block.content, readContent);
  return undefined;
}

function readDocument(block: Fields, readContent: ContentReader): Part {
  const source = fieldsOf(block.source);
  if (source.type === 'text') return textPart(source.data);
  return source.type === 'content' ? joined(readContent(source.content)) : mediaPart(block);
}
