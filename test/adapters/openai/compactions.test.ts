import { createRequire } from 'node:module';
import { describe, expect, test } from 'vitest';
import { openai } from '../../../instrumentations/openai/index.js';
import { exported, instrument } from '../../support/telemetry.js';
import { answer, chat, create, INLINE, model, sendJson, serve, serveRaw, summary, user, watch } from './harness.js';

const counts = () => exported.compactions().map((span) => [span.items_before, span.items_after, span.items_removed]);

describe('responses.compact', () => {
  test('the user’s messages stay, and count in the next compaction too', async () => {
    watch();
    const { client } = await serve();
    const first = await client.responses.compact({ model, input: chat() });
    await client.responses.compact({ model, input: [...first.output, user('Where?'), answer()] });

    expect(counts()).toEqual([
      [3, 3, 1],
      [5, 4, 2],
    ]);
    expect(exported.compactions()[0]).toMatchObject({
      trigger: 'manual',
      tokens_source: 'estimate',
      summarizer_input_tokens: first.usage.input_tokens,
      summarizer_output_tokens: first.usage.output_tokens,
    });
  });

  test('the beta client is watched too', async () => {
    watch();
    const client = await serveRaw((outgoing) => sendJson(outgoing, { output: [summary()] }));
    await client.beta.responses.compact({ model, input: chat() });
    await client.beta.responses.create({ ...INLINE, input: chat() });

    expect(counts()).toEqual([
      [3, 1, 3],
      [3, 1, 3],
    ]);
  });

  test('a body of another shape gives no count of what is left', async () => {
    watch();
    const client = await serveRaw((outgoing) => sendJson(outgoing, { window: [] }));
    await client.responses.compact({ model, input: chat() });

    expect(counts()).toEqual([[3, undefined, undefined]]);
  });
});

describe.each([false, true])('inside a reply (stream: %s)', (stream) => {
  test.each([
    ['before the reply', () => [summary(), answer()], [[3, 1, 3]]],
    ['after the reply', () => [answer(), summary()], [[4, 1, 4]]],
    [
      'twice',
      () => [summary(), answer(), summary()],
      [
        [3, 1, 3],
        [2, 1, 2],
      ],
    ],
    ['not at all', () => [answer()], []],
  ])('%s', async (_name, output, expected) => {
    watch();
    const { client } = await serve([output()]);
    await create(client, { ...INLINE, input: chat() }, stream);

    expect(counts()).toEqual(expected);
    expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(expected.length === 0 ? 1 : 0);
    expect(exported.compactions()[1]?.previous_id).toBe(
      expected.length === 2 ? exported.compactions()[0].id : undefined,
    );
  });

  test('a compaction_trigger is manual, and the messages that are sent again after it are kept', async () => {
    watch();
    const item = { ...summary(), id: `cmp_asked_${stream}` };
    const { client } = await serve([[item]]);
    await create(client, { model, input: [...chat(), { type: 'compaction_trigger' }] }, stream);
    const kept = chat().filter(({ role }) => role === 'user');
    await create(client, { model, input: [...kept, item, user('And then?')] }, stream);

    expect(exported.compactions()).toMatchObject([
      { trigger: 'manual', strategy: 'summarize', items_before: 4, items_removed: 1, items_after: 4 },
    ]);
  });

  test('what lies before an earlier compaction item is not lost again', async () => {
    watch();
    const { client } = await serve([[summary()], [summary()]]);
    await create(client, { ...INLINE, input: [...chat(), summary(), user('More?')] }, stream);
    await create(client, { ...INLINE, input: [...chat(), { type: 'item_reference', id: 'cmp_1' }, user('?')] }, stream);

    expect(counts().map(([before]) => before)).toEqual([2, 2]);
  });

  test('the API’s conversation is the id, and its items are unknown', async () => {
    watch();
    const { client } = await serve([[answer(), summary()]]);
    await create(client, { ...INLINE, conversation: { id: `conv_${stream}` }, input: 'Hello' }, stream);
    await create(client, { model, conversation: `conv_${stream}`, input: 'Again' }, stream);

    const [span] = exported.compactions();
    expect(span).toMatchObject({ 'gen_ai.conversation.id': `conv_${stream}`, effect: 'view' });
    expect(counts()).toEqual([[undefined, 1, undefined]]);
    expect(exported.events('next_call')).toMatchObject([{ id: span.id }]);
  });
});

test('a reply that is still queued has not declined', async () => {
  watch();
  const client = await serveRaw((outgoing) => sendJson(outgoing, { status: 'queued', output: [] }));
  await client.responses.create({ ...INLINE, background: true, input: chat() });

  expect(await exported.count('evaluations')).toBe(0);
});

test.each([
  ['the CommonJS export', (module) => module],
  ['the default class', (module) => module.default],
])('manuallyInstrument takes %s', async (_name, pick) => {
  const handed = pick(createRequire(import.meta.url)('openai'));
  const { OpenAI } = handed;
  const { compaction } = instrument();
  expect(openai.recognizes(handed)).toBe(true);
  expect(compaction.manuallyInstrument(handed)).toBe(handed);
  const { baseURL } = await serve();
  await new OpenAI({ baseURL, apiKey: 'scripted' }).responses.compact({ model, input: chat() });

  expect(counts()).toEqual([[3, 3, 1]]);
});

test.each([
  ['that was seen being made', true, { type: 'message', status: 'completed' }],
  ['from another process', false, {}],
])('messages with ids are ignored in front of an inline item %s', async (_, isSeen, shape) => {
  watch();
  const first = [{ ...summary(), id: `cmp_inline_${isSeen}` }, answer()];
  const { client } = await serve([...(isSeen ? [first] : []), [summary()]]);
  const input = [{ ...user('Which gate?'), ...shape, id: 'msg_own' }];
  if (isSeen) await client.responses.create({ ...INLINE, input });
  await client.responses.create({ ...INLINE, input: [...input, ...first, user('And when?')] });

  expect(exported.compactions().at(-1)).toMatchObject({ items_before: 3 });
});
