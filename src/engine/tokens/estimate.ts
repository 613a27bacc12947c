// `o200k_base` cuts text where the kind of character changes, then spends about one token on each piece. So a
// character is priced by its script and by the kinds of the two before it. Prices are in tokens. Those that do not
// follow from its splitting rules are least-squares fits, on other texts than scripts/token-accuracy.ts reports on.
// A price above 1 stands for its neighbours too: the pattern is the sign of a costly kind of text.

import { codeAt } from '../../base/code-at.js';
import { SINGLE_TOKEN_HAN, WORD_FORMING_HAN } from './han.js';

// Kinds. RULE is punctuation that rulers are drawn with; SCRIPT is a non-Latin letter; accented letters count as vowels.
const [NEWLINE, SPACE, DIGIT, MARK, RULE, SCRIPT, UPPER, VOWEL, CONSONANT] = [0, 1, 2, 3, 4, 5, 6, 7, 8];

/** [first code unit, last, kind, price]. A later row overrides an earlier one. */
const RANGES: readonly (readonly [number, number, number, number])[] = [
  [0x0080, 0xffff, SCRIPT, 2], // rare scripts and rare Han characters fall back to bytes
  [0x0080, 0x00bf, MARK, 0.3], // Latin-1 signs
  [0x00c0, 0x00ff, VOWEL, 1.02], // Western European letters
  [0x0100, 0x036f, VOWEL, 0.85], // other Latin letters, which mark a language with fewer whole-word tokens
  [0x0370, 0x03ff, SCRIPT, 0.28], // Greek
  [0x0400, 0x052f, SCRIPT, 1.01], // Cyrillic
  [0x0430, 0x044f, SCRIPT, 0.11], // its Russian lower case
  [0x0530, 0x06ff, SCRIPT, 0.19], // Armenian, Hebrew, Arabic
  [0x0900, 0x0e7f, SCRIPT, 0.27], // Indic scripts, Thai
  [0x0900, 0x097f, SCRIPT, 0.22], // Devanagari
  [0x1000, 0x10ff, SCRIPT, 0.4], // Burmese, Georgian
  [0x1780, 0x17ff, SCRIPT, 0.55], // Khmer
  [0x1e00, 0x1eff, VOWEL, 0], // Vietnamese
  [0x2000, 0x206f, MARK, 0.1], // typographic quotes and dashes
  [0x2070, 0x2bff, MARK, 0.8], // symbols
  [0x2500, 0x259f, RULE, 0.1], // box drawing
  [0x3000, 0x303f, MARK, 0.1], // CJK punctuation
  [0x3040, 0x30ff, SCRIPT, 0.54], // kana
  [0xac00, 0xd7af, SCRIPT, 0.45], // Hangul
  [0xd800, 0xdfff, MARK, 0.49], // half an emoji
  [0xfe00, 0xffff, MARK, 0.1], // variation selectors, full-width forms
];

/** Han is priced by character: those of business prose pair up into tokens, and those of a novel do not. */
const HAN = [
  [WORD_FORMING_HAN, 0.35],
  [SINGLE_TOKEN_HAN, 1.26],
] as const;

