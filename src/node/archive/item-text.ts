import { fieldsOf } from '../../base/values.js';
import { withoutBase64 } from '../../engine/tokens/base64.js';
import { answerIn, toolLabeledIn } from '../../formats/answers.js';
import { withoutInjected } from '../../formats/injected.js';
import { readItem } from '../../formats/read-item.js';
import type { ContextItem } from '../../model/archive.js';
import type { Part } from '../../model/item.js';
import { wordsOf } from './words.js';

/** ADK and LangChain wrap their messages. */
export function partsIn(item: unknown): readonly Part[] {
  const { content, kwargs, data, compactedContent } = fieldsOf(item);
  const wrapped = { role: 'assistant', ...fieldsOf(kwargs ?? data ?? item) };
  for (const entry of [compactedContent, item, content, wrapped]) {
    const parts = entry === undefined ? [] : (readItem(entry)?.parts ?? []);
    if (parts.some(({ kind, text }) => kind === 'media' || (kind !== 'other' && text))) return parts;
  }
  return [];
}

/** What the model read of an item, without the SDK's ids and labels. */
export const spokenIn = (item: unknown, parts = partsIn(item)): string[] =>
  parts.flatMap(({ kind, toolName = '', text }) => [toolName, text || (kind === 'media' ? '[media]' : '')]);

/** Of a shape that we do not know, all its values. */
export function textOf(item: unknown, parts?: readonly Part[]): string {
  const spoken = spokenIn(item, parts);
  return (spoken.length > 0 ? spoken : [...wordsOf(item)].map(withoutBase64)).filter(Boolean).join('\n');
}

/** What the other items of a compaction tell of one. */
export interface Surroundings {
  readonly isReAct: boolean;
  /** By the id of each call. */
  readonly toolNames: ReadonlyMap<string | undefined, string | undefined>;
}

/** The user's own words in an item. Anthropic's and Gemini's messages may have some beside a tool's result. */
export function typedIn(
  type: ContextItem['type'],
  parts: readonly Part[],
  { isReAct, toolNames }: Surroundings,
): string[] {
  const results = parts.filter(({ kind }) => kind === 'tool_result');
  if (type !== 'user_message' && (type !== 'tool_result' || results.length === 0)) return [];
  const texts = parts.flatMap(({ kind, text }) => (kind === 'text' ? text : []));
  const labelAt = texts.findIndex(toolLabeledIn);
  const labeled = labelAt < 0 ? [] : texts.splice(labelAt);
  return [
    ...results.map(({ text, id, toolName }) => answerIn(text, toolName ?? toolNames.get(id))),
    ...texts.map((text) => withoutInjected(text, isReAct)),
    answerIn(labeled.join('\n'), toolLabeledIn(labeled[0] ?? '')),
  ].filter(Boolean);
}
