import { holdsWords, type isWholeAt } from './words.js';

export const NARROWEST_WINDOW = 16;
/** A short window is common to many passages, so a needle is looked for by the widest that it can fill. */
const WINDOWS = [64, NARROWEST_WINDOW];
/** Up to this many short needles, a native search for each is quicker than one pass of ours. */
const FEW = 256;
const BASE = 31;
/** With so many slots for each needle, few places in the text pass the filter by chance. */
const FILTER_SLOTS = 128;
const MAX_FILTER_BITS = 22;

function hashAt(text: string, start: number, window: number): number {
  let hash = 0;
  for (let at = start; at < start + window; at++) hash = (Math.imul(hash, BASE) + text.charCodeAt(at)) | 0;
  return hash;
}

/**
 * The needles that occur in `text`, in one pass for each window (Rabin-Karp): a search for each would take quadratic
 * time. One that is shorter than any window is found only where `shortCountsAt` agrees.
 */
export function findAll(
  needles: Iterable<string>,
  text: string,
  shortCountsAt: typeof isWholeAt = () => true,
): Set<string> {
  const distinct = [...new Set(needles)];
  const fitting = (window: number | undefined): string[] =>
    distinct.filter(({ length }) => WINDOWS.find((width) => width <= length) === window);
  return new Set([
    ...WINDOWS.flatMap((window) => findByWindow(fitting(window), text, window)),
    ...findShort(fitting(undefined), text, shortCountsAt),
  ]);
}

/** Needles by their length, so that one look-up tries all of that length at a place. */
type Needles = Map<number, Set<string>>;

const withNeedle = (needles: Needles, needle: string): Needles =>
  needles.set(needle.length, (needles.get(needle.length) ?? new Set<string>()).add(needle));

function findShort(needles: readonly string[], text: string, countsAt: typeof isWholeAt): string[] {
  if (needles.length <= FEW) return needles.filter((needle) => needle === '' || holdsWords(text, needle, countsAt));
  const found: string[] = [];
  for (const [length, missing] of needles.reduce<Needles>(withNeedle, new Map())) {
    // Three letters rule out most places, and cost less than a slice.
    const keyAt = (of: string, at: number): number =>
      (of.charCodeAt(at) * 961 + of.charCodeAt(at + (length >> 1)) * BASE + of.charCodeAt(at + length - 1)) & 0xffff;
    const filter = new Uint8Array(0x10000);
    for (const needle of missing) filter[keyAt(needle, 0)] = 1;
    for (let at = 0; at + length <= text.length && missing.size > 0; at++) {
      if (!filter[keyAt(text, at)]) continue;
      const passage = text.slice(at, at + length);
      if (missing.has(passage) && countsAt(text, passage, at) && missing.delete(passage)) found.push(passage);
    }
  }
  return found;
}

function findByWindow(needles: readonly string[], text: string, window: number): string[] {
  if (needles.length === 0 || text.length < window) return [];
  const found: string[] = [];
  const byHash = new Map<number, Needles>();
  const filter = new Uint8Array(1 << Math.min(MAX_FILTER_BITS, Math.ceil(Math.log2(needles.length * FILTER_SLOTS))));
  const mask = filter.length - 1;
  // Messages tend to differ in the middle, where they are past their stock opening.
  const offsetIn = (length: number): number => (length - window) >> 1;
  for (const needle of needles) {
    const hash = hashAt(needle, offsetIn(needle.length), window);
    byHash.set(hash, withNeedle(byHash.get(hash) ?? new Map(), needle));
    filter[hash & mask] = 1;
  }

  // What a character weighs in the hash once it has left the window.
  const leaving = hashAt('\u0001'.padEnd(window + 1, '\0'), 0, window + 1);
  const last = text.length - window;
  let hash = hashAt(text, 0, window);
  for (let at = 0; ; at++) {
    const candidates = filter[hash & mask] ? byHash.get(hash) : undefined;
    if (candidates) {
      for (const [length, missing] of candidates) {
        const start = at - offsetIn(length);
        // A lone needle is ruled out at its first wrong letter, without a hash of the passage.
        const [lone = ''] = missing.size === 1 ? missing : [];
        if (start < 0 || !text.startsWith(lone, start)) continue;
        const passage = text.slice(start, start + length);
        if (missing.delete(passage)) found.push(passage);
        if (missing.size === 0) candidates.delete(length);
      }
      if (found.length === needles.length) return found;
    }
    if (at === last) return found;
    hash = (Math.imul(hash, BASE) + (text.charCodeAt(at + window) - Math.imul(text.charCodeAt(at), leaving))) | 0;
  }
}
