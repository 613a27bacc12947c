// Sees a body's bytes as the host reads them, by hooks on the stream itself. The response and its stream stay the
// host's own, and nothing is read that the host does not read.

import { fieldsOf, guard, isFields, observeIterator } from '../../src/observer/index.js';

/** After the first of the last three, any of them may be called again. */
export interface BodyObserver {
  /** Each byte once and in order, before the host has it. */
  read(bytes: Uint8Array): void;
  ended(): void;
  /** The host has cancelled, or reads in a way that we cannot follow. */
  left(): void;
  failed(): void;
}

type Method = (this: unknown, ...args: unknown[]) => unknown;
type Step = { readonly done?: boolean | undefined; readonly value?: unknown };

export function watchBody(body: unknown, observer: BodyObserver): void {
  const { getReader, locked, emit } = fieldsOf(body);
  if (typeof getReader === 'function' && !locked) watchStream(body as ReadableStream, new Progress(observer), 0);
  else if (typeof emit === 'function') watchNodeStream(body as object, observer);
  else observer.left();
}

/** Bun and Deno read a whole body past its stream. */
const READS_NATIVELY = 'Bun' in globalThis || 'Deno' in globalThis;

export function watchBodyOf(response: Response, observer: BodyObserver): void {
  watchBody(response.body, observer);
  if (READS_NATIVELY) watchWholeReads(response, observer);
}

function watchWholeReads(response: Response, observer: BodyObserver): void {
  const encoded = (text: string): Uint8Array => new TextEncoder().encode(text);
  const asBytes: Record<string, (value: never) => Uint8Array> = {
    json: (value) => encoded(JSON.stringify(value)),
    text: encoded,
    arrayBuffer: (buffer: ArrayBuffer) => new Uint8Array(buffer),
    bytes: (bytes) => bytes,
  };
  const failed = (error: unknown): never => {
    guard(() => observer.failed());
    throw error;
  };
  for (const [name, bytesOf] of Object.entries(asBytes))
    hook<Promise<unknown>>(response, name, (read) =>
      read().then((value) => {
        guard(() => observer.read(bytesOf(value as never)));
        guard(() => observer.ended());
        return value;
      }, failed),
    );
  hook<Response>(response, 'clone', (clone) => {
    const copy = clone();
    guard(() => watchWholeReads(copy, observer));
    return copy;
  });
}

/** `tee`, and so `clone`, make branches of one body. Each byte is told by the branch that is first to reach it. */
class Progress {
  readonly observer: BodyObserver;
  openBranches = 1;
  #told = 0;

  constructor(observer: BodyObserver) {
    this.observer = observer;
  }

  /** Returns the branch's new offset. */
  read(offset: number, chunk: ArrayBufferView): number {
    const known = this.#told - offset;
    if (known < chunk.byteLength) {
      this.#told = offset + chunk.byteLength;
      // To ask a small chunk for its buffer costs as much as to read it.
      const isWhole = known === 0 && chunk instanceof Uint8Array;
      const bytes = isWhole ? chunk : new Uint8Array(chunk.buffer, chunk.byteOffset + known, chunk.byteLength - known);
      guard(() => this.observer.read(bytes));
    }
    return offset + chunk.byteLength;
  }
}

/** `around` is given the host's call, and must make it once. It is not guarded. */
export function hook<Result>(
  target: object,
  name: PropertyKey,
  around: (call: (receiver?: object) => Result, args: unknown[]) => Result,
): void {
  const original: Method | undefined = Reflect.get(target, name);
  if (typeof original !== 'function') return;
  const value: Method = function (...args) {
    if (this !== target) return original.apply(this, args);
    return around((receiver = target) => original.apply(receiver, args) as Result, args);
  };
  Reflect.defineProperty(target, name, { value, configurable: true, writable: true });
}

