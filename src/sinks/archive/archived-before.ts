// A transient compaction hides the same old items on each request. Where the last request is not known, as after its
// manifest was evicted, this tells which of them this process has archived already.

import { LRUCache } from 'lru-cache';
import { fingerprint } from '../../engine/parts.js';
import { combine, hashOf } from '../../engine/text/hash.js';
import type { Item } from '../../model/item.js';
import type { Hash } from '../../model/manifest.js';
import type { ConversationRef } from '../../model/observation.js';

const MAX_HISTORIES = 50_000;

const byArchive = new WeakMap<object, LRUCache<Hash, true>>();

/** The items after the longest beginning of `hidden` that an earlier call was given. */
export function notArchivedBefore(
  archive: object,
  owner: ConversationRef | undefined,
  hidden: readonly Item[],
): readonly Item[] {
  const known =
    byArchive.get(archive) ?? new LRUCache<Hash, true>({ maxSize: MAX_HISTORIES, sizeCalculation: () => 1 });
  byArchive.set(archive, known);
  let hash = hashOf(JSON.stringify([owner?.id, owner?.userId, owner?.appName]));
  let archived = 0;
  hidden.forEach((item, index) => {
    hash = combine(hash, fingerprint(item));
    if (known.delete(hash)) archived = index + 1;
  });
  known.set(hash, true);
  return hidden.slice(archived);
}
