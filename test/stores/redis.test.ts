// What one process asks of the store.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { Redis as Upstash } from '@upstash/redis';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CompactionInstrumentation } from '../../src/node/index.js';
import { redisState } from '../../src/node/redis.js';
import { scratch } from '../archive/support.js';
import { assistant, type Message, startApp, user } from '../inference/app.js';
import { instrument } from '../support/telemetry.js';
import { serverOn } from './replicas/apps.js';
import { startModels, wordsFor } from './replicas/model.js';
import { SCENARIOS, TURNS, turnOf } from './replicas/scenarios.js';
import { lacksValkey, startProxy, startValkey, type Valkey } from './valkey.js';

test('what is not a client, a time to live or a state is refused by name', () => {
  const client = new Redis({ lazyConnect: true });
  expect(() => redisState(Promise.resolve(client) as never)).toThrow('await it');
  const upstash = new Upstash({ url: 'http://127.0.0.1:1', token: 'dummy', enableTelemetry: false });
  expect(() => redisState(upstash as never)).toThrow('@upstash/redis');
  expect(() => redisState(undefined as never)).toThrow('needs a client');
  for (const ttlSeconds of [0, 1.5, Infinity, Number.NaN])
    expect(() => redisState(client, { ttlSeconds })).toThrow('ttlSeconds');
  expect(() => redisState(client, { ttlSeconds: '60' as never })).toThrow("is '60'");
  expect(() => new CompactionInstrumentation({ state: client as never })).toThrow('redisState(client)');
});

