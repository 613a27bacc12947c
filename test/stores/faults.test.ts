// Replicas that race or die, and a store that fails, each against the same turns in one process.
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Store } from './clients.js';
import type { Message } from './replicas/apps.js';
import { startModels, wordsFor } from './replicas/model.js';
import { numbersOf } from './replicas/numbers.js';
import { type Served, startReplica } from './replicas/run.js';
import { SCENARIOS, type Scenario, turnOf } from './replicas/scenarios.js';
import { lacksValkey, startProxy, startValkey, type Valkey } from './valkey.js';

type Replica = ReturnType<typeof startReplica>;

const named = (...starts: string[]) => SCENARIOS.filter(({ name }) => starts.some((start) => name.startsWith(start)));
const WINDOWS = named('a window with a lost pin', 'prepareStep with a lost pin');

/** A replica waits only so long for another's write. On a slow clock, that is longer than a busy machine stalls the writer. */
const PATIENT = { slowdown: 30 };

/** What each turn newly lost, and how often a pin was. */
const lossesIn = (turns: Served[]) =>
  turns.map((_, turn) =>
    Object.entries(numbersOf(turns).compactions)
      .filter(([place]) => place.startsWith(`${turn}.`))
      .reduce((sum, [, each]) => sum + Number((each.inferred ? each.items_removed : each.items_newly_removed) ?? 0), 0),
  );
const pinWarningsIn = (turns: Served[]) =>
  Object.values(numbersOf(turns).compactions).filter(({ warnings }) => `${warnings}`.includes('pinned_text_lost'))
    .length;

