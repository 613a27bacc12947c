import { toJson } from '../../base/json.js';
import { type Item, wholeText } from '../../model/item.js';

/** JSON has no such values, and would throw on the one and write a number for each byte of the other. */
function asJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (typeof value === 'bigint') return String(value);
  if (original instanceof ArrayBuffer) return Buffer.from(original).toString('base64');
  if (!ArrayBuffer.isView(original)) return value;
  return Buffer.from(original.buffer, original.byteOffset, original.byteLength).toString('base64');
}

/** The SDK's own entries as they were, since the SDK may edit them in place before we know which it loses. */
export class Snapshot {
  readonly #json = new Map<unknown, string | undefined>();

  take(items: readonly Item[]): void {
    for (const { source } of items) {
      if (this.#json.has(source)) continue;
      try {
        this.#json.set(source, toJson(source, asJson) ?? 'null');
      } catch {
        this.#json.set(source, undefined);
      }
    }
  }

  /** Where JSON cannot hold the entry, the text that was read from it takes its place. */
  of(item: Item): { item: unknown; truncated?: true } {
    this.take([item]);
    const json = this.#json.get(item.source);
    if (json !== undefined) return { item: JSON.parse(json) };
    return { item: wholeText(item), truncated: true };
  }
}
