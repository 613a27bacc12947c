/** Lets only so many jobs run at once, in the order in which they came. */
export class Turns {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(atOnce: number) {
    this.#free = atOnce;
  }

  get isFull(): boolean {
    return this.#free === 0;
  }

  /** A job whose `signal` is aborted while it waits is never run. */
  async run<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (this.isFull) await this.#wait(signal);
    else this.#free--;
    try {
      return await work();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  #wait(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const leave = (): void => {
        this.#waiting.delete(leave);
        signal?.removeEventListener('abort', leave);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(leave);
      signal?.addEventListener('abort', leave);
    });
  }
}
