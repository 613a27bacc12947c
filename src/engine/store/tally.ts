import type { Hash } from '../../model/manifest.js';

const SLOTS = 2 ** 15;
/** A slot has the upper bits of a hash, a hash of the history in which it was first said, and a count. */
const [CHECK, PAST, COUNT, WIDTH] = [0, 1, 2, 3];
/** A stock phrase holds its slot against this many newcomers, and gains on them each time that it is said. */
const MAX_COUNT = 16;

const slotOf = (hash: Hash): number => WIDTH * (hash & (SLOTS - 1));
const checkOf = (hash: Hash): number => (hash / SLOTS) | 0;

/**
 * Counts how often the same thing has been said, in fixed space and time. To say it after the very same past, as a retry or
 * a script that is run again does, is not to say it again. It may count too few, and never too many.
 */
export class Tally {
  #slots: Int32Array | undefined;

  countOf(hash: Hash): number {
    const at = slotOf(hash);
    return this.#slots?.[at + CHECK] === checkOf(hash) ? (this.#slots[at + COUNT] as number) : 0;
  }

  note(hashes: ArrayLike<Hash>, past: number): void {
    this.#slots ??= new Int32Array(WIDTH * SLOTS);
    const slots = this.#slots;
    for (let index = 0; index < hashes.length; index++) {
      const hash = hashes[index] as Hash;
      const at = slotOf(hash);
      const count = slots[at + COUNT] as number;
      if (slots[at + CHECK] === checkOf(hash))
        slots[at + COUNT] = Math.min(MAX_COUNT, count + +(slots[at + PAST] !== past));
      else if (count > 1) slots[at + COUNT] = count - 1;
      else {
        slots[at + CHECK] = checkOf(hash);
        slots[at + PAST] = past;
        slots[at + COUNT] = 1;
      }
    }
  }
}
