import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { plain } from '../../base/terminal-text.js';
import { PACKAGE_NAME } from '../../base/version.js';
import { DEFAULT_FOLDER, nextStep, requireFolder, UserError } from '../command.js';
import { Progress } from '../otlp/progress.js';
import { withFileName } from '../otlp/read.js';
import { formatCount } from '../report/format.js';
import { say } from '../terminal.js';
import { findTranscripts, type TranscriptFile, usualFolders } from './files.js';
import { type Counts, type FileResult, Importer } from './importer.js';
import { type Damage, NoTranscript } from './read.js';

const HELP = `Usage: ${PACKAGE_NAME} import [files or folders] [options]

Reads transcripts of Claude Code, the Claude Agent SDK and pi into a recording.
By default it reads your sessions in ~/.claude/projects and ~/.pi/agent/sessions.
Each import adds to the earlier ones, and nothing is counted twice.
Then run: ${PACKAGE_NAME} report

  --archive     Also keep the removed items and the summaries, for \`show\`,
                \`explain\` and \`search\`. They are conversation content.
  --dir FOLDER  Write there in place of ${DEFAULT_FOLDER}
  -h, --help    Show this text

Exit codes: 0 imported, 2 no transcript, a file that could not be read, or a bad
option. The other files are imported all the same.`;

const OPTIONS = {
  archive: { type: 'boolean', default: false },
  dir: { type: 'string', default: DEFAULT_FOLDER },
  help: { type: 'boolean', short: 'h' },
} as const;

/** Of the files in a folder that are no transcripts. */
const MAX_NAMED = 3;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { archive, dir, help } = values;
  if (help) {
    console.log(HELP);
    return 0;
  }
  requireFolder(dir);
  const paths = positionals.length > 0 ? positionals : usualFolders();
  if (positionals.length === 0) say(`reading ${paths.join(' and ')}`);
  const files = await findTranscripts(paths, dir);

  // V8 would let the heap grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=70');
  const importer = new Importer(dir, archive);
  const progress = new Progress(files.reduce((sum, { bytes }) => sum + bytes, 0));
  const results: FileResult[] = [];
  let [hasFailed, passedOver] = [false, 0];
  for (const file of files) {
    try {
      const result = await importer.add(file.path, progress);
      results.push(result);
      for (const problem of problemsOf(result.damage)) tell(progress, `${file.path}: ${problem}`);
    } catch (error) {
      progress.clear();
      if (!isOfInput(error, file)) throw error;
      const { message } = withFileName(error, file.path) as Error;
      if (file.isNamed || !(error instanceof NoTranscript)) {
        hasFailed = true;
        say(message);
      } else if (++passedOver <= MAX_NAMED) say(`passed over ${message}`);
    }
  }
  progress.clear();
  if (passedOver > MAX_NAMED) say(`passed over ${formatCount(passedOver - MAX_NAMED, 'more file')} of other kinds`);
  if (results.length > 0) console.log(plain(lastLine(results, dir, archive)));
  else if (!hasFailed) throw new UserError(`There is no transcript (.jsonl) in ${paths.join(' or ')}.`);
  return hasFailed ? 2 : 0;
}

function tell(progress: Progress, message: string): void {
  progress.clear();
  say(message);
}

/** One file that cannot be read does not keep the others out. Where nothing can be written, there is no use in going on. */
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

function lastLine(results: readonly FileResult[], dir: string, isArchiving: boolean): string {
  const total = (side: 'added' | 'repeated'): Counts => ({
    call: results.reduce((sum, result) => sum + result[side].call, 0),
    compaction: results.reduce((sum, result) => sum + result[side].compaction, 0),
  });
  const inWords = ({ call, compaction }: Counts): string =>
    `${formatCount(call, 'model call')} and ${formatCount(compaction, 'compaction')}`;
  const [added, repeated] = [total('added'), total('repeated')];
  const from = formatCount(results.length, 'transcript');
  const [isNew, isRepeated] = [added, repeated].map(({ call, compaction }) => call + compaction > 0);
  const hasCompacted = added.compaction + repeated.compaction > 0;
  const sentences = [
    isNew || !isRepeated ? `Imported ${inWords(added)} from ${from}.` : `Nothing is new in ${from}.`,
    isRepeated && `${inWords(repeated)} had been imported already.`,
    hasCompacted &&
      (isArchiving
        ? 'What was lost is in the archive, for show and explain.'
        : 'To read what was lost, import with --archive.'),
    hasCompacted && nextStep(dir),
  ];
  return sentences.filter(Boolean).join(' ');
}
