import { type Edit, type EditsMade, NO_EDITS } from '../../src/formats/provider-edits.js';
import type { Endpoint, Outcome } from '../../src/formats/wire/index.js';
import {
  AsyncSlot,
  type History,
  itemsOf,
  type ModelCall,
  type Reporter,
  type Scope,
} from '../../src/observer/index.js';
import { ProviderCompactions } from '../../src/observer/provider-compactions.js';
import { beginCompact } from './compact.js';
import { readRequest } from './read-request.js';
import type { SentBody } from './sent-body.js';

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

/** `wire` is a function that takes a whole request, such as `fetch`, and `socket` the transport below one. */
export type WireLayer = 'wire' | 'socket';

/** Whether a request is to be read here. Ask once for each. It is not if a layer further out has read it. */
export function isWanted(reporter: Reporter, layer: WireLayer, provider?: string): boolean {
  if (watched.getStore()?.isOpen) return false;
  if (!reporter.isAwaitedRequest(layer)) return reporter.option('infer') !== false;
  reporter.noteSending(provider);
  return false;
}

export function endCall(call: ModelCall, outcome: Outcome): void {
  if (outcome === 'failed') call.failed();
  else if (outcome) call.replied(outcome);
  else call.dismiss();
}

export function beginWireCall(
  reporter: Reporter,
  endpoint: Endpoint,
  layer: WireLayer,
  body: SentBody,
): WireCall | undefined {
  const request = readRequest(endpoint, body);
  if (!request) return undefined;
  if (endpoint.compacts) {
    const compact = beginCompact(reporter, request);
    // That starts its clock.
    compact.compaction.run(() => {});
    return { scope: compact.compaction, ended: (outcome) => compact.ended(outcome), refused() {} };
  }
  const call = reporter.modelCall({ ...request, layer, provider: endpoint.provider });
  const { edits: allowed = [], history } = request;
  // A framework reads what the provider did from its own form of the reply.
  if (allowed.length === 0 || call.hasOuterLayer) return plainCall(call);
  return compactingCall(call, allowed, history);
}

/** Only where the provider may compact is the request's content kept. */
function compactingCall(call: ModelCall, allowed: readonly Edit[], history: History | undefined): WireCall {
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
