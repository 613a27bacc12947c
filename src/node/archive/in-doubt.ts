import { readHeader } from './format.js';
import { folderOf, isEntryFile, isKeptFile, isTemporaryFile } from './layout.js';
import { passingOver, type Storage } from './storage.js';

/** Releases 0.2 and 0.3 stored entries with a list of possible owners. Deletes those that list `folder`, and gives their names. */
export const deleteInDoubt = (storage: Storage, folder: string): Promise<string[]> =>
  storage.erase(folderOf({}), async (file) => {
    // What a killed process left half written holds the conversation too.
    if (![isEntryFile, isKeptFile, isTemporaryFile].some((is) => is(file.name))) return false;
    const header = await readHeader(file).catch(unlessDamaged);
    return header?.possibleOwners?.includes(folder) ?? false;
  });

/** A damaged header names nobody, but a file that cannot be read must not pass for a finished deletion. */
const unlessDamaged = passingOver((error) => {
  if ((error.cause as NodeJS.ErrnoException | undefined)?.code) throw error;
});
