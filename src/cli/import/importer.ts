import type { Step } from '../../formats/transcript/steps.js';
import { fileArchive } from '../../node/archive/file-archive.js';
import { Progress } from '../otlp/progress.js';
import type { TranscriptFile } from './files.js';
import { Imported, type ImportedFile, importFolderIn } from './imported.js';
import { stepsIn } from './read.js';
import { Replay } from './replay.js';
import type { Damage } from './rows.js';
import { withSizes } from './sizes.js';
import { type Counts, UnchangedFiles } from './unchanged.js';

export interface FileResult {
  /** Its answered calls and its compactions: those that are new, and those that had been imported. */
  readonly added: Counts;
  readonly repeated: Counts;
}

const none = (): Counts => ({ call: 0, compaction: 0 });

/** Adds transcripts to the recording in one folder, which it does not touch before there is something to add. */
export class Importer {
  readonly #dir: string;
  readonly #replay: Replay;
  readonly #unchanged: UnchangedFiles;
  /** Only a reading tells whether a pin matches anything. */
  readonly #hasPins: boolean;
  #imported: Imported | undefined;

  constructor(dir: string, isArchiving: boolean, pinned: readonly string[]) {
    this.#dir = dir;
    this.#replay = new Replay({ archive: isArchiving ? fileArchive(dir) : undefined, pinned });
    this.#unchanged = new UnchangedFiles(dir, importFolderIn(dir), [isArchiving, pinned]);
    this.#hasPins = pinned.length > 0;
  }

  get pins(): Replay['pins'] {
    return this.#replay.pins;
  }

  async add(file: TranscriptFile, progress: Progress, damage: Damage): Promise<FileResult> {
    const known = this.#hasPins ? undefined : this.#unchanged.countsOf(file);
    if (known) {
      this.#imported ??= new Imported(this.#dir);
      return { added: none(), repeated: known };
    }
    const { added, repeated } = await this.#read(file.path, progress, damage);
    const counts = { call: added.call + repeated.call, compaction: added.compaction + repeated.compaction };
    // What is wrong with a file is said each time.
    if (damage.lines === 0 && !damage.isCutGzip) this.#unchanged.note(file, counts);
    return { added, repeated };
  }

  end(): void {
    if (this.#imported) this.#unchanged.save(this.#imported.folder);
  }

  async #read(path: string, progress: Progress, damage: Damage): Promise<FileResult> {
    for (let copy = 0; ; copy++) {
      const steps = copy === 0 ? stepsIn(path, progress, damage) : stepsIn(path, new Progress(0), { lines: 0 });
      const result = await this.#addAs(copy, steps);
      if (copy > 0) progress.clear();
      if (result) return result;
    }
  }

  /** Gives nothing if that copy of the conversation has steps that this file lacks. */
  async #addAs(copy: number, steps: AsyncIterable<Step>): Promise<FileResult | undefined> {
    const result = { added: none(), repeated: none() };
    let file: ImportedFile | undefined;
    this.#replay.reset();
    try {
      for await (const step of withSizes(steps)) {
        this.#imported ??= new Imported(this.#dir);
        file ??= this.#imported.open(step.conversationId, copy);
        const novelty = file.claim(step);
        if (step.type === 'compaction' || !step.error) result[novelty === 'new' ? 'added' : 'repeated'][step.type]++;
        await this.#replay.run(step, novelty === 'elsewhere' ? undefined : file);
        file.flush();
      }
      return !file || file.commit() ? result : undefined;
    } finally {
      file?.close();
    }
  }
}
