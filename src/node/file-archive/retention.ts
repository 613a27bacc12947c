import { rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { reportFault } from '../../base/guard.js';
import { isTemporaryFile, removeIfEmpty } from './disk.js';
import { foldersIn, isEntryFile, isKeptFile, keptPathOf, namesIn, unlessMissing } from './layout.js';
import type { FileArchiveOptions } from './options.js';

const HOUR_MS = 3_600_000;
/** The share of a limit that may pass between two scans of the folder. */
const SLACK = 0.1;

interface StoredFile {
  readonly path: string;
  readonly size: number;
  readonly ageMs: number;
  readonly isTemporary: boolean;
}

async function filesIn(root: string): Promise<StoredFile[]> {
  const now = Date.now();
  const files: StoredFile[] = [];
  for (const folder of await foldersIn(root)) {
    const names = new Set(await namesIn(join(root, folder)));
    for (const name of names) {
      const path = join(root, folder, name);
      const isOrphan = isKeptFile(name) && !names.has(name.replace('.kept', '.jsonl'));
      const isTemporary = isTemporaryFile(name) || isOrphan;
      const stats = isTemporary || isEntryFile(name) ? await stat(path).catch(unlessMissing) : undefined;
      if (!stats?.isFile()) continue;
      const hasKept = !isTemporary && names.has(keptPathOf(name));
      const kept = hasKept ? await stat(keptPathOf(path)).catch(unlessMissing) : undefined;
      files.push({ path, size: stats.size + (kept?.size ?? 0), ageMs: now - stats.mtimeMs, isTemporary });
    }
  }
  return files;
}

/** Applies the limits on age and total size, behind the writes and never in their way. */
export class Retention {
  readonly #root: string;
  readonly #maxAgeMs: number;
  readonly #maxBytes: number;
  #bytesSinceScan = 0;
  #scannedAt = -Infinity;
  #last: Promise<unknown> = Promise.resolve();
  #waiting: Promise<void> | undefined;

  constructor(root: string, { maxAgeMs = Infinity, maxTotalBytes = Infinity }: FileArchiveOptions) {
    this.#root = root;
    this.#maxAgeMs = maxAgeMs;
    this.#maxBytes = maxTotalBytes;
  }

  wrote(bytes: number): void {
    if (this.#maxAgeMs === Infinity && this.#maxBytes === Infinity) return;
    this.#bytesSinceScan += bytes;
    const isDue =
      this.#bytesSinceScan > this.#maxBytes * SLACK ||
      Date.now() - this.#scannedAt > Math.min(this.#maxAgeMs * SLACK, HOUR_MS);
    if (isDue) this.prune().catch(reportFault);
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

  async #scan(): Promise<void> {
    this.#bytesSinceScan = 0;
    this.#scannedAt = Date.now();
    const newestFirst = (await filesIn(this.#root)).sort((one, other) => one.ageMs - other.ageMs);
    let total = 0;
    for (const { path, size, ageMs, isTemporary } of newestFirst) {
      // It leaves room for the writes until the next scan. The newest entry stays, however large it is.
      const isOverSize = total > 0 && total + size > this.#maxBytes * (1 - SLACK);
      if (!isTemporary) total += size;
      if (isTemporary ? ageMs > HOUR_MS : isOverSize || ageMs > this.#maxAgeMs) {
        await rm(keptPathOf(path), { force: true });
        await rm(path, { force: true });
        await removeIfEmpty(dirname(path));
      }
    }
  }
}
