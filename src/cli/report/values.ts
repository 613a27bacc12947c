// Anyone may have written the input, so a value of the wrong type is an unknown one.

import { keyOf } from '../../base/lists.js';
import { ATTR_HISTORY, ATTR_OWNER } from '../../model/recording-events.js';
import { ATTR_GEN_AI_COMPACTION_ID, ATTR_GEN_AI_CONVERSATION_ID } from '../../semconv.js';
import type { Attributes } from '../otlp/signals.js';

/** The one copy of a text. V8 keeps property names in a table of its own, from which unused ones are collected. */
const shared = (text: string): string => Object.keys({ __proto__: null, [text]: 0 })[0] ?? text;

export const asText = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? shared(value) : undefined;

export const asTexts = (value: unknown): string[] => [value].flat().flatMap((entry) => asText(entry) ?? []);

export const asCount = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;

const YEAR_3000 = Date.UTC(3000, 0);

/** Epoch milliseconds. A time beyond the year 3000 was written in the wrong unit. */
export function asTime(value: unknown, millisecondsPerUnit = 1): number | undefined {
  const time = (asCount(value) ?? 0) * millisecondsPerUnit;
  return time > 0 && time < YEAR_3000 ? time : undefined;
}

/** What a signal says that it is about. Only a recording names the owner and the history. */
export const idsIn = (attributes: Attributes) => ({
  conversationId: asText(attributes[ATTR_GEN_AI_CONVERSATION_ID]),
  compactionId: asText(attributes[ATTR_GEN_AI_COMPACTION_ID]),
  owner: asText(attributes[ATTR_OWNER]),
  history: asText(attributes[ATTR_HISTORY]),
});

export type Ids = ReturnType<typeof idsIn>;

/** Several users may have the same id for a conversation. One with no id has no key. */
export const conversationKeyOf = ({ conversationId, owner }: Partial<Ids> = {}): string | undefined =>
  conversationId && keyOf(conversationId, owner);
