import { trace } from '@opentelemetry/api';
import { describe, expect, test } from 'vitest';
import { exported } from '../../support/telemetry.js';
import {
  answer,
  chat,
  create,
  drain,
  INLINE,
  model,
  openStream,
  sendJson,
  serve,
  serveRaw,
  sse,
  summary,
  user,
  watch,
} from './harness.js';

/** Compacts, makes `calls` model calls, and compacts again. Gives the first of those replies. */
async function twoCompactions(client, calls: number, keep = (output) => output) {
  const input = keep((await client.responses.compact({ model, input: chat() })).output);
  const replies = [];
  for (let call = 0; call < calls; call++) {
    input.push(user(`question ${call}`));
    replies.push(await client.responses.create({ model, input }));
    input.push(...replies[call].output);
  }
  await client.responses.compact({ model, input });
  return replies[0];
}

describe('without an id', () => {
  test.each([
    ['the whole output', (output) => output],
    ['the compaction item alone', (output) => output.slice(-1)],
  ])('a request that carries %s is linked', async (_name, keep) => {
    watch();
    const reply = await twoCompactions((await serve()).client, 3, keep);

    const [first, second] = exported.compactions();
    expect(second).toMatchObject({ previous_id: first.id, calls_since_previous: 3 });
    expect(second).not.toHaveProperty(['gen_ai.conversation.id']);
    expect(exported.events('next_call')).toEqual([
      { id: first.id, next_input_tokens: reply.usage.input_tokens, next_cache_read_tokens: 0 },
    ]);
  });

  test('conversations with the same words, at once, share nothing', async () => {
    watch();
    const { client } = await serve();
    await Promise.all([1, 2, 4].map((calls) => twoCompactions(client, calls)));

    const seconds = exported.compactions().filter((span) => span.previous_id);
    expect(seconds.map((span) => span.calls_since_previous)).toEqual([1, 2, 4]);
    expect(new Set(seconds.map((span) => span.previous_id)).size).toBe(3);
    expect(exported.events('next_call')).toHaveLength(3);
  });

  test.each([false, true])('a chain of previous_response_id is followed (stream: %s)', async (stream) => {
    watch();
    let number = 0;
    const client = await serveRaw((outgoing) => {
      const output = [1, 4].includes(++number) ? [answer(), summary()] : [answer()];
      const response = { id: `resp_${stream}_${number}`, output, usage: { input_tokens: number } };
      if (stream) openStream(outgoing).end(sse({ type: 'response.completed', response }));
      else sendJson(outgoing, response);
    });
    let reply: { id?: string } = {};
    for (let turn = 0; turn < 4; turn++)
      reply = await create(client, { ...INLINE, previous_response_id: reply.id, input: 'Go on.' }, stream);

    const [first, second] = exported.compactions();
    expect(second).toMatchObject({ previous_id: first.id, calls_since_previous: 3 });
    expect(exported.events('next_call')).toEqual([{ id: first.id, next_input_tokens: 2 }]);
  });

  test.each([0, 1])('either ciphertext of a streamed item is linked (%i)', async (form) => {
    watch();
    const forms = [summary(), summary()].map((item) => ({ ...item, id: 'cmp_1' }));
    const client = await serveRaw((outgoing, body) =>
      body.stream
        ? openStream(outgoing).end(
            sse(
              { type: 'response.output_item.done', output_index: 0, item: forms[0] },
              { type: 'response.completed', response: { output: [forms[1]] } },
            ),
          )
        : sendJson(outgoing, { output: [summary()] }),
    );
    await create(client, { ...INLINE, input: chat() }, true);
    await create(client, { ...INLINE, input: [forms[form], user('And now?')] });

    const [first, second] = exported.compactions();
    expect(second).toMatchObject({ previous_id: first.id, calls_since_previous: 1 });
  });
});

test('a call on the server’s history that brings a summary from elsewhere is not marked with the last compaction', async () => {
  watch();
  const { client } = await serve([[summary(), answer()]]);
  let reply = await client.responses.create({ ...INLINE, input: chat() });
  const attributes = { 'gen_ai.operation.name': 'chat' };
  for (const input of [[user('And now?')], [summary(), user('And then?')]])
    reply = await trace
      .getTracer('app')
      .startActiveSpan('chat', { attributes }, (span) =>
        client.responses.create({ model, previous_response_id: reply.id, input }).finally(() => span.end()),
      );

  const calls = exported.allSpans().filter(({ name }) => name === 'chat');
  expect(
    calls.map((span) => [span.attributes['gen_ai.conversation.compacted'], span.attributes['gen_ai.compaction.id']]),
  ).toEqual([
    [true, exported.compactions()[0].id],
    [true, undefined],
  ]);
});

test('a refused request is told, and the one that is answered gives the size', async () => {
  watch();
  let isRefusing = true;
  const { client } = await serve([], {
    respond() {
      if (isRefusing) throw new Error('Not now.');
      return { output: [answer()], usage: { input_tokens: 7 } };
    },
  });
  const { output: input } = await client.responses.compact({ model, input: chat() });
  await expect(client.responses.create({ model, input })).rejects.toThrow('Not now.');
  isRefusing = false;
  await client.responses.create({ model, input });

  expect(exported.events('next_call')).toMatchObject([{ warnings: ['next_call_refused'] }, { next_input_tokens: 7 }]);
});

test.each([false, true])('a hand-written loop on Chat Completions (stream: %s)', async (stream) => {
  const { compaction } = watch();
  let number = 0;
  const client = await serveRaw((outgoing, { messages }) => {
    const message = { role: 'assistant', content: `reply ${++number}` };
    const rest = { model: 'gpt-5-2026', usage: { prompt_tokens: 10 * messages.length, completion_tokens: 3 } };
    if (stream) openStream(outgoing).end(sse({ choices: [{ delta: message }] }, { choices: [], ...rest }));
    else sendJson(outgoing, { choices: [{ message }], ...rest });
  });
  async function ask(messages) {
    const reply = await client.chat.completions.create({ model, messages, stream });
    return stream ? (await drain(reply))[0].choices[0].delta : reply.choices[0].message;
  }

  await compaction.withConversation(`loop-${stream}`, async () => {
    let history = [];
    for (let turn = 1; turn <= 4; turn++) {
      history.push(user(`question ${turn}`));
      history.push(await ask(history));
      if (turn % 2 === 0)
        history = await compaction.traceCompaction({ items: history }, async () => [
          user((await ask(history)).content),
        ]);
    }
  });

  const [first, second] = exported.compactions();
  expect(first).toMatchObject({
    summarizer_model: 'gpt-5-2026',
    summarizer_input_tokens: 40,
    summarizer_output_tokens: 3,
  });
  expect(second).toMatchObject({ previous_id: first.id, calls_since_previous: 2 });
  expect(exported.events('next_call')).toEqual([
    { id: first.id, 'gen_ai.conversation.id': `loop-${stream}`, next_input_tokens: 20, next_uncompacted_tokens: 36 },
  ]);
});
