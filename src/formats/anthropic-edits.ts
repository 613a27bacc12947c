// Anthropic's context edits, whether the reply came through its own client or through `ai`.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../base/values.js';
import type { Item } from '../model/item.js';
import type { CompactionFacts } from '../model/observation.js';
import { readItems } from './history.js';
import type { Clearing, Edit, InlineSummary } from './provider-edits.js';
import { readUsage } from './read-usage.js';

export function readEdits(edits: unknown): Edit[] {
  return listOf(edits).flatMap((edit) => {
    const type = stringOf(fieldsOf(edit).type) ?? '';
    const facts = factsOf(type, limitOf(fieldsOf(fieldsOf(edit).trigger)));
    return facts ? [{ type, facts }] : [];
  });
}

/** A limit that the request leaves out is the server's own, and unknown. */
const limitOf = ({ type, value }: Fields): CompactionFacts =>
  type === 'tool_uses'
    ? { trigger: 'item_threshold', itemThreshold: numberOf(value) }
    : { trigger: 'token_threshold', tokenThreshold: numberOf(value) };

/** Each type ends in the date of its version. */
function factsOf(type: string, limit?: CompactionFacts): CompactionFacts | undefined {
  const clearing = { strategy: 'prune', effect: 'transient' } as const;
  if (type.startsWith('compact_')) return { ...limit, strategy: 'summarize' };
  if (type.startsWith('clear_tool_uses_')) return { ...limit, ...clearing };
  if (type.startsWith('clear_thinking_')) return { trigger: 'sliding_window', ...clearing };
  return type.startsWith('clear_') ? clearing : undefined;
}

/** `tokensRead` is what the model then read, if it read just one context. */
export function readClearings(appliedEdits: unknown, tokensRead = Number.NaN): Clearing[] {
  const applied = listOf(appliedEdits).map(fieldsOf);
  const cleared = applied.map((edit) => numberOf(edit.cleared_input_tokens ?? edit.clearedInputTokens) ?? Number.NaN);
  // Edits apply in order, so the size at each is what the model read plus what was still to be cleared.
  const sizeAt = (position: number): number | undefined =>
    numberOf(cleared.slice(position).reduce((size, tokens) => size + tokens, tokensRead));
  return applied.flatMap((edit, index) => {
    const type = String(edit.type);
    const facts = factsOf(type);
    const tokens = { before: sizeAt(index), after: sizeAt(index + 1) };
    return facts?.strategy === 'prune' ? { type, facts, tokens } : [];
  });
}

/** A reply's blocks as the message in which they are sent back. */
export const readBlocks = (content: readonly unknown[]): Item[] =>
  readItems(content.length > 0 ? [{ role: 'assistant', content }] : []);

/** The API charges for each pass over the context apart. */
export const iterationsOf = (usage: unknown): Fields[] => listOf(fieldsOf(usage).iterations).map(fieldsOf);

/** Adds what each summary cost, unless summaries and iterations cannot be paired. */
export function withCosts(summaries: InlineSummary[], usage: unknown, summarizerModel?: string): InlineSummary[] {
  const iterations = iterationsOf(usage);
  const positions = iterations.flatMap(({ type }, position) => (type === 'compaction' ? [position] : []));
  return summaries.map((attempt, index) => {
    const [own, next] = positions.length === summaries.length ? iterations.slice(positions[index]) : [];
    return {
      ...attempt,
      facts: { summarizerModel, summarizerUsage: readUsage(own), summarizerFailed: !attempt.summary },
      tokensAfter: next?.type === 'message' ? readUsage(next)?.inputTokens : undefined,
    };
  });
}
