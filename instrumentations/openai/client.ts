// A request is read in its endpoint's method, and its reply in the client's `post`. That is below any other
// instrumentation, in whichever order they were set up: their span is active there, and still open at the reply.

import { type AdapterKit, type Fields, isFields, type Reporter, type Scope } from '../../src/observer/index.js';
import { observeApiPromise, type ReplyObserver } from '../shared/api-promise.js';
import type { RequestPlan } from '../shared/client-call.js';

/** Gives nothing for a body of another shape, which then passes untouched. */
type Planner = (body: Fields, reporter: Reporter) => RequestPlan | undefined;

type PatchEndpoint = (prototype: object, method: string, plan: Planner) => void;

/** Set while an endpoint's method is on the stack. */
let watchPosted: (<Result>(result: Result) => Result) | undefined;

export function patchClient(client: object, { patcher, reporter }: AdapterKit): PatchEndpoint {
  patcher.method(client, 'post', () => {
    reporter.noteSending();
    return watchPosted && { wrapResult: watchPosted };
  });

  return (prototype, method, plan) =>
    patcher.method(prototype, method, (_endpoint, [body]) => {
      const planned = isFields(body) ? plan(body, reporter) : undefined;
      if (!planned) return undefined;
      const { scope, reply } = planned;
      let unwatched: ReplyObserver | undefined = reply;
      const watch = <Result>(result: Result): Result => {
        const observer = unwatched;
        unwatched = undefined;
        return observer ? observeApiPromise(result, observer) : result;
      };
      const run: Scope['run'] = (work) => {
        const outer = watchPosted;
        watchPosted = watch;
        try {
          return scope.run(work);
        } finally {
          watchPosted = outer;
        }
      };
      // A wrapper in between may put the request off until later, so the result is watched here if it is not yet.
      return { scope: { run }, wrapResult: watch, threw: (error) => reply.threw(error) };
    });
}
