import { untraced } from '../../base/untraced.js';

const TIMEOUT_MS = 2000;

/** Asks a store that may be slow or down. While an answer is overdue it asks nothing more, so nothing piles up. */
export class Patience {
  readonly #failed: (cause: string) => void;
  #overdue = 0;

  constructor(failed: (cause: string) => void) {
    this.#failed = failed;
  }

  /** Gives `undefined` if there is no answer in time, and never rejects. */
  ask<Answer>(question: () => Promise<Answer>): Promise<Answer | undefined> {
    if (this.#overdue > 0) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      let state: 'waiting' | 'overdue' | 'answered' = 'waiting';
      const giveUp = (): void => {
        if (state !== 'waiting') return;
        state = 'overdue';
        this.#overdue++;
        this.#failed(`no answer in ${TIMEOUT_MS} ms`);
        resolve(undefined);
      };
      // If it is this process that was busy or frozen, the answer is there, and is read between the two timers.
      let timer = setTimeout(() => {
        timer = setTimeout(giveUp, 50);
      }, TIMEOUT_MS);
      untraced(async () => question())
        .catch((fault) => void this.#failed(fault instanceof Error ? fault.message || fault.name : 'unknown cause'))
        .then((answer) => {
          clearTimeout(timer);
          if (state === 'overdue') this.#overdue--;
          state = 'answered';
          resolve(answer);
        });
    });
  }
}
