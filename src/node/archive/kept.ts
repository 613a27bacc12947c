// What a compaction kept is stored beside its entry, and moves on to the next compaction of that history: into its
// entry if that removes it, and else beside it. Each item counts the compactions that it has survived. So it is stored
// once, an entry needs no older file, and every context can be put together again.

import { defined } from '../../base/defined.js';
import { groupBy } from '../../base/lists.js';
import type { ArchiveEntry, ContextLeft } from '../../model/archive.js';
import { detailsIn, readKept, readStored, type StoredFile, type StoredItem } from './format.js';
import { textOf } from './item-text.js';
import { keptPathOf, pathOf, publicRefOf, refOf } from './layout.js';
import type { Storage } from './storage.js';

/** A file that cannot be read is left as it is, and must not cost a new entry. */
const ignore = (): undefined => undefined;

/** One without content is to be removed. */
export type Change = readonly [path: string, file: StoredFile | undefined];

const MAX_UNWRITTEN = 64;

/**
 * The kept files of compactions that wait for each other. A window compacts faster than its whole context can be written,
 * so while another is waiting they are handed on in memory.
 */
export class KeptFiles {
  /** The writes that have yet to begin. */
  readonly waiting = new Set<unknown>();
  readonly #storage: Storage;
  readonly #unwritten: Map<string, StoredFile | undefined>;

  constructor(storage: Storage, unwritten: readonly Change[] = []) {
    this.#storage = storage;
    this.#unwritten = new Map(unwritten);
  }

  async read(path: string): Promise<StoredFile | undefined> {
    return this.#unwritten.has(path) ? this.#unwritten.get(path) : readKept(this.#storage.file(path)).catch(ignore);
  }

  /** Gives the changes that are to be made now, with the removals last. */
  change(changes: readonly Change[]): Change[] {
    for (const change of changes) this.#unwritten.set(...change);
    if (this.waiting.size > 0 && this.#unwritten.size < MAX_UNWRITTEN) return [];
    return [...this.#unwritten].sort(([, one], [, other]) => +!one - +!other);
  }

  made([path, file]: Change): void {
    if (this.#unwritten.get(path) === file) this.#unwritten.delete(path);
  }

  /** Gives up the changes that have not been made. */
  take(): Change[] {
    const changes = [...this.#unwritten];
    this.#unwritten.clear();
    return changes;
  }
}

/** An entry's file, and what it changes among the kept files. */
export async function filesOf(
  storage: Storage,
  keptFiles: KeptFiles,
  entry: ArchiveEntry,
  context: ContextLeft | undefined,
): Promise<[file: StoredFile, ...changes: Change[]]> {
  const { compactionId, conversationId, userId, appName, archivedAt, previousId, truncated } = entry;
  const isApp = appName !== undefined || undefined;
  const ids = defined({ compactionId, conversationId, userId, appName, isApp, archivedAt });
  const header = defined({
    ...ids,
    ...detailsIn(entry),
    truncated,
    hasShortRef: publicRefOf(entry) !== refOf(entry) || undefined,
    keptCount: context?.items.length,
    isPartial: context?.isPartial || undefined,
  });
  const path = pathOf(refOf(entry));
  if (!context) return [{ header, items: entry.items }];

  const previousPath = previousId && keptPathOf(pathOf(refOf({ ...entry, compactionId: previousId })));
  const previous = previousPath ? await keptFiles.read(previousPath) : undefined;
  const replaced = await readStored(storage.file(path)).catch(ignore);
  const takenBefore =
    replaced && replaced.header.previousId === previousId
      ? takenBy(replaced, await keptFiles.read(keptPathOf(path)), entry, context)
      : [];

  const waiting = groupBy([...(previous?.items ?? []), ...takenBefore], ({ item }) => item);
  const survivalsOf = (text: string | undefined): number | undefined => {
    const stored = waiting.get(text)?.shift();
    return stored && (stored.survived ?? 0) + 1;
  };
  const items = entry.items.map((item, index) => ({ ...item, survived: survivalsOf(context.lostTexts[index]) }));
  const kept = context.items.map(
    ({ type, text }): StoredItem => ({ fate: 'kept', type, item: text, survived: survivalsOf(text) }),
  );
  const left = [...waiting.values()].flat();

  const files: [StoredFile, Change] = [
    { header, items },
    [keptPathOf(path), kept.length > 0 ? { header: ids, items: kept } : undefined],
  ];
  if (!previousPath || (!previous && left.length === 0)) return files;
  const previousHeader = previous?.header ?? { ...ids, compactionId: previousId };
  return [...files, [previousPath, left.length > 0 ? { header: previousHeader, items: left } : undefined]];
}

/** What an earlier entry of the same compaction took over, as the compaction before had kept it. */
function takenBy(
  replaced: StoredFile,
  kept: StoredFile | undefined,
  { items }: ArchiveEntry,
  { lostTexts }: ContextLeft,
): StoredItem[] {
  const taken = [...replaced.items, ...(kept?.items ?? [])].filter(({ survived }) => survived);
  const texts = new Map(taken.length > 0 ? items.map(({ item }, at) => [JSON.stringify(item), lostTexts[at]]) : []);
  return taken.map(({ item, survived = 1, ...stored }) => ({
    ...stored,
    fate: 'kept',
    item: stored.fate === 'kept' ? item : (texts.get(JSON.stringify(item)) ?? textOf(item)),
    ...(survived > 1 && { survived: survived - 1 }),
  }));
}
