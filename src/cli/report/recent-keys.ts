import { createHash } from 'node:crypto';

const GENERATION_SIZE = 200_000;
const SLOTS = 2 ** 18;

/** A hash table of fixed size, which takes a quarter of the room of a `Map`. A hash of 0 marks a free slot. */
class Generation {
  size = 0;
  readonly #hashes = new Float64Array(SLOTS);
  readonly #values = new Uint32Array(SLOTS);

  get(hash: number): number | undefined {
    const slot = this.#slotOf(hash);
    return this.#hashes[slot] ? this.#values[slot] : undefined;
  }

  set(hash: number, value: number): void {
    const slot = this.#slotOf(hash);
    if (!this.#hashes[slot]) this.size++;
    this.#hashes[slot] = hash;
    this.#values[slot] = value;
  }

  #slotOf(hash: number): number {
    let slot = hash % SLOTS;
    while (this.#hashes[slot] && this.#hashes[slot] !== hash) slot = (slot + 1) % SLOTS;
    return slot;
  }
}

/** Remembers the latest 200,000 to 400,000 keys, as hashes, so that its memory does not grow with the input. */
export class RecentKeys {
  #young: Generation | undefined;
  #old: Generation | undefined;

  get(key: string): number | undefined {
    const hash = hashOf(key);
    return this.#young?.get(hash) ?? this.#old?.get(hash);
  }

  set(key: string, value: number): void {
    if (!this.#young || this.#young.size >= GENERATION_SIZE) [this.#old, this.#young] = [this.#young, new Generation()];
    this.#young.set(hashOf(key), value);
  }
}

const hashOf = (key: string): number => createHash('sha256').update(key).digest().readUIntBE(0, 6) + 1;
