// A request's body, as text or as bytes. Most of a long one is only hashed, so neither is turned into the other.

import { codeAt } from '../../src/base/code-at.js';
import { hashOfBytes } from '../../src/engine/text/hash.js';
import type { Hash } from '../../src/model/manifest.js';

/** Places count code units or bytes. JSON's own signs are the same in both. */
export interface SentBody {
  readonly length: number;
  codeAt(at: number): number;
  /** -1 if there is none. */
  nextQuote(from: number): number;
  text(from?: number, to?: number): string;
  hash(from: number, to: number, seed: Hash): Hash;
}

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const decoder = new TextDecoder();

export function sentBytes(bytes: Uint8Array): SentBody {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return {
    length: bytes.length,
    codeAt: (at) => bytes[at] as number,
    nextQuote: (from) => bytes.indexOf(QUOTE, from),
    text: (from, to) => decoder.decode(bytes.subarray(from, to)),
    hash: (from, to, seed) => hashOfBytes(view, from, to, seed),
  };
}

const UNITS = 2 ** 13;
const units = Buffer.alloc(2 * UNITS);
const unitsView = new DataView(units.buffer, units.byteOffset, units.length);

export const sentText = (text: string): SentBody => ({
  length: text.length,
  codeAt: (at) => codeAt(text, at),
  nextQuote: (from) => text.indexOf('"', from),
  text: (from, to) => text.slice(from, to),
  // To copy a text's code units is ten times as fast as to make UTF-8 of them, once any is beyond Latin-1.
  hash(from, to, seed) {
    let hash = seed;
    for (let at = from; at < to; at += UNITS)
      hash = hashOfBytes(unitsView, 0, units.write(text.slice(at, Math.min(to, at + UNITS)), 'utf16le'), hash);
    return hash;
  },
});

export const isComma = (body: SentBody, at: number): boolean => at < body.length && body.codeAt(at) === COMMA;

function endOfString(body: SentBody, opening: number): number {
  for (let at = body.nextQuote(opening + 1); at >= 0; at = body.nextQuote(at + 1)) {
    let backslashes = 0;
    while (body.codeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return body.length;
}

/** The place of the comma or the bracket behind the entry or the member that begins at `from`. It checks nothing. */
export function endOfValue(body: SentBody, from: number): number {
  for (let at = from, depth = 0; at < body.length; at++) {
    const code = body.codeAt(at);
    // Square and curly brackets differ in this one bit.
    const bracket = code | 0x20;
    if (code === QUOTE) at = endOfString(body, at);
    else if (bracket === 0x7b) depth++;
    else if (bracket === 0x7d ? depth-- === 0 : code === COMMA && depth === 0) return at;
  }
  return body.length;
}

/** In characters: room for a field's name, with white space around it. */
const MAX_OPENING = 64;

/** Where the first entry begins, of the list in a field at the top level. */
export function startOfList(body: SentBody, field: string): number | undefined {
  for (let at = 0; at === 0 || isComma(body, at); at = endOfValue(body, at + 1)) {
    const [opening, name] = /^[{,][ \t\r\n]*"(\w+)" ?: ?\[/.exec(body.text(at, at + MAX_OPENING)) ?? [];
    if (opening && name === field) return at + opening.length;
  }
  return undefined;
}
