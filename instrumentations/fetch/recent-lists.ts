// Most requests repeat an earlier one's list and add to it. Hashing the repeated text is cheaper than parsing it, and
// spares the core from reading those entries again.

import { createHash, type Hash } from 'node:crypto';

/** The text of a request's list, from the start of its first entry to the end of its last. It holds no content. */
export interface RememberedList {
  /** The hash of that text. */
  readonly key: string;
  readonly entries: number;
  readonly characters: number;
  /** A cheap hash of its last characters, which rules out nearly all lists that a request does not begin with. */
  readonly sample: number;
}

const MAX_LISTS = 2048;
const SAMPLED_CHARACTERS = 96;
const COMMA = 0x2c;
const CLOSING_BRACKET = 0x5d;

function sampleOf(text: string, start: number, end: number): number {
  let sample = 0;
  for (let index = Math.max(start, end - SAMPLED_CHARACTERS); index < end; index++)
    sample = (Math.imul(sample, 31) + text.charCodeAt(index)) | 0;
  return sample;
}

export interface Match {
  readonly list: RememberedList;
  /** Has taken in the matched text, and can take more. */
  readonly hash: Hash;
}

export class RecentLists {
  /** The oldest first. */
  readonly #lists: RememberedList[] = [];

  /** The longest remembered list with which the one at `start` begins. No character is hashed twice. */
  match(text: string, start: number): Match | undefined {
    const candidates = this.#lists.filter(({ characters, sample }) => {
      const end = start + characters;
      const next = end < text.length ? text.charCodeAt(end) : 0;
      return (next === COMMA || next === CLOSING_BRACKET) && sampleOf(text, start, end) === sample;
    });
    const hash = createHash('sha256');
    let hashed = 0;
    let key = '';
    let match: Match | undefined;
    for (const list of candidates.sort((one, other) => one.characters - other.characters)) {
      if (list.characters > hashed) {
        key = hash
          .update(text.slice(start + hashed, start + list.characters))
          .copy()
          .digest('base64');
        hashed = list.characters;
      }
      if (list.key === key) match = { list, hash: hash.copy() };
    }
    return match;
  }

  /** Returns the key of the list from `start` to `end`. It takes the place of the one that it begins with. */
  remember(text: string, start: number, end: number, entries: number, match?: Match): string {
    const hash = match?.hash ?? createHash('sha256');
    const key = hash.update(text.slice(start + (match?.list.characters ?? 0), end)).digest('base64');
    if (match) this.#lists.splice(this.#lists.indexOf(match.list), 1);
    else if (this.#lists.length === MAX_LISTS) this.#lists.shift();
    this.#lists.push({ key, entries, characters: end - start, sample: sampleOf(text, start, end) });
    return key;
  }
}
