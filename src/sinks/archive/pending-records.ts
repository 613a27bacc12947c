import { guard } from '../../base/guard.js';
import type { Origin } from '../../model/observation.js';

/** The records that wait for the archive. They are published in each conversation's order, and before a shutdown. */
export class PendingRecords {
  readonly #lastOf = new Map<unknown, Promise<unknown>>();
  /** Each provider whose `shutdown` waits, with how to undo that. */
  readonly #held = new Map<object, () => void>();
  readonly #providers: () => readonly object[];

  constructor(providers: () => readonly object[]) {
    this.#providers = providers;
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
      if (this.#lastOf.size > 0) return;
      for (const release of this.#held.values()) guard(release);
      this.#held.clear();
    });
    this.#lastOf.set(key, published);
    for (const provider of guard(this.#providers) ?? []) guard(() => this.#holdShutdown(provider));
  }

  async flush(): Promise<void> {
    await Promise.all(this.#lastOf.values());
  }

  /** OpenTelemetry tells no instrumentation of a shutdown, and drops a span that ends after it. */
  #holdShutdown(provider: object): void {
    const shutdown: unknown = Reflect.get(provider, 'shutdown');
    if (typeof shutdown !== 'function' || this.#held.has(provider)) return;
    const own = Object.getOwnPropertyDescriptor(provider, 'shutdown');
    const value = (...args: unknown[]): Promise<unknown> => this.flush().then(() => shutdown.apply(provider, args));
    Object.defineProperty(provider, 'shutdown', { value, configurable: true, writable: true });
    this.#held.set(provider, () => {
      if (Reflect.get(provider, 'shutdown') !== value) return;
      if (own) Object.defineProperty(provider, 'shutdown', own);
      else Reflect.deleteProperty(provider, 'shutdown');
    });
  }
}

/** Those with no id may all be of one conversation. */
const keyOf = ({ conversation }: Origin): string | undefined =>
  conversation && JSON.stringify([conversation.appName, conversation.userId, conversation.id]);
