// A manifest as lines of text, so that a change of it is a few new lines and some stretches of the old ones.

import { createHash } from 'node:crypto';
import { packParts, unpackParts } from '../../engine/store/packed-parts.js';
import type { Forgotten, Manifest } from '../../model/manifest.js';
import type { StoredManifest } from '../../model/shared-state.js';

/** The first letter of a line. */
const [FIELD, PART, FORGOTTEN, SKETCH, SHOWN] = ['=', 'p', 'f', 's', 'w'];
export const CHECKSUM_LENGTH = 20;
/** JSON has no NaN, which stands for an unknown size. */
const NAN = '\0';

const toJson = (value: unknown): string => JSON.stringify(value, (_, each) => (Number.isNaN(each) ? NAN : each));
const fromJson = (json: string) => JSON.parse(json, (_, each) => (each === NAN ? Number.NaN : each));

/** A sketch is code units, and not valid Unicode. */
const ofSketch = (sketch: string): string => sketch && Buffer.from(sketch, 'utf16le').toString('base64url');
const toSketch = (text: string): string => text && Buffer.from(text, 'base64url').toString('utf16le');

const checksumOf = (text: string): string =>
  createHash('sha256').update(text).digest('base64url').slice(0, CHECKSUM_LENGTH);

function linesOf({ parts, forgotten, ...fields }: Manifest): string[] {
  const packed = Buffer.from(packParts(parts).doubles.buffer);
  const size = packed.length / parts.length;
  return [
    ...parts.map(
      ({ sketch }, index) =>
        `${PART}${packed.toString('base64url', size * index, size * (index + 1))} ${ofSketch(sketch)}`,
    ),
    ...forgotten.flatMap(({ compaction, identifiers, calls, sketches }) => [
      FORGOTTEN + toJson({ compaction, identifiers, calls }),
      ...sketches.map((sketch) => SKETCH + ofSketch(sketch)),
    ]),
    ...Object.entries(fields)
      .flatMap((field) => (field[1] === undefined ? [] : FIELD + toJson(field)))
      .sort(),
  ].map((line) => `\n${line}`);
}

/** Each line begins with its line break. The value is the checksum, and then the lines. */
export function encode(manifest: Manifest): { checksum: string; lines: string[] } {
  const lines = linesOf(manifest);
  return { checksum: checksumOf(lines.join('')), lines };
}

/** The last line, which the checksum leaves out. */
export const lineOfShown = (shown: Int32Array): string =>
  `\n${SHOWN}${Buffer.from(shown.buffer, shown.byteOffset, shown.byteLength).toString('base64url')}`;

/** A copy, since a view of Node's pool would not be aligned. */
const bufferOf = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

/** Gives `undefined` for anything that `encode` did not write. */
export function decode(value: string): StoredManifest | undefined {
  const [body = '', shown] = value.slice(CHECKSUM_LENGTH).split(`\n${SHOWN}`);
  if (checksumOf(body) !== value.slice(0, CHECKSUM_LENGTH)) return undefined;
  const fields: [string, unknown][] = [];
  const packed: Buffer[] = [];
  let sketches = '';
  const forgotten: (Forgotten & { sketches: string[] })[] = [];
  for (const line of body.split('\n')) {
    const [letter, rest] = [line[0], line.slice(1)];
    if (letter === FIELD) fields.push(fromJson(rest));
    else if (letter === FORGOTTEN) forgotten.push({ ...fromJson(rest), sketches: [] });
    else if (letter === SKETCH) forgotten.at(-1)?.sketches.push(toSketch(rest));
    else if (letter === PART) {
      const [numbers = '', sketch = ''] = rest.split(' ');
      packed.push(Buffer.from(numbers, 'base64url'));
      sketches += toSketch(sketch);
    }
  }
  const parts = unpackParts({ doubles: new Float64Array(bufferOf(Buffer.concat(packed))), sketches });
  return {
    manifest: { ...Object.fromEntries(fields), parts, forgotten } as unknown as Manifest,
    shown: shown ? new Int32Array(bufferOf(Buffer.from(shown, 'base64url'))) : undefined,
  };
}
