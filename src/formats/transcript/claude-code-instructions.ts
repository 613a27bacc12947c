// What Claude Code sends beside the history, and again after a compaction. Only its newer versions write that down.

import { type Fields, fieldsOf, listOf, stringOf } from '../../base/values.js';
import type { Instructions } from './steps.js';

/** Side calls and sub-agents have system prompts of their own. */
const MAX_RECENT = 32;

const textsIn = (list: unknown, name?: string): string[] =>
  listOf(list).flatMap((each) => stringOf(name ? fieldsOf(each)[name] : each) ?? []);

function remember(recent: Map<unknown, readonly string[]>, key: unknown, texts: readonly string[] | undefined): void {
  recent.delete(key);
  if (texts && key !== undefined) recent.set(key, texts);
  if (recent.size > MAX_RECENT) recent.delete(recent.keys().next().value);
}

export class InstructionRows {
  /** System prompts, by the hash of a request's shape and by the id of a request. */
  readonly #ofShapes = new Map<unknown, readonly string[]>();
  readonly #ofRequests = new Map<unknown, readonly string[]>();

  /** A row outside the chain. */
  note(row: Fields): void {
    if (row.type === 'api-request-shape')
      remember(this.#ofShapes, row.shapeHash, textsIn(fieldsOf(row.shape).system, 'text'));
    else if (row.type === 'api-request') remember(this.#ofRequests, row.id, this.#ofShapes.get(row.shapeHash));
  }

  /** A conversation's instructions after this row of it. */
  after(row: Fields, known: Instructions | undefined): Instructions | undefined {
    if (row.type === 'assistant') {
      const systemPrompt = this.#ofRequests.get(row.requestRef);
      return systemPrompt ? { ...known, systemPrompt } : known;
    }
    if (row.type !== 'attachment') return known;
    const { type, systemPrompt, files } = fieldsOf(row.attachment);
    if (type === 'prompt_snapshot') return { ...known, systemPrompt: textsIn(systemPrompt) };
    return type === 'instructions' ? { ...known, files: textsIn(files, 'content') } : known;
  }
}
