// Readings of the bodies of the Responses API.

import {
  type CompactionFacts,
  type Fields,
  fieldsOf,
  type History,
  historyOf,
  type Item,
  listOf,
  numberOf,
  type Origin,
  stringOf,
} from '../../src/observer/index.js';
import { compactionStrategyIn } from '../shared/openai-strategy.js';
import { retainedBefore } from './retained.js';

type Entries = readonly unknown[];

export function isCompactionItem(entry: unknown): boolean {
  const { type, id } = fieldsOf(entry);
  return type === 'compaction' || (type === 'item_reference' && String(id).startsWith('cmp_'));
}

export const inputOf = ({ input }: Fields): Entries =>
  typeof input === 'string' ? [{ role: 'user', content: input }] : listOf(input);

export function originOf(body: Fields): Origin {
  const id = stringOf(body.conversation) ?? stringOf(fieldsOf(body.conversation).id);
  return { framework: 'openai', conversation: id ? { id } : undefined, follows: stringOf(body.previous_response_id) };
}

/** The request then holds only what is new. */
export const serverHoldsHistory = (body: Fields): boolean => Boolean(body.conversation || body.previous_response_id);

/** The model reads nothing before the last compaction item, but for the items that `compact` returned with it. */
export function contextOf(input: Entries): { history: History; summary: Item | undefined } {
  const last = input.findLastIndex(isCompactionItem);
  const start = last < 0 ? 0 : last - retainedBefore(input, last);
  const all = historyOf(input);
  return {
    history: { length: all.length - start, at: (index) => all.at(start + index) },
    summary: last < 0 ? undefined : all.at(last),
  };
}

/** The trigger of a request that lets the provider compact inside its reply. */
export function triggerOf(body: Fields): CompactionFacts | undefined {
  if (fieldsOf(listOf(body.input).at(-1)).type === 'compaction_trigger') return { trigger: 'manual' };
  const strategy = compactionStrategyIn(body.context_management);
  if (!strategy) return undefined;
  return { trigger: 'token_threshold', tokenThreshold: numberOf(strategy.compact_threshold) };
}
