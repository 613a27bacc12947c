import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isTemporaryFile, removeIfEmpty } from './disk.js';
import { readHeader } from './format.js';
import { folderOf, isEntryFile, isKeptFile, namesIn } from './layout.js';

/** Deletes the entries with no owner that may be of the conversation in `folder`. Gives their number. */
export async function deleteInDoubt(root: string, folder: string): Promise<number> {
  const ownerless = join(root, folderOf({}));
  let count = 0;
  for (const name of await namesIn(ownerless)) {
    // What a killed process left half written holds the conversation too.
    if (!isEntryFile(name) && !isKeptFile(name) && !isTemporaryFile(name)) continue;
    const path = join(ownerless, name);
    const header = await readHeader(path).catch(unlessDamaged);
    if (!header?.possibleOwners?.includes(folder)) continue;
    await rm(path, { force: true });
    if (isEntryFile(name)) count++;
  }
  if (count > 0) await removeIfEmpty(ownerless);
  return count;
}

/** A damaged header names nobody, but a disk that fails must not pass for a finished deletion. */
function unlessDamaged(error: Error): undefined {
  if ((error.cause as NodeJS.ErrnoException | undefined)?.code) throw error;
}
