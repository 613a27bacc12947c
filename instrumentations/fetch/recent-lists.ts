// Most requests repeat an earlier one's list and add to it. Hashing the repeated text is cheaper than parsing it, and
// spares the core from reading those entries again.

import { hashOf } from '../../src/engine/text/hash.js';

/** The last entries of a list, and where in its text they end. */
export interface Tail {
  readonly entries: number;
  readonly characters: number;
  readonly end: number;
}

/** The text of a request's list, from the start of its first entry to the end of its last. It holds no content. */
export interface RememberedList {
  /** The hash of that text. */
  readonly key: string;
  readonly entries: number;
  readonly characters: number;
  readonly tail: Tail;
  /** A cheap hash of its last characters, which rules out nearly all lists that a request does not begin with. */
  readonly sample: number;
}

const MAX_LISTS = 2048;
const SAMPLED_CHARACTERS = 96;
const BLOCK_CHARACTERS = 8192;
const COMMA = 0x2c;
const CLOSING_BRACKET = 0x5d;

function sampleOf(text: string, start: number, end: number): number {
  let sample = 0;
  for (let index = Math.max(start, end - SAMPLED_CHARACTERS); index < end; index++)
    sample = (Math.imul(sample, 31) + text.charCodeAt(index)) | 0;
  return sample;
}

/** The hash of a list's first `characters`, which are whole blocks. A longer text's hash goes on from it. */
interface Prefix {
  readonly characters: number;
  readonly hash: number;
}

const NO_PREFIX: Prefix = { characters: 0, hash: 0 };

function hashList(text: string, start: number, end: number, from: Prefix): { key: string; prefix: Prefix } {
  let { characters, hash } = from;
  // Blocks overlap by one, so that a surrogate pair is whole in one of them.
  for (; start + characters + BLOCK_CHARACTERS < end; characters += BLOCK_CHARACTERS)
    hash = hashOf(text.slice(start + characters, start + characters + BLOCK_CHARACTERS + 1), hash);
  return { key: hashOf(text.slice(start + characters, end), hash).toString(36), prefix: { characters, hash } };
}

export interface Match {
  readonly list: RememberedList;
  readonly prefix: Prefix;
}

export class RecentLists {
  /** The oldest first. */
  readonly #lists: RememberedList[] = [];

  /** The longest remembered list with which the one at `start` begins. No whole block is hashed twice. */
  match(text: string, start: number): Match | undefined {
    const candidates = this.#lists.filter(({ characters, sample }) => {
      const end = start + characters;
      const next = end < text.length ? text.charCodeAt(end) : 0;
      return (next === COMMA || next === CLOSING_BRACKET) && sampleOf(text, start, end) === sample;
    });
    let hashed = { key: '', prefix: NO_PREFIX };
    let characters = 0;
    let match: Match | undefined;
    for (const list of candidates.sort((one, other) => one.characters - other.characters)) {
      if (list.characters > characters) hashed = hashList(text, start, start + list.characters, hashed.prefix);
      characters = list.characters;
      if (list.key === hashed.key) match = { list, prefix: hashed.prefix };
    }
    return match;
  }

  /** Returns the key of the list from `start` to the end of `tail`. It takes the place of the one that it begins with. */
  remember(text: string, start: number, tail: Tail, entries: number, match?: Match): string {
    const { end } = tail;
    const { key } = hashList(text, start, end, match?.prefix ?? NO_PREFIX);
    if (match) this.#lists.splice(this.#lists.indexOf(match.list), 1);
    else if (this.#lists.length === MAX_LISTS) this.#lists.shift();
    this.#lists.push({ key, entries, characters: end - start, tail, sample: sampleOf(text, start, end) });
    return key;
  }
}
