import { expect, test } from 'vitest';
import '../support/telemetry.js';
import { compare, type Driver } from './compare.js';
import { anthropic } from './drivers/anthropic.js';
import { bareFetch } from './drivers/fetch.js';
import { googleAdk } from './drivers/google-adk.js';
import { geminiLive } from './drivers/google-genai.js';
import { handWritten } from './drivers/hand-written.js';
import { langchain } from './drivers/langchain.js';
import { openai, openaiChat } from './drivers/openai.js';
import { openaiAgents } from './drivers/openai-agents.js';
import { nodeHttp, undiciRequest } from './drivers/transports.js';
import { vercelAi } from './drivers/vercel-ai.js';
import { scaled } from './scale.js';
import { scriptOf } from './script.js';

/** Each with its number of scripts in a quick run: 360 in all, and fewer for the slower SDKs. */
const DRIVERS = {
  handWritten: [handWritten, 70],
  bareFetch: [bareFetch, 40],
  nodeHttp: [nodeHttp, 20],
  undiciRequest: [undiciRequest, 20],
  geminiLive: [geminiLive, 45],
  openai: [openai, 30],
  openaiChat: [openaiChat, 30],
  anthropic: [anthropic, 30],
  googleAdk: [googleAdk, 25],
  openaiAgents: [openaiAgents, 25],
  vercelAi: [vercelAi, 15],
  langchain: [langchain, 10],
} as const;
const replayed = process.env.FAULTS_SEED;
const reached = Object.fromEntries(Object.keys(DRIVERS).map((name) => [name, {} as Record<string, number>]));

async function check(name: string, driver: Driver, seed: number) {
  const script = scriptOf(name, seed);
  const { difference, ownFaults, faults, records, log } = await compare(driver, script);
  const replay = `FAULTS_SEED=${seed} npm run faults -- -t ${name}:`;
  expect.soft(difference?.with, replay).toEqual(difference?.without);
  expect.soft(ownFaults, replay).toEqual([]);

  const seen = [
    'scripts',
    ...script.rounds.filter((round) => round.length > 1).map(() => 'overlaps'),
    ...records.flatMap(({ outcome, archiveRef }) => (archiveRef ? [outcome, 'archived'] : outcome)),
    ...faults.flatMap((fault) => [fault, 'faults']),
    ...['never settled', 'unhandled'].filter((what) => log.some((line) => line.includes(`: ${what} `))),
  ];
  for (const key of seen) reached[name][key] = (reached[name][key] ?? 0) + 1;
}

// The adapters take turns, so a long run that is stopped has been to all of them. After each test, its telemetry is
// validated and open spans are looked for.
for (let round = 0; round < (replayed ? 1 : scaled(1)); round++) {
  for (const [name, [driver, length]] of Object.entries(DRIVERS)) {
    const seeds = replayed
      ? replayed.split(',').map(Number)
      : Array.from({ length }, (_, index) => round * length + index);
    test(`${name}: the host cannot tell that we are there, seeds ${seeds[0]} to ${seeds.at(-1)}`, async () => {
      for (const seed of seeds) await check(name, driver, seed);
      console.log(name, JSON.stringify(reached[name]));
      for (const key of replayed ? [] : ['applied', 'faults', 'overlaps'])
        expect(reached[name][key], key).toBeGreaterThan(reached[name].scripts / 10);
    });
  }
}

test.each<[string, (result: Promise<unknown>, world) => unknown]>([
  ['swallows an error', (result) => result.catch(() => {})],
  ['leaves a rejection unhandled', (result) => void result.then(() => {}) ?? result],
  ['reads the store once more', (result, world) => result.finally(() => world.step('load', [], () => {}))],
  ['never settles', () => new Promise(() => {})],
])('the comparison catches a guest that %s', async (_, meddle) => {
  const meddling: Driver = (world, instrument, compaction) => {
    const take = handWritten(world, instrument, compaction);
    return async (turn) => (compaction.isEnabled() ? meddle(take(turn), world) : take(turn));
  };
  const { difference } = await compare(meddling, { ...scriptOf('meddling', 0), faultRate: 1 });
  expect(difference).toBeDefined();
});
