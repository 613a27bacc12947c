import { guard, reportFault } from '../../base/guard.js';
import { withPlainIds } from '../../base/ids.js';
import type { Archive, ArchiveEntry, ArchiveScope, WriteOptions } from '../../model/archive.js';
import { heldRequests } from '../../sinks/archive/held-requests.js';
import { inBatches } from './batches.js';
import { Deletions } from './deletions.js';
import { encode } from './encode.js';
import { readEntry } from './format.js';
import { deleteInDoubt } from './in-doubt.js';
import { filesOf, KeptFiles } from './kept.js';
import { folderOf, isEntryFile, pathOf, publicRefOf, refOf, refsBehind } from './layout.js';
import { nestedFoldersOf } from './nested.js';
import type { ArchiveOptions } from './options.js';
import { Retention } from './retention.js';
import { search } from './search.js';
import { passingOver, type Storage } from './storage.js';
import { type HandsOver, TAKE_UNWRITTEN, type Unwritten } from './unwritten.js';
import { wordsOf } from './words.js';

const DEFAULT_MAX_ENTRY_BYTES = 32 * 2 ** 20;
/** Each holds its content. Past this many, the storage is too slow for the app, whose memory would only grow. */
const MAX_WAITING = 4096;

export interface StoredArchive extends Archive {
  write(
    entry: ArchiveEntry,
    options?: Pick<WriteOptions, 'signal'> & { readonly startedAt?: undefined },
  ): Promise<string>;
  write(entry: ArchiveEntry, options: WriteOptions): Promise<string | null>;
  /**
   * All three ids must agree, so that no other user's conversation goes with it. Entries with no owner that an earlier
   * release listed it on go too, and a compaction that is under way stores nothing afterwards. Gives the number of entries deleted.
   */
  deleteConversation(conversation: ArchiveScope & { readonly conversationId: string }): Promise<number>;
  /** Applies `maxAgeMs` and `maxTotalBytes` now. Writes do so by themselves from time to time. */
  prune(): Promise<void>;
}

const warn = (error: Error): void => process.emitWarning(error.message, { code: 'OTEL_COMPACTION_ARCHIVE_UNREADABLE' });

/** Roughly, and without copying it. */
function bytesIn(value: unknown): number {
  let bytes = 0;
  for (const words of wordsOf(value, false)) bytes += words.length;
  return bytes;
}

/** Keeps each compaction's loss in a file of its own. */
export function storedArchive(storage: Storage, options: ArchiveOptions): StoredArchive {
  const { maxEntryBytes = DEFAULT_MAX_ENTRY_BYTES, onUnreadable = warn } = options;
  const passOver = passingOver((error) => guard(() => onUnreadable(error)));
  const retention = new Retention(storage, options);
  /** By ref, so that a slow write never lands on top of the one that replaces it. */
  const writes = new Map<string, { readonly done: Promise<unknown>; readonly kept: KeptFiles }>();

  const deletions = new Deletions(storage);

  /** Gives the bytes stored. A deletion is looked for again afterwards, since another process may make one meanwhile. */
  async function storeUnlessDeleted(
    entry: ArchiveEntry,
    startedAt: number,
    kept: KeptFiles,
    context: WriteOptions['context'],
  ): Promise<number> {
    const [folder, entryPath] = [folderOf(entry), pathOf(refOf(entry))];
    const isDeleted = async (): Promise<boolean> => {
      const hasOne = await deletions.hasOneSince(folder, startedAt);
      if (hasOne) kept.take();
      return hasOne;
    };
    if (await isDeleted()) return 0;
    const [own, ...changes] = await filesOf(storage, kept, entry, context);
    const paths = [entryPath];
    try {
      // Only what was removed is nowhere else, and worth the wait for the disk.
      let bytes = await storage.write(entryPath, await encode(own, maxEntryBytes), true);
      for (const change of kept.change(changes)) {
        const [path, file] = change;
        paths.push(path);
        if (file) bytes += await storage.write(path, await encode(file, maxEntryBytes), false);
        else await storage.remove(path);
        kept.made(change);
      }
      if (!(await isDeleted())) return bytes;
    } catch (error) {
      if (!(await isDeleted())) throw error;
    }
    await storage.erase(folder, ({ name }) => paths.includes(`${folder}/${name}`));
    return 0;
  }

  async function write(given: ArchiveEntry, options?: WriteOptions & Unwritten): Promise<string | null> {
    if (writes.size >= MAX_WAITING) throw new Error(`${MAX_WAITING} entries are waiting for the archive already`);
    const startedAt = options?.startedAt ?? Date.now();
    const entry = withPlainIds(given);
    const ref = refOf(entry);
    const turn = { signal: options?.signal, bytes: () => bytesIn([entry.items, options?.context]) };
    // It takes over what the compaction before it kept, so that must be stored first.
    const previous = entry.previousId && writes.get(refOf({ ...entry, compactionId: entry.previousId }));
    const earlier = [writes.get(ref), previous].flatMap((each) => each || []);
    const kept = earlier[0]?.kept ?? new KeptFiles(storage, options?.unwritten);
    const store = (): Promise<number> => {
      kept.waiting.delete(turn);
      return storage.inTurn(() => storeUnlessDeleted(entry, startedAt, kept, options?.context), turn);
    };
    kept.waiting.add(turn);
    const writing = earlier.length > 0 ? Promise.allSettled(earlier.map(({ done }) => done)).then(store) : store();
    writes.set(ref, { done: writing, kept });
    try {
      const bytes = await writing;
      retention.wrote(bytes);
      return bytes === 0 && options?.startedAt !== undefined ? null : publicRefOf(entry);
    } finally {
      if (writes.get(ref)?.done === writing) writes.delete(ref);
    }
  }

  const archive: StoredArchive & HandsOver = {
    write: write as StoredArchive['write'],

    [TAKE_UNWRITTEN]: (entry) => ({ unwritten: writes.get(refOf(withPlainIds(entry)))?.kept.take() }),

    async read(given) {
      const read = (ref: string): Promise<ArchiveEntry | undefined> => readEntry(storage.file(pathOf(ref)));
      for await (const entry of inBatches(refsBehind(storage, given), storage.readsAtOnce, read)) return entry;
      return undefined;
    },

    search: (text, where = {}) => search(storage, text, withPlainIds(where), passOver),

    async deleteConversation(given) {
      const conversation = withPlainIds({ ...given });
      if (!conversation.conversationId)
        throw new TypeError('deleteConversation needs { conversationId }, with userId and appName where it has them');
      heldRequests().deleteConversation(conversation);
      const folder = folderOf(conversation);
      await Promise.allSettled([...writes].filter(([ref]) => ref.startsWith(folder)).map(([, { done }]) => done));
      await deletions.note(folder);
      const nested = (await nestedFoldersOf(storage, conversation)).map(({ name }) => name);
      // Where one part fails, the others are still deleted.
      const erasing = [...[folder, ...nested].map((each) => storage.erase(each)), deleteInDoubt(storage, folder)];
      await Promise.allSettled(erasing);
      const erased = (await Promise.all(erasing)).flat();
      await deletions.sweep().catch(reportFault);
      return erased.filter(isEntryFile).length;
    },

    prune: () => retention.prune(),
  };
  return archive;
}
