// What `--with-content` reads from the archive for the page.

import { sum } from '../../base/lists.js';
import { inBatches } from '../../node/archive/batches.js';
import { type ArchiveReader, FILES_AT_ONCE } from '../../node/archive/reader.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import type { Followed } from '../lost/follow.js';
import type { Compaction, Report } from './model.js';

export interface Contents {
  readonly entries: ReadonlyMap<Compaction, PastCompaction>;
  /** The conversation of each, with what became of the user's statements. */
  readonly followed: ReadonlyMap<Compaction, Followed>;
  /** Applied compactions that the archive has no entry for. */
  readonly missing: number;
  /** Applied compactions that were not looked up, since the page was full. */
  readonly leftOut: number;
}

/** Beyond these, a browser takes seconds to open or search the page. */
const MAX_CHARACTERS = 20_000_000;
const MAX_ITEMS = 50_000;

/** The worst conversations come first, so it is the best that are left out. */
export async function readContents(
  { conversations }: Report,
  archive: ArchiveReader,
  followed: Contents['followed'],
): Promise<Contents> {
  const entries = new Map<Compaction, PastCompaction>();
  let [missing, leftOut, characters, items] = [0, 0, 0, 0];
  const isFull = (): boolean => characters > MAX_CHARACTERS || items > MAX_ITEMS;
  const all = conversations.flatMap(({ id, compactions }) => compactions.map((compaction) => ({ id, compaction })));
  const lookedUp = inBatches(all, FILES_AT_ONCE, async ({ id, compaction }) => {
    const isApplied = compaction.outcome === 'applied';
    const key = compaction.archiveRef ?? (isApplied ? compaction.id : undefined);
    return { id, compaction, isApplied, entry: key && !isFull() ? await archive.read(key) : undefined };
  });
  for await (const { id, compaction, isApplied, entry } of lookedUp) {
    if (isFull()) {
      leftOut += Number(isApplied);
      continue;
    }
    // Another conversation may have used the same compaction id.
    if (entry && (entry.conversationId ?? id) === (id ?? entry.conversationId)) {
      entries.set(compaction, entry);
      items += entry.removed.length;
      characters += sum([entry.summary?.length ?? 0, ...entry.removed.map(({ text }) => text.length)]);
    } else if (isApplied && compaction.itemsNewlyRemoved !== 0) missing++;
  }
  return { entries, followed, missing, leftOut };
}
