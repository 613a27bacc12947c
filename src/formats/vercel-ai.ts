// The messages of the `ai` package.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../base/values.js';
import { asSummary, holds, type Item, type Part } from '../model/item.js';
import {
  type BlockReader,
  type ContentReader,
  mediaPart,
  NOT_SENT,
  type Reading,
  reasoningPart,
  resultOfOutput,
  resultOfParts,
  summaryPart,
  textPart,
  toolCall,
  toolResult,
} from './parts.js';

const TOOL_MESSAGE_PARTS = new Set<unknown>(['tool-result', 'tool-approval-response']);

// Other shapes have `text`, `reasoning` and `file` blocks too, which differ only in the fields that are read here.
export const VERCEL_AI_BLOCKS: Record<string, BlockReader> = {
  text: (part) => compactionIn(part) ?? withStoredId(textPart(part.text), part),
  reasoning: (part) => withStoredId(reasoningPart(part.text ?? part.reasoning, ciphertextIn(part)), part),
  'redacted-reasoning': (part) => reasoningPart('', part.data),
  file: readFile,
  'tool-call': (part) => withStoredId(toolCall(part.toolCallId, part.toolName, part.input ?? part.args), part),
  'tool-result': readToolResult,
  // Any other is a provider's note to itself.
  custom: compactionIn,
  // Only the answer to a provider's own request for approval is sent.
  'tool-approval-request': () => undefined,
  'tool-approval-response': (part) =>
    part.providerExecuted ? toolResult(part.approvalId, undefined, part.reason) : undefined,
};

export function readToolMessage({ role, content }: Fields, readContent: ContentReader): Reading | undefined {
  if (role !== 'tool' || !listOf(content).some((part) => TOOL_MESSAGE_PARTS.has(fieldsOf(part).type))) return undefined;
  const parts = readContent(content);
  return parts.length > 0 ? { role, parts } : NOT_SENT;
}

/** A marked message that holds only results stays what it is, so that its calls keep their partners. */
export const withSummaryMark = (item: Item, message: Fields): Item =>
  message.summary === true && (holds(item, 'text') || item.parts.length === 0) ? asSummary(item) : item;

/** What each provider has noted on a part: as options in a request, as metadata in a reply. */
function marksOf(part: Fields): Fields[] | undefined {
  const marks = part.providerOptions ?? part.providerMetadata;
  return isFields(marks) ? Object.values(marks).map(fieldsOf) : undefined;
}

function withStoredId(read: Part, part: Fields): Part {
  const storedId = stringOf(marksOf(part)?.find(({ itemId }) => itemId)?.itemId);
  return storedId === undefined ? read : { ...read, storedId };
}

export function withApprovals(item: Item, { content }: Fields): Item {
  if (item.role !== 'assistant' || !Array.isArray(content)) return item;
  const approvals = content.flatMap((part) => stringOf(fieldsOf(part).approvalId) ?? []);
  return approvals.length > 0 ? { ...item, approvals } : item;
}

/** A provider's own compaction, which the SDK passes on as a marked part. */
export function compactionIn(value: unknown): Part | undefined {
  const part = fieldsOf(value);
  const mark = marksOf(part)?.find(({ type }) => type === 'compaction');
  // An empty one is a compaction that failed.
  return mark && part.text !== '' ? summaryPart(part.text, mark.encryptedContent, mark.itemId) : undefined;
}

const ciphertextIn = (part: Fields): unknown =>
  marksOf(part)
    ?.map((mark) => mark.reasoningEncryptedContent ?? mark.signature ?? mark.redactedData ?? mark.thoughtSignature)
    .find(Boolean) ?? part.signature;

function readFile(part: Fields): Part {
  const text = fieldsOf(part.data).text ?? part.text;
  return typeof text === 'string' ? textPart(text) : mediaPart(part);
}

function readToolResult({ toolCallId: id, toolName: name, output, result }: Fields, readContent: ContentReader): Part {
  const { type, value, reason } = fieldsOf(output);
  switch (type) {
    case 'text':
    case 'json':
    case 'error-text':
    case 'error-json':
      return toolResult(id, name, value === undefined ? output : value);
    case 'content':
      return resultOfParts(id, name, readContent(value));
    case 'execution-denied':
      return toolResult(id, name, reason);
    default:
      return resultOfOutput(id, name, output ?? result, readContent);
  }
}
