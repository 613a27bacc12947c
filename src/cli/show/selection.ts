// What --conversation and --user select in an archive.

import { NO_ID_PREFIX, noIdLabel } from '../../base/no-id-label.js';
import type { ArchiveEntry, ArchiveSearch } from '../../model/archive.js';
import { ArchiveReader } from '../../node/archive/reader.js';
import { conversationsAmong } from '../../node/facts/conversations.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import { say } from '../terminal.js';
import type { OpenArchive } from './open-archive.js';

/** Those of every command that reads an archive. */
export const ARCHIVE_OPTIONS = {
  dir: { type: 'string' },
  conversation: { type: 'string' },
  user: { type: 'string' },
} as const;

export interface Flags {
  readonly dir?: string | undefined;
  readonly conversation?: string | undefined;
  readonly user?: string | undefined;
}

export interface Selection {
  readonly where: ArchiveSearch;
  /** Conversations with no id share a scope, so `where` may find more than was selected. */
  includes(entry: Pick<ArchiveEntry, 'compactionId'>): boolean;
}

/** The command's own reading reports the damaged files. */
const listQuietly = ({ storage }: OpenArchive, where: ArchiveSearch) => new ArchiveReader(storage).list(where);

export async function select(archive: OpenArchive, { conversation, user }: Flags): Promise<Selection> {
  const byId = { where: { conversationId: conversation, userId: user }, includes: () => true };
  if (!conversation?.startsWith(NO_ID_PREFIX)) return byId;
  const unnamed = (await listQuietly(archive, { userId: user })).filter((entry) => entry.conversationId === undefined);
  // A report's input may begin later than the archive, or with a compaction that has been pruned.
  const isLabel = (id: string | undefined): boolean => id !== undefined && noIdLabel(id) === conversation;
  const labelled = conversationsAmong(unnamed).find((entries) =>
    entries.some(({ compactionId, previousId }) => isLabel(compactionId) || isLabel(previousId)),
  );
  if (!labelled) return byId;
  const [{ userId, appName }] = labelled;
  const ids = new Set(labelled.map(({ compactionId }) => compactionId));
  return { where: { userId, appName, exact: true }, includes: ({ compactionId }) => ids.has(compactionId) };
}

export async function* selectedConversations(
  { reader }: OpenArchive,
  { where, includes }: Selection,
): AsyncGenerator<[PastCompaction, ...PastCompaction[]]> {
  for await (const owned of reader.byOwner(where)) yield* conversationsAmong(owned.filter(includes));
}

/** For a message that nothing was found. */
export const describeScope = ({ conversation, user }: Flags): string =>
  (conversation ?? user) === undefined ? '' : ' of that conversation or user';

/** Says `notFound`, unless the flags selected nothing in which to look. */
export async function sayNotFound(archive: OpenArchive, { where }: Selection, notFound: string): Promise<void> {
  const { conversationId, userId } = where;
  if ((conversationId ?? userId) === undefined || (await listQuietly(archive, where)).length > 0) return say(notFound);
  const name = conversationId === undefined ? '' : ` "${conversationId}"`;
  const owner = userId === undefined ? '' : ` of user "${userId}"`;
  // It is only suggested, since one user's id may begin another's.
  const longer = (await listQuietly(archive, { userId })).find(
    (each) => conversationId && each.conversationId?.startsWith(conversationId),
  );
  const hint = longer ? `Did you mean "${longer.conversationId}"?` : '"otel-compaction show" lists those that it has.';
  say(`The archive in ${archive.dir} has no conversation${name}${owner}. ${hint}`);
}
