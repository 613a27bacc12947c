// A text as words and sentences, in one spelling for all that a reader would call the same.

import { MAY_BE_RESPELT } from '../../base/regexp.js';
import { unescaped } from '../text/identifiers.js';

export const UNSPACED = String.raw`\p{Script=Han}\p{Script=Katakana}\p{Script=Thai}ー`;
/** In a script without spaces, each character counts as a word. The signs of C++ and C# are part of their names. */
const WORD = new RegExp(
  String.raw`[a-z\d]+(?![\p{L}\p{M}\p{N}+#])|[${UNSPACED}\p{Script=Hiragana}]|[a-z](?:\+\+|#)|(?:(?![${UNSPACED}\p{Script=Hiragana}])[\p{L}\p{M}\p{N}])+`,
  'gu',
);
/** The full stop of "3.", "z. B.", "St." or "e.g." ends no sentence. Two that stay joined do less harm than a piece of one. */
const SENTENCE_END =
  /\n|(?<=[。！？])|(?<=[.!?]["”)]?)(?<!(?:^|[\s(.])(?:\d\d?|\p{L}|\p{Lu}\p{Ll}|vs|Mrs|Prof|approx)\.)\s/u;

/** Without JSON's escapes, letter case, accents or the apostrophe of "n't". */
export const folded = (text: string): string => foldedInPlace(unescaped(text));

/** It has every run of letters and digits that the folded text has, and takes half the time to make. */
export const roughlyFolded = (text: string): string => foldedInPlace(text.includes('\\u') ? unescaped(text) : text);

function foldedInPlace(text: string): string {
  const lower = text.toLowerCase();
  const plain = MAY_BE_RESPELT.test(lower)
    ? lower
        .normalize('NFKD')
        .replace(/[\u0300-\u036f]/g, '')
        .normalize()
    : lower;
  return plain.replace(/['’](?<=n.)(?=t\b)/g, '');
}

/** Of a folded text, without its punctuation. */
export const wordsOf = (text: string): string[] => text.match(WORD) ?? [];

export const sentencesOf = (text: string): string[] =>
  text.split(SENTENCE_END).flatMap((sentence) => sentence.trim() || []);
