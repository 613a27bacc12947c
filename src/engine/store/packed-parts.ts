// Parts as 48 bytes each and their sketches, where an object would take five times that.

import { DIGEST_KINDS, type DigestKind, type PartDigest } from '../../model/manifest.js';
import type { CompactionItemType } from '../../semconv.js';
import { MAX_MARKS } from '../text/phrases.js';

const TYPES: readonly (CompactionItemType | undefined)[] = [
  undefined,
  'user_message',
  'assistant_message',
  'tool_call',
  'tool_result',
  'reasoning',
  'summary',
  'other',
];

/** In doubles. The hash and the time take one each, and the rest half of one. */
const STRIDE = 6;
/** In place of NaN, which has many bit patterns. */
const UNKNOWN = -1;

const known = (value = UNKNOWN): number => (value === UNKNOWN ? Number.NaN : value);

export interface PackedParts {
  readonly doubles: Float64Array;
  readonly sketches: string;
}

export function packParts(parts: readonly PartDigest[]): PackedParts {
  const doubles = new Float64Array(STRIDE * parts.length);
  const integers = new Int32Array(doubles.buffer);
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index] as PartDigest;
    const at = 2 * STRIDE * index;
    doubles[STRIDE * index] = part.hash;
    doubles[STRIDE * index + 1] = Number.isNaN(part.seenAt) ? UNKNOWN : part.seenAt;
    integers[at + 4] = part.callId;
    integers[at + 5] = part.length;
    integers[at + 6] = Number.isNaN(part.tokens) ? UNKNOWN : Math.round(part.tokens);
    integers[at + 7] =
      +part.startsItem |
      (+part.isSettled << 1) |
      (+part.isInserted << 2) |
      (+part.isUnsent << 3) |
      (+part.isShortened << 4) |
      (+part.isSummarized << 5) |
      (+part.holdsMedia << 6) |
      (+part.isUnsized << 7) |
      (+part.isUnread << 8) |
      (+part.isStored << 9) |
      (DIGEST_KINDS.indexOf(part.kind) << 10) |
      (TYPES.indexOf(part.itemType) << 13) |
      (part.sketch.length << 16);
    for (let mark = 0; mark < part.marks.length; mark++) integers[at + 8 + mark] = part.marks[mark] as number;
  }
  return { doubles, sketches: parts.map(({ sketch }) => sketch).join('') };
}

export function unpackParts({ doubles, sketches }: PackedParts): PartDigest[] {
  const integers = new Int32Array(doubles.buffer);
  const parts: PartDigest[] = [];
  let sketchEnd = 0;
  for (let index = 0; STRIDE * index < doubles.length; index++) {
    const at = 2 * STRIDE * index;
    const bits = integers[at + 7] as number;
    let count = 0;
    while (count < MAX_MARKS && integers[at + 8 + count]) count++;
    // A list that is pushed to takes room for seventeen.
    const marks = new Array<number>(count);
    for (let mark = 0; mark < count; mark++) marks[mark] = integers[at + 8 + mark] as number;
    const sketchStart = sketchEnd;
    sketchEnd += bits >>> 16;
    parts.push({
      hash: doubles[STRIDE * index] as number,
      kind: DIGEST_KINDS[(bits >> 10) & 7] as DigestKind,
      itemType: TYPES[(bits >> 13) & 7],
      callId: integers[at + 4] as number,
      marks,
      length: integers[at + 5] as number,
      tokens: known(integers[at + 6]),
      seenAt: known(doubles[STRIDE * index + 1]),
      startsItem: (bits & 1) !== 0,
      isSettled: (bits & 2) !== 0,
      isInserted: (bits & 4) !== 0,
      isUnsent: (bits & 8) !== 0,
      isShortened: (bits & 16) !== 0,
      isSummarized: (bits & 32) !== 0,
      holdsMedia: (bits & 64) !== 0,
      isUnsized: (bits & 128) !== 0,
      isUnread: (bits & 256) !== 0,
      isStored: (bits & 512) !== 0,
      sketch: sketches.slice(sketchStart, sketchEnd),
    });
  }
  return parts;
}
