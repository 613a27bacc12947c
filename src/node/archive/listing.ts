import type { ArchiveScope, ArchiveSearch } from '../../model/archive.js';
import { inBatches } from './batches.js';
import { type Header, readHeader } from './format.js';
import { pathOf, refsAmong } from './layout.js';
import type { Folder, PassOver, Storage } from './storage.js';

export type Listed = Header & { readonly ref: string };

export const isWithin = (scope: ArchiveScope, where: ArchiveSearch): boolean =>
  (['conversationId', 'userId', 'appName'] as const).every(
    (field) => scope[field] === where[field] || (!where.exact && where[field] === undefined),
  );

/** Of the entries in these folders. */
export function headersIn(
  storage: Storage,
  folders: AsyncIterable<Folder> | Iterable<Folder>,
  atOnce: number,
  passOver: PassOver,
): AsyncGenerator<Listed> {
  async function* refs(): AsyncGenerator<string> {
    for await (const folder of folders) yield* refsAmong(folder, await folder.files().catch(passOver));
  }
  return inBatches(refs(), atOnce, async (ref) => {
    const header = await readHeader(storage.file(pathOf(ref))).catch(passOver);
    return header && { ...header, ref };
  });
}
