// A request never waits for us. What it shows is worked out a moment after it has left, while the model is busy, or as
// soon as anything may depend on it. So all is still done in the order in which it happened.

import { at, backdatedTo } from '../base/clock.js';
import { guard } from '../base/guard.js';
import { inThisContext } from '../base/in-this-context.js';

/** A client writes to an open connection within this time, also one that waits for a turn of the event loop. */
const DELAY_MS = 2;

export class AfterSend {
  readonly #jobs: (() => void)[] = [];
  #timer: NodeJS.Timeout | undefined;
  #isWorking = false;

  /** Gives the function that puts `work` off. It will run in the context in which this was called. */
  prepare(work: () => void): () => void {
    const time = backdatedTo();
    const job = inThisContext(() => at(time, work));
    return () => {
      if (this.#isWorking) return void guard(job);
      this.#jobs.push(job);
      this.#timer ??= setTimeout(this.catchUp, DELAY_MS);
    };
  }

  readonly catchUp = (): void => {
    if (this.#jobs.length === 0) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#isWorking = true;
    for (const job of this.#jobs.splice(0)) guard(job);
    this.#isWorking = false;
  };
}
