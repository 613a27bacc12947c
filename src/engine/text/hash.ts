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

/** The two halves of the hash that is being made. */
const halves = new Int32Array(2);

function begin(seed: Hash, length: number): void {
  halves[0] = seed ^ length;
  halves[1] = (seed / 2 ** 32) ^ 0x2545f491;
}

/** Takes in the first `length` of `bytes`, eight at a time. */
function mix(length: number): void {
  let low = halves[0] as number;
  let high = halves[1] as number;
  for (let index = length; index < length + 8; index++) padded[index] = 0;
  for (let index = 0, end = (length + 3) >> 2; index < end; index += 2) {
    low = Math.imul(low ^ (words[index] as number), 0x9e3779b1);
    high = Math.imul(high ^ (words[index + 1] as number), 0x5bd1e995);
    const mixed = (low ^ (high >>> 15)) | 0;
    low = (high + (low >>> 13)) | 0;
    high = mixed;
  }
  halves[0] = low;
  halves[1] = high;
}

/** Of all of a text. */
export function hashOf(text: string, seed: Hash = 0): Hash {
  const { length } = text;
  begin(seed, length);
  let low = halves[0] as number;
  let high = halves[1] as number;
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
    mix(written);
    rest = rest.slice(read);
  }
  return finish(halves[0] as number, halves[1] as number);
}

export function hashOfBytes(given: Uint8Array, seed: Hash): Hash {
  begin(seed, given.length);
  for (let at = 0; at < given.length; at += bytes.length) {
    bytes.set(given.subarray(at, at + bytes.length));
    mix(Math.min(bytes.length, given.length - at));
  }
  return finish(halves[0] as number, halves[1] as number);
}

/** Of two hashes, in this order. */
export const combine = (first: Hash, second: Hash): Hash =>
  finish(
    Math.imul(first | 0, 0x9e3779b1) + (second | 0) + ((first / 2 ** 32) | 0),
    Math.imul((first / 2 ** 32) ^ (first >>> 7), 0x5bd1e995) ^ (second / 2 ** 32) ^ ((second | 0) << 9),
  );

/** 30 bits and never 0, for where a rare collision is harmless and memory counts. */
export const shortHash = (hash: Hash): number => hash & 0x3fffffff || 1;
