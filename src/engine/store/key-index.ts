import type { Hash } from '../../model/manifest.js';

/** A key that more share than this tells nothing, and no search asks for so many. */
const MAX_UNDER_KEY = 256;
const SLOTS = 2 ** 20;

/** A key has two slots in one cache line, as in a counting Bloom filter. */
const firstSlotOf = (key: Hash): number => key & (SLOTS - 1);
const secondSlotOf = (key: Hash): number => firstSlotOf(key) ^ (((key >>> 20) & 63) | 1);

/** The ids of the manifests under each key. */
export class KeyIndex {
  /** Most keys lead to one manifest. */
  readonly #ids = new Map<Hash, string | Set<string>>();
  /** How many keys have each slot. A prompt is looked up at each of its words, and this rules most of them out at once. */
  readonly #keysInSlot = new Uint8Array(SLOTS);

  count(key: Hash): number {
    const counts = this.#keysInSlot;
    if ((counts[firstSlotOf(key)] as number) * (counts[secondSlotOf(key)] as number) === 0) return 0;
    const ids = this.#ids.get(key);
    return typeof ids === 'string' ? 1 : (ids?.size ?? 0);
  }

  /** The newest first. */
  newest(key: Hash, limit: number): string[] {
    const ids = this.#ids.get(key) ?? [];
    return typeof ids === 'string' ? [ids] : [...ids].slice(-limit).reverse();
  }

  add(id: string, keys: readonly Hash[]): void {
    for (const key of keys) {
      const ids = this.#ids.get(key);
      if (ids === undefined) {
        this.#ids.set(key, id);
        this.#countKey(key, 1);
      } else if (typeof ids === 'string') ids === id || this.#ids.set(key, new Set([ids, id]));
      else if (ids.add(id).size > MAX_UNDER_KEY) ids.delete(ids.values().next().value as string);
    }
  }

  remove(id: string, keys: readonly Hash[]): void {
    for (const key of keys) {
      const ids = this.#ids.get(key);
      if (ids !== id && !(ids instanceof Set && ids.delete(id) && ids.size === 0)) continue;
      this.#ids.delete(key);
      this.#countKey(key, -1);
    }
  }

  #countKey(key: Hash, change: number): void {
    for (const slot of [firstSlotOf(key), secondSlotOf(key)])
      this.#keysInSlot[slot] = (this.#keysInSlot[slot] as number) + change;
  }
}
