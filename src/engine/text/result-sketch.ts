// Whether a tool result brings back what a compaction took. As in rsync, an old text is kept as the hashes of its
// blocks, and these are looked for at every offset of the new text, which lines the two up.

import { once } from '../../base/once.js';
import { bodyOf, isRunReport, isStatus } from './result-body.js';
import { hashAt, type Prefixes, powerFor, prefixesOf } from './stretch-hashes.js';

/**
 * UTF-16 code units, since a string is the smallest array there is: a mark, the body's length in two, and two for each
 * block. It holds lone surrogates, so it survives JSON but not UTF-8.
 */
export type ResultSketch = string;

/** The results that one compaction took, oldest first. */
export interface LostResults<Compaction> {
  readonly compaction: Compaction;
  readonly sketches: readonly ResultSketch[];
}

export interface Refetch<Compaction> {
  /** The one that took most of it. */
  readonly compaction: Compaction;
  /** How much of the result had been lost: over 0.5, and at most 1. */
  readonly share: number;
}

const [ORDINARY, ROUTINE] = ['o', 'r'];
const HEADER = 3;
const MAX_BLOCKS = 128;
/** Lengths are of bodies, which have no white space. A shorter one is an acknowledgement. */
const MIN_LENGTH = 24;
/** A longer result that comes twice is a file read twice, and no poll. */
const MAX_ROUTINE_LENGTH = 1024;
/** Two different results of one template may have this much in common. */
const MIN_OVERLAP = 384;
const MIN_SHIFT = 128;
const MIN_BLOCK_SIZE = 128;

function blockSizeOf(length: number): number {
  let size = length <= 1024 ? MIN_BLOCK_SIZE : 2 * MIN_BLOCK_SIZE;
  while (size * MAX_BLOCKS < length) size *= 2;
  return Math.min(size, length);
}

const unpack = (sketch: ResultSketch, at: number): number => (sketch.charCodeAt(at) << 16) | sketch.charCodeAt(at + 1);
const lengthOf = (sketch: ResultSketch): number => unpack(sketch, 1);
const blockCountOf = (sketch: ResultSketch): number => (sketch.length - HEADER) / 2;
const blockHashOf = (sketch: ResultSketch, block: number): number => unpack(sketch, HEADER + 2 * block);
/** The last block overlaps the one before it, so that all are of one size. */
const startOf = (block: number, size: number, length: number): number => Math.min(block * size, length - size);

function sketchOfBody(body: Prefixes): ResultSketch {
  const length = body.length - 1;
  const size = blockSizeOf(length);
  const units = [ORDINARY.charCodeAt(0), length >>> 16, length & 0xffff];
  for (let block = 0; block * size < length; block++) {
    const hash = hashAt(body, startOf(block, size, length), size);
    units.push(hash >>> 16, hash & 0xffff);
  }
  return String.fromCharCode(...units);
}

/** None for a result that says how things stand now: getting it again is never a miss. */
function lastingBodyOf(text: string): Prefixes | undefined {
  if (text.length < MIN_LENGTH) return undefined;
  const body = bodyOf(text);
  if (isStatus(body) || isRunReport(body)) return undefined;
  const prefixes = prefixesOf(body);
  return prefixes.length > MIN_LENGTH ? prefixes : undefined;
}

/** Of a result that can be missed. */
export function sketchResult(text: string): ResultSketch | undefined {
  const body = lastingBodyOf(text);
  return body && sketchOfBody(body);
}

/**
 * The sketches that a compaction took from `context`, as they are to be kept. A short result that the agent got again
 * while it still held it is marked as routine, as a poll is, and the mark is handed on from `lost` to its repeats.
 */
export function withRoutineMarked(
  taken: readonly ResultSketch[],
  context: readonly ResultSketch[],
  lost: readonly LostResults<unknown>[],
): ResultSketch[] {
  return taken.map((sketch) => {
    if (lengthOf(sketch) > MAX_ROUTINE_LENGTH) return sketch;
    const routine = ROUTINE + sketch.slice(1);
    const isRepeated = context.indexOf(sketch) !== context.lastIndexOf(sketch);
    return isRepeated || lost.some(({ sketches }) => sketches.includes(routine)) ? routine : sketch;
  });
}

/** The new result, ready to be asked for any block. */
interface Searchable {
  readonly length: number;
  readonly body: Prefixes;
  /** Where each of the old blocks first occurs, by its hash. */
  readonly places: ReadonlyMap<number, number>;
  /** Those that occur more than once, and so cannot line the texts up. */
  readonly repeated: ReadonlySet<number>;
  /** By the upper ten bits of those hashes. It spares most blocks the look-up. */
  readonly mayHave: Uint8Array;
}

