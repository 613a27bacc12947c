export interface Stored {
  readonly path: string;
  readonly size: number;
  readonly writtenAt: number;
}

const MAX_PERIODS = 50_000;

/** Finds the oldest entries, past a total size, in two passes and in bounded memory: it keeps the bytes of each period. */
export class SizeLimit {
  readonly #maxBytes: number;
  #bytes = new Map<number, number>();
  #periodMs = 2 ** -10;
  #newest: Stored | undefined;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  count(entry: Stored): void {
    if (this.#maxBytes === Infinity) return;
    if (!this.#newest || entry.writtenAt > this.#newest.writtenAt) this.#newest = entry;
    this.#add(this.#periodOf(entry), entry.size);
    while (this.#bytes.size > MAX_PERIODS) {
      const finer = this.#bytes;
      this.#bytes = new Map();
      this.#periodMs *= 4;
      for (const [period, bytes] of finer) this.#add(Math.floor(period / 4), bytes);
    }
  }

  /** If those counted do not fit, the test to put each to in the second pass. The newest stays, however large it is. */
  excess(): ((entry: Stored) => boolean) | undefined {
    const newest = this.#newest;
    if (!newest) return undefined;
    this.#add(this.#periodOf(newest), -newest.size);
    let room = this.#maxBytes - newest.size;
    for (const [last, bytes] of [...this.#bytes].sort(([one], [other]) => other - one)) {
      if (bytes > room)
        return (entry) => {
          const period = this.#periodOf(entry);
          if (entry.path === newest.path || period > last) return false;
          if (period === last) room -= entry.size;
          return period < last || room < 0;
        };
      room -= bytes;
    }
    return undefined;
  }

  #periodOf({ writtenAt }: Stored): number {
    return Math.floor(writtenAt / this.#periodMs);
  }

  #add(period: number, bytes: number): void {
    this.#bytes.set(period, (this.#bytes.get(period) ?? 0) + bytes);
  }
}
