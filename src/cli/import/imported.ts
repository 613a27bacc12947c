// The one recording that all imports into a folder add to. Each transcript has a file in it, which a later import
// replaces whole. Beside that are the hashed keys of its steps, by which a copy of any of them is known.

import { hash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '../../formats/transcript/steps.js';
import { RECORDINGS } from '../command.js';
import { makeRunFolder, namesIn, newRunPath, OWNER_FILE, recordingPath } from '../record/run-folder.js';
import { lockImports } from './lock.js';

const SUFFIX = 'import';
const KEYS = '.keys';
const UNFINISHED = '.unfinished';
const BUFFER_LENGTH = 2 ** 18;

/** `again`: this file recorded it before. `elsewhere`: another place has it, so it is not to be recorded here. */
export type Novelty = 'new' | 'again' | 'elsewhere';

export const digestOf = (text: string): string => hash('sha256', text).slice(0, 24);

/** Keys count only while their recording is there, so deleting that is safe. */
function keysOf(folder: string, name: string): number[] {
  const path = join(folder, name + KEYS);
  if (!existsSync(path) || !existsSync(recordingPath(folder, name))) return [];
  return readFileSync(path, 'utf8').split('\n').filter(Boolean).map(Number);
}

export function importFolderIn(dir: string): string | undefined {
  const name = namesIn(join(dir, RECORDINGS)).findLast((each) => each.endsWith(`-${SUFFIX}`));
  return name && join(dir, RECORDINGS, name);
}

export class Imported {
  readonly folder: string;
  readonly #known = new Set<number>();

  /** The folder gets a new name each time, since `report` reads the newest. */
  constructor(dir: string) {
    lockImports(dir);
    const earlier = importFolderIn(dir);
    this.folder = newRunPath(dir, SUFFIX);
    if (earlier) renameSync(earlier, this.folder);
    makeRunFolder(this.folder);
    for (const name of namesIn(this.folder)) {
      if (name.endsWith(UNFINISHED)) rmSync(join(this.folder, name));
      if (name.endsWith(KEYS)) for (const key of keysOf(this.folder, name.slice(0, -KEYS.length))) this.#known.add(key);
    }
  }

  /** Two files of one conversation may each have steps that the other lacks. They differ in `copy`. */
  open(conversationId: string, copy: number): ImportedFile {
    const name = `${digestOf(conversationId)}-${copy}`;
    return new ImportedFile(this.folder, name, this.#known);
  }
}

/** Nothing of it shows before `commit`, so an import that is interrupted leaves the earlier one whole. */
export class ImportedFile {
  readonly #folder: string;
  readonly #name: string;
  readonly #draft: string;
  readonly #known: Set<number>;
  readonly #earlier: ReadonlySet<number>;
  readonly #recorded = new Set<number>();
  #buffer = '';

  constructor(folder: string, name: string, known: Set<number>) {
    [this.#folder, this.#name, this.#known] = [folder, name, known];
    this.#draft = join(folder, `.${name}${UNFINISHED}`);
    this.#earlier = new Set(keysOf(folder, name));
    writeFileSync(this.#draft, '', OWNER_FILE);
  }

  claim(step: Step): Novelty {
    const keys = step.keys.map((key) => Number.parseInt(digestOf(key).slice(0, 13), 16));
    const isIn = (set: ReadonlySet<number>): boolean => keys.some((key) => set.has(key));
    if (isIn(this.#recorded) || (isIn(this.#known) && !isIn(this.#earlier))) return 'elsewhere';
    for (const key of keys) this.#recorded.add(key);
    return isIn(this.#earlier) ? 'again' : 'new';
  }

  append(lines: string): void {
    this.#buffer += lines;
  }

  /** Apart from `append`, since the core would swallow an error in that. */
  flush(atLength = BUFFER_LENGTH): void {
    if (this.#buffer.length < atLength) return;
    appendFileSync(this.#draft, this.#buffer);
    this.#buffer = '';
  }

  /** Gives `false`, and changes nothing, if the file that it would replace has a step that this one lacks. */
  commit(): boolean {
    for (const key of this.#earlier) if (!this.#recorded.has(key)) return false;
    if (this.#recorded.size === 0) return true;
    this.flush(0);
    const keysDraft = join(this.#folder, `.${this.#name}${KEYS}${UNFINISHED}`);
    writeFileSync(keysDraft, [...this.#recorded].join('\n'), OWNER_FILE);
    renameSync(this.#draft, recordingPath(this.#folder, this.#name));
    renameSync(keysDraft, join(this.#folder, this.#name + KEYS));
    for (const key of this.#recorded) this.#known.add(key);
    return true;
  }

  close(): void {
    rmSync(this.#draft, { force: true });
  }
}
