// A session that is resumed as a fork begins at its parent's last compaction. Only the parent's file has what that lost.

import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Fields, fieldsOf } from '../../base/values.js';
import { isBoundary } from '../../formats/transcript/claude-code-rows.js';
import { claudeRuntime } from '../../node/claude-runtime.js';

/** A summary ends by naming the file of the session that was compacted. */
const NAMED_FILE = /read the full transcript at: .*?([\w-]+\.jsonl)/g;

async function parentOf(path: string): Promise<string | undefined> {
  for await (const { row } of claudeRuntime.readRows(path, 0)) {
    if (row.isCompactSummary !== true) continue;
    const name = [...JSON.stringify(fieldsOf(row.message).content ?? '').matchAll(NAMED_FILE)].at(-1)?.[1];
    const parent = name && name !== basename(path) ? join(dirname(path), name) : undefined;
    return parent && existsSync(parent) ? parent : undefined;
  }
  return undefined;
}

async function has(path: string, { uuid }: Fields): Promise<boolean> {
  for await (const { row } of claudeRuntime.readRows(path, 0)) if (row.uuid === uuid) return true;
  return false;
}

/** The rows that led to a file's first row, as a fork that copies them all would have them. */
export async function* rowsBeforeFork(path: string, first: Fields): AsyncGenerator<Fields> {
  const parent = isBoundary(first) ? await parentOf(path) : undefined;
  if (!parent || !(await has(parent, first))) return;
  for await (const { row } of claudeRuntime.readRows(parent, 0)) {
    if (row.uuid === first.uuid) return;
    yield { ...row, sessionId: first.sessionId };
  }
}
