import { parseArgs } from 'node:util';
import { isRef, isShortRef } from '../../node/archive/layout.js';
import type { ArchiveReader } from '../../node/archive/reader.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import { DEFAULT_FOLDER, UserError } from '../command.js';
import { openArchive } from './open-archive.js';
import { compactionLines, listLines } from './print.js';
import { type Selection, sayNotFound, select } from './selection.js';

const HELP = `Usage: otel-compaction show [ID] [options]

Prints a compaction's summary beside what it removed, from the archive, with lost identifiers and pins marked.
ID is the beginning of a compaction's id, or its archive ref. Without one, it lists them by conversation.

  --dir DIR          The archive's folder, or s3://bucket/prefix (default: ${DEFAULT_FOLDER})
  --conversation ID  Each compaction of this conversation in turn. ID may be a no-id: label
  --user ID          Only this user's

Exit codes: 0 found, 1 not found, 2 no archive or a bad option.`;

const OPTIONS = {
  dir: { type: 'string' },
  conversation: { type: 'string' },
  user: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

const MAX_NAMED = 5;

const print = (compaction: PastCompaction, isFirst = true): void =>
  console.log([...(isFirst ? [] : ['']), ...compactionLines(compaction)].join('\n'));

async function refOf(archive: ArchiveReader, id: string, { where, includes }: Selection): Promise<string | undefined> {
  if (isRef(id) || isShortRef(id)) return id;
  const found = (await archive.listEntries(where))
    .filter(includes)
    .filter(({ compactionId }) => compactionId.startsWith(id));
  const exact = found.find(({ compactionId }) => compactionId === id);
  if (exact || found.length <= 1) return (exact ?? found[0])?.ref;
  const named = found.slice(0, MAX_NAMED).map(({ compactionId }) => compactionId);
  throw new UserError(`${found.length} ids begin with "${id}", such as ${named.join(', ')}. Give more of it.`);
}

/** Each of these three says whether there was anything to print. */
async function showOne(archive: ArchiveReader, id: string, selection: Selection): Promise<boolean> {
  const ref = await refOf(archive, id, selection);
  const compaction = ref && (await archive.read(ref));
  if (compaction) print(compaction);
  return Boolean(compaction);
}

async function showEach(archive: ArchiveReader, { where, includes }: Selection): Promise<boolean> {
  let count = 0;
  for await (const compactions of archive.byOwner(where))
    for (const each of compactions.filter(includes)) print(each, count++ === 0);
  return count > 0;
}

async function list(archive: ArchiveReader, { where }: Selection): Promise<boolean> {
  const entries = await archive.list(where);
  if (entries.length === 0) return false;
  console.log([...listLines(entries)].join('\n'));
  return true;
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: OPTIONS });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  if (positionals.length > 1) throw new UserError('show takes one id: otel-compaction show ID');
  const [id] = positionals;
  const dir = values.dir || DEFAULT_FOLDER;
  const archive = await openArchive(dir);

  const { reader } = archive;
  const selection = await select(archive, values);
  const isWhole = values.conversation !== undefined;
  if (await (id ? showOne(reader, id, selection) : (isWhole ? showEach : list)(reader, selection))) return 0;
  const scope = (values.conversation ?? values.user) === undefined ? '' : ' of that conversation or user';
  await sayNotFound(archive, selection, `The archive in ${dir} has no compaction${id ? ` "${id}"` : ''}${scope}.`);
  return 1;
}
