import { ClaudeCodeTranscript, type Fields, isBoundary, type Step } from '../../src/observer/index.js';
import type { Runtime } from './runtime.js';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 400;

export interface Reading {
  /** Which steps to give. */
  isWanted(step: Step): boolean;
  /** The row to stop after. The program writes it a moment after its message. */
  isLast(row: Fields): boolean;
  /** Whether to go on waiting for that row. */
  isPatient(): boolean;
}

/** A transcript that is still being written. So that no content is held in between, each reading takes the context anew. */
export class TranscriptFile {
  readonly #runtime: Runtime;
  readonly #find: () => Promise<string | undefined>;
  #path: string | undefined;
  /** The offset of the oldest row that the last compaction left. */
  #start = 0;

  constructor(runtime: Runtime, folder: string, sessionId: string, agentId?: string) {
    this.#runtime = runtime;
    this.#find = () => runtime.findTranscript(folder, sessionId, agentId);
  }

  async read({ isWanted, isLast, isPatient }: Reading): Promise<Step[]> {
    const reader = new ClaudeCodeTranscript();
    const offsets = new Map<unknown, number>();
    const steps: Step[] = [];
    let nextStart = this.#start;
    let hasLast = false;
    const take = (found: readonly Step[]): void => {
      for (const step of found) {
        if (isWanted(step)) steps.push(step);
        if (step.type !== 'compaction' || !step.after || step.facts.strategy === 'prune') continue;
        const rowIds = [step.rowId, ...step.after.entries.flatMap((entry) => entry.rowIds)];
        nextStart = Math.min(...rowIds.map((id) => offsets.get(id) ?? this.#start));
      }
    };
    for await (const { row, start } of this.#rows(isPatient, () => hasLast)) {
      // What a compaction puts back is written with its summary, and has no message.
      if (hasLast && (row.type === 'assistant' || isBoundary(row))) break;
      offsets.set(row.uuid, start);
      take(reader.add(row));
      hasLast ||= isLast(row);
      if (hasLast && row.type === 'assistant') break;
    }
    take(reader.end());
    if (hasLast) this.#start = nextStart;
    return steps;
  }

  async *#rows(isPatient: () => boolean, isDone: () => boolean): ReturnType<Runtime['readRows']> {
    let offset = this.#start;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const isLastLook = !isPatient();
      this.#path ??= await this.#find();
      for await (const line of this.#path ? this.#runtime.readRows(this.#path, offset) : []) {
        offset = line.end;
        yield line;
      }
      if (isLastLook || isDone()) return;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
