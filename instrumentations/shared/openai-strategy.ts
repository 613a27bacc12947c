import { type Fields, fieldsOf, listOf } from '../../src/observer/index.js';

/** The entry of OpenAI's `context_management` that lets it compact. Each SDK spells its fields in its own way. */
export const compactionStrategyIn = (strategies: unknown): Fields | undefined =>
  listOf(strategies)
    .map(fieldsOf)
    .find(({ type }) => type === 'compaction');
