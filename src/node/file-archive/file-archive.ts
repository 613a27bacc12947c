import { rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { guard } from '../../base/guard.js';
import { withPlainIds } from '../../base/ids.js';
import type { Archive, ArchiveEntry, ArchiveScope, WriteOptions } from '../../model/archive.js';
import { heldRequests } from '../../sinks/archive/held-requests.js';
import { Deletions } from './deletions.js';
import { removeIfEmpty, writeWhole } from './disk.js';
import { encode } from './encode.js';
import { readEntry } from './format.js';
import { deleteInDoubt } from './in-doubt.js';
import { filesOf } from './kept.js';
import { folderOf, isEntryFile, isRef, pathOf, refOf, refsIn } from './layout.js';
import { nestedFoldersOf } from './nested.js';
import { checkOptions, type FileArchiveOptions } from './options.js';
import { Retention } from './retention.js';
import { search } from './search.js';
import { inTurn } from './turns.js';

const DEFAULT_MAX_ENTRY_BYTES = 32 * 2 ** 20;

export interface FileArchive extends Archive {
  /** It finishes even if it has been given up: a late entry is better than none. */
  write(
    entry: ArchiveEntry,
    options?: Pick<WriteOptions, 'signal'> & { readonly startedAt?: undefined },
  ): Promise<string>;
  write(entry: ArchiveEntry, options: WriteOptions): Promise<string | null>;
  /**
   * All three ids must agree, so that no other user's conversation goes with it. Entries with no owner that may be its
   * own go too, and a compaction that is under way stores nothing afterwards. Gives the number of entries deleted.
   */
  deleteConversation(conversation: ArchiveScope & { readonly conversationId: string }): Promise<number>;
  /** Applies `maxAgeMs` and `maxTotalBytes` now. Writes do so by themselves from time to time. */
  prune(): Promise<void>;
}

const warn = (error: Error): void => process.emitWarning(error.message, { code: 'OTEL_COMPACTION_ARCHIVE_UNREADABLE' });

/** Keeps each compaction's loss in a file of its own under `<dir>/archive`, which the first write makes. */
export function fileArchive(dir: string, options: FileArchiveOptions = {}): FileArchive {
  checkOptions(dir, options);
  const { maxEntryBytes = DEFAULT_MAX_ENTRY_BYTES, onUnreadable = warn } = options;
  const root = resolve(dir, 'archive');
  const retention = new Retention(root, options);
  /** By ref, so that a slow write never lands on top of the one that replaces it. */
  const writes = new Map<string, Promise<unknown>>();

  const deletions = new Deletions(root);

  /** Gives the bytes stored. A deletion is looked for again afterwards, since another process may make one meanwhile. */
  async function storeUnlessDeleted(entry: ArchiveEntry, startedAt: number, options?: WriteOptions): Promise<number> {
    const possibleOwners = options?.possibleOwners?.map((owner) => folderOf(withPlainIds(owner)));
    const folder = folderOf(entry);
    const isDeleted = (): Promise<boolean> => deletions.hasOneSince(possibleOwners ?? [folder], startedAt);
    if (await isDeleted()) return 0;
    const files = await filesOf(root, entry, options?.context, possibleOwners);
    try {
      let bytes = 0;
      for (const [path, file] of files) {
        // Only what was removed is nowhere else, and worth the wait for the disk.
        const isEntry = isEntryFile(basename(path));
        if (file) bytes += await writeWhole(path, await encode(file, maxEntryBytes), isEntry);
        else await rm(path, { force: true });
      }
      if (!(await isDeleted())) return bytes;
    } catch (error) {
      if (!(await isDeleted())) throw error;
    }
    for (const [path] of files) await rm(path, { force: true });
    await removeIfEmpty(join(root, folder));
    return 0;
  }

  async function write(given: ArchiveEntry, options?: WriteOptions): Promise<string | null> {
    const startedAt = options?.startedAt ?? Date.now();
    const entry = withPlainIds(given);
    const ref = refOf(entry);
    const store = (): Promise<number> => inTurn(() => storeUnlessDeleted(entry, startedAt, options));
    // It takes over what the compaction before it kept, so that must be on disk first.
    const previous = entry.previousId && writes.get(refOf({ ...entry, compactionId: entry.previousId }));
    const earlier = [writes.get(ref), previous].filter(Boolean);
    const writing = earlier.length > 0 ? Promise.allSettled(earlier).then(store) : store();
    writes.set(ref, writing);
    try {
      const bytes = await writing;
      retention.wrote(bytes);
      return bytes === 0 && options?.startedAt !== undefined ? null : ref;
    } finally {
      if (writes.get(ref) === writing) writes.delete(ref);
    }
  }

  return {
    write: write as FileArchive['write'],

    read: async (ref) => (isRef(ref) ? readEntry(pathOf(root, ref)) : undefined),

    search: (text, where = {}) =>
      search(root, text, withPlainIds(where), (error) => void guard(() => onUnreadable(error))),

    async deleteConversation(given) {
      const conversation = withPlainIds({ ...given });
      if (!conversation.conversationId)
        throw new TypeError('deleteConversation needs { conversationId }, with userId and appName where it has them');
      heldRequests().deleteConversation(conversation);
      const folder = folderOf(conversation);
      await Promise.allSettled([...writes].filter(([ref]) => ref.startsWith(folder)).map(([, writing]) => writing));
      await deletions.note(folder);
      let count = 0;
      for (const each of [folder, ...(await nestedFoldersOf(root, conversation))]) {
        count += (await refsIn(root, each)).length;
        await rm(join(root, each), { recursive: true, force: true, maxRetries: 2 });
      }
      return count + (await deleteInDoubt(root, folder));
    },

    prune: () => retention.prune(),
  };
}
