// From a file's bytes to the steps of its transcript.

import { createReadStream } from 'node:fs';
import { type Fields, isFields } from '../../base/values.js';
import { ClaudeCodeTranscript } from '../../formats/transcript/claude-code.js';
import { isClaudeCodeRow, isClaudeCodeSessionNote } from '../../formats/transcript/claude-code-rows.js';
import type { Context } from '../../formats/transcript/context.js';
import { isPiHeader, PiTranscript } from '../../formats/transcript/pi.js';
import type { Step, TranscriptReader } from '../../formats/transcript/steps.js';
import { UserError } from '../command.js';
import type { Progress } from '../otlp/progress.js';
import { textOf } from '../otlp/text.js';
import { rowsBeforeFork } from './before-fork.js';
import { whyNoTranscript } from './kinds.js';

/** Twice what a provider takes in one request. A longer line counts as damaged. */
const MAX_LINE_LENGTH = 64 * 2 ** 20;
/** A transcript shows what it is within this many lines that are not its own. */
const MAX_OTHER_LINES = 100;

/** Larger chunks are read more quickly, but outlive the young heap. */
const CHUNK_BYTES = 120 * 2 ** 10;

export class NoTranscript extends UserError {}

/** What could not be read, apart from a torn last line. */
export interface Damage {
  lines: number;
  firstLine?: number;
  isCutGzip?: boolean;
}

function parse(line: string): Fields | undefined {
  try {
    const row: unknown = JSON.parse(line);
    return isFields(row) && !Array.isArray(row) ? row : undefined;
  } catch {
    return undefined;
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

/** `onEnd` is given the context in which the file leaves its main conversation. */
export async function* stepsIn(
  path: string,
  progress: Progress,
  damage: Damage,
  onEnd?: (context: Context | undefined) => void,
): AsyncGenerator<Step> {
  let reader: TranscriptReader | undefined;
  let [number, otherLines, isSession] = [0, 0, false];
  let [firstText, firstRow]: [string, Fields | undefined] = ['', undefined];
  const text = textOf(progress.watch(createReadStream(path, { highWaterMark: CHUNK_BYTES })), (packing) => {
    damage.isCutGzip = packing === 'cut gzip';
  });
  for await (const [lines, isLast] of linesOf(text)) {
    for (const untrimmed of lines) {
      number++;
      // Trimming also takes byte order marks.
      const line = untrimmed.trim();
      if (line === '') continue;
      const row = parse(line);
      if (!reader) {
        firstText ||= line.slice(0, 64);
        firstRow ??= row;
        if (row && isClaudeCodeRow(row)) {
          reader = new ClaudeCodeTranscript();
          for await (const earlier of rowsBeforeFork(path, row)) yield* reader.add(earlier);
        } else if (row && isPiHeader(row)) reader = new PiTranscript();
        else if (row && isClaudeCodeSessionNote(row)) isSession = true;
        else if (++otherLines > MAX_OTHER_LINES) throw new NoTranscript(whyNoTranscript(firstText, firstRow));
      }
      if (row) for (const step of reader?.add(row) ?? []) yield step;
      else if (!isLast && damage.lines++ === 0) damage.firstLine = number;
    }
  }
  if (reader) yield* reader.end();
  else if (!isSession) throw new NoTranscript(whyNoTranscript(firstText, firstRow));
  onEnd?.(reader?.context);
}
