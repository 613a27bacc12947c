import { type EditsMade, NO_EDITS } from '../../src/formats/provider-edits.js';
import type { Endpoint, Outcome, WireRequest } from '../../src/formats/wire/index.js';
import { AsyncSlot, itemsOf, type ModelCall, type Reporter, type Scope } from '../../src/observer/index.js';
import { ProviderCompactions } from '../../src/observer/provider-compactions.js';
import { beginCompact } from './compact.js';
import { readRequest } from './read-request.js';

/** A request that is seen on the wire alone. */
export interface WireCall {
  readonly scope: Scope;
  ended(outcome: Outcome, edits?: () => EditsMade): void;
  refused(error: unknown): void;
}

/** Set below a layer that reports the request. Another library's wrapper may lead it back to ours before the response is there. */
const watched = new AsyncSlot<{ readonly isOpen: boolean }>();

export const inWatchedFetch = <Result>(entered: { readonly isOpen: boolean }, work: () => Result): Result =>
  watched.run(entered, work);

export const isInWatchedFetch = (): boolean => watched.getStore()?.isOpen === true;

/** Begins a model call, unless the request is not to a model, or a layer further out reports it: then it is not read. */
export function beginCall(reporter: Reporter, read: () => WireRequest | undefined): ModelCall | undefined {
  if (reporter.isAwaitedRequest()) return void reporter.noteActiveSpan();
  const request = reporter.option('infer') === false ? undefined : read();
  return request && reporter.modelCall({ ...request, layer: 'wire' });
}

export function endCall(call: ModelCall, outcome: Outcome): void {
  if (outcome === 'failed') call.failed();
  else if (outcome) call.replied(outcome);
  else call.dismiss();
}

/** `text` gives the request's body. */
export function beginWireCall(reporter: Reporter, endpoint: Endpoint, text: () => string): WireCall | undefined {
  let request: WireRequest | undefined;
  const read = (): WireRequest | undefined => (request = readRequest(endpoint, text()));
  if (endpoint.compacts) {
    const compact = reporter.option('infer') !== false && read() ? beginCompact(reporter, request) : undefined;
    return compact && { scope: compact.compaction, ended: (outcome) => compact.ended(outcome), refused() {} };
  }
  const call = beginCall(reporter, read);
  const { edits: allowed = [], history } = request ?? {};
  // It keeps the request's content only where the provider may compact.
  request = undefined;
  if (!call) return undefined;
  // A framework reads what the provider did from its own form of the reply.
  if (allowed.length === 0 || call.hasOuterLayer) return plainCall(call);
  const compactions = new ProviderCompactions(call, allowed, {
    items: () => history && itemsOf(history),
    instructions: () => [],
    infers: true,
  });
  const ended = (outcome: Outcome, edits = (): EditsMade => NO_EDITS): void => {
    const made = edits();
    if (outcome) compactions.ended(made, outcome === 'failed' ? { error: made.error } : undefined);
    endCall(call, typeof outcome === 'object' ? compactions.withReply(outcome) : outcome);
  };
  return { ...plainCall(call), ended };
}

const plainCall = (call: ModelCall): WireCall => ({
  scope: call,
  ended: (outcome) => endCall(call, outcome),
  refused: (error) => call.refused(error),
});
