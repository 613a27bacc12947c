import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { PACKAGE_NAME } from '../../base/version.js';
import { isS3Url } from '../../node/archive/options.js';
import { DEFAULT_FOLDER, parseCommand, UserError } from '../command.js';
import { PRICE_HELP, PRICE_OPTIONS, priceFlagsOf } from '../cost/prices.js';
import { hasArchive, openArchive } from '../show/open-archive.js';
import { say } from '../terminal.js';
import { tuningsOf } from '../tune/tuning.js';
import { buildReport } from './build.js';
import { collect } from './collector.js';
import { readContents } from './content.js';
import { judge, parseGates } from './gate.js';
import { renderPage } from './html/page.js';
import { printJson } from './json.js';
import type { Report } from './model.js';
import { noteStatements } from './statements.js';
import { renderText } from './text.js';

const HELP = `Usage: ${PACKAGE_NAME} report [files or folders] [options]

Says what went wrong, what was forgotten and whether it paid. It reads OTLP
JSON: the last recording by default, or standard input for "-".

  --conversation ID         Only this conversation, with every compaction
  --json                    Print JSON in place of text
  --html FILE               Also write a page that works offline
  --with-content            Put the removed messages and the summaries on that
                            page, from the archive. It then holds conversations
  --dir FOLDER              Where the recordings and the archive are, in place
                            of ${DEFAULT_FOLDER}. Or s3://bucket/prefix, for the
                            archive alone
  --fail-on KIND            Exit with 1 on a warning (failures and overflows
                            too), miss, failure, overflow, thrashing,
                            summary_unrelated or cache_busted, and with 2 if
                            the input is damaged, or lacks the telemetry or the
                            turns to judge by. Repeatable
${PRICE_HELP}

Exit codes: 0 fine, 1 --fail-on found one, 2 unreadable input, a bad option, or
--fail-on cannot pass.`;

const OWNER_ONLY = 0o600;

const OPTIONS = {
  conversation: { type: 'string' },
  json: { type: 'boolean' },
  html: { type: 'string' },
  'with-content': { type: 'boolean' },
  dir: { type: 'string', default: DEFAULT_FOLDER },
  'fail-on': { type: 'string', multiple: true },
  ...PRICE_OPTIONS,
} as const;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, options: OPTIONS, allowPositionals: true }, HELP);
  const { html, dir, 'with-content': hasContent } = values;
  if (hasContent && html === undefined) throw new UserError('--with-content is for the page: add --html FILE');
  const archive = hasContent || hasArchive(dir) ? await openArchive(dir) : undefined;
  const gates = parseGates(values['fail-on'] ?? []);
  const prices = priceFlagsOf(values);

  const [collector, input] = await collect(positionals, isS3Url(dir) ? DEFAULT_FOLDER : dir);
  if (dir !== DEFAULT_FOLDER) input.dir = dir;
  const followed = archive && (await noteStatements([...collector.spans.values()], archive.reader, !!hasContent));
  // The report replaces what it is made from, and V8 would leave the pages of that half empty.
  setFlagsFromString('--optimize-for-size');
  const { report: whole, courses } = buildReport(collector, input, prices, values.conversation);
  const report = values.conversation === undefined ? whole : only(whole, values.conversation);

  if (values.json) await printJson(report);
  else console.log(renderText(report, report !== whole));
  if (html !== undefined) {
    const contents = hasContent && followed ? await readContents(report, archive.reader, followed) : undefined;
    const question = { prices, hasOverflowed: !!whole.overall.overflows };
    const tunings = courses.length > 0 ? tuningsOf(courses, collector.log, question) : undefined;
    await writePage(html, renderPage(report, contents, tunings), !!contents);
  }
  return judge(report, gates);
}

async function writePage(file: string, page: string, hasContent: boolean): Promise<void> {
  await write(file, page, hasContent).catch(({ code, message }: NodeJS.ErrnoException) => {
    const cause = code === 'ENOENT' ? `there is no folder ${dirname(file)}` : message;
    throw new UserError(`--html cannot write ${file}: ${cause}`);
  });
  say(`wrote ${file}${hasContent ? ', which holds conversations' : ''}`);
}

/** A private file is its owner's alone, as the archive is, even if it was there before. */
async function write(file: string, text: string, isPrivate: boolean): Promise<void> {
  const handle = await open(file, 'w', isPrivate ? OWNER_ONLY : undefined);
  try {
    if (isPrivate && (await handle.stat()).isFile()) await handle.chmod(OWNER_ONLY);
    await handle.writeFile(text);
  } finally {
    await handle.close();
  }
}

function only(report: Report, label: string): Report {
  const labelled = report.conversations.filter((candidate) => candidate.label === label);
  const matches = labelled.length > 0 ? labelled : report.conversations.filter(({ id }) => id === label);
  if (matches.length > 1) {
    const labels = matches.map((match) => match.label).join(', ');
    throw new UserError(`several conversations have the id "${label}". Name one of: ${labels}`);
  }
  const [conversation] = matches;
  if (!conversation) throw new UserError(`the input has no compaction telemetry for a conversation "${label}"`);
  return { ...report, overall: conversation.totals, findings: conversation.findings, conversations: [conversation] };
}
