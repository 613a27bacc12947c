import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { itemsOf } from '../../../src/observer/index.js';
import { APIS, awsFrame } from '../../support/model-apis.js';
import { delta, NOWHERE, post, QUESTION, said, source, sse, watch } from './harness.js';

async function exchange(path: string, body: object, chunks: (string | Uint8Array)[] = []) {
  const { calls } = watch(source(chunks).fetch);
  await (await fetch(NOWHERE + path, post(body))).arrayBuffer();
  return calls[0];
}

const user = (content) => ({ role: 'user', content });
const sources = (history) => itemsOf(history).map((item) => item.source);
const GEMINI = { contents: [{ parts: [{ text: 'Hello' }] }] };
const CONVERSE = { messages: [user([{ text: 'Hello' }])] };
const ANSWER = {
  number: 1,
  model: 'small',
  text: 'Ünder "}{" \\ 東京',
  call: { id: 'call_1', name: 'find', args: { city: '東京' } },
  isCutOff: false,
  inputTokens: 9,
  outputTokens: 4,
};

test.each([
  ['chat', '/chat/completions', { ...QUESTION, stream_options: { include_usage: true } }],
  ['responses', '/responses', { model: 'small', input: 'Hello' }],
  ['anthropic', '/messages', QUESTION],
  ['gemini', '/models/small:streamGenerateContent?alt=sse', GEMINI],
  ['gemini', '/models/small:streamGenerateContent', GEMINI],
  ['bedrock', '/model/small/converse-stream', CONVERSE],
])('a stream of %s at %s gives the plain reply, even a byte at a time', async (api, path, body) => {
  const shown = ({ reply: { output, usage, ending } }) => ({
    usage,
    ending,
    items: itemsOf(output).map((i) => i.parts),
  });
  const plain = shown(await exchange(path, body, [JSON.stringify(APIS[api].reply(ANSWER))]));
  expect(plain).toMatchObject({ ending: 'tool_call', usage: { inputTokens: 9, outputTokens: 4 } });
  const { frames } = APIS[api].stream(ANSWER, { path, body });
  for (const lineEnd of ['\n', '\r\n']) {
    const bytes = frames.flatMap((frame) => [...Buffer.from(frame.replaceAll?.('\n', lineEnd) ?? frame)]);
    const chunks = bytes.map((byte) => Uint8Array.of(byte));
    expect(shown(await exchange(path, body, chunks))).toEqual(plain);
  }
});

describe('servers that imitate Chat Completions', () => {
  const call = (fields, name, input) => delta({ tool_calls: [{ ...fields, function: { name, arguments: input } }] });

  test.each([
    [
      'interleave their calls',
      [
        call({ index: 0, id: 'a' }, 'f', '{"x"'),
        call({ index: 1, id: 'b' }, 'g', '{}'),
        call({ index: 0 }, undefined, ':1}'),
      ],
      ['a f {"x":1}', 'b g {}'],
    ],
    [
      'leave out the index',
      [call({ id: 'a' }, 'f', '{"x"'), call({}, undefined, ':1}'), call({ id: 'b' }, 'f', '{}')],
      ['a f {"x":1}', 'b f {}'],
    ],
    [
      'give every call index 0 and no id',
      [call({ index: 0, id: '' }, 'f', '{"x":1}'), call({ index: 0, id: '' }, 'f', { x: 2 })],
      ['undefined f {"x":1}', 'undefined f {"x":2}'],
    ],
    [
      'repeat the id and the name',
      [call({ index: 0, id: 'a' }, 'f', '{"x"'), call({ index: 0, id: 'a' }, 'f', ':1}')],
      ['a f {"x":1}'],
    ],
  ])('may %s', async (_, events, calls) => {
    const { reply } = await exchange('/v1/chat/completions', QUESTION, sse(...events, delta({}, 'stop')));
    expect([said(reply.output), reply.ending]).toEqual([calls, 'tool_call']);
  });

  test('may send comments, an empty opening, reasoning, late usage and no last line end', async () => {
    const { reply } = await exchange('/openai/deployments/small/chat/completions?api-version=1', QUESTION, [
      ': OPENROUTER PROCESSING\n\n',
      ...sse({ model: '', choices: [] }, { ...delta({ reasoning_content: 'Hm.' }), model: 'small-1' }),
      'data: {"choices":\ndata: [{"delta":{"content":"Hi."},"finish_reason":"stop"}]}\n\n',
      'data:{"choices":[],"usage":{"prompt_tokens":9}}',
    ]);
    expect(reply).toMatchObject({ model: 'small-1', usage: { inputTokens: 9 }, ending: 'complete' });
    expect(sources(reply.output)).toEqual([{ role: 'assistant', content: 'Hi.', reasoning_content: 'Hm.' }]);
  });
});

