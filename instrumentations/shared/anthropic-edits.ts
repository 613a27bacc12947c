// How Anthropic's context edits are read, whether the reply came through its own client or through `ai`.

import {
  type CompactionFacts,
  type Fields,
  fieldsOf,
  listOf,
  type ModelCall,
  numberOf,
  readUsage,
  stringOf,
  type TokenUsage,
} from '../../src/observer/index.js';

/** One of the edits that a request lets the server make. */
export interface Edit {
  readonly type: string;
  readonly facts: CompactionFacts;
}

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

export const summaryAskedIn = (edits: readonly Edit[]): CompactionFacts | undefined =>
  edits.find(({ facts }) => facts.strategy === 'summarize')?.facts;

/** What a whole reply says of the clearing. */
export interface Cleared {
  readonly applied: readonly { readonly type: unknown; readonly tokens: unknown }[];
  /** What the model then read, if it read just one context. */
  readonly tokensRead: number | undefined;
  readonly precedesReply: boolean;
}

/** Each edit is a compaction. The API counts tool uses and turns, which are not items, and does not say which went. */
export function reportClearings(call: ModelCall, edits: readonly Edit[], cleared: Cleared): void {
  const { applied, tokensRead = Number.NaN, precedesReply } = cleared;
  for (const { type, facts } of edits)
    if (facts.strategy === 'prune' && !applied.some((each) => each.type === type)) call.evaluate(facts).decline();

  // Edits apply in order, so the size at each is what the model read plus what was still to be cleared.
  const sizeAt = (position: number): number | undefined =>
    numberOf(applied.slice(position).reduce((size, { tokens }) => size + (numberOf(tokens) ?? Number.NaN), tokensRead));
  for (const [index, { type }] of applied.entries()) {
    const facts = edits.find((edit) => edit.type === type)?.facts ?? factsOf(String(type));
    const providerTokens = { before: sizeAt(index), after: sizeAt(index + 1) };
    if (facts?.strategy === 'prune') call.evaluate({ ...facts, providerTokens }, { precedesReply }).apply();
  }
}

/** The API bills each pass over the context apart. */
export const iterationsOf = (usage: unknown): Fields[] => listOf(fieldsOf(usage).iterations).map(fieldsOf);

export interface SummaryUsage {
  /** The summariser's, which the API says is not the size of what it closed. */
  readonly bill?: TokenUsage | undefined;
  /** What the model read next, instructions and tools included. */
  readonly tokensAfter?: number | undefined;
}

/** One for each attempt at a summary, in order. */
export function summaryUsagesIn(usage: unknown): SummaryUsage[] {
  return iterationsOf(usage).flatMap((iteration, index, all) => {
    if (iteration.type !== 'compaction') return [];
    const next = all[index + 1];
    return {
      bill: readUsage(iteration),
      tokensAfter: next?.type === 'message' ? readUsage(next)?.inputTokens : undefined,
    };
  });
}