describe.skipIf(lacksValkey)('one process on Valkey', () => {
  let valkey: Valkey;
  beforeAll(async () => {
    valkey = await startValkey();
  });
  beforeEach(async () => void (await valkey.admin.flushall()));
  afterAll(() => valkey?.stop());

  /** A round trip begins with a command that is sent while none is unanswered. */
  async function watchedClient() {
    const proxy = await startProxy(valkey.port);
    const client = new Redis(proxy.port, '127.0.0.1');
    await client.ping();
    onTestFinished(() => void [client.disconnect(), proxy.stop()]);
    const trips = { count: 0, unanswered: 0 };
    const send = client.sendCommand.bind(client);
    client.sendCommand = (command) => {
      if (trips.unanswered++ === 0) trips.count++;
      const answered = () => trips.unanswered--;
      command.promise.then(answered, answered);
      return send(command);
    };
    return { client, proxy, trips };
  }

  const question = (turn: number) =>
    user(`My order is ZX-${1000 + turn}-QK. Tell me about ${wordsFor(`${turn}`, 30)}.`);

  test('a model request takes three round trips at most', async () => {
    const { client, trips } = await watchedClient();
    const { compaction, records } = instrument({ state: redisState(client) });
    const models = await startModels();
    onTestFinished(() => models.close());
    const serve = serverOn(compaction, models.urls);
    let requests = 0;
    const count = () => requests++;
    subscribe('undici:request:create', count);
    onTestFinished(() => void unsubscribe('undici:request:create', count));

    for (const scenario of SCENARIOS.filter(
      ({ name }) => !/identifier|several|(summary|Compaction|window) with a lost/.test(name),
    )) {
      let history = [];
      for (let index = 0; index < TURNS; index++) {
        [trips.count, requests] = [0, 0];
        history = await serve(turnOf(scenario, index, history));
        await compaction.flush();
        expect.soft(trips.count, `${scenario.name}, turn ${index}`).toBeLessThanOrEqual(3 * requests);
        expect(trips.count).toBeGreaterThan(0);
      }
    }
    expect(records.length).toBeGreaterThan(SCENARIOS.length);
  });

  test.each([
    ['grows', 0],
    ['slides', 2],
  ])('what is sent for a turn does not grow with a history that %s', async (_, dropped) => {
    const { client, proxy } = await watchedClient();
    const { compaction, records } = instrument({ state: redisState(client) });
    const { send } = await startApp();
    const answer = (turn: number) => wordsFor(`answer ${turn}`, 30);
    async function bytesOfTurn(first: number, turns: number) {
      const list = Array.from({ length: turns }, (_, turn) => [
        question(first + turn),
        assistant(answer(first + turn)),
      ]).flat();
      let before = 0;
      for (let turn = first + turns; turn < first + turns + 6; turn++) {
        before = proxy.seen.bytes;
        list.splice(2, dropped);
        list.push(question(turn));
        list.push((await send(list, { answer: answer(turn) })).reply);
        await compaction.flush();
      }
      return proxy.seen.bytes - before;
    }

    const [short, long] = [await bytesOfTurn(0, 10), await bytesOfTurn(100, 1000)];
    expect(long).toBeLessThan(1.2 * short);
    expect(records).toHaveLength(dropped ? 10 : 0);
    expect((await valkey.admin.keys('*:k:*')).length, 'the keys of earlier turns are deleted').toBeLessThan(24);
  });

  test('requests are answered while the store is not', async () => {
    const { client, proxy, trips } = await watchedClient();
    const { compaction, records } = instrument({ state: redisState(client) });
    const { send } = await startApp();
    proxy.stall();
    // The app changes its list in place, long before the steps are taken.
    const list: Message[] = [];
    for (let turn = 0; turn < 5; turn++) {
      list.push(question(turn));
      list.splice(0, list.length - 5);
      list.push((await send(list, { answer: wordsFor(`answer ${turn}`, 30) })).reply);
    }
    expect(trips.unanswered).toBeGreaterThan(0);
    proxy.resume();
    await compaction.flush();
    expect(records).toMatchObject(Array(2).fill({ inferred: true, itemsRemoved: 2 }));
  });

  test('an inferred loss is archived as far as this process was sent it, and warned of otherwise', async () => {
    const { archive } = scratch();
    const { compaction, records } = instrument({ archive });
    const { send } = await startApp();
    async function inNewProcess(turn: () => Promise<unknown>) {
      compaction.disable();
      compaction.setConfig({ ...compaction.getConfig(), state: redisState(valkey.admin) });
      compaction.enable();
      await turn();
      await compaction.flush();
    }
    let list: Message[] = [];
    const ask = async (turn: number) => {
      list.push(question(turn));
      list.push((await send(list, { answer: wordsFor(`answer ${turn}`, 30) })).reply);
    };
    for (const turn of [0, 1, 2, 3]) await inNewProcess(() => ask(turn));
    await inNewProcess(async () => {
      const { reply } = await send([...list.slice(0, 4), user('Summarise this.')], { answer: wordsFor('summary', 20) });
      list = [user(reply.text), ...list.slice(4)];
      await ask(4);
    });
    list = list.slice(3);
    await inNewProcess(() => ask(5));
    await inNewProcess(() => ask(6));

    expect(records).toMatchObject([
      { itemsRemoved: 4, warnings: [] },
      { itemsRemoved: 3, warnings: ['archive_failed'] },
    ]);
    expect((await archive.read(records[0].archiveRef)).items).toHaveLength(4);
  });

  test.each(['connecting', 'connected'])("nothing follows the app's quit on a client that is %s", async (state) => {
    const client = new Redis(valkey.port, '127.0.0.1');
    if (state === 'connected') await client.ping();
    const sent = vi.spyOn(client, 'sendCommand');
    const { compaction, records } = instrument({ state: redisState(client) });
    const items = [0, 1, 2].map((turn) => ({ role: 'user', content: question(turn).text }));
    compaction.traceCompaction({ items, conversationId: 'trip' }, () => items.slice(-1));
    const [answer] = await Promise.all([client.quit(), compaction.flush()]);

    expect(answer).toBe('OK');
    expect(sent.mock.calls.filter(([{ name }]) => name.startsWith('eval'))).toEqual([]);
    expect(records).toMatchObject([{ itemsRemoved: 2 }]);
  });

  test("a provider's shutdown waits for the store", async () => {
    const exporter = new InMemorySpanExporter();
    exporter.shutdown = async () => {};
    const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
    const { compaction } = instrument({ state: redisState(valkey.admin, { prefix: 'shop', ttlSeconds: 60 }) });
    compaction.setTracerProvider(provider);
    const items = [0, 1, 2].map((turn) => ({ role: 'user', content: question(turn).text }));
    compaction.traceCompaction({ items }, () => items.slice(-1));
    await provider.shutdown();

    expect(exporter.getFinishedSpans()).toHaveLength(1);
    const keys = await valkey.admin.keys('*:[km]:*');
    expect(keys.length).toBeGreaterThan(0);
    for (const key of keys)
      expect([key, await valkey.admin.ttl(key)]).toEqual([expect.stringMatching(/^shop:/), expect.closeTo(60, -1)]);
  });
});
