// Reads an archive's folder as text, for the commands.

import { join, resolve } from 'node:path';
import { once } from '../../base/once.js';
import type { ArchiveScope, ArchiveSearch, ContextItem } from '../../model/archive.js';
import { type PastCompaction, pastCompaction } from '../facts/past-compaction.js';
import { type Header, readEntry, readHeader, readKept, readStored, type StoredFile } from './format.js';
import { foldersIn, isKeptFile, isRef, keptPathOf, namesIn, pathOf, refsIn } from './layout.js';

const FILES_AT_ONCE = 32;

export type Listed = Header & { readonly ref: string };

async function inBatches<Result>(refs: readonly string[], read: (ref: string) => Promise<Result | undefined>) {
  const results: Result[] = [];
  for (let at = 0; at < refs.length; at += FILES_AT_ONCE)
    for (const result of await Promise.all(refs.slice(at, at + FILES_AT_ONCE).map(read)))
      if (result) results.push(result);
  return results;
}

/** Oldest first. One that names another as the one before it comes after that, whatever the clocks said. */
function inOrder<Entry extends Pick<Header, 'compactionId' | 'previousId' | 'archivedAt'>>(entries: Entry[]): Entry[] {
  const byId = new Map(entries.map((entry) => [entry.compactionId, entry]));
  const ordered = new Set<Entry>();
  for (const entry of entries.toSorted((one, other) => one.archivedAt - other.archivedAt)) {
    const chain = new Set<Entry>();
    for (
      let at: Entry | undefined = entry;
      at && !ordered.has(at) && !chain.has(at);
      at = byId.get(at.previousId ?? '')
    )
      chain.add(at);
    for (const each of [...chain].reverse()) ordered.add(each);
  }
  return [...ordered];
}

const isWithin = (scope: ArchiveScope, { conversationId, userId }: ArchiveScope): boolean =>
  (conversationId ?? scope.conversationId) === scope.conversationId && (userId ?? scope.userId) === scope.userId;

export class ArchiveReader {
  readonly #root: string;
  readonly #passOver: (error: Error) => undefined;
  readonly #all = once(() => this.list());

  /** `dir` is the folder that was given to `fileArchive`. */
  constructor(dir: string, onUnreadable: (error: Error) => void) {
    this.#root = resolve(dir, 'archive');
    this.#passOver = (error) => void onUnreadable(error);
  }

  /** Oldest first. */
  async list(where: ArchiveSearch = {}): Promise<Listed[]> {
    const refs: string[][] = [];
    for (const folder of await foldersIn(this.#root, where)) refs.push(await this.#refsIn(folder));
    const listed = await inBatches(refs.flat(), async (ref) => {
      const header = await readHeader(pathOf(this.#root, ref)).catch(this.#passOver);
      return header && isWithin(header, where) ? { ...header, ref } : undefined;
    });
    return inOrder(listed);
  }

  /** By its ref or its whole id, and without its context. */
  async read(refOrId: string): Promise<PastCompaction | undefined> {
    const ref = isRef(refOrId) ? refOrId : (await this.#all()).find((each) => each.compactionId === refOrId)?.ref;
    const entry = ref && (await readEntry(pathOf(this.#root, ref)).catch(this.#passOver));
    return entry ? { ...pastCompaction(entry), ref } : undefined;
  }

  /** The compactions of one owner at a time, oldest first, each with the context that it left. */
  async *byOwner(where: ArchiveSearch = {}): AsyncGenerator<PastCompaction[]> {
    for (const folder of await foldersIn(this.#root, where)) {
      const refs = await this.#refsIn(folder);
      const names = new Set((await namesIn(join(this.#root, folder)).catch(() => [])).filter(isKeptFile));
      const entries = await inBatches(refs, async (ref) => {
        const path = pathOf(this.#root, ref);
        const stored = await readStored(path).catch(this.#passOver);
        if (!stored || !isWithin(stored.header, where)) return undefined;
        const hasKept = names.has(keptPathOf(`${ref.split('/')[1]}.jsonl`));
        const kept = hasKept ? await readKept(keptPathOf(path)).catch(this.#passOver) : undefined;
        return { ...stored.header, ref, items: stored.items, kept: kept?.items ?? [] };
      });
      if (entries.length > 0) yield withContexts(inOrder(entries));
    }
  }

  async #refsIn(folder: string): Promise<string[]> {
    return (await refsIn(this.#root, folder).catch(this.#passOver)) ?? [];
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
