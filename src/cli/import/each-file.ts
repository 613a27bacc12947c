// Goes through transcripts, and says what is wrong with each. One that cannot be read does not keep the others out.

import { UserError } from '../command.js';
import { Progress } from '../otlp/progress.js';
import { withFileName } from '../otlp/read.js';
import { formatCount } from '../report/format.js';
import { say } from '../terminal.js';
import type { TranscriptFile } from './files.js';
import { type Damage, NoTranscript } from './rows.js';

/** Of the files in a folder that are no transcripts. */
const MAX_NAMED = 3;

/** Where nothing can be written, there is no use in going on. */
function isOfInput(error: unknown, { path }: TranscriptFile): boolean {
  const { code, path: failed } = error as NodeJS.ErrnoException;
  return error instanceof NoTranscript || failed === path || String(code).startsWith('Z_');
}

function problemsOf({ lines, firstLine, isCutGzip }: Damage): string[] {
  const others = lines > 1 ? `, and ${lines - 1} more` : '';
  return [
    ...(lines > 0 ? [`skipped line ${firstLine}, which is no whole JSON object${others}. Counts may be too low`] : []),
    ...(isCutGzip ? ['its gzip is cut short, so the rest of it is missing'] : []),
  ];
}

/** `files` are those found in `paths`. Gives whether all of them that are transcripts, or were named, could be read. */
export async function readEach(
  paths: readonly string[],
  files: readonly TranscriptFile[],
  read: (file: TranscriptFile, progress: Progress, damage: Damage) => Promise<void>,
): Promise<boolean> {
  const progress = new Progress(files.reduce((sum, { bytes }) => sum + bytes, 0));
  // Folders are full of settings and the like, which are not worth a word.
  let [hasFailed, passedOver, otherJson] = [false, 0, 0];
  for (const file of files) {
    try {
      const damage = { lines: 0 };
      await read(file, progress, damage);
      for (const problem of problemsOf(damage)) {
        progress.clear();
        say(`${file.path}: ${problem}`);
      }
    } catch (error) {
      progress.clear();
      if (!isOfInput(error, file)) throw error;
      const { message } = withFileName(error, file.path) as Error;
      if (file.isNamed || !(error instanceof NoTranscript)) {
        hasFailed = true;
        say(message);
      } else if (/\.json$/i.test(file.path)) otherJson++;
      else if (++passedOver <= MAX_NAMED) say(`passed over ${message}`);
    }
  }
  progress.clear();
  if (passedOver > MAX_NAMED) say(`passed over ${formatCount(passedOver - MAX_NAMED, 'more file')} of other kinds`);
  if (passedOver + otherJson === files.length) throw new UserError(`There is no transcript in ${paths.join(' or ')}.`);
  return !hasFailed;
}
