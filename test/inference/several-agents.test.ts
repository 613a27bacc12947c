// Agents that do not quite share one list, and users whose agents say the same.
import { expect, test } from 'vitest';
import { scratch } from '../archive/support.js';
import { runCli } from '../cli/run-cli.js';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { assistant, lookUp, resultOf, startApp, user } from './app.js';
import { AGENTS, type Layout, talk } from './team.js';

test('an agent that is shown less than the others does not hide their summary', async () => {
  const { compaction, records } = instrument();
  const layout: Layout = { speakers: () => [0, 1], isSecondNarrow: true, cut: 'summary' };
  const { summarizerTokens } = await talk(await startApp(), layout);
  await compaction.flush();

  const summaries = records.filter(({ strategy }) => strategy === 'summarize');
  expect(summaries.map(({ summarizerInputTokens }) => summarizerInputTokens)).toEqual(summarizerTokens);
  expect(summaries.map(({ itemsRemoved }) => itemsRemoved)).toEqual([9, 10, 10]);
});

test('agents with views of their own each report a summary, and the first its cost', async () => {
  const { compaction, records } = instrument();
  const layout: Layout = { speakers: () => [0, 1], usesTools: true, hidesCalls: true, cut: 'summary' };
  const { summarizerTokens } = await talk(await startApp(), layout);
  await compaction.flush();

  expect(records.map(({ strategy, summarizerInputTokens }) => [strategy, summarizerInputTokens])).toEqual(
    summarizerTokens.flatMap((tokens) => [
      ['summarize', tokens],
      ['summarize', undefined],
    ]),
  );
});

test('the replies of agents that answer at once are no summaries', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const turns = [];
  for (let turn = 0; turn < 8; turn++) {
    turns.push([user(prose(turn, 10))]);
    const list = turns.slice(-4).flat();
    const answers = AGENTS.map((system, agent) =>
      app.send(list, { system, answer: prose(100 + 3 * turn + agent, 25) }),
    );
    turns.at(-1).push(...(await Promise.all(answers)).map(({ reply }) => reply));
  }
  await compaction.flush();

  expect(records.map(({ itemsRemoved }) => itemsRemoved)).toEqual(Array(4 * AGENTS.length).fill(4));
  expect(records.filter(({ strategy }) => strategy === 'summarize')).toEqual([]);
});

test('replies given at once are no summaries where a window has left out their question', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const list = [];
  for (let turn = 0; turn < 6; turn++) {
    list.push(user(prose(turn, 10)));
    const sent = turn < 3 ? list : list.slice(-4);
    const answers = AGENTS.map((system, agent) =>
      app.send(sent, { system, answer: prose(100 + 3 * turn + agent, 25) }),
    );
    list.push(...(await Promise.all(answers)).map(({ reply }) => reply));
  }
  await compaction.flush();

  expect(records.map(({ strategy }) => strategy)).toEqual(Array(3 * AGENTS.length).fill('truncate'));
});

test('behind a summary, a window is no new summary, though a side call that is shown its turns says nothing', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: AGENTS[0] });
  let [summary, history] = [[], []];
  for (let turn = 0; turn < 9; turn++) {
    const answer = turn === 4 ? prose(900, 60) : '';
    await app.send([...summary, ...history, user('Note what must last.')], { system: 'You write notes.', answer });
    if (turn === 4) summary = [user(answer)];
    if (turn >= 4) history = history.slice(-4);
    history.push(user(prose(turn, 10)));
    history.push((await app.send([...summary, ...history], { answer: prose(100 + turn, 25) })).reply);
  }
  await compaction.flush();

  const windows = Array(4).fill({ strategy: 'truncate', itemsRemoved: 2, warnings: [] });
  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 4, warnings: [] }, ...windows]);
});

