import { untraced } from '../../../base/untraced.js';
import { fieldsOf } from '../../../base/values.js';
import { StorageError } from '../storage.js';
import { Turns } from '../turns.js';

/** The client is the app's, and has 50 sockets by default. */
export const REQUESTS_AT_ONCE = 16;
/** The SDK's own default is to wait for ever. */
const SILENCE_MS = 10_000;

const DENIED = 'AccessDenied';
/** With the ways in which a server says that it does not know a request. */
const REFUSALS = [DENIED, 'NotImplemented', 'MethodNotAllowed', 'InvalidRequest', 'InvalidArgument'];

export class S3Error extends StorageError {
  /** `code` is S3's own, such as `NoSuchBucket`, or Node's. */
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get isRefusal(): boolean {
    return REFUSALS.includes(this.code);
  }
}

export interface Request {
  /** As IAM names it. */
  readonly action: string;
  readonly location: string;
  /** Time that it may take beyond the usual. */
  readonly extraMs?: number;
}

export function failureOf({ action, location }: Request, cause: unknown): S3Error {
  const { Code, code, name, message, Message } = fieldsOf(cause);
  const kind = String(Code ?? code ?? name);
  const reasons: Record<string, string> = {
    [DENIED]: `access denied. It needs ${action}`,
    NoSuchBucket: 'there is no such bucket',
  };
  const reason = reasons[kind] ?? `${action} failed: ${message || Message || 'no cause was given'}`;
  return new S3Error(kind, `${location}: ${reason} (${kind})`, { cause });
}

export interface Exchange {
  readonly abortSignal: AbortSignal;
  /** Says that an answer is still arriving. */
  progressed(): void;
}

/** Makes a few requests at a time, outside the app's traces, each in bounded time. Their wait for a turn counts. */
export class Requests {
  readonly #turns = new Turns(REQUESTS_AT_ONCE);

  async make<Result>(request: Request, send: (exchange: Exchange) => Promise<Result>): Promise<Result> {
    const abort = new AbortController();
    const timeoutMs = SILENCE_MS + (request.extraMs ?? 0);
    const message = `no answer for ${Math.round(timeoutMs / 1000)} seconds`;
    const timer = setTimeout(() => abort.abort({ code: 'ETIMEDOUT', message }), timeoutMs);
    const exchange = { abortSignal: abort.signal, progressed: () => void timer.refresh() };
    // The SDK does not heed the signal while it waits for credentials or for a retry.
    const sendInTime = (): Promise<Result> =>
      new Promise((resolve, reject) => {
        abort.signal.addEventListener('abort', () => reject(abort.signal.reason));
        untraced(() => send(exchange)).then(resolve, reject);
      });
    try {
      return await this.#turns.run(sendInTime, abort.signal);
    } catch (cause) {
      throw failureOf(request, cause);
    } finally {
      clearTimeout(timer);
    }
  }
}
