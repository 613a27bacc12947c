import { DEFAULT_FOLDER, parseCommand, UserError } from '../command.js';
import { openArchive } from '../show/open-archive.js';
import { ARCHIVE_OPTIONS, describeScope, sayNotFound, select } from '../show/selection.js';
import { jsonLines } from '../show/words.js';
import { say } from '../terminal.js';
import { linesOf } from './print.js';

const DEFAULT_LIMIT = 20;

const HELP = `Usage: otel-compaction search "text" [options]

Says which compaction removed the text, and prints the items, from the archive.
A summary may have carried it on: "otel-compaction explain" says whether it was lost.
Letter case and white space are ignored. Put -- before a text that starts with -.

  --dir DIR          The archive's folder, or s3://bucket/prefix (default: ${DEFAULT_FOLDER})
  --conversation ID  Only this conversation, by its id or its no-id: label
  --user ID          Only this user
  --limit N          The most items to print, the newest first (default: ${DEFAULT_LIMIT})
  --json             Print the hits as JSON, with whole items

Exit codes: 0 found, 1 not found, 2 no archive or a bad option.`;

const OPTIONS = {
  ...ARCHIVE_OPTIONS,
  limit: { type: 'string' },
  json: { type: 'boolean' },
} as const;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, allowPositionals: true, options: OPTIONS }, HELP);
  const text = positionals.join(' ');
  const dir = values.dir || DEFAULT_FOLDER;
  const limit = Number(values.limit ?? DEFAULT_LIMIT);
  if (text.trim() === '') throw new UserError('search needs the text to look for: otel-compaction search "text"');
  if (!Number.isSafeInteger(limit) || limit < 1)
    throw new UserError(`--limit takes a whole number above 0, not "${values.limit}"`);
  const archive = await openArchive(dir);

  const selection = await select(archive, values);
  const { where, includes } = selection;
  // One more than is printed, to know whether there are more. A label's hits are among others, so it needs them all.
  const found = (await archive.search(text, where.exact ? where : { ...where, limit: limit + 1 })).filter(includes);
  const hits = found.slice(0, limit);
  const lines = values.json ? jsonLines(hits) : linesOf(hits, text);
  for (const line of lines) console.log(line);
  if (found.length > limit) say(`There are more than ${limit}. Raise --limit to see them.`);
  if (hits.length > 0) return 0;
  const scope = describeScope(values);
  await sayNotFound(archive, selection, `No archived item${scope} in ${dir} holds "${text}".`);
  return 1;
}
