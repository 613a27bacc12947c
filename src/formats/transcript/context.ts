// The contexts of a transcript. Each row's is its parent's and little more, so they share their entries.

import type { History, Item } from '../../model/item.js';

/** One message. A reply that is written over several rows grows until its last one. */
export interface Entry {
  item: Item;
  readonly rowIds: string[];
}

/** In characters. No model reads a context this long, so the agent must have trimmed it without a trace. */
const MAX_CONTEXT_SIZE = 40e6;
/** What a row costs in memory beside its text. */
export const ROW_SIZE = 400;
const MAX_ENTRIES = 10_000;

export const sizeOf = ({ parts }: Item): number =>
  parts.reduce((size, { text, blob }) => size + text.length + (blob?.length ?? 0), ROW_SIZE);

/** What the model is sent at one point of a transcript. */
export class Context {
  /** A list that only grows. */
  readonly #line: Entry[];
  readonly #size: number;
  readonly length: number;
  /** The key of the last compaction that led to it. */
  readonly compaction: string | undefined;

  private constructor(line: Entry[], length: number, size: number, compaction: string | undefined) {
    this.#line = line;
    this.#size = size;
    this.length = length;
    this.compaction = compaction;
  }

  static of(entries: readonly Entry[], compaction?: string): Context {
    const size = entries.reduce((sum, { item }) => sum + sizeOf(item), 0);
    return new Context([...entries], entries.length, size, compaction);
  }

  /** Unknown once it is too long to be true. */
  with(entry: Entry): Context | undefined {
    const size = this.#size + sizeOf(entry.item);
    if (size > MAX_CONTEXT_SIZE || this.length >= MAX_ENTRIES) return undefined;
    const line = this.#line.length === this.length ? this.#line : this.entries;
    line.push(entry);
    return new Context(line, this.length + 1, size, this.compaction);
  }

  get entries(): Entry[] {
    return this.#line.slice(0, this.length);
  }

  get items(): Item[] {
    return this.entries.map(({ item }) => item);
  }

  /** Its first `length` entries. */
  upTo(length: number): Context {
    return new Context(this.#line, length, this.#size, this.compaction);
  }

  startsWith(other: Context): boolean {
    if (other.length > this.length) return false;
    return other.#line === this.#line || other.entries.every((entry, index) => entry === this.#line[index]);
  }

  /** `earlier` is the last request, whose entries then need not be read again. */
  asHistory(earlier?: SentContext): SentContext {
    const known = earlier && this.startsWith(earlier.context) ? earlier : undefined;
    const stretches = (known?.stretches ?? []).concat({ length: this.length - (known?.length ?? 0) });
    return { length: this.length, at: (index) => this.#line[index]?.item, stretches, context: this };
  }
}

export interface SentContext extends History {
  readonly context: Context;
}
