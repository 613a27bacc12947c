// The words of a text that carry its meaning, cut down so that their forms compare equal.

import { UNSPACED } from './words.js';

/** The stem of every word that denies or forbids. No word has it. */
export const NOT = '¬';

const DENIAL = new RegExp(
  `^(?:${[
    'no[rt]?|none|never|nothing|neither|without|cannot|(?:do|does|did|ca|wo|is|are|was|should|must)nt',
    '(?:avoid|forbid|prohibit|disallow|refrain).*|instead|rather',
    'nicht|nie(?:mals)?|kein.*|ohne|pas|jamais|sans|nunca|sin|nao|sem|non|niet|geen|не|нет|никогда|нельзя|без',
  ].join('|')})$`,
);
/** In a script without spaces, a denial is no word of its own. */
const UNSPACED_DENIAL = /[不别別没勿禁]|ない|ません/;

const FUNCTION_WORDS = new Set(
  `a about actually again all also always am an and any anything are as at be been before being but by can could d did do
  does for from get give had has have he her him his hmm i if im in into is it its just let lets ll m make maybe me must my
  myself now of ok okay on good fine great thanks sure alright one ones only or our over perhaps please re really s shall she should so some something than that
  the their them then there these they think this those to us use ve very was we were what when which who will with would
  yeah yep yes you your`.split(/\s+/),
);

/** Hiragana is left out: between other scripts it is mostly grammar. */
const WORD = new RegExp(
  String.raw`([${UNSPACED}]+)|\d+(?:[.,]\d+)+|[a-z](?:\+\+|#)|\p{Script=Hangul}+|(?:(?![${UNSPACED}\p{Script=Hiragana}\p{Script=Hangul}])[\p{L}\p{M}\p{N}])+`,
  'gu',
);
const ENDING = /(?<=.{3})(?:ation|ment|ence|ing|ion|ied|ic|ed|al|ly|[iy])$/;
const SHORT_SYLLABLE = /^[^aeiou]+[aeiou][^aeiouwxy]$/;
const LONGEST_STEM = 7;
/** Of a Japanese verb, which holds its denial. */
const MAX_ENDING = 5;

function stemOf(word: string): string {
  if (/\d/.test(word)) return word.replace(/,(?=\d{3})/g, '');
  // Korean writes its particles on to the word.
  if (/^\p{Script=Hangul}/u.test(word)) return word.slice(0, 2);
  const singular = word.replace(/(?<=..[^su])s$/, '');
  const root = singular.replace(ENDING, '');
  // An ending takes the place of a silent e, which is all that tells "care" from "car": "caring", but "planning".
  if (SHORT_SYLLABLE.test(root)) return root === singular ? root : `${root}e`;
  if (root.endsWith('e') && SHORT_SYLLABLE.test(root.slice(0, -1))) return root;
  return root.replace(/(?<=.{3})(?:ie|[ei])$|(?<=..([^aeiou]))\1$/, '').slice(0, LONGEST_STEM);
}

/** Of a folded text, in order. Scripts without spaces give each pair of neighbouring characters. */
export function stemsOf(lower: string): string[] {
  const stems: string[] = [];
  for (const { 0: word, 1: unspaced, index } of lower.matchAll(WORD)) {
    if (unspaced && UNSPACED_DENIAL.test(lower.slice(index, index + word.length + MAX_ENDING))) stems.push(NOT);
    if (unspaced) for (let at = 0; at < Math.max(1, word.length - 1); at++) stems.push(word.slice(at, at + 2));
    else if (DENIAL.test(word)) stems.push(NOT);
    // "Read-only" says more than "read".
    else if (word === 'only' && lower[index - 1] === '-') stems.push('-only');
    else if (word === 'readonly') stems.push('read', '-only');
    else if (!FUNCTION_WORDS.has(word)) stems.push(stemOf(word));
  }
  // "Making" says as little as "make".
  return stems.filter((stem) => !FUNCTION_WORDS.has(stem));
}
