type Callback = ((value: unknown) => unknown) | null | undefined;

export interface Settling {
  /** Each returns what `next` does, perhaps later. */
  fulfilled(value: unknown, next: () => unknown): unknown;
  rejected(error: unknown, next: () => unknown): unknown;
}

/**
 * Watches a promise subclass or a thenable in place, so that its helpers survive. Calling its `then` on the side would
 * consume an API client's response, or run a lazy query twice: so it is watched only as the host itself awaits it.
 */
export function observeThenable(thenable: PromiseLike<unknown>, { fulfilled, rejected }: Settling): void {
  const original = (name: string): ((...args: unknown[]) => Promise<unknown>) => Reflect.get(thenable, name);
  const rethrow = (error: unknown): never => {
    throw error;
  };
  const plainThen = original('then');
  const then = (onValue?: Callback, onError?: Callback): Promise<unknown> =>
    plainThen.call(
      thenable,
      (value: unknown) => fulfilled(value, () => (onValue ? onValue(value) : value)),
      (error: unknown) => rejected(error, () => (onError ?? rethrow)(error)),
    );
  const methods: Record<string, unknown> = {
    then,
    catch: (onError: Callback) => then(undefined, onError),
    finally: (onEnd: () => void) => then().finally(onEnd),
  };
  // The OpenAI and Anthropic clients settle these without `then`.
  for (const name of ['withResponse', 'asResponse']) {
    const helper = original(name);
    methods[name] = () =>
      helper.call(thenable).then(
        (reply) => fulfilled(Reflect.get(Object(reply), 'data'), () => reply),
        (error) => rejected(error, () => rethrow(error)),
      );
  }
  for (const [name, value] of Object.entries(methods)) {
    if (name in thenable) Object.defineProperty(thenable, name, { value, configurable: true, writable: true });
  }
}
