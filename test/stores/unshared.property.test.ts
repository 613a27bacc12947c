import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { CompactionInstrumentation } from '../../src/node/index.js';
import { exported } from '../support/telemetry.js';
import { type Message, PIN, serverOn } from './replicas/apps.js';
import { excessIn } from './replicas/excess.js';
import { startModels, type Urls } from './replicas/model.js';
import { type Exported, numbersOf } from './replicas/numbers.js';
import { ORDER, read, type Scenario, turnOf } from './replicas/scenarios.js';

const settings = fc.record({
  app: fc.constantFrom(
    ...([
      'window',
      'reminder',
      'trim',
      'clearResults',
      'summarize',
      'provider',
      'prepareStep',
      'announcedWindow',
    ] as const),
    ...(['announcedSummary', 'transientSummary', 'summaryAfterTurn', 'notApplied', 'notStored', 'skipping'] as const),
  ),
  limit: fc.integer({ min: 5, max: 16 }),
  keep: fc.integer({ min: 2, max: 5 }),
  conversationId: fc.constantFrom('trip', undefined),
});
const turns = fc.array(
  fc.record({
    says: fc.constantFrom('', '', '', `I am ${PIN}.`, ORDER, read('fares'), read('gates'), read('fares', 'seats')),
    // It is often the process that served the last turn.
    process: fc.constantFrom(0, 1, 2, undefined, undefined),
  }),
  { minLength: 10, maxLength: 16 },
);

/** One life of a process, in which it serves the turns that `serves` picks. Fills in `stored` and `signals`. */
async function live(urls: Urls, scenario: Scenario, serves: boolean[], stored: Message[][], signals: Exported[]) {
  const compaction = new CompactionInstrumentation({ pinned: [PIN] });
  const serve = serverOn(compaction, urls);
  const all = async () => [exported.spans(), exported.logRecords(), await exported.points()] as const;
  try {
    for (const turn of serves.flatMap((isOwn, index) => (isOwn ? index : []))) {
      const from = (await all()).map(({ length }) => length);
      stored[turn] = await serve(turnOf(scenario, turn, stored[turn - 1] ?? []));
      await compaction.flush();
      const [spans, logs, points] = await all();
      signals[turn] = {
        spans: spans.slice(from[0]),
        events: logs.slice(from[1]).map(({ eventName, attributes }) => ({ name: eventName, attributes })),
        points: points.slice(from[2]),
      };
    }
  } finally {
    compaction.disable();
  }
}

// Processes that share nothing cannot tell when the others run, so they may as well run one after another.
test('however turns fall to processes that share nothing, they say nothing that one process would not', async () => {
  const models = await startModels();
  onTestFinished(async () => void (await models.close()));
  await fc.assert(
    fc.asyncProperty(settings, turns, async (app, script) => {
      const scenario = { name: 'trip', ...app, says: script.map(({ says }) => says) };
      const servers = script.map((_, turn) => script.findLast((each, at) => at <= turn && each.process >= 0)?.process);
      const [stored, whole, split] = [[], [], []];
      await live(
        models.urls,
        scenario,
        servers.map(() => true),
        stored,
        whole,
      );
      for (const own of new Set(servers))
        await live(
          models.urls,
          scenario,
          servers.map((each) => each === own),
          stored,
          split,
        );

      expect(excessIn(numbersOf(split), numbersOf(whole))).toEqual([]);
    }),
    {
      seed: Number(process.env.FAULTS_SEED ?? 1),
      numRuns: 25 * Number(process.env.FAULTS_SCALE ?? 1),
      endOnFailure: true,
    },
  );
});
