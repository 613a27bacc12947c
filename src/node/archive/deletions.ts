import { setTimeout } from 'node:timers/promises';
import { isFolder } from './layout.js';
import { readNote, type Storage } from './storage.js';

const NOTES = 'deleted';
/** No compaction lasts as long. */
const KEPT_MS = 86_400_000;

/** When each conversation was last deleted, in the storage, since another process may be compacting it just then. */
export class Deletions {
  readonly #storage: Storage;
  #sweptAt = -Infinity;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  async note(folder: string): Promise<void> {
    await this.#storage.write(`${NOTES}/${folder}`, [String(Date.now())], false);
    // A compaction that begins after the deletion must not have its millisecond.
    await setTimeout(2);
  }

  async hasOneSince(folder: string, time: number): Promise<boolean> {
    return ((await readNote(this.#storage.file(`${NOTES}/${folder}`))) ?? -Infinity) >= time;
  }

  /** Clears the old notes, once a day. */
  async sweep(): Promise<void> {
    if (Date.now() - this.#sweptAt <= KEPT_MS) return;
    this.#sweptAt = Date.now();
    await this.#storage.erase(NOTES, async ({ name, stat }) => {
      const stats = isFolder(name.replace(/\..*\.tmp$/, '')) ? await stat() : undefined;
      return stats !== undefined && Date.now() - stats.writtenAt > KEPT_MS;
    });
  }
}