/** A response's `json`, `text` and the like come here too: they take a reader from its stream. */
function watchStream(stream: ReadableStream, progress: Progress, start: number): void {
  const { observer } = progress;
  let offset = start;
  let isOpen = true;

  const onChunk = (chunk: unknown): void => {
    if (ArrayBuffer.isView(chunk)) offset = progress.read(offset, chunk);
  };
  const onStep = (step: Step): Step => {
    onChunk(step.value);
    if (step.done && isOpen) guard(() => observer.ended());
    return step;
  };
  const onError = (error: unknown): never => {
    // A reader that is released or misused rejects too, and the stream is none the worse.
    if (!/^ERR_(?:INVALID_(?:STATE|ARG)|OUT_OF_RANGE)/.test(String(fieldsOf(error).code)))
      guard(() => observer.failed());
    throw error;
  };
  const leave = (): void => {
    if (isOpen && --progress.openBranches === 0) guard(() => observer.left());
    isOpen = false;
  };

  hook(stream, 'cancel', (call) => {
    if (!stream.locked) leave();
    return call();
  });
  hook<object>(stream, 'getReader', (call) => {
    const reader = call();
    hook<Promise<Step>>(reader, 'read', (read) => read().then(onStep, onError));
    hook(reader, 'cancel', (cancel) => {
      if (stream.locked) leave();
      return cancel();
    });
    return reader;
  });
  for (const name of ['values', Symbol.asyncIterator]) {
    hook<AsyncIterator<unknown>>(stream, name, (call, [options]) =>
      observeIterator(call(), {
        yielded: onChunk,
        ended: (early) => (early ? fieldsOf(options).preventCancel || leave() : observer.ended()),
        threw: () => observer.failed(),
      }),
    );
  }
  hook<ReadableStream[]>(stream, 'tee', (call) => {
    const branches = call();
    progress.openBranches++;
    for (const branch of branches) guard(() => watchStream(branch, progress, offset));
    return branches;
  });
  for (const name of ['pipeTo', 'pipeThrough']) {
    hook(stream, name, (call, [, options]) => {
      if (stream.locked) return call();
      // A relay could keep a chunk from a host that takes the stream up again, or read one that this pipe would not.
      const { preventCancel, signal } = fieldsOf(options);
      if (!preventCancel && !fieldsOf(signal).aborted) return pipeByRelay(stream, call);
      guard(() => observer.left());
      return call();
    });
  }
}

/** A pipe reads its source past every hook. So it is given one that holds nothing, and reads ours only when it is read. */
function pipeByRelay<Result>(stream: ReadableStream, pipe: (source: ReadableStream) => Result): Result {
  let controller: ReadableStreamDefaultController;
  let reader: ReadableStreamDefaultReader | undefined;
  let reading: Promise<void> | undefined;
  let isOver = false;

  const end = (tell: () => void): void => {
    if (isOver) return;
    isOver = true;
    reader?.releaseLock();
    tell();
  };
  const fail = (error: unknown): void => end(() => controller.error(error));
  const open = (): ReadableStreamDefaultReader => {
    if (reader) return reader;
    reader = stream.getReader();
    // A pipe hears of its source's end even while its destination is full. One more read is how the hooks hear of it.
    const drain = (): unknown => (reading ?? Promise.resolve()).then(() => (isOver ? undefined : read()));
    reader.closed.then(drain, drain);
    return reader;
  };
  const read = (): Promise<void> => {
    reading ??= open()
      .read()
      .then(({ done, value }) => {
        reading = undefined;
        if (done) end(() => controller.close());
        else if (!isOver) controller.enqueue(value);
      }, fail);
    return reading;
  };

  const relay = new ReadableStream(
    {
      start(given) {
        controller = given;
      },
      pull: () => (isOver ? undefined : read()),
      cancel(reason) {
        const cancelled = open().cancel(reason);
        end(() => {});
        return cancelled;
      },
    },
    { highWaterMark: 0 },
  );
  const result = pipe(relay);
  // A pipe that has accepted its arguments locks and disturbs its source at once.
  if (relay.locked && !isOver) void read();
  return result;
}

/** The body of `node-fetch`, where that is the global `fetch`. However such a stream is read, it emits each chunk as it hands it over. */
function watchNodeStream(stream: object, observer: BodyObserver): void {
  hook(stream, 'emit', (emit, [event, value]) => {
    guard(() => {
      if (event === 'data')
        observer.read(value instanceof Uint8Array ? value : new TextEncoder().encode(String(value)));
      else if (event === 'end') observer.ended();
      // A loop that is left early destroys the stream with this error.
      else if (event === 'error' && !(isFields(value) && value.code === 'ABORT_ERR')) observer.failed();
      else if (event === 'close') observer.left();
    });
    return emit();
  });
}
