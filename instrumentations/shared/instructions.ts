import { type Item, readItems } from '../../src/observer/index.js';

/** For both sides of a compaction: they are not counted, but a pinned text that they hold is not lost. */
export const instructionItems = (content: unknown): Item[] => (content ? readItems([{ role: 'system', content }]) : []);
