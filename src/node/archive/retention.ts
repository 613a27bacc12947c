import { reportFault } from '../../base/guard.js';
import { allOf, inBatches } from './batches.js';
import { foldersIn, isEntryFile, isKeptFile, isTemporaryFile, keptPathOf } from './layout.js';
import type { ArchiveOptions } from './options.js';
import { SizeLimit, type Stored } from './size-limit.js';
import type { Folder, Storage } from './storage.js';

const HOUR_MS = 3_600_000;
/** The share of a limit that may pass between two scans. */
const SLACK = 0.1;

/** An entry with what its compaction kept, or what a killed process left. */
interface Found extends Stored {
  readonly name: string;
  readonly isLeftover: boolean;
}

async function foundIn(folder: Folder): Promise<Found[]> {
  const files = new Map((await folder.files()).map((file) => [file.name, file]));
  const found: Found[] = [];
  for (const [name, file] of files) {
    const isOrphan = isKeptFile(name) && !files.has(name.replace('.kept', '.jsonl'));
    const isLeftover = isTemporaryFile(name) || isOrphan;
    const stats = isLeftover || isEntryFile(name) ? await file.stat() : undefined;
    if (!stats) continue;
    const kept = isLeftover ? undefined : await files.get(keptPathOf(name))?.stat();
    const size = stats.size + (kept?.size ?? 0);
    found.push({ name, path: `${folder.name}/${name}`, size, writtenAt: stats.writtenAt, isLeftover });
  }
  return found;
}

/** Applies the limits on age and total size, behind the writes and never in their way. */
export class Retention {
  readonly #storage: Storage;
  readonly #maxAgeMs: number;
  readonly #maxBytes: number;
  #bytesSinceScan = 0;
  #scannedAt = -Infinity;
  #last: Promise<unknown> = Promise.resolve();
  #waiting: Promise<void> | undefined;

  constructor(storage: Storage, { maxAgeMs = Infinity, maxTotalBytes = Infinity }: ArchiveOptions) {
    this.#storage = storage;
    this.#maxAgeMs = maxAgeMs;
    this.#maxBytes = maxTotalBytes;
  }

  wrote(bytes: number): void {
    if (this.#maxAgeMs === Infinity && this.#maxBytes === Infinity) return;
    this.#bytesSinceScan += bytes;
    this.#pruneIfDue().catch(reportFault);
  }

  /** One scan runs at a time, and at most one waits. */
  prune(): Promise<void> {
    this.#waiting ??= this.#last.then(() => {
      this.#waiting = undefined;
      return this.#scan();
    });
    this.#last = this.#waiting.catch(() => {});
    return this.#waiting;
  }

  async #pruneIfDue(): Promise<void> {
    if (this.#bytesSinceScan > this.#maxBytes * SLACK) return this.prune();
    const intervalMs = Math.min(this.#maxAgeMs * SLACK, HOUR_MS);
    if (Date.now() - this.#scannedAt <= intervalMs) return;
    this.#scannedAt = Date.now();
    if (await this.#storage.claimScan(intervalMs)) await this.prune();
  }

  async #scan(): Promise<void> {
    const now = Date.now();
    this.#bytesSinceScan = 0;
    this.#scannedAt = now;
    // It leaves room for the writes until the next scan.
    const limit = new SizeLimit(this.#maxBytes * (1 - SLACK));
    const faults = await this.#eraseEach((found) => {
      const isExpired = now - found.writtenAt > (found.isLeftover ? HOUR_MS : this.#maxAgeMs);
      if (!isExpired && !found.isLeftover) limit.count(found);
      return isExpired;
    });
    const isOver = limit.excess();
    if (isOver) faults.push(...(await this.#eraseEach((found) => !found.isLeftover && isOver(found))));
    if (faults.length > 0) throw faults[0];
  }

  /** Holds a few folders' names at a time. Gives the faults, since a file that cannot be erased must shield no other. */
  async #eraseEach(isDue: (found: Found) => boolean): Promise<unknown[]> {
    const storage = this.#storage;
    const faults: unknown[] = [];
    await allOf(
      inBatches(foldersIn(storage), storage.readsAtOnce, async (folder) => {
        const due = new Set((await foundIn(folder)).filter(isDue).flatMap(({ name }) => [name, keptPathOf(name)]));
        if (due.size === 0) return;
        await storage
          .erase(folder.name, ({ name }) => due.has(name))
          .catch((fault) => {
            faults[0] ??= fault;
          });
      }),
    );
    return faults;
  }
}
