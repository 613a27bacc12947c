import type { SentBody } from '../../../instrumentations/fetch/sent-body.js';
import { codeAt } from '../../base/code-at.js';
import { hashOfBytes } from '../../engine/text/hash.js';
import type { Hash } from '../../model/manifest.js';

const UNITS = 2 ** 13;
const scratch = Buffer.alloc(2 * UNITS);
const view = new DataView(scratch.buffer, scratch.byteOffset, scratch.length);

/** Node copies a text's code units ten times as fast as it makes UTF-8 of them, once any is beyond Latin-1. */
function hashOfUnits(text: string, from: number, to: number, seed: Hash): Hash {
  let hash = seed;
  for (let at = from; at < to; at += UNITS)
    hash = hashOfBytes(view, 0, scratch.write(text.slice(at, Math.min(to, at + UNITS)), 'utf16le'), hash);
  return hash;
}

export const sentText = (text: string): SentBody => ({
  length: text.length,
  codeAt: (at) => codeAt(text, at),
  nextQuote: (from) => text.indexOf('"', from),
  text: (from, to) => text.slice(from, to),
  hash: (from, to, seed) => hashOfUnits(text, from, to, seed),
});
