// Version 0.1.0 filed a nested history under an `appName` that is no app's: the path of a LangChain node, or the name of
// the agent in ADK's `AgentTool`. Only their items tell such entries from those of another app.

import { fieldsOf, listOf } from '../../base/values.js';
import type { ArchiveEntry, ArchiveScope } from '../../model/archive.js';
import { readEntry, readHeader } from './format.js';
import { folderOf, foldersIn, pathOf, refsIn } from './layout.js';

const ignore = (): undefined => undefined;

const isOfLangChain = ({ items }: ArchiveEntry): boolean =>
  items.some(({ item }) => listOf(fieldsOf(item).id)[0] === 'langchain_core');

const isOfAgentTool = ({ items, appName }: ArchiveEntry): boolean =>
  items.some(({ item }) => fieldsOf(item).author === appName);

async function isNestedIn(scope: ArchiveScope, paths: readonly string[]): Promise<boolean> {
  for (const path of paths) {
    const header = await readHeader(path).catch(ignore);
    if (header && (header.userId !== scope.userId || header.appName === undefined || header.isApp)) return false;
  }
  // LangChain has no apps, and ADK always has one.
  const isNested = scope.appName === undefined ? isOfLangChain : isOfAgentTool;
  for (const path of paths) {
    const entry = await readEntry(path).catch(ignore);
    if (entry && entry.conversationId === scope.conversationId && isNested(entry)) return true;
  }
  return false;
}

/** The folders, other than its own, that hold a part of this conversation of this user. */
export async function nestedFoldersOf(root: string, scope: ArchiveScope): Promise<string[]> {
  const { conversationId } = scope;
  const nested: string[] = [];
  for (const folder of conversationId === undefined ? [] : await foldersIn(root, { conversationId })) {
    if (folder === folderOf(scope)) continue;
    const paths = (await refsIn(root, folder)).map((ref) => pathOf(root, ref));
    if (await isNestedIn(scope, paths)) nested.push(folder);
  }
  return nested;
}
