import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { keepOutOfGit, OWNER_FILE, OWNER_FOLDER } from './disk.js';
import { isFolder, namesIn, unlessMissing } from './layout.js';

/** No compaction lasts as long. */
const KEPT_MS = 86_400_000;

/** When each conversation was last deleted, on disk, since another process may be compacting it just then. */
export class Deletions {
  readonly #dir: string;
  #sweptAt = -Infinity;

  constructor(root: string) {
    this.#dir = join(root, 'deleted');
  }

  async note(folder: string): Promise<void> {
    await mkdir(this.#dir, { recursive: true, mode: OWNER_FOLDER });
    await keepOutOfGit(this.#dir);
    await writeFile(join(this.#dir, folder), String(Date.now()), { mode: OWNER_FILE });
    // A compaction that begins after the deletion must not have its millisecond.
    await setTimeout(2);
    if (Date.now() - this.#sweptAt > KEPT_MS) await this.#sweep();
  }

  async hasOneSince(folders: readonly string[], time: number): Promise<boolean> {
    for (const folder of folders) if (await this.#isDeletedSince(folder, time)) return true;
    return false;
  }

  async #isDeletedSince(folder: string, time: number): Promise<boolean> {
    const deletedAt = await readFile(join(this.#dir, folder), 'utf8').catch(unlessMissing);
    // It is empty while it is being written.
    return deletedAt !== undefined && Number(deletedAt || Date.now()) >= time;
  }

  async #sweep(): Promise<void> {
    this.#sweptAt = Date.now();
    for (const name of (await namesIn(this.#dir)).filter(isFolder)) {
      const path = join(this.#dir, name);
      const stats = await stat(path).catch(unlessMissing);
      if (stats && Date.now() - stats.mtimeMs > KEPT_MS) await rm(path, { force: true });
    }
  }
}
