// The turns of a history as Gemini CLI keeps them, and Qwen Code, which is a fork of it.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import { asSummary, holds, type Item, summaryText, wholeText } from '../../model/item.js';
import { withoutInjected } from '../injected.js';
import { readItem } from '../read-item.js';
import type { Entry } from './context.js';
import { entryOf } from './session.js';
import { momentOf } from './steps.js';

const ACKNOWLEDGEMENT = 'Got it. Thanks for the additional context!';
const MENTIONED_FILES = /^\s*--- (?:(Content from referenced files)|End of content) ---/;
const AFTER_SUMMARY = /\n\nResume the prior task using the summary above\.[^\n]*$/;

export const objectsIn = (list: unknown): Fields[] => listOf(list).filter(isFields);
export const textIn = ({ text }: Fields): string => stringOf(text) ?? '';

export const entriesOf = (items: readonly Item[]): Entry[] => items.map((item) => entryOf(item));

/** The agent merges neighbouring turns as it goes, so they are taken apart: each result, its notes, the user's words. */
export function readTurn(content: unknown, time: number | undefined, isAgents = false): Item[] {
  const { role, parts } = fieldsOf(content);
  const runs: { kind: 'result' | 'note' | 'said'; parts: Fields[] }[] = [];
  let isInFiles = false;
  for (const part of objectsIn(parts)) {
    const text = textIn(part);
    const mark = MENTIONED_FILES.exec(text);
    if (mark) isInFiles = mark[1] !== undefined;
    const isNote = isAgents || isInFiles || mark || (text.trim() && !withoutInjected(text));
    const kind = part.functionResponse ? 'result' : role !== 'model' && isNote ? 'note' : 'said';
    const last = runs.at(-1);
    if (last?.kind === kind && kind !== 'result') last.parts.push(part);
    else runs.push({ kind, parts: [part] });
  }
  return runs.flatMap(({ kind, parts }) => {
    const item = readItem({ role, parts });
    return item ? { ...item, isNote: kind === 'note' || undefined, time: momentOf(time) } : [];
  });
}

/** A summary opens the history. It is the model's own text, so it may lack the tag that was asked for. */
export function withSummary(items: readonly Item[]): Item[] {
  const at = items.findIndex(({ role }) => role === 'assistant');
  const [item, reply] = [items[at - 1], items[at]];
  if (!item || !(reply?.parts[0]?.text === ACKNOWLEDGEMENT || wholeText(item).startsWith('<state_snapshot>')))
    return [...items];
  const parts = item.parts.map((part) => ({ ...part, written: part.text.replace(AFTER_SUMMARY, '') }));
  return items.with(at - 1, asSummary({ role: 'user', parts, source: item.source }));
}

export function newSummary(before: readonly Item[], after: readonly Item[]): Item | undefined {
  const [old, summary] = [before, after].map((items) => items.find((item) => holds(item, 'summary')));
  return old && summary && summaryText(old) === summaryText(summary) ? undefined : summary;
}
