import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type ArchiveEntry, type FileArchiveOptions, fileArchive } from '../../src/node/index.js';

export function scratch(options?: FileArchiveOptions) {
  const dir = mkdtempSync(join(tmpdir(), 'archive-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return {
    dir,
    archive: fileArchive(dir, options),
    pathOf: (ref: string) => join(dir, 'archive', `${ref}.jsonl`),
    files: (ending = '.jsonl') =>
      readdirSync(dir, { recursive: true, encoding: 'utf8' })
        .filter((name) => name.endsWith(ending))
        .map((name) => join(dir, name)),
  };
}

let entries = 0;
/** Each is newer than the last. */
export const entryOf = (items: unknown[], fields: Partial<ArchiveEntry> = {}): ArchiveEntry => ({
  compactionId: `compaction-${++entries}`,
  conversationId: 'chat',
  archivedAt: 1_700_000_000 + entries,
  items: items.map((item) => ({ fate: 'removed', type: 'other', item })),
  ...fields,
});

export const itemsOf = (entry: ArchiveEntry | undefined) => entry?.items.map(({ item }) => item);