test("a pin in one agent's instructions is not lost when another speaks, and one in the list is", async () => {
  const { compaction, records } = instrument({ pinned: [AGENTS[0], prose(1, 10)] });
  await talk(await startApp(), { speakers: (turn) => [turn % 2], cut: 'messages' });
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

test("the app's stock words on a handoff do not tie the second user who gets them to the first", async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  let seed = 0;
  const say = async (list, agent, answer = prose(++seed, 25)) =>
    (await app.send(list, { system: AGENTS[agent], answer })).reply;
  const answered = (call, text) => [call, { kind: 'tool_result', id: call.id, text }];
  const lists = [];
  for (const name of ['ana', 'ben', 'cho']) {
    const list = [user(prose(++seed, 10))];
    list.push(await say(list, 0), user(prose(++seed, 10)));
    list.push(...answered(await say(list, 0, lookUp('hotels')), 'Handed over to hotels.'));
    // The worker's own call is not kept.
    const work = answered(await say(list, 1, lookUp(prose(++seed, 4))), prose(++seed, 20));
    list.push(await say([...list, ...work], 1), assistant('Handing back to the supervisor.'));
    lists.push([...list, ...answered({ kind: 'tool_call', id: `back_${name}`, text: '{}' }, 'Handed back.')]);
  }
  await Promise.all(lists.map((list) => say(list, 0)));
  await compaction.flush();

  expect(records).toMatchObject(lists.map(() => ({ strategy: 'truncate', itemsRemoved: 2, warnings: [] })));
});

test("replies that one agent is sent with their writers' names, and the next without, are not pruned", async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const named = (each) =>
    each.kind === 'tool_result' || each.kind === 'user'
      ? each
      : { ...each, [each.id ? 'preface' : 'text']: `<name>planner</name><text>${each.id ? '' : each.text}</text>` };
  const list = [];
  for (let turn = 0; turn < 4; turn++) {
    for (const seed of [200 + turn, 300 + turn]) {
      list.push(user(prose(seed, 10)));
      list.push((await app.send(list.map(named), { system: AGENTS[0], answer: prose(seed + 50, 25) })).reply);
    }
    list.push(user(prose(turn, 10)));
    const { reply: call } = await app.send(list.map(named), { system: AGENTS[0], answer: lookUp(`worker ${turn}`) });
    list.push(call, resultOf(call));
    list.push((await app.send(list, { system: AGENTS[1], answer: prose(100 + turn, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toEqual([]);
});

test("a call that many users make does not tie a stranger's request to the one who made it last", async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: AGENTS[0], answer: lookUp('the opening hours') });
  for (const seed of [1, 2]) {
    const list = [user(prose(seed, 10))];
    const { reply } = await app.send(list);
    if (seed === 2) continue;
    list.push(reply, resultOf(reply));
    for (const turn of [10, 20])
      list.push((await app.send(list, { answer: prose(turn, 20) })).reply, user(prose(turn + 1, 9)));
  }
  const call = { kind: 'tool_call', id: 'of_a_stranger', text: '{"query":"the opening hours"}' } as const;
  await app.send([call, resultOf(call)], { answer: 'From nine.' });
  await compaction.flush();

  expect(records).toEqual([]);
});

test("what ADK retells of another agent is not among the user's lost words", async () => {
  const { dir, archive } = scratch();
  const { compaction, records } = instrument({ archive });
  const { server } = await startApp();
  const says = (role, ...texts) => ({ role, parts: texts.map((text) => ({ text })) });
  const rule = 'Never book anything with shellfish.';
  const contents = [says('user', rule), says('user', 'For context:', '[flights] said: Always take the early flight.')];
  for (const turn of [0, 1, 2, 3]) {
    contents.push(says('user', prose(turn, 10)));
    const body = JSON.stringify({ contents: contents.slice(turn === 3 ? 2 : 0) });
    const reply = await fetch(`${server.url}/v1beta/models/main:generateContent`, { method: 'POST', body });
    contents.push((await reply.json()).candidates[0].content);
  }
  await compaction.flush();

  expect(records).toMatchObject([{ removed: { user_message: 1, other: 1 } }]);
  const [{ lost }] = JSON.parse((await runCli(['lost', '--dir', dir, '--all', '--json'])).stdout).conversations;
  expect(lost.map(({ text }) => text)).toEqual([rule]);
});

test("what only the first agent's instructions held is not lost when the next one's window moves", async () => {
  const { compaction, records } = instrument({ pinned: [AGENTS[0]] });
  const app = await startApp();
  const list = [user(prose(1, 10))];
  const { reply: call } = await app.send(list, { system: AGENTS[0], answer: lookUp('the budget checker') });
  list.push(call, resultOf(call));
  for (let turn = 0; turn < 4; turn++)
    list.push(
      (await app.send(list.slice(-7), { system: AGENTS[1], answer: prose(10 + turn, 20) })).reply,
      user(prose(20 + turn, 9)),
    );
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 2 }]);
  expect(records[0].warnings).not.toContain('pinned_text_lost');
});

