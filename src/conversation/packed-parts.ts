// Parts as 40 bytes each and their sketches, where an object would take four times that.

import type { DigestKind, PartDigest } from '../model/manifest.js';
import type { CompactionItemType } from '../semconv.js';

const KINDS: readonly DigestKind[] = ['user', 'reply', 'call', 'result', 'reasoning', 'summary', 'media', 'other'];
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
const STRIDE = 5;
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
    integers[at + 5] = part.opening;
    integers[at + 6] = part.length;
    integers[at + 7] = Number.isNaN(part.tokens) ? UNKNOWN : Math.round(part.tokens);
    integers[at + 8] = KINDS.indexOf(part.kind) | (TYPES.indexOf(part.itemType) << 4);
    integers[at + 9] =
      +part.startsItem |
      (+part.isNew << 1) |
      (+part.isInserted << 2) |
      (+part.isUnsent << 3) |
      (+part.isShortened << 4) |
      (+part.holdsMedia << 5) |
      (+part.isStored << 6) |
      (part.sketch.length << 8);
  }
  return { doubles, sketches: parts.map(({ sketch }) => sketch).join('') };
}

export function unpackParts({ doubles, sketches }: PackedParts): PartDigest[] {
  const integers = new Int32Array(doubles.buffer);
  const parts: PartDigest[] = [];
  let sketchEnd = 0;
  for (let index = 0; STRIDE * index < doubles.length; index++) {
    const at = 2 * STRIDE * index;
    const types = integers[at + 8] as number;
    const marks = integers[at + 9] as number;
    const sketchStart = sketchEnd;
    sketchEnd += marks >> 8;
    parts.push({
      hash: doubles[STRIDE * index] as number,
      kind: KINDS[types & 15] as DigestKind,
      itemType: TYPES[types >> 4],
      startsItem: (marks & 1) !== 0,
      callId: integers[at + 4] as number,
      opening: integers[at + 5] as number,
      length: integers[at + 6] as number,
      tokens: known(integers[at + 7]),
      seenAt: known(doubles[STRIDE * index + 1]),
      isNew: (marks & 2) !== 0,
      isInserted: (marks & 4) !== 0,
      isUnsent: (marks & 8) !== 0,
      isShortened: (marks & 16) !== 0,
      holdsMedia: (marks & 32) !== 0,
      isStored: (marks & 64) !== 0,
      sketch: sketches.slice(sketchStart, sketchEnd),
    });
  }
  return parts;
}