function asciiKind(char: string): number {
  if (/[\r\n]/.test(char)) return NEWLINE;
  if (/\s/.test(char)) return SPACE;
  if (/\d/.test(char)) return DIGIT;
  if (/[A-Z]/.test(char)) return UPPER;
  if (/[aeiouy]/.test(char)) return VOWEL;
  if (/[a-z]/.test(char)) return CONSONANT;
  return /[-=*#_.~]/.test(char) ? RULE : MARK;
}

const isLetter = (kind: number): boolean => kind >= UPPER;
const isMark = (kind: number): boolean => kind === MARK || kind === RULE;

/** The price of a character of kind `c` that follows kinds `a` and `b`. */
function contextPrice(a: number, b: number, c: number): number {
  if (c === NEWLINE) return b === NEWLINE || isMark(b) ? 0.03 : 1; // punctuation absorbs a line end
  if (c === SPACE) return b !== SPACE ? 0 : a === SPACE ? 0.01 : 1; // one space joins the next piece; more are a token
  if (c === DIGIT && b === DIGIT) return a === DIGIT ? 0.35 : 0; // digits go in threes
  if (c === DIGIT) return b === SPACE ? 2 : 1; // and take no leading space
  if (isMark(c)) {
    if (!isMark(b)) return 1;
    if (!isMark(a)) return 0; // pairs such as `":` are one token
    return a === RULE && b === RULE && c === RULE ? 0.03 : 0.38; // a ruler is nearly free
  }
  if (c === SCRIPT) return b === SCRIPT ? 0 : 0.8;
  if (isMark(b)) return isMark(a) || a === SPACE ? 0.7 : 0.13; // a lone mark often joins the word: `.length`
  if (b === DIGIT) return 0.93;
  if (!isLetter(b)) return 0.79;
  // Inside a word, what is unlike English costs more: changes of case (base64) and runs of consonants.
  if (c === UPPER) return b !== UPPER ? 0 : a > UPPER ? 2.5 : 0.19;
  if (b === UPPER) return a === UPPER || a === DIGIT ? 1.35 : 0.37;
  if (!isLetter(a)) return 0;
  return a === CONSONANT && b === CONSONANT && c === CONSONANT ? 0.34 : 0.06;
}

// One entry per code unit: the kind in the low four bits, the price in hundredths above them.
const UNITS = new Uint16Array(0x10000);
for (const [first, last, kind, price] of RANGES) UNITS.fill((Math.round(price * 100) << 4) | kind, first, last + 1);
for (const [characters, price] of HAN) {
  for (const character of characters) UNITS[character.charCodeAt(0)] = (Math.round(price * 100) << 4) | SCRIPT;
}
for (let code = 0; code < 0x80; code++) {
  const char = String.fromCharCode(code);
  // These letters are rare in English, and common in the languages whose words split.
  const price = /[jkz]/.test(char) ? 0.6 : 0;
  UNITS[code] = (Math.round(price * 100) << 4) | asciiKind(char);
}
// Indexed by three kinds, four bits each; in hundredths.
const CONTEXTS = new Uint16Array((CONSONANT + 1) << 8).map((_, i) =>
  Math.round(contextPrice(i >> 8, (i >> 4) & 15, i & 15) * 100),
);

const kindAt = (text: string, i: number): number => (i < 0 ? NEWLINE : (UNITS[codeAt(text, i)] as number) & 15);

function priceOf(text: string, start: number, end: number): number {
  let context = (kindAt(text, start - 2) << 4) | kindAt(text, start - 1);
  let hundredths = 0;
  for (let i = start; i < end; i++) {
    const unit = UNITS[codeAt(text, i)] as number;
    context = ((context << 4) | (unit & 15)) & 0xfff;
    hundredths += (unit >> 4) + (CONTEXTS[context] as number);
  }
  return hundredths / 100;
}

// Many short windows vary less than a few long ones. These bounds read 320 to 8,192 characters of a text.
const WINDOW = 16;
const MIN_WINDOWS = 20;
const MAX_WINDOWS = 512;
/** Between those bounds, one window is read for this many characters. */
const STRIDE = 64;

/** Estimates how many `o200k_base` tokens a text holds. A long text is sampled, so the time taken is bounded. */
export function estimateTokens(text: string): number {
  const { length } = text;
  if (length === 0) return 0;
  if (length <= MIN_WINDOWS * WINDOW) return Math.max(1, Math.round(priceOf(text, 0, length)));

  const windows = Math.min(MAX_WINDOWS, Math.max(MIN_WINDOWS, Math.ceil(length / STRIDE)));
  const stride = length / windows;
  let tokens = 0;
  let seed = length;
  for (let i = 0; i < windows; i++) {
    // Each window sits at a pseudo-random place in its stretch: a fixed one would read one column of a table.
    seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
    const start = Math.floor(i * stride + ((seed >>> 8) / 2 ** 24) * (stride - WINDOW + 1));
    tokens += priceOf(text, start, start + WINDOW);
  }
  return Math.max(1, Math.round((tokens * stride) / WINDOW));
}
