import { createHash } from 'node:crypto';
import type { ArchiveScope, ArchiveSearch } from '../../model/archive.js';
import type { Folder, Storage } from './storage.js';

/** Within the folder or the prefix that the user names. */
export const ROOT_FOLDER = 'archive';

const FOLDER = /^[0-9a-f]{16}-[0-9a-f]{32}$/;
const SHORT_REF = /^[0-9a-f]{16}\.[0-9a-f]{32}$/;
const ENTRY_FILE = /^[0-9a-f]{32}\.jsonl$/;

/** Ids reach a path only as hashes. JSON keeps apart ids that differ in a lone surrogate. */
const hash = (ids: (string | undefined)[], length: number): string =>
  createHash('sha256').update(JSON.stringify(ids)).digest('hex').slice(0, length);

/** It comes first in a folder's name, so that a conversation is found without knowing its user. */
export const prefixOf = (conversationId: string | undefined): string => hash([conversationId], 16);

export const folderOf = ({ appName, userId, conversationId }: ArchiveScope): string =>
  `${prefixOf(conversationId)}-${hash([appName, userId, conversationId], 32)}`;

export const refOf = (entry: ArchiveScope & { compactionId: string }): string =>
  `${folderOf(entry)}/${hash([entry.compactionId], 32)}`;

/**
 * The ref that is handed out, and that goes on a span. A folder's name would confirm a guess at the user, so where there is
 * one this names only the conversation and the file.
 */
export const publicRefOf = (entry: ArchiveScope & { compactionId: string }): string =>
  (entry.userId ?? entry.appName) === undefined ? refOf(entry) : refOf(entry).replace(/-.*\//, '.');

export const isShortRef = (ref: unknown): ref is string => typeof ref === 'string' && SHORT_REF.test(ref);

/** The refs that one which was handed out may stand for: one for each user who has a conversation of that id. */
export async function* refsBehind(storage: Storage, ref: unknown): AsyncGenerator<string> {
  if (!isShortRef(ref)) return isRef(ref) ? yield ref : undefined;
  const [prefix = '', file] = ref.split('.');
  for await (const { name } of storage.folders(prefix)) if (isFolder(name)) yield `${name}/${file}`;
}

export const pathOf = (ref: string): string => `${ref}.jsonl`;

/** Beside an entry's file, the one with what its compaction kept. */
export const keptPathOf = (entryPath: string): string => entryPath.replace(/\.jsonl$/, '.kept');

export const isKeptFile = (name: string): boolean => /^[0-9a-f]{32}\.kept$/.test(name);

/** On disk, a file has such a name until it is whole. */
export const isTemporaryFile = (name: string): boolean =>
  /^[0-9a-f]{32}\.(?:jsonl|kept)\.[0-9a-f-]{36}\.tmp$/.test(name);

export const isFolder = (name: string): boolean => FOLDER.test(name);

export const isEntryFile = (name: string): boolean => ENTRY_FILE.test(name);

export function isRef(ref: unknown): ref is string {
  const [folder = '', file, ...rest] = typeof ref === 'string' ? ref.split('/') : [];
  return FOLDER.test(folder) && isEntryFile(`${file}.jsonl`) && rest.length === 0;
}

/** The folders that may hold a match. Whatever else is in the storage is not ours. */
export async function* foldersIn(storage: Storage, where: ArchiveSearch = {}): AsyncGenerator<Folder> {
  if (where.exact) return yield storage.folder(folderOf(where));
  const prefix = where.conversationId === undefined ? '' : prefixOf(where.conversationId);
  for await (const folder of storage.folders(prefix)) if (isFolder(folder.name)) yield folder;
}

export const refsAmong = (folder: Folder, files: readonly { name: string }[] = []): string[] =>
  files.filter(({ name }) => isEntryFile(name)).map(({ name }) => `${folder.name}/${name.replace('.jsonl', '')}`);
