import { noIdLabel } from '../../base/no-id-label.js';
import { plain } from '../../base/terminal-text.js';
import type { ArchiveEntry, ArchiveScope } from '../../model/archive.js';
import type { Chained } from '../../node/facts/conversations.js';
import { formatTime, join } from '../report/format.js';

export const timeOf = (archivedAt: number): string | undefined =>
  Number.isNaN(new Date(archivedAt * 1000).getTime()) ? undefined : formatTime(archivedAt * 1000);

const ownerOf = ({ conversationId, userId, appName }: ArchiveScope): string =>
  join([conversationId && `conversation ${conversationId}`, userId && `user ${userId}`, appName && `app ${appName}`]);

/** The heading of a conversation, from its first compaction. */
export const inConversation = (first: Chained): string =>
  plain(`In ${ownerOf({ ...first, conversationId: first.conversationId || noIdLabel(first.compactionId) })}:`);

export const headingOf = (entry: Omit<ArchiveEntry, 'items'>): string =>
  join([`Compaction ${entry.compactionId}`, ownerOf(entry), timeOf(entry.archivedAt)]);

/** What `plain` writes in a JSON string is a JSON escape. */
export const jsonLines = (value: unknown): string[] => JSON.stringify(value, undefined, 2).split('\n').map(plain);
