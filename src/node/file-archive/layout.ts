import { createHash } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ArchiveScope, ArchiveSearch } from '../../model/archive.js';

const FOLDER = /^[0-9a-f]{16}-[0-9a-f]{32}$/;
const ENTRY_FILE = /^[0-9a-f]{32}\.jsonl$/;

/** Ids reach a path only as hashes. JSON keeps apart ids that differ in a lone surrogate. */
const hash = (ids: (string | undefined)[], length: number): string =>
  createHash('sha256').update(JSON.stringify(ids)).digest('hex').slice(0, length);

/** It comes first in a folder's name, so that a conversation is found without knowing its user. */
const prefixOf = (conversationId: string | undefined): string => hash([conversationId], 16);

export const folderOf = ({ appName, userId, conversationId }: ArchiveScope): string =>
  `${prefixOf(conversationId)}-${hash([appName, userId, conversationId], 32)}`;

export const refOf = (entry: ArchiveScope & { compactionId: string }): string =>
  `${folderOf(entry)}/${hash([entry.compactionId], 32)}`;

export const pathOf = (root: string, ref: string): string => join(root, `${ref}.jsonl`);

/** Beside an entry's file, the one with what its compaction kept. */
export const keptPathOf = (entryPath: string): string => entryPath.replace(/\.jsonl$/, '.kept');

export const isKeptFile = (name: string): boolean => /^[0-9a-f]{32}\.kept$/.test(name);

export const isFolder = (name: string): boolean => FOLDER.test(name);

export const isEntryFile = (name: string): boolean => ENTRY_FILE.test(name);

export function isRef(ref: unknown): ref is string {
  const [folder = '', file, ...rest] = typeof ref === 'string' ? ref.split('/') : [];
  return FOLDER.test(folder) && isEntryFile(`${file}.jsonl`) && rest.length === 0;
}

/** For a `catch`: another process may delete a file at any time. */
export function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
}

export const namesIn = async (folder: string): Promise<string[]> => (await readdir(folder).catch(unlessMissing)) ?? [];

/** The folders that may hold a match. Whatever else is in `root` is not ours. */
export async function foldersIn(root: string, where: ArchiveSearch = {}): Promise<string[]> {
  if (where.exact) return [folderOf(where)];
  const prefix = where.conversationId === undefined ? '' : prefixOf(where.conversationId);
  return (await namesIn(root)).filter((name) => name.startsWith(prefix) && FOLDER.test(name));
}

export const refsIn = async (root: string, folder: string): Promise<string[]> =>
  (await namesIn(join(root, folder))).filter(isEntryFile).map((name) => `${folder}/${name.replace('.jsonl', '')}`);
