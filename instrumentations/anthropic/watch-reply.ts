import { type CallObserver, fieldsOf, type Scope } from '../../src/observer/index.js';
import { isAbort } from '../shared/abort.js';
import { observeApiPromise, type ReplyObserver } from '../shared/api-promise.js';
import { type ClientKit, followBorrowedStream } from './borrowed-stream.js';
import { type Reply, readReply } from './read-reply.js';
import { StreamedMessage } from './streamed-message.js';

export interface Failure {
  readonly error: unknown;
  /** A stream broke off inside a compaction block. No other error says whether the server was compacting. */
  readonly wasCompacting: boolean;
  /** The app aborted the request or left its stream. */
  readonly isCalledOff: boolean;
  /** One of the SDK's threads sent the request. */
  readonly isFromThread: boolean;
}

export interface Ending {
  readonly failure?: Failure | undefined;
  /** The request succeeded, but its body was not ours to see. */
  readonly isUnread?: boolean;
}

interface Needs {
  readonly holdsSpan?: boolean;
  /** What the model writes may turn out to precede a summary, and so be part of what that removes. */
  readonly keepsText?: boolean;
}

/** Tells `ended` once, with as much of the reply as was read, whether it came whole or as a stream. */
export function watchReply(
  kit: ClientKit,
  scope: Scope,
  { holdsSpan = false, keepsText = false }: Needs,
  ended: (reply: Reply, ending: Ending) => void,
): CallObserver {
  // Dropped at the end, since the host may keep the promise, and these hold the conversation's content.
  let pending: { readonly streamed: StreamedMessage; readonly ended: typeof ended } | undefined = {
    streamed: new StreamedMessage(keepsText),
    ended,
  };
  const end = (body?: unknown, ending: Ending = {}): void => {
    const last = pending;
    pending = undefined;
    last?.ended(readReply(fieldsOf(body ?? last.streamed.message)), ending);
  };
  let isFromThread = false;
  const fail = (error: unknown, isCalledOff: boolean): void => {
    const wasCompacting = pending?.streamed.isCompacting ?? false;
    end(undefined, { failure: { error, isCalledOff, isFromThread, wasCompacting } });
  };
  const threw = (error: unknown): void => fail(error, isAbort(error));

  const observer: ReplyObserver = {
    holdsSpan,
    parsed: end,
    event(event) {
      // By the end of the stream, the SDK's own span has ended and can no longer be marked.
      if (fieldsOf(event).type === 'message_stop') end();
      else pending?.streamed.add(fieldsOf(event));
    },
    // The SDK ends an aborted stream without an error.
    ended: (isUnread) => (pending?.streamed.isCompacting ? fail(undefined, true) : end(undefined, { isUnread })),
    threw,
  };

  return {
    scope,
    threw,
    wrapResult(result) {
      followBorrowedStream(kit, result, observer, () => {
        isFromThread = true;
      });
      return observeApiPromise(result, observer);
    },
  };
}