test("a summary is the agent's, though its router is sent it first and has answered with a word of it", async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const list = [1, 2].flatMap((seed) => [user(prose(seed, 10)), assistant(prose(seed + 10, 20))]);
  const route = (sent) => app.send(sent, { system: 'Pick who speaks next.', answer: 'billing' });
  list.push(user('Is this about billing, or not?'));
  await route(list);
  list.push((await app.send(list, { system: AGENTS[0], answer: prose(20, 20) })).reply);
  list.push(user(prose(21, 10)));
  list.push((await app.send(list, { system: AGENTS[0], answer: prose(22, 20) })).reply);
  const transcript = user(list.map(({ text }) => text).join('\n'));
  const { reply } = await app.send([transcript], { system: 'You write notes.', answer: prose(900, 60) });
  const next = [user(reply.text), user(prose(30, 10))];
  await route(next);
  await app.send(next, { system: AGENTS[0] });
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', removed: { user_message: 4, assistant_message: 4 } }]);
});

test.each([
  ['questions of their own', (seed) => prose(seed, 10 + seed)],
  ['one question', () => 'Can somebody help me?'],
])("users with %s, whose requests end in a supervisor's stock words at once, stay apart", async (_, questionOf) => {
  const { compaction, records } = instrument();
  const app = await startApp({ offersTools: true });
  const [supervisor, advisor] = AGENTS;
  const done = (call, text) => ({ ...resultOf(call), text });
  const lists = [];
  for (const seed of [3, 2, 1]) {
    const list = [user(questionOf(seed))];
    const { reply: transfer } = await app.send(list, { system: supervisor, answer: lookUp('the advisor') });
    list.push(transfer, done(transfer, 'Successfully transferred to the advisor'));
    const { reply: search } = await app.send(list, { system: advisor, answer: lookUp(prose(10 + seed, 5)) });
    const answer = prose(20 + seed, 10 * seed);
    const { reply } = await app.send([...list, search, resultOf(search)], { system: advisor, answer });
    const back = { kind: 'tool_call', id: `back_${seed}`, text: '{}', preface: 'Transferring back to the supervisor' };
    lists.push([...list, reply, back, done(back, 'Successfully transferred back to the supervisor')]);
  }
  await Promise.all(lists.map((list, at) => app.send(list, { system: supervisor, answer: prose(30 + at, 20) })));
  await compaction.flush();

  expect(records).toMatchObject(Array(3).fill({ strategy: 'truncate', itemsRemoved: 2, itemsModified: 0 }));
});

test("another agent's answer is no summary behind its question, though its tool calls are left out", async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ offersTools: true });
  const [questions, answers] = [0, 10].map((from) => [1, 2, 3].map((seed) => prose(from + seed, 20)));
  const said = [user(questions[0]), assistant(answers[0]), user(questions[1])];
  await app.send(said.slice(0, 1), { system: AGENTS[0], answer: answers[0] });
  await app.send(said, { system: AGENTS[0], answer: lookUp('the advisor') });
  const { reply: search } = await app.send(said, { system: AGENTS[1], answer: lookUp(prose(30, 5)) });
  const { reply } = await app.send([...said, search, resultOf(search)], { system: AGENTS[1], answer: answers[1] });
  const next = [said[2], reply, user(questions[2])];
  await app.send(next, { system: AGENTS[0], answer: answers[2] });
  await compaction.flush();

  expect(records.filter(({ strategy }) => strategy === 'summarize')).toEqual([]);
});
