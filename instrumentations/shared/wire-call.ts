import type { ModelCall, Reporter } from '../../src/adapter/index.js';
import type { Outcome, WireRequest } from '../../src/formats/wire/index.js';

export type WireCall = ModelCall & {
  /** A layer further out reports this call with its history. */
  readonly isInner?: boolean;
  /** It has turned out to be no model call. */
  dismiss?(): void;
};

/**
 * Begins a model call, unless a layer further out reports it or the request is not to a model. `read` runs only once a
 * field of the request is looked at, so a call that is reported further out is not parsed again.
 */
export function beginCall(reporter: Reporter, read: () => WireRequest | undefined): WireCall | undefined {
  let known: { readonly request: WireRequest | undefined } | undefined;
  const request = (): WireRequest | undefined => {
    known ??= { request: read() };
    return known.request;
  };
  const lazy: WireRequest = {
    get model() {
      return request()?.model;
    },
    get history() {
      return request()?.history;
    },
    get instructions() {
      return request()?.instructions;
    },
    get summary() {
      return request()?.summary;
    },
    get follows() {
      return request()?.follows;
    },
    get conversation() {
      return request()?.conversation;
    },
    get tools() {
      return request()?.tools;
    },
  };
  const call: WireCall = reporter.modelCall(lazy);
  if (call.isInner) return undefined;
  return request() ? call : void call.dismiss?.();
}

export function endCall(call: WireCall, outcome: Outcome): void {
  if (outcome === 'failed') call.failed();
  else if (outcome) call.replied(outcome);
  else call.dismiss?.();
}
