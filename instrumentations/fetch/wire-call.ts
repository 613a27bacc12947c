import type { Outcome, WireRequest } from '../../src/formats/wire/index.js';
import type { ModelCall, Reporter } from '../../src/observer/index.js';

/** Begins a model call, unless the request is not to a model, or a layer further out reports it: then it is not read. */
export function beginCall(reporter: Reporter, read: () => WireRequest | undefined): ModelCall | undefined {
  if (reporter.isReportingCall) return void reporter.noteActiveSpan();
  const request = reporter.option('infer') === false ? undefined : read();
  return request && reporter.modelCall(request);
}

export function endCall(call: ModelCall, outcome: Outcome): void {
  if (outcome === 'failed') call.failed();
  else if (outcome) call.replied(outcome);
  else call.dismiss();
}
