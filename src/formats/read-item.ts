import { type Fields, isFields, stringOf } from '../base/values.js';
import type { Item } from '../model/item.js';
import { readGeminiContent } from './gemini.js';
import { readLangChainMessage } from './langchain.js';
import { readChatMessage } from './openai-chat.js';
import { readResponsesItem } from './openai-responses.js';
import { NOT_SENT, type Reading, UNREADABLE, unknownPart } from './parts.js';
import { readPiMessage } from './pi.js';
import { readContent } from './read-content.js';
import { readToolMessage, withApprovals, withSummaryMark } from './vercel-ai.js';

export const unreadableItem = (source: unknown): Item => ({ role: 'unknown', parts: [UNREADABLE], source });

/** Reads an entry in any shape of this folder; `undefined` for one that the model is not sent. */
export function readItem(source: unknown): Item | undefined {
  if (typeof source === 'string') return { role: 'unknown', parts: readContent(source), source };
  if (!isFields(source)) return { role: 'unknown', parts: [unknownPart(source)], source };

  const reading = readEntry(source);
  if (reading === NOT_SENT) return undefined;
  const { role, parts, id = stringOf(source.id), isNote } = reading;
  if (isNote) return { role, parts, source, id, isNote };
  return withSummaryMark(withApprovals({ role, parts, source, id }, source), source);
}

/** Each reader gives `undefined` for an entry that is not its own. Chat's `{ role, content }` is the most general. */
const readEntry = (entry: Fields): Reading =>
  readLangChainMessage(entry, readContent) ??
  readResponsesItem(entry, readContent) ??
  readGeminiContent(entry, readContent) ??
  readToolMessage(entry, readContent) ??
  readChatMessage(entry, readContent) ??
  readPiMessage(entry, readContent) ?? { role: 'unknown', parts: [unknownPart(entry)] };
