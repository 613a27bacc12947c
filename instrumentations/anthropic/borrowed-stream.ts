import { type AdapterKit, type CallObserver, fieldsOf } from '../../src/observer/index.js';
import { observeApiPromise, type ReplyObserver } from '../shared/api-promise.js';

export interface ClientKit extends AdapterKit {
  /** Older clients have none, and there nothing borrows a response. */
  readonly hasThreads: boolean;
}

const borrowed = new WeakMap<object, { readonly lender: object; readonly observer: ReplyObserver }>();

/**
 * A streaming thread or tool runner never awaits the promise that `create` returns: it borrows the unread response and
 * parses that in a promise of its own. This follows the response there.
 */
export function followBorrowedStream(
  { patcher, reporter, hasThreads }: ClientKit,
  lender: unknown,
  observer: ReplyObserver,
  sender: { isThread: boolean },
): void {
  // Another instrumentation, further in, may have swapped it for an ordinary promise.
  if (!hasThreads || !('asResponse' in fieldsOf(lender))) return;
  const missing = ['_responseProps', 'parseResponseRetrying'].find((name) => !(name in fieldsOf(lender)));
  if (missing) {
    reporter.cannotInstrument(
      `Anthropic SDK is not shaped as expected (it has no method ${missing}), so the compactions of its streaming ` +
        'threads and tool runners may not be reported. Upgrade otel-compaction, or use an earlier version of the SDK.',
    );
    return;
  }
  patcher.method<object, [], Promise<object>>(fieldsOf(lender), '_responseProps', (self) => {
    sender.isThread = true;
    patcher.method(Object.getPrototypeOf(self), 'parseResponseRetrying', watchParse);
    return { returned: (response) => void borrowed.set(response, { lender: self, observer }) };
  });
}

function watchParse(parser: unknown, [response]: unknown[]): CallObserver | undefined {
  const loan = borrowed.get(fieldsOf(response));
  if (!loan || loan.lender === parser) return undefined;
  return { wrapResult: (stream) => observeApiPromise(stream, loan.observer) };
}