test("Anthropic's Messages are read on Bedrock and Vertex AI, with the model from the path", async () => {
  const body = { anthropic_version: 'bedrock-2023-05-31', messages: QUESTION.messages };
  const frames = APIS.anthropic.stream(ANSWER, undefined).frames as string[];
  const wrapped = frames.map((frame) =>
    awsFrame('chunk', { bytes: Buffer.from(frame.split('data: ')[1]).toString('base64') }),
  );
  for (const { request, reply } of [
    await exchange('/model/claude%3A0/invoke-with-response-stream', body, wrapped),
    await exchange('/publishers/anthropic/models/claude%3A0:streamRawPredict', body, frames),
  ])
    expect([request.model, said(reply.output)]).toEqual(['claude:0', [ANSWER.text, 'call_1 find {"city":"東京"}']]);
});

test.each([
  ['/responses', { model: 'small', input: 'Hi', previous_response_id: 'resp_1' }, { follows: 'resp_1' }],
  ['/responses', { model: 'small', input: 'Hi', conversation: { id: 'c' } }, { conversation: { id: 'c' } }],
  ['/messages', { ...QUESTION, thread: { previous_message_id: 'msg_1' } }, { follows: 'msg_1' }],
  ['/interactions', { model: 'small', input: 'Hi', previous_interaction_id: 'i1' }, { follows: 'i1' }],
])('at %s, history that the server holds is unknown', async (path, body, known) => {
  expect({ ...(await exchange(path, body)).request }).toMatchObject({ ...known, history: undefined });
});

test("the model reads from a provider's last compaction on", async () => {
  const item = { type: 'compaction', id: 'cmp_1', encrypted_content: 'x' };
  const retained = { ...user('Kept'), id: 'msg_1', status: 'completed' };
  const openai = await exchange('/responses', { model: 'small', input: [user('Old'), retained, item, user('New')] });
  expect(sources(openai.request.history)).toEqual([retained, item, user('New')]);
  expect(openai.request.summary.source).toEqual(item);

  const content = [
    { type: 'text', text: 'Before' },
    { type: 'compaction', content: 'Summary' },
  ];
  const messages = [user('Old'), { role: 'assistant', content }, user('New')];
  expect(said((await exchange('/messages', { model: 'small', messages })).request.history)).toEqual(['Summary', 'New']);
});

test.each([
  ['/api/messages', { to: 'Ann', text: 'Hi' }, '{"role":"assistant","content":[]}'],
  ['/survey/responses', { input: ['Yes'] }, '{"output":[]}'],
])('a request of another shape to %s is no model call', async (path, body, reply) => {
  expect(await exchange(path, body, [reply])).toBeUndefined();
});

