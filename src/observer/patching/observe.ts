import { guard } from '../../base/guard.js';
import { fieldsOf } from '../../base/values.js';
import { observeThenable, type Settling } from './observe-thenable.js';

/** Runs the host's code in some scope, such as `compaction.run`. It calls `work` once and returns what that returns. */
export interface Scope {
  run<Result>(work: () => Result): Result;
}

/** How to watch one call. Each hook is guarded. */
export interface CallObserver<Result = unknown> {
  /** Arguments in place of the host's: for wrapping a callback among them. */
  readonly args?: readonly unknown[];
  /** A `this` in place of the host's: for wrapping what it holds without touching it. */
  readonly receiver?: object;
  readonly scope?: Scope | undefined;
  /** A promise that the call waits for before it is made. Only for a function that always returns a native promise. */
  readonly waitFor?: Promise<unknown> | undefined;
  /** The result, awaited if it is a promise or a thenable; if this returns a promise, the host then waits for that too. */
  returned?(value: Awaited<Result>): unknown;
  /** What it threw or rejected with; the host waits as for `returned`. */
  threw?(error: unknown): unknown;
  /** In place of `returned`, for a result that must not be awaited on the side: returns what the host gets. */
  wrapResult?(result: Result): Result;
}

/** Makes the call exactly once, and hands its result or error on unchanged. */
export function observeCall<Result>(call: () => Result, observer: CallObserver<Result>): Result {
  const { waitFor, scope } = observer;
  if (waitFor) {
    const proceed = (): Result => observeCall(call, { ...observer, waitFor: undefined });
    return waitFor.then(proceed, proceed) as Result;
  }

  let result: Result;
  try {
    result = scope ? scope.run(call) : call();
  } catch (error) {
    guard(() => observer.threw?.(error));
    throw error;
  }

  if (observer.wrapResult) {
    let wrapped = result;
    // The result stays out of the guard, which would take a promise of the host's for one of ours.
    guard(() => {
      wrapped = observer.wrapResult?.(result) ?? result;
    });
    return wrapped;
  }
  if (!observer.returned && !observer.threw) return result;
  const settle = settleOnce();
  const fulfilled: Settling['fulfilled'] = (value, next) =>
    settle(() => observer.returned?.(value as Awaited<Result>), next);
  const rejected: Settling['rejected'] = (error, next) => settle(() => observer.threw?.(error), next);

  if (isPlainPromise(result)) {
    // The host gets the derived promise, so a rejection that it ignores is unhandled exactly once, as it is without us.
    return result.then(
      (value) => fulfilled(value, () => value),
      (error: unknown) => rejected(error, () => Promise.reject(error)),
    ) as Result;
  }
  guard(() => {
    if (typeof fieldsOf(result).then === 'function')
      observeThenable(result as PromiseLike<unknown>, { fulfilled, rejected });
    else fulfilled(result, () => undefined);
  });
  return result;
}

/** Of all the hooks that the result is handed, only the first runs. `next` follows each, once any hook is done. */
function settleOnce(): (hook: () => unknown, next: () => unknown) => unknown {
  let hasSettled = false;
  return (hook, next) => {
    const pending = hasSettled ? undefined : guard(hook);
    hasSettled = true;
    return pending instanceof Promise ? pending.then(next) : next();
  };
}

/** Only Node's own check can tell a promise from a proxy of one without calling `then`. */
const isPromise: (value: unknown) => boolean =
  globalThis.process?.getBuiltinModule?.('node:util').types.isPromise ?? ((value) => value instanceof Promise);

/**
 * By name, since a test runner's sandbox has a `Promise` of its own. It must not call `then`: V8's async stack ends at
 * a promise that has two listeners.
 */
export const isPlainPromise = (value: unknown): value is Promise<unknown> =>
  isPromise(value) && Object.getPrototypeOf(value)?.constructor?.name === 'Promise';

/** How to watch an async iterator. Each hook is guarded, and at most one of `ended` and `threw` is called, once. */
export interface IteratorObserver<Value> {
  /** Each step runs in it; the consumer's own code does not. */
  readonly scope?: Scope | undefined;
  /** If this returns a promise, the consumer waits for it. */
  yielded?(value: Value): unknown;
  /** `early` if the consumer left before the end. */
  ended?(early: boolean): unknown;
  threw?(error: unknown): unknown;
}

/** Wraps the iterator's methods in place, so that it keeps its identity and everything else on it. */
export function observeIterator<Value, Source extends AsyncIterator<Value>>(
  iterator: Source & AsyncIterator<Value>,
  observer: IteratorObserver<Value>,
): Source {
  const { scope } = observer;
  const finish = settleOnce();
  const onError = (error: unknown): unknown =>
    finish(
      () => observer.threw?.(error),
      () => Promise.reject(error),
    );

  for (const method of ['next', 'return', 'throw'] as const) {
    const original = iterator[method] as ((value?: unknown) => Promise<IteratorResult<Value>>) | undefined;
    if (!original) continue;
    // This runs for every event of a stream, so it is spared the generality of `observeCall`.
    const onStep = (step: IteratorResult<Value>): unknown => {
      if (step?.done)
        return finish(
          () => observer.ended?.(method !== 'next'),
          () => step,
        );
      const pending = guard(() => observer.yielded?.(step.value));
      return pending instanceof Promise ? pending.then(() => step) : step;
    };
    const step = (value?: unknown): unknown => {
      const call = (): Promise<IteratorResult<Value>> => original.call(iterator, value);
      let result: Promise<IteratorResult<Value>>;
      try {
        result = scope ? scope.run(call) : call();
      } catch (error) {
        finish(
          () => observer.threw?.(error),
          () => undefined,
        );
        throw error;
      }
      return Promise.resolve(result).then(onStep, onError);
    };
    Object.defineProperty(iterator, method, { configurable: true, writable: true, value: step });
  }
  return iterator;
}
