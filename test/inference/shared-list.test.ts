// Agents with instructions of their own that share one list of messages, and the notes that apps put into it.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { asReplicas, instrument } from '../support/telemetry.js';
import { type Message, startApp, user } from './app.js';
import { AGENTS, type Layout, talk } from './team.js';

const inTurn = (turn: number) => [turn % 2];
const LAYOUTS: Record<string, Layout> = {
  'two agents': { speakers: () => [0, 1] },
  'two agents with one preamble': { speakers: () => [0, 1], sharesPreamble: true },
  'three agents with tools': { speakers: () => [0, 1, 2], usesTools: true },
  'two agents, with the question in front': { speakers: () => [0, 1], asksFirst: true },
  'two agents, each with a closing prompt': { speakers: () => [0, 1], prompts: true },
  'a router that picks agents in turn': { speakers: inTurn, router: 'the list' },
  'a router, and agents with tools': { speakers: inTurn, router: 'the list', usesTools: true },
  'agents in turn, whose last steps have no tools': {
    speakers: (turn) => [turn % 3 === 1 ? 1 : 0],
    usesTools: true,
    offersToolsOnce: true,
  },
  'a router and one agent': { router: 'the list' },
  'a router that is shown everything': { router: 'everything' },
  'an agent that joins late': { speakers: (turn) => (turn < 3 ? [0] : [0, 1]) },
  'a passage in front': { passage: 'in front' },
  'a passage in front, and two agents': { passage: 'in front', speakers: () => [0, 1] },
  'a passage in front of a tool loop': { passage: 'in front', usesTools: true },
  'a passage that the app acknowledges': { passage: 'acknowledged' },
  'a passage before the question': { passage: 'before the question' },
  'a passage before the question, and two agents with tools': {
    passage: 'before the question',
    speakers: () => [0, 1],
    usesTools: true,
  },
  'a passage and the question in front': { passage: 'in front', asksFirst: true },
};

const CUTS: Layout['cut'][] = [undefined, 'window', 'messages', 'summary'];
// An empty reply has no phrase by which another process could find it.
if (!asReplicas.newState) CUTS.push('empty summary');

describe.each(Object.keys(LAYOUTS))('%s', (name) => {
  test.each(CUTS)('each cut is told once, in one history: %s', async (cut) => {
    const { compaction, records } = instrument();
    const { losses, summarizerTokens } = await talk(await startApp(), { ...LAYOUTS[name], cut });
    await compaction.flush();

    expect(losses.length > 2).toBe(cut !== undefined);
    expect(records.map(({ itemsRemoved }) => itemsRemoved)).toEqual(losses);
    expect(records.slice(1).map(({ previousId }) => previousId)).toEqual(records.slice(0, -1).map(({ id }) => id));
    expect(records.flatMap(({ summarizerInputTokens }) => summarizerInputTokens ?? [])).toEqual(summarizerTokens);
    const warned = records.map(({ warnings }) => warnings.filter((each) => each !== 'broken_tool_pair'));
    expect(warned).toEqual(losses.map(() => (cut === 'empty summary' ? ['empty_summary'] : [])));
  });
});

test.each([[[0, 1]], [[1, 0]], [[0, 1, 2]]])(
  'agents %j that keep their tool calls from each other lose nothing',
  async (order) => {
    const { compaction, records } = instrument();
    await talk(await startApp(), { speakers: () => order, usesTools: true, hidesCalls: true });
    await compaction.flush();

    expect(records).toEqual([]);
  },
);

test.each<[string, Layout]>([
  ['agents whose replies are asked for again', { speakers: () => [0, 1], regenerates: true, keeps: 1 }],
  ['an agent whose first request has it', { speakers: (turn) => [turn < 5 ? 0 : 1], router: 'the list' }],
  ['a passage whose whole turn it takes', { passage: 'before the question', keeps: 0 }],
  ['a closing prompt whose whole turn it takes', { prompts: true, keeps: 0 }],
])('a summary is told once, and with no warning: %s', async (_, layout) => {
  const { compaction, records } = instrument();
  const { losses } = await talk(await startApp(), { ...layout, cut: 'summary' });
  await compaction.flush();

  expect(losses.length).toBeGreaterThan(1);
  expect(records).toMatchObject(losses.map((itemsRemoved) => ({ strategy: 'summarize', itemsRemoved, warnings: [] })));
});

test("another agent's turn is no summary, where a window is shorter than one round", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 5; turn++) {
    list.push(user(prose(turn + 1, 10)));
    for (const [agent, system] of AGENTS.entries())
      list.push((await send(list.slice(-3), { system, answer: prose(100 + 10 * turn + agent, 25) })).reply);
  }
  await compaction.flush();

  expect(records.filter(({ strategy }) => strategy === 'summarize')).toEqual([]);
});

test('a window is not warned of for a passage that comes with its first cut', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 5; turn++) {
    list.push(user(prose(turn + 1, 10)));
    const passage = turn === 3 ? [user(prose(50, 200))] : [];
    list.push((await send([...passage, ...list.slice(turn < 3 ? 0 : 2)], { answer: prose(100 + turn, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 2, warnings: [] }]);
});