test.each<[string, string, object, (string | Uint8Array)[]]>([
  ['dismissed', '/chat/completions', QUESTION, ['{"ok":true}']],
  ['dismissed', '/chat/completions', QUESTION, ['<html>Sign in</html>']],
  ['dismissed', '/messages', QUESTION, sse({ type: 'text-delta', delta: 'Hi' })],
  ['failed', '/chat/completions', QUESTION, ['{"error":{"code":502}}']],
  ['failed', '/chat/completions', QUESTION, ['{"choices":[']],
  ['failed', '/chat/completions', QUESTION, sse(delta({ content: 'H' }), { error: {} })],
  ['failed', '/messages', QUESTION, sse({ type: 'message_start' }, { type: 'error', error: {} })],
  ['failed', '/responses', { model: 'small' }, sse({ type: 'response.failed', response: { status: 'failed' } })],
  ['failed', '/model/small/converse-stream', CONVERSE, [awsFrame('throttlingException', {}, 'exception')]],
])('a 200 is %s: %s, case %#', async (ending, path, body, chunks) => {
  expect((await exchange(path, body, chunks)).endings).toEqual([ending]);
});

describe('a long request that repeats some of an earlier one', () => {
  const historyOf = async (body) => {
    const { calls } = watch(source([]).fetch);
    await fetch(`${NOWHERE}/messages`, { method: 'POST', body });
    return calls[0].request.history;
  };
  const bodyOf = (fields, indent?) => JSON.stringify({ model: 'small', ...fields }, undefined, indent);

  test('has the same stretches wherever they now stand, unless a single character differs', async () => {
    const page = (order, word = 'yes') => user(`Page ${order}: ${'a'.repeat(9000)} ${word} ${'b'.repeat(9000)}`);
    const first = await historyOf(bodyOf({ messages: [page(1), page(2), page(3), user('Well?')] }));
    const messages = [user('Hi'), page(2), page(3, 'yet'), page(1), user('More')];
    const second = await historyOf(bodyOf({ system: 'Noon.', messages }));
    expect(second.stretches.map((stretch) => first.stretches.indexOf(stretch))).toEqual([-1, 1, -1, 0, -1]);
  });

  test('always reads as the whole body does, as text or bytes and in any layout', async () => {
    const long = fc.nat(30).map((number) => user(`${number} ${'x→\\"],['.repeat(1500)}`));
    const odd = fc.constantFrom(user('"messages":[]'), user('é]},{\\'), user([{ messages: [0] }]), 0, [], 'a,b');
    const step = fc.record({
      dropped: fc.nat(1),
      added: fc.array(fc.oneof(long, odd), { maxLength: 4 }),
      layout: fc.nat(3),
    });
    const seen = new Set();
    let recognized = 0;
    const steps = fc.array(step, { minLength: 6 });
    const property = fc.asyncProperty(steps, fc.constantFrom(0, 2), fc.boolean(), async (steps, indent, isBytes) => {
      let messages = [];
      for (const { dropped, added, layout } of steps) {
        messages = [...messages.slice(dropped), ...added];
        const bodies = [
          { messages },
          { meta: { messages: [1] }, note: 'é', messages },
          { messages, again: messages },
          { messages, n: [0] },
        ];
        const text = bodyOf(bodies[layout], indent);
        const history = await historyOf(isBytes ? Buffer.from(text) : text);
        expect(sources(history)).toEqual(messages);
        for (const stretch of history.stretches ?? []) recognized += Number(seen.has(stretch) || !seen.add(stretch));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
    expect(recognized).toBeGreaterThan(100);
  });

  test.each([
    ['is cut short', (text) => text.slice(0, -3)],
    ['has a stray comma', (text) => text.replace(']}', ',]}')],
    ['closes its list with a brace', (text) => text.replace(']}', '}}')],
  ])('is no request if it %s', async (_, damaged) => {
    const text = bodyOf({ messages: [1, 2, 3, 4].map((number) => user(`${number} ${'y'.repeat(17_000)}`)) });
    await historyOf(text);
    const { calls } = watch(source([]).fetch);
    await fetch(`${NOWHERE}/messages`, { method: 'POST', body: damaged(text) });
    expect(calls).toEqual([]);
  });
});
