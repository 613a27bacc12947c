import { defined } from '../../base/defined.js';
import type { ArchiveHit, ArchiveScope, ArchiveSearch } from '../../model/archive.js';
import { readEntry, readHeader } from './format.js';
import { foldersIn, pathOf, refsIn } from './layout.js';
import { nestedFoldersOf } from './nested.js';
import { pacer } from './pace.js';
import { folded, holdsText } from './words.js';

type PassOver = (error: Error) => undefined;

const isWithin = (scope: ArchiveScope, where: ArchiveSearch): boolean =>
  (['conversationId', 'userId', 'appName'] as const).every(
    (field) => scope[field] === where[field] || (!where.exact && where[field] === undefined),
  );

/** By their headers alone, since a copied file has lost its date. */
async function refsNewestFirst(root: string, where: ArchiveSearch, passOver: PassOver): Promise<string[]> {
  const found: { ref: string; archivedAt: number }[] = [];
  const nested = (where.exact && (await nestedFoldersOf(root, where).catch(passOver))) || [];
  for (const folder of [...(await foldersIn(root, where)), ...nested]) {
    for (const ref of (await refsIn(root, folder).catch(passOver)) ?? []) {
      const header = await readHeader(pathOf(root, ref)).catch(passOver);
      if (header && isWithin(nested.includes(folder) ? { ...header, appName: where.appName } : header, where))
        found.push({ ref, archivedAt: header.archivedAt });
    }
  }
  return found.sort((one, other) => other.archivedAt - one.archivedAt).map(({ ref }) => ref);
}

/** Holds one entry at a time, and stops at the limit. */
export async function search(
  root: string,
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

  const pace = pacer();
  for (const ref of await refsNewestFirst(root, where, passOver)) {
    const entry = await readEntry(pathOf(root, ref)).catch(passOver);
    if (!entry) continue;
    const { compactionId, archivedAt, conversationId, userId } = entry;
    const { appName } = where.exact ? where : entry;
    for (const archived of entry.items) {
      if (!(await holdsText(archived.item, needle, pace))) continue;
      hits.push(defined({ ref, compactionId, archivedAt, conversationId, userId, appName, ...archived }));
      if (hits.length === limit) return hits;
    }
  }
  return hits;
}