/** The blocks of some sketches, as a Bloom filter of 2 ** 20 bits with three for each. */
class BlockFilter {
  readonly #words = new Int32Array(2 ** 15);
  readonly sizes = new Set<number>();

  reset(groups: readonly (readonly ResultSketch[])[]): this {
    this.#words.fill(0);
    this.sizes.clear();
    for (const sketches of groups)
      for (const sketch of sketches) {
        this.sizes.add(blockSizeOf(lengthOf(sketch)));
        for (let at = HEADER; at < sketch.length; at += 2) {
          const hash = unpack(sketch, at);
          setBit(this.#words, hash);
          setBit(this.#words, rehashed(hash));
          setBit(this.#words, rehashed(rehashed(hash)));
        }
      }
    return this;
  }

  /** Visits the stretches of a body that may be blocks, size by size. They begin at most one block after `until`. */
  search(body: Prefixes, visit: (hash: number, start: number) => void, until = body.length): void {
    const [words, length] = [this.#words, body.length - 1];
    for (const size of this.sizes) {
      if (!mayBeIn(length, size)) continue;
      const power = powerFor(size);
      for (let start = 0, last = Math.min(length - size, until + size); start <= last; start++) {
        const hash = hashAt(body, start, size, power);
        if (hasBit(words, hash) && hasBit(words, rehashed(hash)) && hasBit(words, rehashed(rehashed(hash))))
          visit(hash, start);
      }
    }
  }
}

const rehashed = (hash: number): number => Math.imul(hash, 0x9e3779b1);
const hasBit = (words: Int32Array, hash: number): boolean =>
  (((words[hash >>> 17] as number) >>> (hash >>> 12)) & 1) === 1;
function setBit(words: Int32Array, hash: number): void {
  words[hash >>> 17] = (words[hash >>> 17] as number) | (1 << (hash >>> 12));
}

/** An old result of less than a block can only come back whole. */
const mayBeIn = (length: number, blockSize: number): boolean =>
  blockSize < MIN_BLOCK_SIZE ? blockSize === length : blockSize <= length;

const filters = once(() => ({ ofLost: new BlockFilter(), ofAll: new BlockFilter() }));
/** What `ofLost` was last made of. A history's stays the same from one compaction to the next. */
let filtered: (readonly ResultSketch[])[] = [];

function mayHaveLostBlock(body: Prefixes, lost: readonly LostResults<unknown>[]): boolean {
  const { ofLost } = filters();
  if (lost.length !== filtered.length || lost.some(({ sketches }, index) => sketches !== filtered[index])) {
    filtered = lost.map(({ sketches }) => sketches);
    ofLost.reset(filtered);
  }
  let mayHave = false;
  const found = (): void => {
    mayHave = true;
  };
  // If most of it was lost, some of its first half was.
  ofLost.search(body, found, body.length >> 1);
  return mayHave;
}

/** `places` may also have hashes that no old block has, which nothing asks for. */
function searchable(body: Prefixes, groups: readonly (readonly ResultSketch[])[]): Searchable {
  const places = new Map<number, number>();
  const repeated = new Set<number>();
  const mayHave = new Uint8Array(1 << 10);
  const filter = filters().ofAll.reset(groups);
  filter.search(body, (hash, start) => {
    if (places.has(hash)) repeated.add(hash);
    else places.set(hash, start);
    mayHave[hash >>> 22] = 1;
  });
  return { length: body.length - 1, body, places, repeated, mayHave };
}

type Range = readonly [start: number, end: number];

const sizeOf = (ranges: readonly Range[]): number => ranges.reduce((sum, [start, end]) => sum + end - start, 0);

/** How the result stands to an old one: as a range of the same text, as a later version of it, or as another text. */
interface Comparison {
  readonly shared: readonly Range[];
  readonly changes: readonly Range[];
  readonly isSameText: boolean;
}

function sharesBlock({ places, mayHave }: Searchable, sketch: ResultSketch): boolean {
  for (let at = HEADER; at < sketch.length; at += 2)
    if (mayHave[sketch.charCodeAt(at) >>> 6] && places.has(unpack(sketch, at))) return true;
  return false;
}

function compare(result: Searchable, sketch: ResultSketch): Comparison {
  const length = lengthOf(sketch);
  const size = blockSizeOf(length);
  const shared: Range[] = [];
  const shifts: number[] = [];
  const sureShifts = new Set(length === result.length ? [0] : []);
  for (let block = 0; block < blockCountOf(sketch); block++) {
    const place = result.places.get(blockHashOf(sketch, block));
    if (place === undefined) continue;
    shared.push([place, place + size]);
    const shift = place - startOf(block, size, length);
    shifts.push(shift);
    if (!result.repeated.has(blockHashOf(sketch, block))) sureShifts.add(shift);
  }
  for (const shift of sureShifts)
    if (agreesAt(result, sketch, shift))
      return { shared: [[Math.max(shift, 0), Math.min(shift + length, result.length)]], changes: [], isSameText: true };

  // What lies between the blocks that were found has changed, and so has what lies beyond them, if a block fits there.
  const [start, end] = [Math.max(shifts[0] as number, 0), Math.min((shifts.at(-1) as number) + length, result.length)];
  const changes: Range[] = [];
  let at = start;
  for (const [from, to] of [...shared, [end, end] as const]) {
    const isCutOff = (at === 0 || from === result.length) && from - at < size;
    if (from > at && !isCutOff) changes.push([at, from]);
    at = to;
  }
  const isSameText = changes.length > 0 && sizeOf(changes) < sizeOf(shared);
  return { shared, changes: isSameText ? changes : [], isSameText };
}

/** Whether the old text, moved by `shift`, is the same as the result wherever that can be checked. */
function agreesAt(result: Searchable, sketch: ResultSketch, shift: number): boolean {
  const length = lengthOf(sketch);
  const size = blockSizeOf(length);
  let checked = 0;
  for (let block = 0; block < blockCountOf(sketch); block++) {
    const start = startOf(block, size, length) + shift;
    if (start < 0 || start + size > result.length) continue;
    if (hashAt(result.body, start, size) !== blockHashOf(sketch, block)) return false;
    checked += size;
  }
  const isIdentical = shift === 0 && length === result.length;
  // Nearly the same stretch is seldom asked for: more likely it has changed at one end.
  const isSameStretch = Math.abs(shift) + Math.abs(shift + length - result.length) < MIN_SHIFT;
  return isIdentical || (!isSameStretch && checked >= Math.min(MIN_OVERLAP, length));
}

/** Gives the number of characters that nothing had claimed yet. */
function claim(claimed: Uint8Array, ranges: readonly Range[]): number {
  let count = 0;
  for (const [start, end] of ranges) {
    for (let at = start; at < end; at++) count += 1 - (claimed[at] as number);
    claimed.fill(1, start, end);
  }
  return count;
}

/**
 * Whether most of a result that has just come is what compactions took, and the context no longer holds.
 * `lost` is oldest first. `held` gives those of the other results in the context.
 */
export function refetched<Compaction>(
  text: string,
  lost: readonly LostResults<Compaction>[],
  held: () => readonly ResultSketch[],
): Refetch<Compaction> | undefined {
  const hashed = lost.length > 0 ? lastingBodyOf(text) : undefined;
  if (!hashed || !mayHaveLostBlock(hashed, lost)) return undefined;
  // A copy, since `held` may hash other texts.
  const body = hashed.slice();
  const length = body.length - 1;
  const mayMatch = (sketch: ResultSketch): boolean => mayBeIn(length, blockSizeOf(lengthOf(sketch)));
  const candidates = [held(), ...lost.map(({ sketches }) => sketches)].map((sketches) => sketches.filter(mayMatch));
  const result = searchable(body, candidates);
  const [kept = [], ...taken] = candidates.map((sketches) => sketches.filter((sketch) => sharesBlock(result, sketch)));
  if (taken.every((sketches) => sketches.length === 0)) return undefined;

  // If this very result was lost, one that is only like it is of another file.
  const own = sketchOfBody(body);
  const wasLostWhole = taken.some((sketches) => sketches.includes(own));
  // Each character counts for the last result that had it.
  const claimed = new Uint8Array(length);
  const isNews = ([start, end]: Range): boolean => !claimed.subarray(start, end).includes(1);
  const counts = lost.map(() => 0);
  for (let index = lost.length; index >= 0; index--)
    for (const sketch of (taken[index] ?? kept).reverse()) {
      const { shared, changes, isSameText } = compare(result, sketch);
      if (wasLostWhole && (changes.length > 0 || !isSameText)) continue;
      // A change that no later result has shown is a reason to read the file, whatever else comes with it.
      if (changes.some(isNews)) return undefined;
      const count = claim(claimed, shared);
      if (index < lost.length && isSameText && sketch[0] === ORDINARY)
        counts[index] = (counts[index] as number) + count;
    }

  const share = counts.reduce((sum, count) => sum + count, 0) / length;
  const most = lost[counts.lastIndexOf(Math.max(...counts))];
  return most && share > 0.5 ? { compaction: most.compaction, share } : undefined;
}
