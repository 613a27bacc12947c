import { guard } from '../base/guard.js';

/** OpenTelemetry tells no instrumentation of a shutdown, and drops a span that ends after it. So a shutdown is made to wait. */
export class ShutdownHold {
  readonly #providers: () => readonly object[];
  readonly #flush: () => Promise<void>;
  readonly #holders = new Set<object>();
  /** Each provider whose `shutdown` waits, with how to undo that. */
  readonly #held = new Map<object, () => void>();

  constructor(providers: () => readonly object[], flush: () => Promise<void>) {
    this.#providers = providers;
    this.#flush = flush;
  }

  take(holder: object): void {
    this.#holders.add(holder);
    for (const provider of guard(this.#providers) ?? []) guard(() => this.#hold(provider));
  }

  release(holder: object): void {
    this.#holders.delete(holder);
    if (this.#holders.size > 0) return;
    for (const undo of this.#held.values()) guard(undo);
    this.#held.clear();
  }

  #hold(provider: object): void {
    const shutdown: unknown = Reflect.get(provider, 'shutdown');
    if (typeof shutdown !== 'function' || this.#held.has(provider)) return;
    const own = Object.getOwnPropertyDescriptor(provider, 'shutdown');
    const value = (...args: unknown[]): Promise<unknown> => this.#flush().then(() => shutdown.apply(provider, args));
    Object.defineProperty(provider, 'shutdown', { value, configurable: true, writable: true });
    this.#held.set(provider, () => {
      if (Reflect.get(provider, 'shutdown') !== value) return;
      if (own) Object.defineProperty(provider, 'shutdown', own);
      else Reflect.deleteProperty(provider, 'shutdown');
    });
  }
}
