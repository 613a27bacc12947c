import { setImmediate as tick } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { exported } from '../../support/telemetry.js';
import { answer, chat, drain, INLINE, openStream, sendJson, serve, serveRaw, sse, summary, watch } from './harness.js';

const body = () => ({ ...INLINE, input: chat() });
const streamed = (client) => client.responses.create({ ...body(), stream: true });
const outcomes = () => exported.compactions().map((span) => span.outcome);
const spanEnded = () => vi.waitFor(() => expect(outcomes()).not.toEqual([]), { interval: 2 });

describe('the host sees the same with and without us', () => {
  const uses = {
    withResponse: async (client) => (await client.responses.create(body()).withResponse()).data,
    'the headers, then the body': async (client) => {
      const promise = client.responses.create(body());
      return [(await promise.asResponse()).status, await promise];
    },
    'compact, asResponse': async (client) => (await client.responses.compact(body()).asResponse()).json(),
    parse: (client) => client.responses.parse(body()),
    stream: (client) => client.responses.stream(body()).finalResponse(),
    tee: async (client) => Promise.all((await streamed(client)).tee().map(drain)),
    toReadableStream: async (client) => new Response((await streamed(client)).toReadableStream()).text(),
    'own keys': async (client) => {
      const promise = streamed(client);
      return [Object.keys(promise), Object.keys(await promise), await drain(await promise)];
    },
    'a second reading': async (client) => {
      const stream = await streamed(client);
      return [await drain(stream), await drain(stream).catch(String)];
    },
    'a stream left early': async (client) => {
      const stream = await streamed(client);
      for await (const event of stream) if (event.type === 'response.output_item.done') break;
      return stream.controller.signal.aborted;
    },
  };

  test.each(Object.keys(uses))('%s', async (name) => {
    const output = [summary(), answer()];
    const use = async () => uses[name]((await serve([output], { compact: () => ({ output }) })).client);
    const without = await use();
    watch();

    expect(await use()).toEqual(without);
    await spanEnded();
    expect(exported.compactions()).toMatchObject([{ outcome: 'applied', items_before: 3 }]);
  });
});

test('a stream that is never read reports nothing', async () => {
  watch();
  (await streamed((await serve([[summary()]])).client)).controller.abort();

  expect(await exported.count('evaluations')).toBe(0);
});

test('an error in mid-stream reaches the host, after the compaction', async () => {
  watch();
  const done = { type: 'response.output_item.done', output_index: 0, item: summary() };
  const client = await serveRaw((outgoing) => openStream(outgoing).end(sse(done, { error: { message: 'Broke.' } })));

  await expect(drain(await streamed(client))).rejects.toThrow('Broke.');
  expect(outcomes()).toEqual(['applied']);
});

test('retries are one compaction', async () => {
  watch();
  let attempts = 0;
  const client = await serveRaw((outgoing) => sendJson(outgoing, { output: [summary()] }, ++attempts < 3 ? 500 : 200), {
    maxRetries: 2,
  });
  await client.responses.compact(body());

  expect([attempts, outcomes()]).toEqual([3, ['applied']]);
});

test('an abort is a failure', async () => {
  watch();
  const controller = new AbortController();
  const client = await serveRaw(() => controller.abort());

  await expect(client.responses.compact(body(), { signal: controller.signal })).rejects.toThrow('aborted');
  expect(exported.compactions()).toMatchObject([{ outcome: 'failed', items_removed: 0 }]);
});

test('a promise that is awaited late, or never, ends its span and keeps its body', async () => {
  watch();
  const promise = (await serve()).client.responses.compact(body());
  await spanEnded();

  expect((await promise).output).toHaveLength(3);
  expect(exported.compactions()).toMatchObject([{ outcome: 'applied', items_before: 3, items_after: 3 }]);
});

test('a compaction inside a reply is reported however late that is awaited', async () => {
  watch();
  const promise = (await serve([[summary()]])).client.responses.create(body());
  await promise.responsePromise;
  await tick();
  await promise;

  expect(exported.compactions()).toMatchObject([{ items_before: 3 }]);
});

describe.each(['at once', 'late'])('a slow body that is taken raw %s can be cancelled', (when) => {
  test.each([
    ['compact', ['applied']],
    ['create', []],
    ['parse', []],
  ])('%s', async (method, expected) => {
    watch();
    const client = await serveRaw((outgoing) =>
      outgoing.writeHead(200, { 'content-type': 'application/json' }).write('{'),
    );
    const promise = client.responses[method](body());
    if (when === 'late') await promise.responsePromise.then(() => tick());
    await (await promise.asResponse()).body.cancel();
    await tick();

    expect(outcomes()).toEqual(expected);
  });
});

test.each([
  ['ignored', 1, () => {}],
  ['followed without a handler', 1, (promise) => promise.then(() => {})],
  ['caught', 0, (promise) => promise.catch(() => {})],
  ['caught through asResponse', 0, (promise) => promise.asResponse().catch(() => {})],
  ['caught through withResponse', 0, (promise) => promise.withResponse().catch(() => {})],
  ['caught through _thenUnwrap', 0, (promise) => promise._thenUnwrap(String).catch(() => {})],
])('a failure that is %s is unhandled %i times', async (_name, times, use) => {
  const runners = process.listeners('unhandledRejection');
  const unhandled = [];
  process.removeAllListeners('unhandledRejection').on('unhandledRejection', (error) => unhandled.push(error));
  onTestFinished(() => {
    process.removeAllListeners('unhandledRejection');
    for (const listener of runners) process.on('unhandledRejection', listener);
  });
  watch();
  use((await serveRaw((outgoing) => sendJson(outgoing, {}, 400))).responses.compact(body()));
  await spanEnded();
  await tick();

  expect(unhandled.map((error) => error.status)).toEqual(Array(times).fill(400));
});

test('a changed shape is said once', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { compaction } = watch();
  const changed = { OpenAI: Object.assign(class {}, { Chat: {} }) };
  compaction.manuallyInstrument(changed);
  compaction.manuallyInstrument(changed);

  expect(warn.mock.calls).toMatchObject([[expect.stringContaining('OpenAI is not shaped as expected'), {}]]);
});
