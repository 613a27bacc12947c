import {
  type Fields,
  fieldsOf,
  historyOf,
  listOf,
  type ModelReply,
  type Reporter,
  readUsage,
  stringOf,
} from '../../src/observer/index.js';
import type { RequestPlan } from './client.js';

/** Chat Completions never compacts, but it may be a hand-written loop's next call, or its summariser. */
export function planChat(body: Fields, reporter: Reporter): RequestPlan | undefined {
  const call = reporter.modelCall({
    framework: 'openai',
    model: stringOf(body.model),
    history: historyOf(listOf(body.messages)),
  });

  let known: ModelReply = {};
  const learn = (reply: unknown): void => {
    const { model, usage } = fieldsOf(reply);
    known = { model: stringOf(model) || known.model, usage: readUsage(usage) ?? known.usage };
  };
  return {
    scope: call,
    reply: {
      parsed(reply) {
        learn(reply);
        const { message } = fieldsOf(listOf(fieldsOf(reply).choices)[0]);
        call.replied({ ...known, output: message ? historyOf([message]) : undefined });
      },
      event: learn,
      ended: () => call.replied(known),
      threw: () => call.failed(),
    },
  };
}
