import type { Hash, Manifest } from '../../model/manifest.js';
import { hashOf } from '../text/hash.js';

const SLOTS = 2 ** 15;
/** A slot has the upper bits of a hash, hashes of who said it last and after what, and a count. */
const [CHECK, SPEAKER, PAST, COUNT, WIDTH] = [0, 1, 2, 3, 4];
/** A stock phrase holds its slot against this many newcomers, and gains on them each time that it is said. */
const MAX_COUNT = 16;

const slotOf = (hash: Hash): number => WIDTH * (hash & (SLOTS - 1));
const checkOf = (hash: Hash): number => (hash / SLOTS) | 0;

/**
 * Counts how many histories have said the same thing, in fixed space and time. One that says it after the very same past,
 * as a script does that is run again, is not another. It may count too few, and never too many.
 */
export class Tally {
  #slots: Int32Array | undefined;

  countOf(hash: Hash): number {
    const at = slotOf(hash);
    return this.#slots?.[at + CHECK] === checkOf(hash) ? (this.#slots[at + COUNT] as number) : 0;
  }

  note(hashes: readonly Hash[], { root, parts }: Pick<Manifest, 'root' | 'parts'>): void {
    this.#slots ??= new Int32Array(WIDTH * SLOTS);
    const [slots, speaker] = [this.#slots, hashOf(root) | 0];
    const past = parts.reduce((all, { hash }) => Math.imul(all, 31) ^ hash, 0);
    for (const hash of hashes) {
      const at = slotOf(hash);
      const count = slots[at + COUNT] as number;
      if (slots[at + CHECK] !== checkOf(hash)) {
        if (count > 1) slots[at + COUNT] = count - 1;
        else slots.set([checkOf(hash), speaker, past, 1], at);
      } else if (slots[at + PAST] === past) slots[at + SPEAKER] = speaker;
      else if (slots[at + SPEAKER] !== speaker)
        slots.set([speaker, past, Math.min(MAX_COUNT, count + 1)], at + SPEAKER);
    }
  }
}
