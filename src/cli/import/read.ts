// From a file's rows to the steps of its transcript, whichever agent wrote it.

import { CLAUDE_CODE } from '../../formats/transcript/claude-code.js';
import { isClaudeCodeSessionNote } from '../../formats/transcript/claude-code-rows.js';
import { CODEX } from '../../formats/transcript/codex.js';
import type { Context } from '../../formats/transcript/context.js';
import { TRANSCRIPT_FORMATS } from '../../formats/transcript/index.js';
import type { Step, TranscriptReader } from '../../formats/transcript/steps.js';
import type { Progress } from '../otlp/progress.js';
import { rowsBeforeFork } from './before-fork.js';
import { inheritedRows } from './codex-base.js';
import { whyNoTranscript } from './kinds.js';
import { type Damage, isRow, NoTranscript, type Row, rowsIn } from './rows.js';

/** A transcript shows what it is within this many lines, apart from Claude Code's notes. */
const MAX_UNRECOGNISED = 100;

/** `onEnd` is given the context in which the file leaves its main conversation. */
export async function* stepsIn(
  path: string,
  progress: Progress,
  damage: Damage,
  onEnd?: (context: Context | undefined) => void,
): AsyncGenerator<Step> {
  let reader: TranscriptReader | undefined;
  const waiting: Row[] = [];
  let notes = 0;
  for await (const rows of rowsIn(path, progress, damage)) {
    for (const row of rows) {
      if (reader) {
        if (isRow(row)) for (const step of reader.add(row)) yield step;
        continue;
      }
      waiting.push(row);
      const format = isRow(row) && TRANSCRIPT_FORMATS.find((each) => each.recognises(row));
      if (format) {
        reader = format.open();
        if (format === CLAUDE_CODE) for await (const earlier of rowsBeforeFork(path, row)) yield* reader.add(earlier);
        for (const each of waiting.splice(0).filter(isRow)) yield* reader.add(each);
        if (format === CODEX) for await (const earlier of inheritedRows(path, row)) yield* reader.add(earlier);
      } else if (isRow(row) && isClaudeCodeSessionNote(row)) notes++;
      else if (waiting.length - notes > MAX_UNRECOGNISED) throw new NoTranscript(whyNoTranscript(waiting));
    }
  }
  if (reader) yield* reader.end();
  else if (notes === 0 || waiting.filter(isRow).length > notes) throw new NoTranscript(whyNoTranscript(waiting));
  onEnd?.(reader?.context);
}
