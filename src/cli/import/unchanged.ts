// The files that need not be read again: they are as the last import found them, and all that it wrote is still there.

import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../base/json.js';
import { fieldsOf, listOf } from '../../base/values.js';
import { PACKAGE_VERSION } from '../../base/version.js';
import { ROOT_FOLDER } from '../../node/archive/layout.js';
import { OWNER_FILE } from '../record/run-folder.js';
import type { TranscriptFile } from './files.js';
import { digestOf } from './imported.js';

export type Counts = Record<'call' | 'compaction', number>;

/** In the recording's folder. It is a cache, which may be deleted. */
const NAME = 'files.stamps';

export class UnchangedFiles {
  readonly #archive: string;
  readonly #options: string;
  /** By a hash of each file's path. */
  readonly #files: Record<string, { stamp: string; counts: Counts } | undefined> = {};

  /** `folder` is the earlier import's. `options` are all that changes what an import writes. */
  constructor(dir: string, folder: string | undefined, options: unknown) {
    this.#archive = join(dir, ROOT_FOLDER);
    this.#options = JSON.stringify([PACKAGE_VERSION, options]);
    if (!folder || !existsSync(join(folder, NAME))) return;
    const { files, outputs } = fieldsOf(parseJson(readFileSync(join(folder, NAME), 'utf8')));
    const present = new Set<unknown>(this.#outputsIn(folder));
    if (listOf(outputs).every((name) => present.has(name))) Object.assign(this.#files, files);
  }

  countsOf({ realPath, version }: TranscriptFile): Counts | undefined {
    const known = this.#files[digestOf(realPath)];
    return known?.stamp === digestOf(version + this.#options) ? known.counts : undefined;
  }

  note({ realPath, version }: TranscriptFile, counts: Counts): void {
    this.#files[digestOf(realPath)] = { stamp: digestOf(version + this.#options), counts };
  }

  save(folder: string): void {
    const stamps = { files: this.#files, outputs: this.#outputsIn(folder) };
    writeFileSync(join(folder, NAME), JSON.stringify(stamps), OWNER_FILE);
  }

  #outputsIn(folder: string): string[] {
    return [folder, this.#archive]
      .flatMap((each) => (existsSync(each) ? readdirSync(each, { recursive: true, encoding: 'utf8' }) : []))
      .filter((name) => /\.(?:jsonl|keys)$/.test(name))
      .map(digestOf);
  }
}
