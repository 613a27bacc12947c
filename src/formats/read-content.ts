import { isFields } from '../base/values.js';
import type { Part } from '../model/item.js';
import { ANTHROPIC_BLOCKS, readServerToolBlock } from './anthropic.js';
import { readBedrockBlock } from './bedrock.js';
import { readGeminiPart } from './gemini.js';
import { LANGCHAIN_BLOCKS } from './langchain.js';
import { RESPONSES_BLOCKS } from './openai-responses.js';
import { type BlockReader, type ContentReader, MEDIA_TYPE, mediaPart, textPart, unknownPart } from './parts.js';
import { PI_BLOCKS } from './pi.js';
import { VERCEL_AI_BLOCKS } from './vercel-ai.js';

// Blocks are read whatever message holds them, since frameworks pass a provider's own blocks through.
const BY_TYPE = new Map<unknown, BlockReader>(
  [RESPONSES_BLOCKS, ANTHROPIC_BLOCKS, VERCEL_AI_BLOCKS, LANGCHAIN_BLOCKS, PI_BLOCKS].flatMap(Object.entries),
);

function readBlock(block: unknown, readInner: ContentReader): Part | undefined {
  if (typeof block === 'string') return textPart(block);
  if (!isFields(block)) return unknownPart(block);
  const { type } = block;
  if (typeof type !== 'string') return readGeminiPart(block, readInner) ?? readBedrockBlock(block, readInner);
  const read = BY_TYPE.get(type);
  if (read) return read(block, readInner);
  return readServerToolBlock(type, block, readInner) ?? (MEDIA_TYPE.test(type) ? mediaPart(block) : unknownPart(block));
}

const readerAround =
  (readInner: ContentReader): ContentReader =>
  (content) => {
    if (typeof content === 'string') return [textPart(content)];
    if (content === undefined || content === null) return [];
    const parts: Part[] = [];
    for (const block of Array.isArray(content) ? content : [content]) {
      const part = readBlock(block, readInner);
      if (part) parts.push(part);
    }
    return parts;
  };

/**
 * A message holds a result, which holds a document, which holds text. Anything deeper is taken as JSON, which has limits
 * that a descent through blocks would not.
 */
export const readContent = readerAround(readerAround(readerAround((content) => [unknownPart(content)])));
