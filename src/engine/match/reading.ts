import { once } from '../../base/once.js';
import type { ContextItem } from '../../model/archive.js';
import { unescaped } from '../text/identifiers.js';
import { stemsOf } from './stems.js';
import { folded, roughlyFolded, sentencesOf, wordsOf } from './words.js';

/** With a space on both sides of each word, so that `includes` finds only whole ones: 500 is not in 5000. */
export const spaced = (words: readonly string[]): string => ` ${words.join(' ')} `;

export class Sentence {
  readonly folded: string;
  readonly words = once(() => spaced(wordsOf(this.folded)));
  readonly stems = once(() => stemsOf(this.folded));

  constructor(readonly text: string) {
    this.folded = folded(text);
  }
}

/** An item in which facts are sought. Each form of its text is made once, and only if a search gets that far. */
export class Reading {
  readonly letters = once(() => roughlyFolded(this.item.text));
  readonly words = once(() => spaced(wordsOf(folded(this.item.text))));
  readonly sentences = once(() => sentencesOf(unescaped(this.item.text)).map((text) => new Sentence(text)));
  readonly #byFragment = new Map<string, Sentence[]>();

  constructor(readonly item: ContextItem) {}

  /** The sentences that have these letters, in a word or as one. */
  sentencesWith(fragment: string): readonly Sentence[] {
    const found = this.#byFragment.get(fragment) ?? this.sentences().filter((each) => each.folded.includes(fragment));
    this.#byFragment.set(fragment, found);
    return found;
  }
}
