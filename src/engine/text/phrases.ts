// A phrase is a hash of the few words that begin at one word. It finds a text inside another, however that is laid out,
// once the text itself is no longer at hand.

import { codeAt } from '../../base/code-at.js';
import { sum } from '../../base/lists.js';

/** A phrase takes words until it has this many letters. Fewer turn up in any text by chance. */
const PHRASE_LETTERS = 16;
/** Of a longer text, only half as much at each end is read. */
const MAX_SCANNED = 2 ** 19;
/** A shorter one is quickly read again. */
const MIN_KEPT_SCAN = 2048;
/** Where a part's marks are taken. One that was shown a fifth of it from either end has seen an inner mark. */
const MARK_PLACES = [0, 0.2, 0.5, 0.8];
/** In characters: how far from its place a mark is sought. */
const MARK_REACH = 200;

/** The share of a part that lies behind its last mark. */
export const UNMARKED_END = 1 - (MARK_PLACES.at(-1) as number);
export const MAX_MARKS = MARK_PLACES.length;
/** Many replies have one phrase in common. */
export const MIN_PHRASES_QUOTED = 2;

/** What a code unit is. `WIDE` are the scripts without spaces, in which each character is taken for a word. */
const [SIGN, LETTER, WIDE, BACKSLASH] = [0, 1, 2, 3];
const KINDS = new Uint8Array(0x10000)
  .fill(LETTER, 0x30, 0x3a)
  .fill(LETTER, 0x41, 0x5b)
  .fill(BACKSLASH, 0x5c, 0x5d)
  .fill(LETTER, 0x61, 0x7b)
  .fill(LETTER, 0xc0, 0x2000)
  .fill(WIDE, 0x3040, 0xd800);

interface Words {
  count: number;
  readonly hashes: Int32Array;
  readonly letters: Int32Array;
  readonly offsets: Int32Array;
}

function roomFor(words: number): Words {
  return { count: 0, hashes: new Int32Array(words), letters: new Int32Array(words), offsets: new Int32Array(words) };
}

/** A prompt of some pages fits in this, and so allocates nothing. */
const scratch = roomFor(2 ** 15);

/** Whether an offset is behind the start of a word, or of an escape. */
const isInWord = (text: string, at: number): boolean =>
  at > 0 &&
  at < text.length &&
  KINDS[codeAt(text, at)] === LETTER &&
  (KINDS[codeAt(text, at - 1)] === LETTER || KINDS[codeAt(text, at - 1)] === BACKSLASH);

/** The whole words between two offsets, up to the one that brings their letters to `enough`. They hold until the next call. */
function wordsIn(text: string, from = 0, to = text.length, enough = 2 * to): Words {
  const words = to - from <= scratch.hashes.length ? scratch : roomFor(to - from);
  const { hashes, letters, offsets } = words;
  let at = from | 0;
  let count = 0;
  while (at < to && isInWord(text, at)) at++;
  for (let total = 0, end = Math.min(to + 1, text.length) | 0; at < to && total < enough; ) {
    const start = at;
    let code = codeAt(text, at++);
    const kind = KINDS[code];
    if (kind === SIGN) continue;
    if (kind === BACKSLASH) {
      // Inside JSON, a line break is a backslash and a letter.
      if ('nrt'.includes(text.charAt(at))) at++;
      continue;
    }
    let hash = Math.imul(0x811c9dc5 ^ code, 0x01000193);
    for (; kind === LETTER && at < end; at++) {
      code = codeAt(text, at);
      if (KINDS[code] !== LETTER) break;
      hash = Math.imul(hash ^ code, 0x01000193);
    }
    if (at > to) break;
    const length = kind === WIDE ? 2 : at - start;
    hashes[count] = hash;
    letters[count] = length;
    offsets[count++] = start;
    total += length;
  }
  words.count = count;
  return words;
}

const chained = (hash: number, word: number): number => (Math.imul(hash ^ (hash >>> 15), 0x5bd1e995) + word) | 0;
/** 30 bits, which an engine keeps unboxed, and never 0. */
const shortened = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> 2 || 1;

