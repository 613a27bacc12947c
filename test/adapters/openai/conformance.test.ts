import * as sdk from 'openai';
import { compacted, compactionItem, functionCall } from '../../../examples/support/scripted-openai.js';
import { CompactionInstrumentation } from '../../../src/node/index.js';
import type { Script } from '../../conformance/subject.js';
import { conformanceSuite } from '../../conformance/suite.js';
import { answer, create, INLINE, model, serve, user } from './harness.js';

const historyFor = ({ size, secret }: Script) =>
  Array.from({ length: size + 1 }, (_, turn) => [
    user(`question ${turn} about ${secret}`),
    functionCall(`call_${turn}`, 'look_up', { query: secret }),
    { type: 'function_call_output', call_id: `call_${turn}`, output: 'All about it.' },
    answer(),
  ]).flat();

const namer = new CompactionInstrumentation();
namer.disable();

/** The bare client has no id of its own, and any instance can name the conversation. */
async function named({ conversationId, instrument }: Script, work) {
  instrument(sdk);
  return namer.withConversation(conversationId, work);
}

// The oldest clients that we support lack the endpoint.
const withEndpoint = 'compact' in sdk.OpenAI.Responses.prototype ? conformanceSuite : () => {};

withEndpoint({
  name: 'openai, responses.compact',
  expected: { 'gen_ai.compaction.framework': 'openai', 'gen_ai.compaction.summarizer_model': model },
  canFail: true,
  converse: (script) =>
    named(script, async () => {
      const { client, requests } = await serve([], {
        compact(request) {
          if (script.failing) throw new Error(`Cannot summarise ${script.secret}`);
          return compacted(request, script.secret);
        },
      });
      const input = historyFor(script);
      const own = (list) => namer.setOwner(list, script.conversationId);
      const result = await client.responses
        .compact({ model, input: own(input) })
        .catch((error) => ({ error: String(error) }));
      const reply = await client.responses.create({
        model,
        input: own([...(result.output ?? input), user('And now?')]),
      });
      return {
        hostView: { requests, result, reply },
        itemsSentAfter: script.failing ? [] : [requests.at(-1).context.length - 1],
      };
    }),
});

for (const stream of [false, true]) {
  conformanceSuite({
    name: `openai, context_management (stream: ${stream})`,
    expected: { 'gen_ai.compaction.framework': 'openai', 'gen_ai.compaction.token_threshold': 1000 },
    canFail: false,
    converse: (script) =>
      named(script, async () => {
        const { client, requests } = await serve([[answer(), compactionItem(script.secret)]]);
        const first = await create(client, { ...INLINE, input: [...historyFor(script), user('More?')] }, stream);
        const next = await create(client, { ...INLINE, previous_response_id: first.id, input: 'And now?' }, stream);
        return { hostView: { requests, first, next }, itemsSentAfter: [requests.at(-1).context.length - 1] };
      }),
  });
}
