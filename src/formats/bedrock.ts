// The content blocks of Bedrock's Converse API. Each has one field, which names its kind.

import { type Fields, fieldsOf, isFields } from '../base/values.js';
import type { Part } from '../model/item.js';
import {
  type ContentReader,
  joined,
  mediaPart,
  otherPart,
  reasoningPart,
  resultOfParts,
  textPart,
  toolCall,
  unknownPart,
} from './parts.js';

/** Gives `undefined` for a cache point, which the model is not sent. A plain `{ text }` is read as Gemini's. */
export function readBedrockBlock(block: Fields, readContent: ContentReader): Part | undefined {
  const { toolUse, toolResult, reasoningContent, document, guardContent, citationsContent, searchResult } = block;
  if (isFields(toolUse)) return toolCall(toolUse.toolUseId, toolUse.name, toolUse.input);
  if (isFields(toolResult)) return resultOfParts(toolResult.toolUseId, undefined, readContent(toolResult.content));
  if (isFields(reasoningContent)) return readReasoningContent(reasoningContent);
  if (block.cachePoint) return undefined;
  if (isFields(document)) return readDocument(document, readContent);
  const media = block.image ?? block.video ?? block.audio ?? fieldsOf(guardContent).image;
  if (isFields(media)) return mediaPart(media);
  if (isFields(guardContent)) return textPart(fieldsOf(guardContent.text).text);
  if (isFields(citationsContent)) return joined(readContent(citationsContent.content));
  if (isFields(searchResult)) return joined([textPart(searchResult.title), ...readContent(searchResult.content)]);
  const other = block.json ?? block.toolAddition ?? block.toolRemoval;
  return other === undefined ? unknownPart(block) : otherPart(other);
}

export function readReasoningContent({ reasoningText, redactedContent }: Fields): Part {
  const { text, signature } = fieldsOf(reasoningText);
  return reasoningPart(text, signature ?? redactedContent);
}

function readDocument(document: Fields, readContent: ContentReader): Part {
  const { text, content } = fieldsOf(document.source);
  return (text ?? content) === undefined ? mediaPart(document) : joined(readContent(text ?? content));
}
