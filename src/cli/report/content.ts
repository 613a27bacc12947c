// What `--with-content` reads from the archive for the page.

import type { PastCompaction } from '../../node/facts/past-compaction.js';
import type { ArchiveReader } from '../../node/file-archive/reader.js';
import type { Compaction, Report } from './model.js';
import { sum } from './values.js';

export interface Contents {
  readonly entries: ReadonlyMap<Compaction, PastCompaction>;
  /** Applied compactions that the archive has no entry for. */
  readonly missing: number;
  /** Applied compactions that were not looked up, since the page was full. */
  readonly leftOut: number;
}

/** Beyond these, a browser takes seconds to open or search the page. */
const MAX_CHARACTERS = 20_000_000;
const MAX_ITEMS = 50_000;

/** The worst conversations come first, so it is the best that are left out. */
export async function readContents({ conversations }: Report, archive: ArchiveReader): Promise<Contents> {
  const entries = new Map<Compaction, PastCompaction>();
  let [missing, leftOut, characters, items] = [0, 0, 0, 0];
  for (const { id, compactions } of conversations) {
    for (const compaction of compactions) {
      const isApplied = compaction.outcome === 'applied';
      if (characters > MAX_CHARACTERS || items > MAX_ITEMS) {
        leftOut += Number(isApplied);
        continue;
      }
      const key = compaction.archiveRef ?? (isApplied ? compaction.id : undefined);
      const entry = key && (await archive.read(key));
      // Another conversation may have used the same compaction id.
      if (entry && (entry.conversationId ?? id) === (id ?? entry.conversationId)) {
        entries.set(compaction, entry);
        items += entry.removed.length;
        characters += sum([entry.summary?.length ?? 0, ...entry.removed.map(({ text }) => text.length)]);
      } else if (isApplied && compaction.itemsNewlyRemoved !== 0) missing++;
    }
  }
  return { entries, missing, leftOut };
}
