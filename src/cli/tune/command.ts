import { join } from 'node:path';
import { PACKAGE_NAME } from '../../base/version.js';
import { DEFAULT_FOLDER, parseCommand, RECORDINGS, UserError } from '../command.js';
import { PRICE_HELP, PRICE_OPTIONS, priceFlagsOf } from '../cost/prices.js';
import { lastRun } from '../otlp/files.js';
import { namesIn } from '../record/run-folder.js';
import { buildReport } from '../report/build.js';
import { collect } from '../report/collector.js';
import { formatCount, INCOMPLETE } from '../report/format.js';
import { printJson } from '../report/json.js';
import { fromSections, paragraph, say, table } from '../terminal.js';
import type { Tuning } from './model.js';
import { tuningsOf } from './tuning.js';
import { COLUMN_KEY, COLUMNS, describeAdvice, describeBill, tableOf, WHY_NO_USAGE } from './words.js';

const HELP = `Usage: ${PACKAGE_NAME} tune [recordings] [options]

Replays your own conversations under other policies, and says what each would
cost and lose. It reads the last recording, and calls no model.

  --threshold TOKENS        Try this threshold, such as 80000 or 80k, in place
                            of round ones. Repeatable
  --conversation ID         Only this conversation
  --json                    Print JSON in place of text
  --dir FOLDER              Where the recordings are, in place of ${DEFAULT_FOLDER}
${PRICE_HELP}

Exit codes: 0 fine, 2 no recording, or a bad option.`;

const OPTIONS = {
  threshold: { type: 'string', multiple: true },
  conversation: { type: 'string' },
  json: { type: 'boolean' },
  dir: { type: 'string', default: DEFAULT_FOLDER },
  ...PRICE_OPTIONS,
} as const;

/** A smaller number was meant as a percentage, or in thousands. */
const MIN_THRESHOLD = 1000;

function parseThreshold(text: string): number {
  const [, digits = '', thousands] = /^(\d{1,3}(?:[,_]\d{3})+|\d+)(k)?$/i.exec(text) ?? [];
  const tokens = Number(digits.replace(/\D/g, '')) * (thousands ? 1000 : 1);
  if (tokens >= MIN_THRESHOLD && Number.isSafeInteger(tokens)) return tokens;
  throw new UserError(`--threshold takes a number of tokens, such as 80000 or 80k, not "${text}"`);
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, options: OPTIONS, allowPositionals: true }, HELP);
  const prices = priceFlagsOf(values);
  const thresholds = values.threshold && [...new Set(values.threshold.map(parseThreshold))].sort((a, b) => a - b);
  const [collector, input] = await collect(positionals, values.dir);
  const { report, courses } = buildReport(collector, input, prices, values.conversation);
  if (courses.length === 0) {
    if (values.conversation !== undefined)
      throw new UserError(`The recording has no model calls of a conversation "${values.conversation}".`);
    throw new UserError(
      collector.log.unsized > 0
        ? `No call in the recording has its input tokens. ${WHY_NO_USAGE}`
        : 'There are no model calls to replay. tune needs a recording, from record, proxy or import.',
    );
  }
  if (positionals.length === 0 && namesIn(join(values.dir, RECORDINGS)).length > 1)
    say(`read the last recording, ${await lastRun(values.dir)}. To read another, name its folder.`);
  if (input.isIncomplete) say(INCOMPLETE);
  const tunings = tuningsOf(courses, collector.log, { prices, thresholds, hasOverflowed: !!report.overall.overflows });
  if (tunings.agents && collector.log.unsized > 0)
    say(`left out ${formatCount(collector.log.unsized, 'call')} whose input tokens are unknown`);
  if (values.json) await printJson(tunings);
  else console.log([...(tunings.agents ?? [tunings]).map(textOf), paragraph(COLUMN_KEY).join('\n')].join('\n\n'));
  return 0;
}

function textOf(tuning: Tuning): string {
  const rows = tableOf(tuning).map(({ cells, note }) => [...cells, note]);
  return fromSections([
    paragraph(describeBill(tuning)),
    ['WHAT SHOULD I SET?', ...describeAdvice(tuning).flatMap((text) => paragraph(text, 2))],
    table([[...COLUMNS, ''], ...rows]),
    ['ASSUMED', ...tuning.assumptions.flatMap((text) => paragraph(`- ${text}`, 2, 2))],
  ]);
}