/** The phrase that begins at one word; 0 where too few letters are left. */
function phraseAt({ count, hashes, letters }: Words, first: number): number {
  let hash = 0;
  let total = 0;
  for (let word = first; word < count && total < PHRASE_LETTERS; word++) {
    hash = chained(hash, hashes[word] as number);
    total += letters[word] as number;
  }
  return total < PHRASE_LETTERS ? 0 : shortened(hash);
}

function phrasesOf(words: Words): Int32Array {
  const phrases = new Int32Array(words.count);
  let count = 0;
  for (let phrase = phraseAt(words, 0); phrase !== 0; phrase = phraseAt(words, count)) phrases[count++] = phrase;
  return phrases.subarray(0, count);
}

function pairsOf(words: Int32Array): Int32Array {
  const pairs = new Int32Array(Math.max(0, words.length - 1));
  for (let at = 0; at < pairs.length; at++)
    pairs[at] = shortened(chained(chained(0, words[at] as number), words[at + 1] as number));
  return pairs;
}

/** The last word in each slot, which spares most repeats. */
const lastSingles = new Int32Array(2 ** 12);

function singlesOf(words: Int32Array): Int32Array {
  const singles = new Int32Array(words.length);
  let count = 0;
  lastSingles.fill(0);
  for (let at = 0; at < words.length; at++) {
    const single = shortened(words[at] as number);
    if (lastSingles[single >>> 18] === single) continue;
    lastSingles[single >>> 18] = single;
    singles[count++] = single;
  }
  return singles.subarray(0, count);
}

export const isScannedWhole = (text: string): boolean => text.length <= MAX_SCANNED;

export function joined(lists: readonly ArrayLike<number>[]): Int32Array {
  const [first, second] = lists.filter(({ length }) => length > 0);
  if (first instanceof Int32Array && !second) return first;
  const all = new Int32Array(sum(lists.map(({ length }) => length)));
  let at = 0;
  for (const list of lists) {
    all.set(list, at);
    at += list.length;
  }
  return all;
}

interface Phrases {
  /** The phrase at each word, and where each begins. */
  readonly phrases: Int32Array;
  readonly offsets: Int32Array;
}

interface Scan extends Phrases {
  /** The hashes of all its words. */
  readonly words: Int32Array;
}

function scanOf(words: Words): Scan {
  const phrases = phrasesOf(words);
  return { phrases, offsets: words.offsets.slice(0, phrases.length), words: words.hashes.slice(0, words.count) };
}

/** One step asks about a prompt several times. It is content, so it is let go of when the step has ended. */
let lastScanned: { readonly text: string; readonly scans: readonly Scan[] } | undefined;

function scansOf(text: string): readonly Scan[] {
  if (lastScanned?.text === text) return lastScanned.scans;
  const scans = isScannedWhole(text)
    ? [scanOf(wordsIn(text))]
    : [scanOf(wordsIn(text, 0, MAX_SCANNED / 2)), scanOf(wordsIn(text, text.length - MAX_SCANNED / 2))];
  if (text.length < MIN_KEPT_SCAN) return scans;
  queueMicrotask(() => {
    lastScanned = undefined;
  });
  lastScanned = { text, scans };
  return scans;
}

export function phrasesIn(text: string): Phrases {
  const scans = scansOf(text);
  if (scans.length === 1) return scans[0] as Scan;
  return { phrases: joined(scans.map(({ phrases }) => phrases)), offsets: joined(scans.map(({ offsets }) => offsets)) };
}

/** Where each of some phrases first begins, in one pass. */
export function firstOffsetsOf(wanted: readonly number[], { phrases, offsets }: Phrases): Map<number, number> {
  const [found, missing] = [new Map<number, number>(), new Set(wanted)];
  if (missing.size === 0) return found;
  // By their upper bits, which spares most phrases the look-up.
  const mayBeWanted = new Uint8Array(2 ** 12);
  for (const phrase of missing) mayBeWanted[phrase >>> 18] = 1;
  for (let at = 0; at < phrases.length; at++) {
    const phrase = phrases[at] as number;
    if (mayBeWanted[phrase >>> 18] && missing.delete(phrase)) found.set(phrase, offsets[at] as number);
  }
  return found;
}

