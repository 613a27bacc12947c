import { codeAt } from '../../base/code-at.js';
import type { Hash } from '../../model/manifest.js';

/** Below this length, reading the characters one by one is quicker than encoding them. */
const SHORT = 48;

const encoder = new TextEncoder();
const words = new Int32Array(16_384);
const bytes = new Uint8Array(words.buffer, 0, words.byteLength - 8);
const padded = new Uint8Array(words.buffer);

function finish(low: number, high: number): Hash {
  const a = Math.imul(low ^ (high >>> 15), 0x85ebca6b);
  const b = Math.imul(high ^ (a >>> 13), 0xc2b2ae35);
  return ((b ^ (b >>> 16)) >>> 11) * 2 ** 32 + ((a ^ (b >>> 14)) >>> 0);
}

/** Of all of a text. Every request is hashed whole, so a long text is taken eight bytes at a time. */
export function hashOf(text: string, seed: Hash = 0): Hash {
  const { length } = text;
  let low = (seed | 0) ^ length;
  let high = (seed / 2 ** 32) ^ 0x2545f491;
  if (length < SHORT) {
    for (let index = 0; index < length; index++) {
      const code = codeAt(text, index);
      low = Math.imul(low ^ code, 0x01000193);
      high = Math.imul(high + code, 0x5bd1e995) ^ (high >>> 15);
    }
    return finish(low, high);
  }
  for (let rest = text; rest !== ''; ) {
    const { read, written } = encoder.encodeInto(rest, bytes);
    for (let index = written; index < written + 8; index++) padded[index] = 0;
    for (let index = 0, end = (written + 3) >> 2; index < end; index += 2) {
      low = Math.imul(low ^ (words[index] as number), 0x9e3779b1);
      high = Math.imul(high ^ (words[index + 1] as number), 0x5bd1e995);
      const mixed = (low ^ (high >>> 15)) | 0;
      low = (high + (low >>> 13)) | 0;
      high = mixed;
    }
    rest = rest.slice(read);
  }
  return finish(low, high);
}

/** A round of xxHash: https://github.com/Cyan4973/xxHash/blob/dev/doc/xxhash_spec.md */
function round(lane: number, word: number): number {
  const sum = (lane + Math.imul(word, 0x85ebca77)) | 0;
  return Math.imul((sum << 13) | (sum >>> 19), 0x9e3779b1);
}

/** For a whole request, and so in four lanes. It is not what `hashOf` gives for their text. */
export function hashOfBytes(view: DataView, from: number, to: number, seed: Hash): Hash {
  let a = seed ^ (to - from);
  let b = (seed / 2 ** 32) | 0;
  let c = 1;
  let d = 2;
  // Told that these are integers, V8 takes half the time.
  let at = from | 0;
  for (const end = (to - 16) | 0; at <= end; at = (at + 16) | 0) {
    a = round(a, view.getInt32(at, true));
    b = round(b, view.getInt32(at + 4, true));
    c = round(c, view.getInt32(at + 8, true));
    d = round(d, view.getInt32(at + 12, true));
  }
  for (; at < to; at++) a = round(a, view.getUint8(at));
  return finish(round(a, c), round(b, d));
}

/** How many of a text's characters are spaces or control characters. Its bytes are quicker to read, four at a time. */
export function spacesIn(text: string): number {
  let count = 0;
  for (let rest = text; rest !== ''; ) {
    const { read, written } = encoder.encodeInto(rest, bytes);
    padded.fill(0xff, written, written + 4);
    for (let index = 0; index <= written >> 2; index++) {
      const word = words[index] as number;
      // The top bit of a byte is left set where that is below 0x21.
      const found = ~(((word | 0x80808080) - 0x21212121) | word) & 0x80808080;
      count += Math.imul(found >>> 7, 0x01010101) >>> 24;
    }
    rest = rest.slice(read);
  }
  return count;
}

/** The offset behind a text's first `count` characters that `spacesIn` does not count. */
export function offsetAfter(text: string, count: number): number {
  let at = 0;
  for (let left = count; left > 0 && at < text.length; at++) if (codeAt(text, at) > 0x20) left--;
  return at;
}

/** Of two hashes, in this order. */
export const combine = (first: Hash, second: Hash): Hash =>
  finish(
    Math.imul(first | 0, 0x9e3779b1) + (second | 0) + ((first / 2 ** 32) | 0),
    Math.imul((first / 2 ** 32) ^ (first >>> 7), 0x5bd1e995) ^ (second / 2 ** 32) ^ ((second | 0) << 9),
  );

/** 30 bits and never 0, for where a rare collision is harmless and memory counts. */
export const shortHash = (hash: Hash): number => hash & 0x3fffffff || 1;
