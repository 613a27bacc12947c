import { jsonCopy } from '../../base/json-copy.js';
import { type Item, wholeText } from '../../model/item.js';

/** The SDK's own entries as they were, since the SDK may edit them in place before we know which it loses. */
export class Snapshot {
  /** It has `undefined` for an entry that JSON cannot hold. */
  readonly #copies = new Map<unknown, unknown>();

  take(items: readonly Item[]): void {
    for (const { source } of items) {
      if (this.#copies.has(source)) continue;
      try {
        this.#copies.set(source, jsonCopy(source));
      } catch {
        this.#copies.set(source, undefined);
      }
    }
  }

  /** Each archive gets a copy. Where JSON cannot hold the entry, the text that was read from it takes its place. */
  of(item: Item): { item: unknown; truncated?: true } {
    this.take([item]);
    const copy = this.#copies.get(item.source);
    return copy === undefined ? { item: wholeText(item), truncated: true } : { item: jsonCopy(copy) };
  }
}
