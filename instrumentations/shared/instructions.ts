import { fieldsOf, type Item, readItems } from '../../src/observer/index.js';

/** For both sides of a compaction: they are not counted, but a pinned text that they hold is not lost. */
export const instructionItems = (content: unknown): Item[] => (content ? readItems([{ role: 'system', content }]) : []);

/** What OpenAI's models are shown beside the input: the instructions, and the variables of a stored prompt. */
export const instructionsOf = (instructions: unknown, prompt: unknown): unknown[] =>
  [instructions, ...Object.values(fieldsOf(fieldsOf(prompt).variables))].filter(Boolean);
