import { setImmediate as tick } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { compacted, functionCall } from '../../../examples/support/scripted-openai.js';
import { exported } from '../../support/telemetry.js';
import {
  answer,
  chat,
  create,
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

const triggered = () => ({ model, input: [...chat(), { type: 'compaction_trigger' }] });
const spanEnded = () => vi.waitFor(() => expect(exported.compactions()).not.toEqual([]), { interval: 2 });

function archiving() {
  const entries = [];
  watch({ archive: { write: async (entry) => String(entries.push(entry)) } });
  return () => entries.at(-1)?.items.map(({ item }) => item.content);
}

describe('a compact that is taken late', () => {
  test('is counted and archived', async () => {
    const archived = archiving();
    const promise = (await serve()).client.responses.compact({ model, input: chat() });
    await spanEnded();

    expect((await promise).output).toHaveLength(3);
    expect(exported.compactions()).toMatchObject([{ items_removed: 1, summarizer_input_tokens: expect.any(Number) }]);
    expect(archived()).toEqual(['B7']);
  });

  const raw = (use) => async (promise) => use(await promise.asResponse());
  test.each([
    ['awaited', (promise) => promise],
    ['withResponse', async (promise) => (await promise.withResponse()).response.bodyUsed],
    [
      'as text, twice',
      raw(async (got) => [got.bodyUsed, await got.text(), await got.text().catch(({ name }) => name)]),
    ],
    ['cloned', raw((got) => Promise.all([got.clone().json(), got.json()]))],
    ['for its fields', raw((got) => [Object.keys(got), got.type, new URL(got.url).pathname, got.body.locked])],
    ['as a blob', raw(async (got) => (await got.blob()).type)],
    ['into a buffer', raw((got) => got.body.getReader({ mode: 'byob' }).read(new Uint8Array(8)))],
    ['cancelled', raw(async (got) => [await got.body.cancel(), got.bodyUsed])],
    ['after an abort', (promise, controller) => controller.abort() ?? promise.catch(String)],
  ])('is the same to the host: %s', async (_, use) => {
    const output = [summary()];
    const run = async (waited) => {
      const controller = new AbortController();
      const client = await serveRaw((outgoing) => sendJson(outgoing, { output }));
      const promise = client.responses.compact({ model, input: chat() }, { signal: controller.signal });
      await waited(promise);
      return use(promise, controller);
    };
    const without = await run((promise) => promise.responsePromise.then(() => tick()));
    watch();

    expect(await run(spanEnded)).toEqual(without);
    expect(exported.compactions()).toMatchObject([{ items_after: 1 }]);
  });

  test('still fails for the host if its body breaks off', async () => {
    watch();
    let breakOff: () => void;
    const client = await serveRaw((outgoing) => {
      outgoing.writeHead(200, { 'content-type': 'application/json' }).write('{');
      breakOff = () => outgoing.destroy();
    });
    const promise = client.responses.compact({ model, input: chat() });
    await promise.responsePromise.then(() => tick());
    breakOff();
    await spanEnded();

    await expect(promise).rejects.toThrow('terminated');
    expect(exported.compactions()[0]).not.toHaveProperty('items_after');
  });
});

test.each([
  ['compact', { model, input: chat() }],
  ['create', triggered()],
])('a requested %s that is taken raw archives all that it was sent', async (method, body) => {
  const archived = archiving();
  await (await (await serve([[summary()]])).client.responses[method](body).asResponse()).text();

  await expect.poll(archived).toEqual(chat().map(({ content }) => content));
  await tick();
});

test.each([
  ['an HTTP error', false, (outgoing) => sendJson(outgoing, {}, 500)],
  ['a failed response', false, (outgoing) => sendJson(outgoing, { status: 'failed', output: [] })],
  ['a reply without one', false, (outgoing) => sendJson(outgoing, { status: 'completed', output: [] })],
  ['an HTTP error for a stream', true, (outgoing) => sendJson(outgoing, {}, 400)],
  ['an error in a stream', true, (outgoing) => openStream(outgoing).end(sse({ type: 'error', message: 'No.' }))],
])('a compaction_trigger that meets %s has failed', async (_, stream, respond) => {
  watch();
  await create(await serveRaw(respond), triggered(), stream).catch(() => {});

  expect(exported.compactions()).toMatchObject([
    { outcome: 'failed', trigger: 'manual', items_before: 3, items_removed: 0, warnings: ['summarizer_failed'] },
  ]);
});

describe('tool items in front of a compaction item', () => {
  const toolItems = () => [
    { ...functionCall('call_1', 'look_up', {}), id: 'fc_1' },
    { type: 'function_call_output', id: 'fco_1', call_id: 'call_1', output: 'B7' },
  ];
  const retaining = (request) => ({ output: compacted(request, 'Gates.').output.toSpliced(-1, 0, ...toolItems()) });

  test.each([
    ['this', (output) => output],
    ['another', (output) => output.with(-1, { ...summary(), id: 'cmp_elsewhere' })],
  ])('count where compact retained them for %s process', async (_, asStored) => {
    watch();
    const { client, requests } = await serve([], { compact: retaining });
    const { output } = await client.responses.compact({ model, input: [...chat(), ...toolItems()] });
    await client.responses.compact({ model, input: [...asStored(output), user('Thanks.')] });

    expect(requests[1].context).toHaveLength(6);
    expect(exported.compactions()[1]).toMatchObject({ items_before: 6 });
  });

  test('do not count where they belong to an earlier reply', async () => {
    watch();
    const input = [...chat(), { ...answer(), id: 'msg_1' }, ...toolItems(), summary(), user('Thanks.')];
    await (await serve()).client.responses.compact({ model, input });

    expect(exported.compactions()).toMatchObject([{ items_before: 2 }]);
  });
});
