import type { Hash } from '../../model/manifest.js';
import { hashOf } from '../text/hash.js';

const SLOTS = 2 ** 15;
/** A slot has the upper bits of a hash, a hash of who said it last, and a count. */
const [CHECK, SPEAKER, COUNT, WIDTH] = [0, 1, 2, 3];
/** A stock phrase holds its slot against this many newcomers, and gains on them each time that it is said. */
const MAX_COUNT = 16;

const slotOf = (hash: Hash): number => WIDTH * (hash & (SLOTS - 1));
const checkOf = (hash: Hash): number => (hash / SLOTS) | 0;

/** Counts how many histories have said the same thing, in fixed space and time. It may count too few, and never too many. */
export class Tally {
  #slots: Int32Array | undefined;

  countOf(hash: Hash): number {
    const at = slotOf(hash);
    return this.#slots?.[at + CHECK] === checkOf(hash) ? (this.#slots[at + COUNT] as number) : 0;
  }

  note(hashes: readonly Hash[], manifestId: string): void {
    this.#slots ??= new Int32Array(WIDTH * SLOTS);
    const [slots, speaker] = [this.#slots, hashOf(manifestId) | 0];
    for (const hash of hashes) {
      const at = slotOf(hash);
      const count = slots[at + COUNT] as number;
      if (slots[at + CHECK] !== checkOf(hash)) {
        if (count > 1) slots[at + COUNT] = count - 1;
        else slots.set([checkOf(hash), speaker, 1], at);
      } else if (slots[at + SPEAKER] !== speaker) slots.set([speaker, Math.min(MAX_COUNT, count + 1)], at + SPEAKER);
    }
  }
}
