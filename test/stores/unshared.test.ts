import { beforeAll, describe, expect, test } from 'vitest';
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

  test('still count an announced summary and what it lost', () => {
    const turns = split['traceCompaction with a lost pin, with an id'];
    expect([totalOf(turns, 'removed_items'), totalOf(turns, 'pinned_text_lost')]).toEqual([22, 1]);
  });
});
