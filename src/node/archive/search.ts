import { defined } from '../../base/defined.js';
import type { ArchiveHit, ArchiveSearch } from '../../model/archive.js';
import { inBatches } from './batches.js';
import { readEntry } from './format.js';
import { foldersIn, pathOf, publicRefOf } from './layout.js';
import { headersIn, isWithin, type Listed } from './listing.js';
import { nestedFoldersOf } from './nested.js';
import { pacer } from './pace.js';
import type { PassOver, Storage } from './storage.js';
import { withoutTwins } from './twins.js';
import { finderOf, folded, sieveFor } from './words.js';

/** An entry may be large. */
const MAX_ENTRIES_HELD = 4;

/** Without the summary, since those of all entries are held at once. */
const idsOf = ({ summary, added, lostIdentifiers, unsummarized, ...ids }: Listed): Listed => ids;

/** By their headers alone, since a copied file has lost its date. */
async function newestFirst(storage: Storage, where: ArchiveSearch, passOver: PassOver): Promise<Listed[]> {
  const nested = (where.exact && (await nestedFoldersOf(storage, where).catch(passOver))) || [];
  const found: Listed[] = [];
  for await (const header of headersIn(storage, foldersIn(storage, where), storage.readsAtOnce, passOver))
    if (isWithin(header, where)) found.push(idsOf(header));
  for await (const header of headersIn(storage, nested, storage.readsAtOnce, passOver))
    if (isWithin({ ...header, appName: where.appName }, where)) found.push(idsOf(header));
  return withoutTwins(found).sort((one, other) => other.archivedAt - one.archivedAt);
}

/** Holds a few entries at a time, and stops at the limit. */
export async function search(
  storage: Storage,
  text: string,
  where: ArchiveSearch,
  passOver: PassOver,
): Promise<ArchiveHit[]> {
  const { limit = Infinity } = where;
  if (typeof text !== 'string') throw new TypeError('search needs the text to look for, as a string');
  if (!(limit === Infinity || (Number.isInteger(limit) && limit >= 0)))
    throw new TypeError('search: limit must be a whole number, 0 or more');
  const needle = folded(text);
  const hits: ArchiveHit[] = [];
  if (needle === '' || limit === 0) return hits;

  const holds = finderOf(needle, pacer());
  const mayHold = sieveFor(needle);
  const headers = await newestFirst(storage, where, passOver);
  const entries = inBatches(headers, Math.min(storage.readsAtOnce, MAX_ENTRIES_HELD), async ({ ref, hasShortRef }) => {
    const entry = await readEntry(storage.file(pathOf(ref)), mayHold).catch(passOver);
    return entry && { ref: hasShortRef ? publicRefOf(entry) : ref, entry };
  });
  for await (const { ref, entry } of entries) {
    const { compactionId, archivedAt, conversationId, userId } = entry;
    const { appName } = where.exact ? where : entry;
    for (const archived of entry.items) {
      if (!(await holds(archived.item))) continue;
      hits.push(defined({ ref, compactionId, archivedAt, conversationId, userId, appName, ...archived }));
      if (hits.length === limit) return hits;
    }
  }
  return hits;
}
