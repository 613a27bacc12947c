// In a rolling upgrade, this code goes on from what an older release has stored. If it no longer can, as after a change
// to a hash or a manifest, raise MANIFEST_VERSION: the fixture of a new version is written by this test's first run.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MANIFEST_VERSION } from '../../src/model/manifest.js';
import { startModels } from './replicas/model.js';
import { numbersOf } from './replicas/numbers.js';
import { type Served, startReplica } from './replicas/run.js';
import { SCENARIOS, TURNS, turnOf } from './replicas/scenarios.js';
import { lacksValkey, startValkey } from './valkey.js';

const FIXTURE = new URL(`state-v${MANIFEST_VERSION}.json`, import.meta.url);
const UPGRADE_AT = 8;
const CHOSEN = [
  'a window with a repeated identifier, without an id',
  'an inferred summary with a repeated call, without an id',
  'traceCompaction with a repeated call, with an id',
];

/** Of the turns before the upgrade, only the ids and the last history are needed. */
const pared = (turns: Served[]) =>
  turns.map(({ history, spans }, index) => ({
    history: index === turns.length - 1 ? history : [],
    spans: spans.map(({ name, attributes, isLate }) => ({
      name,
      isLate,
      attributes: { 'gen_ai.compaction.id': attributes['gen_ai.compaction.id'] },
    })),
    events: [],
    points: [],
  })) as Served[];

describe.skipIf(lacksValkey)('a rolling upgrade', () => {
  test('goes on exactly from the stored state of its own version, and leaves another version’s alone', async () => {
    const [valkey, models] = await Promise.all([startValkey(), startModels()]);
    onTestFinished(async () => void (await Promise.all([valkey.stop(), models.close()])));
    const stored = async () =>
      Object.fromEntries(
        await Promise.all(
          (await valkey.admin.keys('*:[km]:*')).sort().map(async (key) => [key, await valkey.admin.get(key)]),
        ),
      );
    async function goOn(before: Served[][], until: number) {
      const replica = startReplica({ urls: models.urls, store: { client: 'ioredis', port: valkey.port } });
      onTestFinished(replica.kill);
      const all = before.map((turns) => [...turns]);
      for (const [index, turns] of all.entries()) {
        const scenario = SCENARIOS.find(({ name }) => name === CHOSEN[index]);
        while (turns.length < until)
          turns.push(await replica.serve(turnOf(scenario, turns.length, turns.at(-1)?.history ?? [])));
      }
      return all;
    }

    const own = {
      turns: (
        await goOn(
          CHOSEN.map(() => []),
          UPGRADE_AT,
        )
      ).map(pared),
      values: await stored(),
    };
    if (!existsSync(FIXTURE)) writeFileSync(FIXTURE, `${JSON.stringify(own)}\n`);
    const expected = (await goOn(own.turns, TURNS)).map(numbersOf);
    for (const { events } of expected) expect(events).toContainEqual(expect.objectContaining({ event: 'miss' }));

    const old = JSON.parse(readFileSync(FIXTURE, 'utf8'));
    const foreign = JSON.parse(readFileSync(new URL('state-v1.json', import.meta.url), 'utf8')).values;
    await valkey.admin.flushall();
    await valkey.admin.mset({ ...old.values, ...foreign });
    expect((await goOn(old.turns, TURNS)).map(numbersOf)).toEqual(expected);
    expect(await stored()).toMatchObject(foreign);
  });
});
