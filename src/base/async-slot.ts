import { AsyncLocalStorage } from 'node:async_hooks';

/** One for the whole package: before Node 24, each storage in use costs something on every promise of the host's. */
const storage = new AsyncLocalStorage<readonly unknown[]>();
let slots = 0;

/** A value that follows asynchronous work, as in an `AsyncLocalStorage` of its own. */
export class AsyncSlot<Value> {
  readonly #index = slots++;

  getStore(): Value | undefined {
    return storage.getStore()?.[this.#index] as Value | undefined;
  }

  run<Result>(value: Value, work: () => Result): Result {
    const values = [...(storage.getStore() ?? [])];
    values[this.#index] = value;
    return storage.run(values, work);
  }
}