/** A few phrases of a text. One that is too short for a phrase has its pairs of words instead, or its one word. */
export function marksOf(text: string): number[] {
  const marks: number[] = [];
  for (const place of MARK_PLACES) {
    const from = Math.floor(place * text.length);
    const mark = phraseAt(wordsIn(text, from, Math.min(text.length, from + MARK_REACH), PHRASE_LETTERS), 0);
    if (mark && !marks.includes(mark)) marks.push(mark);
  }
  // A copy, since a list that was pushed to takes room for seventeen.
  if (marks.length > 0 || text.length > MARK_REACH) return marks.slice();
  const { count, hashes } = wordsIn(text);
  const words = hashes.subarray(Math.max(0, count - MAX_MARKS - 1), count);
  return [...new Set(count > 1 ? pairsOf(words) : words.map(shortened))];
}

export type IsRare = (phrase: number) => boolean;

/** The marks of a text with these phrases, each moved on to the first rare phrase of its stretch, if there is one. */
export function movedToRare(marks: readonly number[], phrases: Int32Array, isRare: IsRare): number[] {
  const places = marks.map((mark) => phrases.indexOf(mark));
  return marks.map((mark, index) => {
    const [from, to = phrases.length] = [places[index] as number, places[index + 1]];
    for (let at = from; at >= 0 && at < to; at++) if (isRare(phrases[at] as number)) return phrases[at] as number;
    return mark;
  });
}

/** All the marks that any stretch of a text can have. */
export const marksWithin = (text: string): Int32Array =>
  joined(scansOf(text).flatMap(({ phrases, words }) => [phrases, pairsOf(words), singlesOf(words)]));

/** The same for all texts that have the same words, whatever their order and the signs between them. */
export function sumOfWords(text: string): number {
  const { count, hashes } = wordsIn(text);
  let sum = 0;
  for (let word = 0; word < count; word++) sum += shortened(chained(hashes[word] as number, 1));
  return sum;
}

/** The whole lines of a text from the first of these phrases to the last; `undefined` if it has none of them. */
export function passageWith(wanted: readonly number[], text: string): string | undefined {
  const { phrases, offsets } = phrasesIn(text);
  const found = wanted.flatMap((phrase) => offsets[phrases.lastIndexOf(phrase)] ?? []);
  if (found.length === 0) return undefined;
  const end = text.indexOf('\n', Math.max(...found));
  return text.slice(text.lastIndexOf('\n', Math.min(...found)) + 1, end < 0 ? undefined : end);
}

/** The smallest rare phrase of each of `count` stretches. Unlike a mark, it does not depend on where the text begins. */
export function smallestOf(phrases: Int32Array, count: number, isRare?: IsRare): number[] {
  const step = Math.ceil(phrases.length / count);
  const found: number[] = [];
  for (let from = 0; from < phrases.length; from += step) {
    let smallest = 0;
    for (let at = from, end = Math.min(phrases.length, from + step); at < end; at++) {
      const phrase = phrases[at] as number;
      if ((smallest === 0 || phrase < smallest) && (!isRare || isRare(phrase))) smallest = phrase;
    }
    if (smallest !== 0 && !found.includes(smallest)) found.push(smallest);
  }
  // A copy, since a list that was pushed to takes room for seventeen.
  return found.slice();
}

/** The smallest of every run of `width` phrases. Among them is the smallest of any stretch that is at least as long. */
export function winnowed(phrases: Int32Array, width: number): number[] {
  const runs = Math.min(phrases.length, Math.max(1, phrases.length - width + 1));
  const smallest = new Set<number>();
  for (let from = 0, at = -1; from < runs; from++) {
    const to = Math.min(phrases.length, from + width);
    const isStale = at < from;
    if (isStale) at = from;
    for (let index = isStale ? from : to - 1; index < to; index++)
      if ((phrases[index] as number) < (phrases[at] as number)) at = index;
    smallest.add(phrases[at] as number);
  }
  return [...smallest];
}
