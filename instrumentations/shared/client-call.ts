// A model call as a client has it: parsed bodies and events, which the format reads.

import { type EditsMade, NO_EDITS } from '../../src/formats/provider-edits.js';
import { errorIn } from '../../src/formats/wire/errors.js';
import type { Outcome, ReplyFormat, WireFormat } from '../../src/formats/wire/index.js';
import {
  type Fields,
  fieldsOf,
  type Item,
  itemsOf,
  type ModelCall,
  type Origin,
  type Reporter,
  type Scope,
} from '../../src/observer/index.js';
import { ProviderCompactions } from '../../src/observer/provider-compactions.js';
import { watchResponse } from '../fetch/watch-response.js';
import { endCall } from '../fetch/wire-call.js';
import type { ReplyObserver } from './api-promise.js';
import { readTurn } from './client-body.js';

export interface RequestPlan {
  readonly scope: Scope;
  readonly reply: ReplyObserver;
}

/** A model call, in whose reply the provider may compact. `lasting` reads the instructions that outlast a summary. */
export function planTurn(
  reporter: Reporter,
  format: WireFormat,
  body: Fields,
  origin: Origin,
  lasting = (): Item[] => [],
): RequestPlan | undefined {
  const request = readTurn(reporter, format, body);
  if (!request) return undefined;
  const call = reporter.modelCall({ ...origin, ...request, layer: 'client' });
  const allowed = format.editsAllowedIn?.(body) ?? [];
  if (allowed.length === 0) return { scope: call, reply: { ...observeTurn(call, format), ...readsRaw(call, format) } };
  const items = () => request.history && [...lasting(), ...itemsOf(request.history)];
  const compactions = new ProviderCompactions(call, allowed, {
    items,
    instructions: lasting,
    infers: reporter.option('infer') !== false,
  });
  return { scope: call, reply: observeTurn(call, format, compactions) };
}

/** A route may pass the response on as it is, and the next request will still hold its reply. */
const readsRaw = (call: ModelCall, format: WireFormat): Pick<ReplyObserver, 'takenRaw'> => ({
  takenRaw: (response) =>
    watchResponse(response, format, {
      ended: (outcome) => endCall(call, outcome ?? {}),
      refused: (error) => call.refused(error),
    }),
});

export const observeTurn = (call: ModelCall, format: ReplyFormat, compactions?: ProviderCompactions): ReplyObserver =>
  observeReply(format, {
    summarized: compactions && ((made) => compactions.summarized(made)),
    ended({ outcome, edits, failure, error, isUnread }) {
      if (isUnread) compactions?.unread();
      else if (compactions) {
        const made = edits();
        compactions.ended(made, failure ?? (outcome === 'failed' ? { error: made.error } : undefined));
      }
      if (failure || outcome === 'failed') call.failed(failure ? failure.error : error);
      else call.replied(compactions?.withReply(outcome ?? {}) ?? outcome ?? {});
    },
  });

interface ReplyEnd {
  readonly outcome: Outcome;
  edits(): EditsMade;
  readonly failure?: { readonly error: unknown };
  /** What the provider put in its reply, if that failed. */
  readonly error?: unknown;
  /** The request succeeded, but its body was not ours to see. */
  readonly isUnread?: boolean;
}

interface ReplyListener {
  readonly summarized?: ((made: EditsMade) => void) | undefined;
  ended(end: ReplyEnd): void;
}

/** Tells `ended` once, with as much of the reply as was read, whether it came whole or as a stream. */
export function observeReply(format: ReplyFormat, listener: ReplyListener | undefined): ReplyObserver {
  let stream = listener && format.assembler();
  let error: unknown;
  const end = (known: Partial<ReplyEnd>): void => {
    const [told, read] = [listener, stream];
    // The host may keep its promise, and these hold the conversation's content.
    listener = stream = undefined;
    told?.ended({ outcome: read?.outcome(), edits: () => read?.edits?.() ?? NO_EDITS, error, ...known });
  };
  return {
    parsed: (body) =>
      end({
        outcome: format.readReply(fieldsOf(body)),
        error: errorIn(body),
        edits: () => format.editsIn?.(fieldsOf(body)) ?? NO_EDITS,
      }),
    event(event) {
      error ??= errorIn(event);
      // By the end of the stream, the SDK's own span has ended and can no longer be marked.
      if (stream?.add(fieldsOf(event))) end({});
      else if (format.completesSummary?.(fieldsOf(event))) listener?.summarized?.(stream?.edits?.() ?? NO_EDITS);
    },
    ended: (isUnread) => end({ isUnread }),
    threw: (error) => end({ failure: { error } }),
  };
}
