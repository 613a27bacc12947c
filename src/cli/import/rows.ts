// From a file's bytes to its rows of JSON.

import { createReadStream } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { parseJson } from '../../base/json.js';
import { type Fields, isFields } from '../../base/values.js';
import { UserError } from '../command.js';
import type { Progress } from '../otlp/progress.js';
import { utf8Of } from '../otlp/text.js';

/** Twice what a provider takes in one request. A longer line counts as damaged. */
const MAX_LINE_LENGTH = 64 * 2 ** 20;
const MAX_DOCUMENT_MIB = 256;
/** Larger chunks are read more quickly, but outlive the young heap. */
const CHUNK_BYTES = 120 * 2 ** 10;
const NEWLINE = 0x0a;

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
  const row = parseJson(text);
  return isFields(row) && !Array.isArray(row) ? row : text;
}

/** The whole lines of each chunk. The last batch is what follows the last line break. */
async function* linesOf(bytes: AsyncIterable<Buffer>): AsyncGenerator<[lines: string[], isLast: boolean]> {
  const decoder = new StringDecoder();
  let unfinished = '';
  const continued = (text: string): string => (unfinished.length > MAX_LINE_LENGTH ? unfinished : unfinished + text);
  for await (const chunk of bytes) {
    const lines: string[] = [];
    let start = 0;
    // Line by line, since one character beyond ASCII slows the decoding and parsing of all that is decoded with it.
    for (let end = chunk.indexOf(NEWLINE); end !== -1; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      lines.push(continued(decoder.end(chunk.subarray(start, end))));
      unfinished = '';
    }
    unfinished = continued(decoder.write(chunk.subarray(start)));
    yield [lines, false];
  }
  yield [[unfinished], true];
}

/** A batch at a time. A file whose first line is a lone brace is one document, and so one row. */
export async function* rowsIn(path: string, progress: Progress, damage: Damage): AsyncGenerator<Row[]> {
  let [number, isFirst] = [0, true];
  let document: string | undefined;
  const bytes = utf8Of(progress.watch(createReadStream(path, { highWaterMark: CHUNK_BYTES })), (packing) => {
    damage.isCutGzip = packing === 'cut gzip';
  });
  for await (const [lines, isLast] of linesOf(bytes)) {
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
