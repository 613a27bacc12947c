import type { ModelRequest, StreamEvent } from '@openai/agents';
import { readAgentsReply, readAgentsRequest } from '../../src/formats/openai-agents.js';
import {
  type AdapterKit,
  type CallObserver,
  fieldsOf,
  observeIterator,
  type Reporter,
  type Scope,
  stringOf,
} from '../../src/observer/index.js';
import { type Activity, currentActivity, originOf, scopeOf } from './activity.js';
import { watchMethod } from './host.js';
import { reportInline } from './inline.js';

interface Call {
  readonly scope: Scope;
  replied(reply: { output: readonly unknown[] }): void;
  failed(error?: unknown): void;
}

/** A model that hands its request on to another makes one call, not two. */
const IN_MODEL: Activity = {};

/** Any `Model`, or the prototype of one. */
export function watchModel(model: object, { patcher, reporter }: AdapterKit, run?: Activity): void {
  watchMethod(patcher, run, model, 'getResponse', (self, [request]) => {
    const call = beginCall(self, request as ModelRequest, reporter);
    return call && { scope: call.scope, returned: call.replied, threw: call.failed };
  });

  watchMethod(patcher, run, model, 'getStreamedResponse', (self, [request]) => {
    const call = beginCall(self, request as ModelRequest, reporter);
    return call && observeStream(call);
  });
}

function observeStream({ scope, replied, failed }: Call): CallObserver {
  // The runner keeps nothing of a reply that breaks off before this event.
  const yielded = (event: StreamEvent): unknown => event.type === 'response_done' && replied(event.response);
  return {
    scope,
    threw: failed,
    wrapResult(events) {
      if (typeof fieldsOf(events).next !== 'function') return void failed();
      return observeIterator(events as AsyncIterator<StreamEvent>, {
        scope,
        yielded,
        ended: () => failed(),
        threw: failed,
      });
    },
  };
}

function beginCall(model: unknown, request: ModelRequest, reporter: Reporter): Call | undefined {
  const activity = currentActivity();
  if (activity === IN_MODEL) return undefined;
  activity?.writes?.confirm?.();
  const sentAt = Date.now();
  const sent = readAgentsRequest(request);
  const call = reporter.modelCall({
    ...originOf(activity),
    ...sent,
    followsHandoff: activity?.followsHandoff,
    model: stringOf(fieldsOf(model)._model),
    reportsCompactions: true,
  });
  if (activity) activity.followsHandoff = false;
  return {
    scope: scopeOf(IN_MODEL, call),
    replied(reply) {
      reportInline(call, { request, history: sent.history, sentAt, output: reply.output }, activity, reporter);
      call.replied(readAgentsReply(reply));
    },
    failed: (error) => call.failed(error),
  };
}
