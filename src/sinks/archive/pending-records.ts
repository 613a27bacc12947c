import { guard } from '../../base/guard.js';
import type { Origin } from '../../model/observation.js';
import type { ShutdownHold } from '../shutdown-hold.js';

/** The records that wait for the archive. They are published in each conversation's order, and before a shutdown. */
export class PendingRecords {
  readonly #lastOf = new Map<unknown, Promise<unknown>>();
  readonly #shutdown: ShutdownHold;

  constructor(shutdown: ShutdownHold) {
    this.#shutdown = shutdown;
  }

  has(origin: Origin): boolean {
    return this.#lastOf.size > 0 && this.#lastOf.has(keyOf(origin));
  }

  /** `archiving` must not reject. */
  add(origin: Origin, archiving: Promise<unknown> | undefined, publish: () => void): void {
    this.#add(keyOf(origin), archiving, publish);
  }

  /** A write for which no record waits, but a flush and a shutdown do. */
  addWrite(archiving: Promise<unknown>): void {
    this.#add(archiving, archiving, () => {});
  }

  #add(key: unknown, archiving: Promise<unknown> | undefined, publish: () => void): void {
    const published = Promise.all([this.#lastOf.get(key), archiving]).then(() => {
      if (this.#lastOf.get(key) === published) this.#lastOf.delete(key);
      guard(publish);
      if (this.#lastOf.size === 0) this.#shutdown.release(this);
    });
    this.#lastOf.set(key, published);
    this.#shutdown.take(this);
  }

  async flush(): Promise<void> {
    await Promise.all(this.#lastOf.values());
  }
}

/** Those with no id may all be of one conversation. */
const keyOf = ({ conversation }: Origin): string | undefined =>
  conversation && JSON.stringify([conversation.appName, conversation.userId, conversation.id]);
