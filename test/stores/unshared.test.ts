import { beforeAll, describe, expect, test } from 'vitest';
import { readSignals } from '../../src/cli/otlp/read.js';
import { buildReport } from '../../src/cli/report/build.js';
import { Collector } from '../../src/cli/report/collector.js';
import { judge } from '../../src/cli/report/gate.js';
import { renderPage } from '../../src/cli/report/html/page.js';
import { renderText } from '../../src/cli/report/text.js';
import { scratchFolder } from '../cli/run-cli.js';
import { excessIn } from './replicas/excess.js';
import { numbersOf } from './replicas/numbers.js';
import { ONE_PROCESS, PROCESS_PER_TURN, run, THREE_REPLICAS } from './replicas/run.js';
import { SCENARIOS } from './replicas/scenarios.js';

type Run = Awaited<ReturnType<typeof run>>;

const totalOf = (turns: Run[string], label: string) =>
  Object.entries(numbersOf(turns).metrics).reduce(
    (sum, [series, total]) => sum + (series.includes(label) ? total : 0),
    0,
  );

async function reportOf(turns: Run[string]) {
  const collector = new Collector();
  const folder = scratchFolder({ 'all.jsonl': turns.map(({ otlp }) => otlp).join('') });
  const { spans } = await readSignals([folder], (signal) => collector.add(signal));
  return buildReport(collector, { files: 1, spans, skippedLines: 0 }, {}).report;
}

let whole: Run;
beforeAll(async () => {
  whole = await run(ONE_PROCESS);
});

const saidIn = (served: Run) => Object.values(served).flatMap((turns) => turns.flatMap(({ said }) => said));

test('one process says nothing of others, and each of three replicas says once that there are some', async () => {
  const scenarios = SCENARIOS.filter(({ name }) => name.startsWith('a window with a lost pin'));

  expect(saidIn(whole)).toEqual([]);
  expect(saidIn(await run(THREE_REPLICAS, { scenarios }))).toEqual(Array(3).fill(expect.stringContaining('`state`')));
});

test.each([
  ['a window with a lost pin', 'pinned_text_lost', 1],
  ['a transient summary', 'pinned_text_lost', 1],
  ['prepareStep with a repeated call', 'repeated_tool_call', 1],
  ['an inferred summary with a repeated identifier', 'repeated_by_user', 1],
  ['a summary that is not applied', 'not_applied', 9],
])('in one process, %s counts %s', (name, label, count) => {
  expect(totalOf(whole[`${name}, without an id`], label)).toBe(count);
});

describe.each([
  ['three replicas', THREE_REPLICAS],
  ['a process for each turn', PROCESS_PER_TURN],
])('%s, with nothing shared', (_, layout) => {
  let split: Run;
  beforeAll(async () => {
    split = await run(layout);
  });

  test.each(SCENARIOS.map(({ name }) => name))('say nothing of %s that one process does not', (name) => {
    expect(numbersOf(whole[name]).compactions).not.toEqual({});
    expect(excessIn(numbersOf(split[name]), numbersOf(whole[name]))).toEqual([]);
  });

  test.each(SCENARIOS.map(({ name }) => name))(
    'give a report of %s that is neither too high nor an all-clear',
    async (name) => {
      const [truth, report] = [await reportOf(whole[name]), await reportOf(split[name])];

      expect(truth.overall.gap).toBeUndefined();
      for (const total of ['applied', 'itemsRemoved', 'warnings', 'misses', 'thrashing'])
        expect(report.overall[total] ?? 0, total).toBeLessThanOrEqual(truth.overall[total]);
      for (const { kind } of truth.findings)
        if (!report.findings.some((found) => found.kind === kind))
          expect(() => judge(report, [kind]), kind).toThrow('cannot pass');
      for (const shown of [renderText(report, false), renderPage(report)]) {
        expect(shown).toMatch(/`state`|<code>state</);
        expect(shown).not.toMatch(/No warnings|Nothing was compacted/);
      }
    },
  );

  test('give a report that works out thrashing, and the loss of a window, from the spans', async () => {
    const [thrashing, window] = [
      await reportOf(split['announced thrashing, with an id']),
      await reportOf(split['prepareStep with a lost pin, with an id']),
    ];

    expect(thrashing.overall).toMatchObject({ gap: 'split', applied: 10, thrashing: 9 });
    expect(thrashing.overall).not.toHaveProperty('misses');
    expect(window.overall).toMatchObject({ gap: 'split', itemsRemoved: 18, uncounted: 1 });
  });

  test('still count an announced summary and what it lost', () => {
    const turns = split['traceCompaction with a lost pin, with an id'];
    expect([totalOf(turns, 'removed_items'), totalOf(turns, 'pinned_text_lost')]).toEqual([22, 1]);
  });
});
