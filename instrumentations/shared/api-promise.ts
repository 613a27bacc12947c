// The `openai` and `@anthropic-ai/sdk` clients return a promise that reads its body only when it is awaited. A `then`
// on the side would consume that body, so it is watched in place, as the host itself uses it.

import { fieldsOf, guard, observeIterator } from '../../src/observer/index.js';
import { nextTurn } from './next-turn.js';
import { readAhead } from './read-ahead.js';

/**
 * Each hook is guarded, and at most one of `parsed`, `ended` and `threw` is called, once. None is called for a stream
 * that the host drops without closing it, so keep no span open while one is read.
 */
export interface ReplyObserver {
  /** A span is open, so the body is read when it arrives, even if the host has not asked for it yet. */
  readonly holdsSpan?: boolean;
  /** The body of a reply that is no stream. */
  parsed(body: unknown): void;
  /** An event of a stream, just before the host gets it. */
  event(event: unknown): void;
  /** The stream is over, whole or not. `isUnread`: the request succeeded, but its body was not ours to see. */
  ended(isUnread: boolean): void;
  /** In place of `ended`, where the host takes the response to read it itself. */
  takenRaw?(response: Response): void;
  /** The request failed after its retries, or its body or stream did. */
  threw(error: unknown): void;
}

type Transform = (body: unknown, ...rest: unknown[]) => unknown;

interface Arrival {
  readonly response: Response;
  readonly controller?: AbortController;
}

interface ApiPromise {
  responsePromise: Promise<Arrival>;
  readonly parsedPromise?: Promise<unknown>;
  parseResponse?(...args: unknown[]): unknown;
  /** `then`, `catch`, `finally` and `withResponse` all go through it. */
  parse(): Promise<unknown>;
  asResponse(): Promise<Response>;
  _thenUnwrap(transform: Transform): ApiPromise;
}

/** For `wrapResult`: returns what the host gets. */
export function observeApiPromise<Result>(result: Result, observer: ReplyObserver): Result {
  const reply = new Reply(observer);
  if (isApiPromise(result)) {
    reply.watch(result);
    return result;
  }
  // Another instrumentation, further in, has swapped it for an ordinary promise.
  return result instanceof Promise ? (reply.through(result) as Result) : result;
}

const isApiPromise = (value: unknown): value is ApiPromise =>
  ['responsePromise', 'parse', 'asResponse', '_thenUnwrap'].every((name) => name in fieldsOf(value));

class Reply {
  readonly #observer: ReplyObserver;
  #arrival: Promise<Arrival> | undefined;
  #isBeingRead = false;
  #isRaw = false;
  #isReadAhead = false;
  #hasBody = false;
  #hasEnded = false;

  constructor(observer: ReplyObserver) {
    this.#observer = observer;
  }

  watch(promise: ApiPromise): void {
    // This takes the place of the request's own promise as the one whose rejection is unhandled if the host ignores it.
    this.#arrival = promise.responsePromise.then((arrival) => {
      if (this.#observer.holdsSpan) nextTurn(() => this.#readUnlessTaken(arrival));
      return arrival;
    }, this.#rethrow);
    promise.responsePromise = this.#arrival;
    // Anthropic's client ends its own span inside `parse`, and that span can be marked only until then.
    const { parseResponse } = promise;
    if (parseResponse)
      promise.parseResponse = async (...args) => this.#received(await parseResponse.apply(promise, args));
    this.#hook(promise);
    // Another instrumentation, further in, is reading it already.
    if (promise.parsedPromise) promise.parse().catch(() => undefined);
  }

  through(body: Promise<unknown>): Promise<unknown> {
    return body.then((value) => this.#received(value), this.#rethrow);
  }

  #hook(promise: ApiPromise): void {
    const { parse, asResponse, _thenUnwrap } = promise;
    let parsed: Promise<unknown> | undefined;
    let isHandedOn = false;
    replace(promise, 'parse', () => {
      this.#isBeingRead = true;
      this.#markHandled();
      parsed ??= this.through(parse.call(promise));
      return parsed;
    });
    replace(promise, 'asResponse', async () => {
      this.#markHandled();
      const response = await asResponse.call(promise);
      // Another instrumentation asks for the response only to see errors, and hands the host a derived promise.
      if (!isHandedOn) this.#takenRaw(response);
      return response;
    });
    replace(promise, '_thenUnwrap', (transform: Transform) => {
      const derived = _thenUnwrap.call(promise, (body, ...rest) => transform(this.#received(body), ...rest));
      isHandedOn = true;
      guard(() => this.#hook(derived));
      return derived;
    });
  }

  #markHandled(): void {
    this.#arrival?.catch(() => undefined);
  }

  /** A host may look at the headers first, and ask for the body straight after. */
  #takenRaw(response: Response): void {
    if (this.#isRaw || this.#isBeingRead || this.#isReadAhead) return;
    this.#isRaw = true;
    if (this.#observer.takenRaw) guard(() => this.#observer.takenRaw?.(response));
    else nextTurn(() => this.#endUnlessRead());
  }

  #readUnlessTaken({ response, controller }: Arrival): void {
    if (this.#isBeingRead || this.#isRaw) return;
    this.#isReadAhead = true;
    readAhead(response, controller?.signal).then(
      (body) => this.#end(() => this.#observer.parsed(body)),
      () => this.#endUnlessRead(),
    );
  }

  #endUnlessRead(): void {
    if (!this.#isBeingRead) this.#end(() => this.#observer.ended(true));
  }

  #received(body: unknown): unknown {
    if (this.#hasBody) return body;
    this.#hasBody = true;
    guard(() => {
      if (Symbol.asyncIterator in fieldsOf(body)) this.#watchStream(body as AsyncIterable<unknown>);
      else this.#end(() => this.#observer.parsed(body));
    });
    return body;
  }

  /** In place, so that `controller` survives; `tee` and `toReadableStream` read through this method too. */
  #watchStream(stream: AsyncIterable<unknown>): void {
    let isTaken = false;
    // The `tee` of older clients reads through the stream's own `iterator`, and a newer one's chat stream goes past it.
    for (const method of Object.hasOwn(stream, 'iterator')
      ? [Symbol.asyncIterator, 'iterator']
      : [Symbol.asyncIterator]) {
      const iterate: () => AsyncIterator<unknown> = Reflect.get(stream, method);
      replace(stream, method, () => {
        const iterator = iterate.call(stream);
        // A second reading throws, which says nothing of the reply.
        if (isTaken) return iterator;
        isTaken = true;
        guard(() =>
          observeIterator(iterator, {
            yielded: (event) => this.#observer.event(event),
            ended: () => this.#end(() => this.#observer.ended(false)),
            threw: (error) => this.#end(() => this.#observer.threw(error)),
          }),
        );
        return iterator;
      });
    }
  }

  readonly #rethrow = (error: unknown): never => {
    this.#end(() => this.#observer.threw(error));
    throw error;
  };

  #end(tell: () => void): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    guard(tell);
  }
}

/** A property that the object already has stays as enumerable as it was; a new one is hidden. */
function replace(target: object, name: PropertyKey, value: unknown): void {
  Object.defineProperty(target, name, { value, configurable: true, writable: true });
}
