import { setFlagsFromString } from 'node:v8';
import { plain } from '../../base/terminal-text.js';
import { PACKAGE_NAME } from '../../base/version.js';
import { DEFAULT_FOLDER, nextStep, parseCommand, requireFolder } from '../command.js';
import { describePins, PIN_HELP, PIN_OPTION, pinsOf } from '../pins.js';
import { formatCount } from '../report/format.js';
import { say } from '../terminal.js';
import { readEach } from './each-file.js';
import { findTranscripts, usualPlaces } from './files.js';
import { type FileResult, Importer } from './importer.js';
import { AGENT_NAMES } from './kinds.js';
import type { Counts } from './unchanged.js';

const HELP = `Usage: ${PACKAGE_NAME} import [files or folders] [options]

Reads the sessions of coding agents into a recording:
${AGENT_NAMES}.
By default it reads yours, from where each agent keeps them.
Each import adds to the earlier ones, and nothing is counted twice.
Then run: ${PACKAGE_NAME} report

  --archive     Also keep the removed items and the summaries, for \`lost\`,
                \`explain\` and \`show\`. They are conversation content.
  --pin TEXT    ${PIN_HELP}
  --dir FOLDER  Write there in place of ${DEFAULT_FOLDER}
  -h, --help    Show this text

Exit codes: 0 imported, 2 no transcript, a file that could not be read, or a bad
option. The other files are imported all the same.`;

const OPTIONS = {
  archive: { type: 'boolean', default: false },
  pin: PIN_OPTION,
  dir: { type: 'string', default: DEFAULT_FOLDER },
} as const;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, options: OPTIONS, allowPositionals: true }, HELP);
  const { archive, dir } = values;
  requireFolder(dir);
  const places = positionals.length > 0 ? positionals.map((path) => ({ path })) : usualPlaces();
  const paths = places.map(({ path }) => path);
  if (positionals.length === 0) say(`reading ${paths.join(' and ')}`);
  const files = await findTranscripts(places, dir);

  // V8 would let the heap grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=70');
  const importer = new Importer(dir, archive, pinsOf(values.pin));
  const results: FileResult[] = [];
  const isWhole = await readEach(paths, files, async (...file) => void results.push(await importer.add(...file)));
  importer.end();
  if (results.length > 0) console.log(plain(lastLine(results, dir, archive, values.pin !== undefined, importer.pins)));
  return isWhole ? 0 : 2;
}

function lastLine(
  results: readonly FileResult[],
  dir: string,
  isArchiving: boolean,
  hasPins: boolean,
  pins: Importer['pins'],
): string {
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
        ? 'What was lost is in the archive, for lost, show and explain.'
        : 'To read what was lost, import with --archive.'),
    isRepeated && hasPins && 'They were checked again, for the pins.',
    ...describePins(pins),
    hasCompacted && nextStep(dir),
  ];
  return sentences.filter(Boolean).join(' ');
}
