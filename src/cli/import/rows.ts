// From a file's bytes to its rows of JSON.

import { createReadStream } from 'node:fs';
import { type Fields, isFields } from '../../base/values.js';
import { UserError } from '../command.js';
import type { Progress } from '../otlp/progress.js';
import { textOf } from '../otlp/text.js';

/** Twice what a provider takes in one request. A longer line counts as damaged. */
const MAX_LINE_LENGTH = 64 * 2 ** 20;
const MAX_DOCUMENT_MIB = 256;
/** Larger chunks are read more quickly, but outlive the young heap. */
const CHUNK_BYTES = 120 * 2 ** 10;

export class NoTranscript extends UserError {}

/** What could not be read, apart from a torn last line. */
export interface Damage {
  lines: number;
  firstLine?: number;
  isCutGzip?: boolean;
}

/** A line that is no JSON object is given as its text. */
export type Row = Fields | string;

export const isRow = (row: Row): row is Fields => typeof row !== 'string';

function parse(text: string): Row {
  try {
    const row: unknown = JSON.parse(text);
    return isFields(row) && !Array.isArray(row) ? row : text;
  } catch {
    return text;
  }
}

/** The whole lines of each chunk. The last batch is what follows the last line break. */
async function* linesOf(text: AsyncIterable<string>): AsyncGenerator<[lines: string[], isLast: boolean]> {
  let unfinished = '';
  for await (const chunk of text) {
    const lines = chunk.split('\n');
    lines[0] = unfinished.length > MAX_LINE_LENGTH ? unfinished : unfinished + lines[0];
    unfinished = lines.pop() as string;
    yield [lines, false];
  }
  yield [[unfinished], true];
}

/** A batch at a time. A file whose first line is a lone brace is one document, and so one row. */
export async function* rowsIn(path: string, progress: Progress, damage: Damage): AsyncGenerator<Row[]> {
  let [number, isFirst] = [0, true];
  let document: string | undefined;
  const text = textOf(progress.watch(createReadStream(path, { highWaterMark: CHUNK_BYTES })), (packing) => {
    damage.isCutGzip = packing === 'cut gzip';
  });
  for await (const [lines, isLast] of linesOf(text)) {
    const rows: Row[] = [];
    for (const untrimmed of lines) {
      number++;
      // Trimming also takes byte order marks.
      const line = untrimmed.trim();
      if (line === '') continue;
      if (isFirst && line === '{') document = '';
      isFirst = false;
      if (document !== undefined) {
        document += line;
        continue;
      }
      const row = parse(line);
      rows.push(row);
      if (typeof row === 'string' && !isLast && damage.lines++ === 0) damage.firstLine = number;
    }
    if (document !== undefined && document.length > MAX_DOCUMENT_MIB * 2 ** 20)
      throw new NoTranscript(
        `it is one JSON document of more than ${MAX_DOCUMENT_MIB} MiB, which is the most that is read`,
      );
    yield isLast && document !== undefined ? [parse(document)] : rows;
  }
}
