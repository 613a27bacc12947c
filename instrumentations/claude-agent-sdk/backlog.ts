import { AsyncLocalStorage } from 'node:async_hooks';
import { guard, type Reporter, type Step } from '../../src/observer/index.js';
import type { Runtime } from './runtime.js';
import { type Reading, TranscriptFile } from './transcript-file.js';

/** The program writes its transcript every 100 ms, and has 2 s to stop once it is closed. */
const PATIENCE_MS = 3000;

/** Something to report, with the steps of a transcript if they can be had. */
export interface Task extends Partial<Omit<Reading, 'isPatient'>> {
  readonly sessionId: string;
  readonly agentId?: string;
  report(steps: readonly Step[]): void;
}

/** One query's tasks. They are done in order, and the app waits for none of them. */
export class Backlog {
  /** Runs work in the context in which the app made the query, which gives the parent span and the owner. */
  readonly inContext = AsyncLocalStorage.snapshot();
  readonly #reporter: Reporter;
  readonly #runtime: Runtime;
  readonly #folder: string | undefined;
  readonly #files = new Map<string, TranscriptFile>();
  #done: Promise<unknown> = Promise.resolve();
  #isBeingWritten = true;

  /** With no `folder`, there is no transcript. */
  constructor(reporter: Reporter, runtime: Runtime, folder: string | undefined) {
    this.#reporter = reporter;
    this.#runtime = runtime;
    this.#folder = folder;
  }

  add(task: Task): void {
    const deadline = performance.now() + PATIENCE_MS;
    const isPatient = (): boolean => this.#isBeingWritten && performance.now() < deadline;
    const finish = (steps: readonly Step[] = []): void => {
      forgetExit();
      guard(() => this.inContext(() => task.report(steps)));
    };
    // A process that exits can read no more, and reports what the messages said.
    const forgetExit = this.#runtime.onExit(finish);
    this.#done = this.#done.then(() => guard(() => this.#read(task, isPatient))).then(finish);
    this.#reporter.waitFor(this.#done);
  }

  /** The program has stopped, so what is not in its transcript by now never will be. */
  stopWaiting(): void {
    this.#isBeingWritten = false;
  }

  #read({ sessionId, agentId, isWanted, isLast }: Task, isPatient: () => boolean): Promise<Step[]> | undefined {
    if (this.#folder === undefined || !isWanted || !isLast) return undefined;
    const file =
      (!agentId && this.#files.get(sessionId)) || new TranscriptFile(this.#runtime, this.#folder, sessionId, agentId);
    if (!agentId) this.#files.set(sessionId, file);
    return file.read({ isWanted, isLast, isPatient });
  }
}
