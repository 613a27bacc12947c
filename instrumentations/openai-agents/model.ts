import type { ModelRequest, ModelResponse, StreamEvent } from '@openai/agents';
import {
  type AdapterKit,
  type CallObserver,
  fieldsOf,
  historyOf,
  observeIterator,
  type Reporter,
  readItem,
  type Scope,
  stringOf,
} from '../../src/observer/index.js';
import { instructionsOf } from '../shared/instructions.js';
import { type Activity, currentActivity, originOf, scopeOf } from './activity.js';
import { watchMethod } from './host.js';
import { confirmInline, reportInline } from './inline.js';
import { billOf, type Entries, inputOf, isCompactionItem, serverHoldsHistory } from './read.js';

interface Call {
  readonly scope: Scope;
  replied(reply: { output: Entries; usage: unknown }, handle: string | undefined): void;
  failed(): void;
}

/** A model that hands its request on to another makes one call, not two. */
const IN_MODEL: Activity = { mirror: {} };

/** Any `Model`, or the prototype of one. */
export function watchModel(model: object, { patcher, reporter }: AdapterKit, run?: Activity): void {
  watchMethod(patcher, run, model, 'getResponse', (self, [request]) => {
    const call = beginCall(self, request as ModelRequest, reporter);
    const returned = (reply: ModelResponse): void => call?.replied(reply, reply.responseId);
    return call && { scope: call.scope, returned, threw: call.failed };
  });

  watchMethod(patcher, run, model, 'getStreamedResponse', (self, [request]) => {
    const call = beginCall(self, request as ModelRequest, reporter);
    return call && observeStream(call);
  });
}

function observeStream({ scope, replied, failed }: Call): CallObserver {
  // The runner keeps nothing of a reply that breaks off before this event.
  const yielded = (event: StreamEvent): unknown =>
    event.type === 'response_done' && replied(event.response, event.response.id);
  return {
    scope,
    threw: failed,
    wrapResult(events) {
      if (typeof fieldsOf(events).next !== 'function') return void failed();
      return observeIterator(events as AsyncIterator<StreamEvent>, { scope, yielded, ended: failed, threw: failed });
    },
  };
}

function beginCall(model: unknown, request: ModelRequest, reporter: Reporter): Call | undefined {
  const activity = currentActivity();
  if (activity === IN_MODEL) return undefined;
  confirmInline(activity);
  const sentAt = Date.now();
  const input = inputOf(request);
  const call = reporter.modelCall({
    ...originOf(activity),
    ...(request.conversationId && { conversation: { id: request.conversationId } }),
    follows: request.previousResponseId,
    followsHandoff: activity?.followsHandoff,
    model: stringOf(fieldsOf(model)._model),
    history: serverHoldsHistory(request) ? undefined : historyOf(input),
    instructions: instructionsOf(request.systemInstructions, request.prompt),
    summary: isCompactionItem(input[0]) ? readItem(input[0]) : undefined,
    reportsCompactions: true,
  });
  if (activity) activity.followsHandoff = false;
  return {
    scope: scopeOf(IN_MODEL, call),
    replied({ output, usage }, handle) {
      reportInline(call, request, sentAt, output, activity);
      call.replied({ usage: billOf(usage), handle, output: historyOf(output) });
    },
    failed: () => call.failed(),
  };
}
