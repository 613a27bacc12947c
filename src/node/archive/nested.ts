// Version 0.1.0 filed a nested history under an `appName` that is no app's: the path of a LangChain node, or the name of
// the agent in ADK's `AgentTool`. Only their items tell such entries from those of another app.

import { fieldsOf, listOf } from '../../base/values.js';
import type { ArchiveEntry, ArchiveScope } from '../../model/archive.js';
import { readEntry, readHeader } from './format.js';
import { folderOf, foldersIn, isEntryFile } from './layout.js';
import { type ArchiveFile, type Folder, passingOver, type Storage } from './storage.js';

const ignore = passingOver();

const isOfLangChain = ({ items }: ArchiveEntry): boolean =>
  items.some(({ item }) => listOf(fieldsOf(item).id)[0] === 'langchain_core');

const isOfAgentTool = ({ items, appName }: ArchiveEntry): boolean =>
  items.some(({ item }) => fieldsOf(item).author === appName);

async function isNestedIn(scope: ArchiveScope, files: readonly ArchiveFile[]): Promise<boolean> {
  for (const file of files) {
    const header = await readHeader(file).catch(ignore);
    if (header && (header.userId !== scope.userId || header.appName === undefined || header.isApp)) return false;
  }
  // LangChain has no apps, and ADK always has one.
  const isNested = scope.appName === undefined ? isOfLangChain : isOfAgentTool;
  for (const file of files) {
    const entry = await readEntry(file).catch(ignore);
    if (entry && entry.conversationId === scope.conversationId && isNested(entry)) return true;
  }
  return false;
}

/** The folders, other than its own, that hold a part of this conversation of this user. */
export async function nestedFoldersOf(storage: Storage, scope: ArchiveScope): Promise<Folder[]> {
  const { conversationId } = scope;
  const nested: Folder[] = [];
  for await (const folder of conversationId === undefined ? [] : foldersIn(storage, { conversationId })) {
    if (folder.name === folderOf(scope)) continue;
    const entries = (await folder.files()).filter(({ name }) => isEntryFile(name));
    if (await isNestedIn(scope, entries)) nested.push(folder);
  }
  return nested;
}
