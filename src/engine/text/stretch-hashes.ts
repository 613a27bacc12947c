// A text without its white space, as a rolling hash: that of any stretch of it comes from two of its prefixes.

import { codeAt } from '../../base/code-at.js';

const BASE = 0x01000193;

/** Whether each code unit counts. */
const IS_KEPT = new Uint8Array(0x10000).fill(1).fill(0, 0x2000, 0x200b);
for (const space of ' \t\n\v\f\r\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff') IS_KEPT[space.charCodeAt(0)] = 0;

/** Most texts fit in this, and so allocate nothing. */
const scratch = new Int32Array(2 ** 14);

/** The hash of each prefix, from the empty one to the whole. They hold only until the next text is hashed. */
export type Prefixes = Int32Array;

export function prefixesOf(text: string): Prefixes {
  const prefixes = text.length < scratch.length ? scratch : new Int32Array(text.length + 1);
  let length = 0;
  for (let at = 0, hash = 0, end = text.length; at < end; at++) {
    const code = codeAt(text, at);
    // Without a branch, which white space would make the processor guess wrong.
    const isKept = IS_KEPT[code] as number;
    hash = (Math.imul(hash, 1 + isKept * (BASE - 1)) + isKept * code) | 0;
    length += isKept;
    prefixes[length] = hash;
  }
  return prefixes.subarray(0, length + 1);
}

/** What a prefix's hash is multiplied by over `size` more characters. */
export function powerFor(size: number): number {
  let power = 1;
  for (let rest = size, square = BASE; rest > 0; rest >>= 1, square = Math.imul(square, square))
    if (rest & 1) power = Math.imul(power, square);
  return power;
}

export const hashAt = (prefixes: Prefixes, start: number, size: number, power = powerFor(size)): number =>
  ((prefixes[start + size] as number) - Math.imul(prefixes[start] as number, power)) | 0;