describe.skipIf(lacksValkey)('replicas on one Valkey', () => {
  let valkey: Valkey;
  let models: Awaited<ReturnType<typeof startModels>>;
  beforeAll(async () => {
    [valkey, models] = await Promise.all([startValkey(), startModels()]);
  });
  afterAll(() => Promise.all([valkey?.stop(), models?.close()]));

  let prefix: string;
  beforeEach(() => {
    prefix = crypto.randomUUID();
  });

  function replicaOn({ slowdown, ...store }: Partial<Store> & { slowdown?: number }, urls = models.urls) {
    const replica = startReplica({ urls, slowdown, store: { client: 'redis', port: valkey.port, prefix, ...store } });
    onTestFinished(replica.kill);
    return replica;
  }

  /** A replica whose model can be kept from answering. */
  async function slowReplica(clock = {}) {
    const model = await startProxy(Number(new URL(models.urls.openai).port));
    onTestFinished(model.stop);
    const urls = { ...models.urls, openai: models.urls.openai.replace(/:\d+/, `:${model.port}`) };
    const replica = replicaOn({ client: 'ioredis', ...clock }, urls);
    /** Resolves once it has read the store and asked its model. */
    async function begin(turn: Parameters<Replica['serve']>[0]) {
      const before = model.seen.bytes;
      model.stall();
      const served = replica.serve(turn);
      await vi.waitUntil(() => model.seen.bytes > before, { timeout: 30_000 });
      await new Promise((resolve) => setTimeout(resolve, 100));
      return { served };
    }
    return { ...replica, begin, resume: model.resume };
  }

  function conversation(scenario: Scenario) {
    const turns: Served[] = [];
    const next = () => turnOf(scenario, turns.length, turns.at(-1)?.history ?? []);
    async function goOn(count: number, ...replicas: Replica[]) {
      for (let left = count; left > 0; left--) turns.push(await replicas[turns.length % replicas.length].serve(next()));
    }
    return { turns, next, goOn };
  }

  test('two that serve the same turn at once count its loss once', async () => {
    const [quick, slow] = [replicaOn({}), await slowReplica()];
    for (const scenario of WINDOWS) {
      const { turns, next, goOn } = conversation(scenario);
      await goOn(4, quick);
      const { served } = await slow.begin(next());
      await goOn(1, quick);
      slow.resume();
      const outrun = await served;
      await goOn(3, slow, quick);

      expect(lossesIn([outrun]), scenario.name).toEqual([0]);
      expect(lossesIn(turns), scenario.name).toEqual([0, 0, 0, 0, 2, 2, 2, 2]);
      expect(pinWarningsIn([...turns, outrun]), scenario.name).toBe(1);
      const told = numbersOf([...turns, outrun]).compactions;
      for (const { previous_id } of Object.values(told))
        expect([undefined, ...Object.keys(told)], scenario.name).toContain(previous_id);
    }
  });

  test('two that summarise the same items at once count them once', async () => {
    const replicas = [replicaOn({}), replicaOn({ client: 'ioredis' })];
    for (const scenario of named('traceCompaction with a lost pin', 'an inferred summary with a lost pin')) {
      const { turns, next, goOn } = conversation(scenario);
      await goOn(5, ...replicas);
      const rivals = await Promise.all(replicas.map((replica) => replica.serve(next())));
      turns.push(rivals[1]);
      await goOn(4, ...replicas);

      const all = [...turns, rivals[0]];
      const removed = Object.values(numbersOf(all).compactions).flatMap((each) => each.items_removed ?? []);
      expect(removed.sort(), scenario.name).toEqual([7, 8]);
      expect(pinWarningsIn(all), scenario.name).toBe(1);
      expect(JSON.stringify(all.map(({ events }) => events)), scenario.name).not.toContain('not_applied');
    }
  });

  test.each(named('traceCompaction with a lost pin'))(
    'a rival that is slower counts no loss: $name',
    async (scenario) => {
      const replicas = [replicaOn({}), replicaOn({})];
      const { turns, next, goOn } = conversation(scenario);
      await goOn(5, ...replicas);
      const twice = [await replicas[0].serve(next()), await replicas[1].serve(next())];
      const compactions = Object.values(numbersOf(twice).compactions);
      expect(compactions.map((each) => each.items_removed)).toEqual([8, undefined]);
      expect(pinWarningsIn(twice)).toBe(1);

      turns.push(twice[1]);
      await goOn(3, ...replicas);
      expect(numbersOf(turns).compactions['8.0']).toMatchObject({ previous_id: '5.0', calls_since_previous: 3 });
    },
  );

  test.each(named('a summary after the turn'))('rivals whose replies differ count once: $name', async (scenario) => {
    const other = await startModels('in other words');
    onTestFinished(() => other.close().then(() => {}));
    const replicas = [replicaOn({}), replicaOn({}, other.urls)];
    const { turns, next, goOn } = conversation(scenario);
    const rivals: Served[] = [];
    await goOn(1, replicas[0]);
    while (turns.length < 10) {
      const [kept, discarded] = await Promise.all(replicas.map((replica) => replica.serve(next())));
      turns.push(kept);
      rivals.push(discarded);
    }
    const alone = conversation(scenario);
    await alone.goOn(10, replicaOn({ prefix: `${prefix} alone` }));

    const removed = (served: Served[]) =>
      Object.values(numbersOf(served).compactions).flatMap((each) => each.items_removed ?? []);
    expect(removed(alone.turns).length).toBeGreaterThan(1);
    expect(removed([...turns, ...rivals]).sort()).toEqual(removed(alone.turns).sort());
  });

  test.each(named('a window with a repeated call'))(
    'a turn that is served again has no second miss: $name',
    async (scenario) => {
      const replicas = [replicaOn({}), replicaOn({})];
      const { turns, next, goOn } = conversation(scenario);
      await goOn(8, ...replicas);
      const discarded = await replicas[1].serve(next());
      await goOn(1, replicas[0]);
      expect(numbersOf([...turns, discarded]).events.filter(({ event }) => event === 'miss')).toHaveLength(1);
    },
  );

  test('a compaction after a turn is known to the next, if that begins at once elsewhere', async () => {
    const [scenario] = named('a summary after the turn');
    const [first, second] = [replicaOn({}), await slowReplica(PATIENT)];
    const { turns, next, goOn } = conversation(scenario);
    await goOn(3, second, first);
    let compacting: Promise<Served>;
    const history = await new Promise<Message[]>((answered) => {
      compacting = first.serve(next(), answered);
    });
    const { served } = await second.begin(turnOf(scenario, 4, history));
    turns.push(await compacting);
    second.resume();
    turns.push(await served);
    await goOn(4, first, second);

    const alone = conversation(scenario);
    await alone.goOn(9, replicaOn({ prefix: `${prefix} alone` }));
    expect(Object.keys(numbersOf(turns).compactions)).toContain('3.0');
    expect(numbersOf(turns)).toEqual(numbersOf(alone.turns));
  });

  describe('when a turn reaches the store after the next has begun', () => {
    /** The fifth turn is held back until the sixth is `answered`, or is `stored` too. */
    async function overtake(scenario: Scenario, until: 'answered' | 'stored') {
      const proxy = await startProxy(valkey.port);
      onTestFinished(proxy.stop);
      const [quick, late] = [replicaOn(until === 'answered' ? PATIENT : {}), replicaOn({ port: proxy.port })];
      const { turns, next, goOn } = conversation(scenario);
      await goOn(4, quick, late);
      proxy.stall();
      let fifth: Promise<Served>;
      const history = await new Promise<Message[]>((answered) => {
        fifth = late.serve(next(), answered);
      });
      const sixth = await quick.serve(turnOf(scenario, 5, history), until === 'answered' ? proxy.resume : undefined);
      proxy.resume();
      turns.push(await fifth, sixth);
      await goOn(2, quick, late);
      return turns;
    }

    test.each(WINDOWS)('the next waits for it: $name', async (scenario) => {
      const turns = await overtake(scenario, 'answered');
      expect(lossesIn(turns)).toEqual([0, 0, 0, 0, 2, 2, 2, 2]);
      expect(pinWarningsIn(turns)).toBe(1);
    });

    test.each(WINDOWS)('and is too late, no loss is made up: $name', async (scenario) => {
      const turns = await overtake(scenario, 'stored');
      expect(Math.max(...lossesIn(turns))).toBe(2);
      expect(lossesIn(turns).slice(-2)).toEqual([2, 2]);
      expect(pinWarningsIn(turns)).toBeLessThanOrEqual(1);
    });
  });

  test('one that is killed in a call leaves the turn to be counted by the next', async () => {
    const [survivor, doomed] = [replicaOn({}), await slowReplica()];
    const { turns, next, goOn } = conversation(WINDOWS[1]);
    await goOn(4, survivor);
    const { served } = await doomed.begin(next());
    await Promise.all([doomed.kill(), expect(served).rejects.toThrow('exited')]);
    await goOn(2, survivor);
    expect(lossesIn(turns)).toEqual([0, 0, 0, 0, 2, 2]);
    expect(pinWarningsIn(turns)).toBe(1);
  });

  test('users who open and close with the same words are not taken for one another', async () => {
    const replicas = [replicaOn({}), replicaOn({}), replicaOn({})];
    const idle = replicas.map(() => Promise.resolve<unknown>(undefined));
    const chat = async (user: number) => {
      const own = (turn: number) => `Tell me about ${wordsFor(`${user} ${turn}`, 6)}.`;
      let history: Message[] = [];
      const spans = [];
      for (const [turn, content] of ['hi', ...(user % 3 ? [own(1)] : []), 'thanks', 'thanks', own(2)].entries()) {
        const at = (user + turn) % 3;
        const asked = {
          app: 'window' as const,
          limit: 0,
          keep: 99,
          topic: '',
          history: [...history, { role: 'user', content }],
        };
        const served = idle[at].then(() => replicas[at].serve(asked));
        idle[at] = served;
        ({ history } = await served);
        spans.push(...(await served).spans);
      }
      return { spans, greeting: history[1].content };
    };
    const chats = await Promise.all(Array.from({ length: 60 }, (_, user) => chat(user)));
    expect(new Set(chats.map(({ greeting }) => greeting)).size).toBe(1);
    expect(chats.flatMap(({ spans }) => spans)).toEqual([]);
  });

  test.each(['redis', 'ioredis'] as const)(
    'through %s, numbers go absent while the store fails, and recover',
    async (client) => {
      let own = await startValkey();
      const proxy = await startProxy(own.port);
      onTestFinished(() => Promise.all([proxy.stop(), own.stop()]).then(() => {}));
      const replicas = [replicaOn({ client, port: proxy.port }), replicaOn({ client, port: proxy.port })];
      const { turns, goOn } = conversation(WINDOWS[1]);
      const next = async (count: number) => {
        await goOn(count, ...replicas);
        return lossesIn(turns.slice(-count));
      };
      const recovers = async () => {
        await vi.waitUntil(async () => (await next(2)).join() === '2,2', { timeout: 60_000, interval: 50 });
        expect(await next(2)).toEqual([2, 2]);
      };
      expect(await next(6)).toEqual([0, 0, 0, 0, 2, 2]);

      await own.admin.flushall();
      expect(await next(3)).toEqual([0, 2, 2]);

      for (const key of await own.admin.keys('*:m:*')) await own.admin.setrange(key, 40, 'damaged');
      expect(await next(3)).toEqual([0, 2, 2]);

      proxy.stall();
      expect(await next(2)).toEqual([0, 0]);
      const sent = proxy.seen.bytes;
      expect(await next(6)).toEqual([0, 0, 0, 0, 0, 0]);
      expect(proxy.seen.bytes, 'nothing more is sent while an answer is overdue').toBe(sent);
      proxy.resume();
      await recovers();

      await own.stop();
      expect(await next(2)).toEqual([0, 0]);
      own = await startValkey([], own.port);
      await recovers();

      expect(Math.max(...lossesIn(turns))).toBe(2);
      expect(pinWarningsIn(turns)).toBe(1);
      expect(turns.at(-1).history).toHaveLength(2 * turns.length);
      expect(turns.flatMap(({ said }) => said)).toEqual(replicas.map(() => expect.stringContaining('`state` failed')));
    },
  );
});
