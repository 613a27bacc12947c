import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Store } from './clients.js';
import { numbersOf } from './replicas/numbers.js';
import { type Layout, ONE_PROCESS, PROCESS_PER_TURN, run, type Served, THREE_REPLICAS } from './replicas/run.js';
import { SCENARIOS } from './replicas/scenarios.js';
import { lacksValkey, startCluster, startValkey, type Valkey } from './valkey.js';

describe.skipIf(lacksValkey)('with a shared state', () => {
  let alone: Record<string, Served[]>;
  let valkey: Valkey;
  let cluster: Awaited<ReturnType<typeof startCluster>>;

  beforeAll(async () => {
    [alone, valkey, cluster] = await Promise.all([run(ONE_PROCESS), startValkey(), startCluster()]);
  });
  afterAll(() => Promise.all([valkey?.stop(), cluster?.stop()]));

  async function expectAsOneProcess(layout: Layout, store: Store, scenarios = SCENARIOS) {
    const shared = await run(layout, { scenarios, store: { ...store, prefix: store.client } });
    for (const { name } of scenarios) {
      expect.soft(numbersOf(shared[name]), name).toEqual(numbersOf(alone[name]));
      expect.soft(shared[name].at(-1).history, name).toHaveLength(alone[name].at(-1).history.length);
      expect
        .soft(
          shared[name].flatMap(({ said }) => said),
          name,
        )
        .toEqual([]);
    }
  }

  test('three replicas give the numbers of one process', () =>
    expectAsOneProcess(THREE_REPLICAS, { client: 'ioredis', port: valkey.port }));

  test('a process for each turn gives the numbers of one process', () =>
    expectAsOneProcess(PROCESS_PER_TURN, { client: 'redis', port: valkey.port }));

  test.each(['redis cluster', 'ioredis cluster'] as const)('so does a %s', async (client) => {
    const some = SCENARIOS.filter(({ name }) => name.includes('a repeated call'));
    await expectAsOneProcess(THREE_REPLICAS, { client, port: cluster.port }, some);
    for (const { admin } of cluster.nodes) expect(await admin.dbsize()).toBeGreaterThan(0);
  });

  test('every key expires, and none holds content or a readable id', async () => {
    const keys = await valkey.admin.keys('*');
    expect(keys.length).toBeGreaterThan(SCENARIOS.length);
    expect(await Promise.all(keys.map((key) => valkey.admin.ttl(key)))).not.toContain(-1);

    const values = await valkey.admin.mget(keys);
    const decoded = values.flatMap((value) => value.split(/\n.| /).map((text) => Buffer.from(text, 'base64url')));
    const stored = [...keys, ...values, ...decoded.flatMap((bytes) => [`${bytes}`, bytes.toString('utf16le')])].join(
      '\n',
    );
    const said = Object.values(alone).flatMap((turns) => JSON.stringify(turns.at(-1).history).match(/\w+ \w+ \w+/g));
    const secrets = new Set([...said, 'conversation-', 'peanuts', 'ZX-48213', 'travel agent', 'fares']);
    expect([...secrets].filter((text) => stored.includes(text))).toEqual([]);
  });
});
