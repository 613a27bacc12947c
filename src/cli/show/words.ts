import type { ArchiveEntry, ArchiveScope } from '../../model/archive.js';
import { formatTime } from '../report/format.js';
import { plain } from '../terminal.js';

export const timeOf = (archivedAt: number): string | undefined =>
  Number.isNaN(new Date(archivedAt * 1000).getTime()) ? undefined : formatTime(archivedAt * 1000);

export const ownerOf = ({ conversationId, userId, appName }: ArchiveScope): string =>
  [conversationId && `conversation ${conversationId}`, userId && `user ${userId}`, appName && `app ${appName}`]
    .filter(Boolean)
    .join(', ');

export const headingOf = (entry: Omit<ArchiveEntry, 'items'>): string =>
  [`Compaction ${entry.compactionId}`, ownerOf(entry), timeOf(entry.archivedAt)].filter(Boolean).join(', ');

/** Each of its lines is set off by a bar, so that none can pass for one of ours. */
export const quoted = (text: string, indent: string): string[] =>
  text.split(/\r?\n/).map((line) => `${indent}| ${plain(line.replaceAll('\t', '  '))}`.trimEnd());

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** What `plain` writes in a JSON string is a JSON escape. */
export const jsonLines = (value: unknown): string[] => JSON.stringify(value, undefined, 2).split('\n').map(plain);
