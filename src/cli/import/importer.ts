import { Progress } from '../otlp/progress.js';
import { Imported, type ImportedFile } from './imported.js';
import { type Damage, stepsIn } from './read.js';
import { Replay } from './replay.js';
import { withSizes } from './sizes.js';

export type Counts = Record<'call' | 'compaction', number>;

export interface FileResult {
  /** Its answered calls and its compactions: those that are new, and those that had been imported. */
  readonly added: Counts;
  readonly repeated: Counts;
  readonly damage: Damage;
}

/** Adds transcripts to the recording in one folder, which it does not touch before there is something to add. */
export class Importer {
  readonly #dir: string;
  readonly #replay: Replay;
  #imported: Imported | undefined;

  constructor(dir: string, isArchiving: boolean) {
    this.#dir = dir;
    this.#replay = new Replay(isArchiving ? dir : undefined);
  }

  async add(path: string, progress: Progress): Promise<FileResult> {
    for (let copy = 0; ; copy++) {
      const result = await this.#addAs(copy, path, copy === 0 ? progress : new Progress(0));
      if (result) return result;
    }
  }

  /** Gives nothing if that copy of the conversation has steps that this file lacks. */
  async #addAs(copy: number, path: string, progress: Progress): Promise<FileResult | undefined> {
    const none = (): Counts => ({ call: 0, compaction: 0 });
    const result = { added: none(), repeated: none(), damage: { lines: 0 } };
    let file: ImportedFile | undefined;
    this.#replay.reset();
    try {
      for await (const step of withSizes(stepsIn(path, progress, result.damage))) {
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
      if (copy > 0) progress.clear();
    }
  }
}
