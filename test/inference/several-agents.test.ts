// Agents with instructions of their own that share one list of messages, and the notes that apps put into it.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { asReplicas, instrument } from '../support/telemetry.js';
import { assistant, startApp, user } from './app.js';
import { AGENTS, type Layout, talk } from './team.js';

const inTurn = (turn: number) => [turn % 2];
const LAYOUTS: Record<string, Layout> = {
  'two agents': { speakers: () => [0, 1] },
  'three agents with tools': { speakers: () => [0, 1, 2], usesTools: true },
  'two agents, with the question in front': { speakers: () => [0, 1], asksFirst: true },
  'a router that picks agents in turn': { speakers: inTurn, router: 'the list' },
  'a router, and agents with tools': { speakers: inTurn, router: 'the list', usesTools: true },
  'a router and one agent': { router: 'the list' },
  'a router that is shown everything': { router: 'everything' },
  'an agent that joins late': { speakers: (turn) => (turn < 3 ? [0] : [0, 1]) },
  'a passage in front': { passage: 'in front' },
  'a passage in front of a tool loop': { passage: 'in front', usesTools: true },
  'a passage that the app acknowledges': { passage: 'acknowledged' },
  'a passage before the question': { passage: 'before the question' },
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

test('an agent that is shown less than the others does not hide their summary', async () => {
  const { compaction, records } = instrument();
  const layout: Layout = { speakers: () => [0, 1], isSecondNarrow: true, cut: 'summary' };
  const { summarizerTokens } = await talk(await startApp(), layout);
  await compaction.flush();

  const summaries = records.filter(({ strategy }) => strategy === 'summarize');
  expect(summaries.map(({ summarizerInputTokens }) => summarizerInputTokens)).toEqual(summarizerTokens);
  expect(summaries.map(({ itemsRemoved }) => itemsRemoved)).toEqual([9, 10, 10]);
});

test("a pin in one agent's instructions is not lost when another speaks, and one in the list is", async () => {
  const { compaction, records } = instrument({ pinned: [AGENTS[0], prose(1, 10)] });
  await talk(await startApp(), { speakers: inTurn, cut: 'messages' });
  await compaction.flush();

  expect(records.flatMap(({ lostPins = [] }) => lostPins)).toEqual([prose(1, 10)]);
});

test("summarisers that run at once, with the same prompt and equal calls, are not each other's cuts", async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const summarize = (seed: number) => {
    const call = { kind: 'tool_call', id: `call_of_${seed}`, text: '{}' } as const;
    const turn = [call, { ...call, kind: 'tool_result', text: 'Handed over to the planner.' } as const];
    const list = [user(prose(seed, 10)), ...turn, assistant(prose(seed + 10, 20)), user('Sum it up for a colleague.')];
    return app.send([user(prose(seed + 20, 9)), assistant(prose(seed + 30, 20)), ...list].slice(seed % 2 ? 0 : 2), {
      system: 'You write notes.',
      answer: prose(seed + 40, 40),
    });
  };
  await Promise.all([1, 2, 3, 4].map(summarize));
  await compaction.flush();

  expect(records).toEqual([]);
});

test('users whose agents hand over in the same words each keep their own history', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const chats = [[], [], []];
  let seed = 0;
  async function chat(turns) {
    const send = async (system, answer) => (await app.send(turns.slice(-4).flat(), { system, answer })).reply;
    for (let turn = 0; turn < 12; turn++) {
      const [from, to] = [turn, turn + 1].map((each) => AGENTS[(each >> 1) % 2]);
      turns.push([user(prose(++seed, 10))]);
      const call = from !== to && (await send(from, { tool: 'look_up', args: {} }));
      if (call) turns.at(-1).push(call, { kind: 'tool_result', id: call.id, text: `Handed over: ${to}` });
      turns.at(-1).push(await send(to, `${prose(0, 15)} ${prose(++seed, 10)}`));
    }
  }
  await Promise.all(chats.map(chat));
  await compaction.flush();

  const lost = chats.flatMap((turns) => turns.slice(0, -4).map(({ length }) => length));
  expect(records.map(({ strategy, itemsRemoved }) => `${strategy} ${itemsRemoved}`).sort()).toEqual(
    lost.map((count) => `truncate ${count}`).sort(),
  );
});
