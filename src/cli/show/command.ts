import type { ArchiveSearch } from '../../model/archive.js';
import { isRef, isShortRef } from '../../node/archive/layout.js';
import type { ArchiveReader } from '../../node/archive/reader.js';
import { conversationsAmong } from '../../node/facts/conversations.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import { DEFAULT_FOLDER, parseCommand, UserError } from '../command.js';
import { follow } from '../lost/follow.js';
import { openArchive } from './open-archive.js';
import { compactionLines, listLines } from './print.js';
import { ARCHIVE_OPTIONS, describeScope, type Selection, sayNotFound, select } from './selection.js';

const HELP = `Usage: otel-compaction show [ID] [options]

Prints what the user had said, each statement marked kept or dropped, then what took the history's place, then the last
messages that were removed.
ID is the beginning of a compaction's id, or its archive ref. Without one, it lists them by conversation.

  --all              Fold nothing: print every statement, and every removed item whole
  --dir DIR          The archive's folder, or s3://bucket/prefix (default: ${DEFAULT_FOLDER})
  --conversation ID  Each compaction of this conversation in turn. ID may be a no-id: label
  --user ID          Only this user's

Exit codes: 0 found, 1 not found, 2 no archive or a bad option.`;

const OPTIONS = { all: { type: 'boolean', default: false }, ...ARCHIVE_OPTIONS } as const;

const MAX_NAMED = 5;

/** Prints the chosen compactions. What the user had said is followed from the start of each conversation. */
async function print(
  archive: ArchiveReader,
  where: ArchiveSearch,
  chosen: Selection['includes'],
  isWhole: boolean,
  askedId?: string,
): Promise<boolean> {
  let count = 0;
  for await (const compactions of archive.byOwner(where))
    for (const conversation of conversationsAmong(compactions).filter((each) => each.some(chosen))) {
      const { fates } = follow(conversation);
      for (const each of conversation.filter(chosen)) {
        const named = { ...each, compactionId: askedId ?? each.compactionId };
        if (count++ > 0) console.log('');
        console.log([...compactionLines(named, fates.get(each.compactionId) ?? [], isWhole)].join('\n'));
      }
    }
  return count > 0;
}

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

/** These two, and `print`, say whether there was anything to print. */
async function showOne(archive: ArchiveReader, id: string, selection: Selection, isWhole: boolean): Promise<boolean> {
  const ref = await refOf(archive, id, selection);
  const found = ref && (await archive.read(ref));
  if (!found) return false;
  const { conversationId, userId, appName, compactionId, sourceId } = found;
  // Of a live entry and its imported twin, only one is read, which may not be the one that was asked for.
  const isSame = (each: Pick<PastCompaction, 'compactionId' | 'sourceId'>): boolean =>
    each.compactionId === compactionId || (sourceId !== undefined && each.sourceId === sourceId);
  return print(archive, { conversationId, userId, appName, exact: true }, isSame, isWhole, compactionId);
}

async function list(archive: ArchiveReader, { where }: Selection): Promise<boolean> {
  const entries = await archive.list(where);
  if (entries.length === 0) return false;
  console.log([...listLines(entries)].join('\n'));
  return true;
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, allowPositionals: true, options: OPTIONS }, HELP);
  if (positionals.length > 1) throw new UserError('show takes one id: otel-compaction show ID');
  const [id] = positionals;
  const dir = values.dir || DEFAULT_FOLDER;
  const archive = await openArchive(dir);

  const { reader } = archive;
  const selection = await select(archive, values);
  const shown = id
    ? showOne(reader, id, selection, values.all)
    : values.conversation === undefined
      ? list(reader, selection)
      : print(reader, selection.where, selection.includes, values.all);
  if (await shown) return 0;
  const scope = describeScope(values);
  await sayNotFound(archive, selection, `The archive in ${dir} has no compaction${id ? ` "${id}"` : ''}${scope}.`);
  return 1;
}
