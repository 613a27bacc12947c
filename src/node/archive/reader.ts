// Reads an archive as text, for the commands.

import { once } from '../../base/once.js';
import type { ArchiveSearch, ContextItem } from '../../model/archive.js';
import { predecessorsFirst } from '../facts/conversations.js';
import { type PastCompaction, pastCompaction } from '../facts/past-compaction.js';
import { allOf, inBatches } from './batches.js';
import { type Header, readEntry, readKept, readStored, type StoredFile } from './format.js';
import { foldersIn, isRef, keptPathOf, pathOf, prefixOf, publicRefOf, refsAmong } from './layout.js';
import { headersIn, isWithin, type Listed } from './listing.js';
import { type PassOver, passingOver, type Storage } from './storage.js';
import { withoutTwins } from './twins.js';

export const FILES_AT_ONCE = 16;

/** Oldest first. One that names another as the one before it comes after that, whatever the clocks said. */
function inOrder<Entry extends Pick<Header, 'compactionId' | 'previousId' | 'archivedAt'>>(entries: Entry[]): Entry[] {
  const byId = new Map(entries.map((entry) => [entry.compactionId, entry]));
  const oldestFirst = entries.toSorted((one, other) => one.archivedAt - other.archivedAt);
  return predecessorsFirst(oldestFirst, ({ previousId = '' }) => byId.get(previousId));
}

export class ArchiveReader {
  readonly #storage: Storage;
  readonly #passOver: PassOver;
  /** By the id and by the public ref of each entry. */
  readonly #refs = once(async () => {
    const entries = (await this.listEntries()).reverse();
    return new Map(entries.flatMap((each) => [each.compactionId, publicRefOf(each)].map((name) => [name, each.ref])));
  });

  constructor(storage: Storage, onUnreadable?: (error: Error) => void) {
    this.#storage = storage;
    this.#passOver = passingOver(onUnreadable);
  }

  /** Each compaction once, oldest first. */
  async list(where: ArchiveSearch = {}): Promise<Listed[]> {
    return inOrder(withoutTwins(await this.listEntries(where)));
  }

  /** With both of a compaction's entries, where it has two: either id may be asked for. */
  async listEntries(where: ArchiveSearch = {}): Promise<Listed[]> {
    const listed: Listed[] = [];
    for await (const header of headersIn(this.#storage, foldersIn(this.#storage, where), FILES_AT_ONCE, this.#passOver))
      if (isWithin(header, where)) listed.push(header);
    return inOrder(listed);
  }

  /** By its ref or its whole id, and without its context. */
  async read(refOrId: string): Promise<PastCompaction | undefined> {
    const ref = isRef(refOrId) ? refOrId : (await this.#refs()).get(refOrId);
    const entry = ref && (await readEntry(this.#storage.file(pathOf(ref))).catch(this.#passOver));
    return entry ? { ...pastCompaction(entry), ref } : undefined;
  }

  /** The compactions of one owner at a time, oldest first, each with the context that it left. */
  async *byOwner(
    where: ArchiveSearch = {},
    conversationIds?: Iterable<string | undefined>,
  ): AsyncGenerator<PastCompaction[]> {
    const prefixes = conversationIds && new Set([...conversationIds].map(prefixOf));
    for await (const folder of foldersIn(this.#storage, where)) {
      if (prefixes?.has(folder.name.replace(/-.*/, '')) === false) continue;
      const files = (await folder.files().catch(this.#passOver)) ?? [];
      const byPath = new Map(files.map((file) => [`${folder.name}/${file.name}`, file]));
      const loaded = inBatches(refsAmong(folder, files), FILES_AT_ONCE, async (ref) => {
        const stored = await readStored(this.#storage.file(pathOf(ref))).catch(this.#passOver);
        if (!stored || !isWithin(stored.header, where)) return undefined;
        const keptFile = byPath.get(keptPathOf(pathOf(ref)));
        const kept = keptFile && (await readKept(keptFile).catch(this.#passOver));
        return { ...stored.header, ref, items: stored.items, kept: kept?.items ?? [] };
      });
      const entries = await allOf(loaded);
      if (entries.length > 0) yield inOrder(withoutTwins(withContexts(inOrder(entries))));
    }
  }
}

type Loaded = StoredFile['header'] & Record<'items' | 'kept', StoredFile['items']> & { readonly ref: string };

/** Each item goes back into the contexts of the compactions that it survived. */
function withContexts(entries: readonly Loaded[]): PastCompaction[] {
  const byId = new Map<string | undefined, Link>();
  const links = entries.map((entry) => {
    const past = pastCompaction(entry);
    const link: Link = { entry, past, context: [], isCut: false, previous: byId.get(entry.previousId) };
    byId.set(entry.compactionId, link);
    const restore = (item: ContextItem, from: Link | undefined, count: number, isCut: boolean): void => {
      for (let at = from, left = count; at && left > 0; at = at.previous, left--) {
        at.context.push(item);
        at.isCut ||= isCut;
      }
    };
    entry.items.forEach(({ survived = 0, truncated = false }, index) => {
      restore(past.removed[index] as ContextItem, link.previous, survived, truncated);
    });
    for (const { type, item, survived = 0, truncated = false } of entry.kept)
      restore({ type, text: String(item) }, link, survived + 1, truncated);
    return link;
  });
  return links.map(({ entry: { ref, keptCount, isPartial }, past, context, isCut }) => {
    const isWhole = keptCount !== undefined && context.length >= keptCount && !isCut;
    return { ...past, ref, context, gap: isPartial ? 'unreadable' : isWhole ? undefined : 'unrecorded' };
  });
}

interface Link {
  readonly entry: Loaded;
  readonly past: PastCompaction;
  readonly previous: Link | undefined;
  readonly context: ContextItem[];
  isCut: boolean;
}
