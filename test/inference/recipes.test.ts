// Summaries that are laid out as frameworks and their guides have them.
import { expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { startChat } from './chat.js';
import { SYSTEM } from './stories.js';
import { AGENTS } from './team.js';

const [PLANNER = ''] = AGENTS;
const NOTES = { system: 'Take notes.', offersTools: false };

/** Adds a question, some calls with their results, and the reply. */
async function turn({ send }: App, list: Message[], seed: number, calls = 0, system = PLANNER) {
  list.push(user(prose(seed, 10)));
  for (let step = 1; step <= calls; step++) {
    const { reply } = await send(list, { system, answer: lookUp(prose(seed + 100 * step, 4)) });
    list.push(reply, resultOf(reply));
  }
  list.push((await send(list, { system, answer: prose(seed + 50, 25) })).reply);
  return list;
}

test.each([
  { calls: 0, kept: 0, warnings: ['unsummarized_content'] },
  { calls: 2, kept: 0, warnings: ['unsummarized_content'] },
  { calls: 2, kept: 5, warnings: [] },
])(
  "a summariser that is sent the oldest messages with no question of its own, and whose reply stands as the model's: %j",
  async ({ calls, kept, warnings }) => {
    const { compaction, records } = instrument();
    const app = await startApp({ offersTools: true });
    let list: Message[] = [];
    const expected = [];
    for (const seed of [10, 20]) {
      for (let step = 1; step < 4; step++) await turn(app, list, seed + step);
      const oldest = list.length + 1;
      await turn(app, list, seed + 4, calls);
      const { reply, received } = await app.send(list.slice(0, oldest), { ...NOTES, answer: prose(seed + 5, 50) });
      const summarizerInputTokens = received.usage.inputTokens;
      expected.push({ strategy: 'summarize', itemsRemoved: list.length - kept, summarizerInputTokens, warnings });
      list = await turn(app, [reply, ...list.slice(list.length - kept)], seed + 6);
    }
    await compaction.flush();

    expect(records).toMatchObject(expected);
  },
);

test("a loop that writes each tool's result into the reply has its summary found", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: PLANNER });
  let list = [user(prose(1, 30))];
  for (const seed of [10, 20]) {
    for (let step = 1; step < 5; step++) {
      const { reply } = await send(list, { answer: `Thought: ${prose(seed + step, 20)}` });
      list.push(assistant(`${reply.text}\nObservation: ${prose(seed + 50 + step, 90)}`));
    }
    await send(list, { answer: { status: 404 } });
    const flat = user(list.map(({ text }) => text).join(' '));
    list = [user(`So far:\n${(await send([flat], { ...NOTES, answer: prose(seed + 5, 50) })).reply.text}`)];
  }
  await send(list);
  await compaction.flush();

  expect(records).toMatchObject(Array(2).fill({ strategy: 'summarize', itemsRemoved: 5, warnings: [] }));
});

test('an agent that keeps no turns, and has a summary of them all in its instructions, loses each once', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ offersTools: true });
  const said: string[] = [];
  let system = PLANNER;
  for (let seed = 1; seed < 6; seed++) {
    const list = await turn(app, [], seed, Number(seed === 1), system);
    said.push(list[0].text, list.at(-1).text);
    const asked = { ...NOTES, system: `Take notes on this.\n${said.join('\n')}`, answer: prose(seed + 20, 70) };
    system = `${PLANNER}\n${(await app.send([user('Go ahead.')], asked)).reply.text}`;
  }
  await compaction.flush();

  expect(records).toMatchObject([
    { itemsRemoved: 4, itemsUnsummarized: 2 },
    ...Array(3).fill({ removed: { user_message: 1, assistant_message: 1, summary: 1 }, warnings: [] }),
  ]);
});

test('results that a model shortens in their places cost what those calls did', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER, offersTools: true });
  const list = await turn(app, [], 1, 2);
  list.push(user(prose(2, 10)));
  const { reply: call } = await app.send(list, { answer: lookUp('fares') });
  let summarizerInputTokens = 0;
  const shortened: Message[] = [];
  for (const [at, message] of [...list, call, resultOf(call)].entries()) {
    const asked = { ...NOTES, model: 'small', answer: prose(30 + at, 10) };
    const rewrite = message.kind === 'tool_result' && (await app.send([user(message.text)], asked));
    if (rewrite) summarizerInputTokens += rewrite.received.usage.inputTokens;
    shortened.push(rewrite ? { ...message, text: rewrite.reply.text } : message);
  }
  await app.send(shortened);
  await compaction.flush();

  expect(records).toMatchObject([
    { strategy: 'prune', itemsModified: 2, summarizerModel: 'small', summarizerInputTokens, warnings: [] },
  ]);
});

test("a summary of everything, written anew for each question and sent as the model's own, loses one exchange each time", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const lines: string[] = [];
  for (let turn = 0; turn < 5; turn++) {
    const question = prose(turn + 1, 10);
    lines.push(`user: ${question}`);
    const summary = await send([user(`Sum this up.\n${lines.join('\n')}`)], { answer: prose(200 + turn, 40) });
    const { reply } = await send([summary.reply, user(question)], {
      system: 'Plan trips.',
      answer: prose(50 + turn, 25),
    });
    lines.push(`assistant: ${reply.text}`);
  }
  await compaction.flush();

  expect(records).toMatchObject(Array(4).fill({ strategy: 'summarize', itemsRemoved: 3 }));
  expect(records.slice(1).flatMap(({ warnings }) => warnings)).toEqual([]);
});

test('a summary of the first question alone stands for it, when the next is written from the start', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 7; turn++) {
    list.push(user(prose(turn + 1, 30)));
    const old = list.slice(0, -6).map(({ text }) => text);
    const summary =
      turn > 2 && (await send([user(`Sum this up.\n${old.join('\n')}`)], { answer: prose(200 + turn, 12) }));
    const sent = summary ? [user(`So far: ${summary.reply.text}`), ...list.slice(-6)] : list;
    list.push((await send(sent, { system: 'Plan trips.', answer: prose(50 + turn, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toMatchObject([1, 3, 3, 3].map((itemsRemoved) => ({ itemsRemoved, warnings: [] })));
});

test('a reply that is kept right behind a summary is kept, though the API joins the two', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ api: 'anthropic', mergesRoles: true, system: 'Plan trips.' });
  const list: Message[] = [];
  for (let turn = 0; turn < 4; turn++) {
    list.push(user(prose(turn + 1, 10)));
    list.push((await send(list, { answer: prose(50 + turn, 25) })).reply);
  }
  const { reply } = await send([...list.slice(0, -3), user('Sum up.')], {
    system: 'Take notes.',
    answer: prose(99, 40),
  });
  await send([user('So far:'), reply, ...list.slice(-3), user(prose(9, 10))]);
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 5 }]);
});

test.each([
  ['a summary', (written: string) => written, 'summarize'],
  ['no summary, if other words stand there', () => prose(98, 60), undefined],
])("what an agent hands to its own tool, and is then sent in its history's place, is %s", async (_, sent, strategy) => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: 'Plan trips.', offersTools: true });
  const list: Message[] = [];
  for (let turn = 0; turn < 4; turn++) {
    list.push(user(prose(turn + 1, 10)));
    list.push((await send(list, { answer: turn < 3 ? prose(50 + turn, 25) : lookUp(prose(99, 60)) })).reply);
  }
  await send([user(`[Compressed]\n${sent(prose(99, 60))}`), ...list.slice(-2), resultOf(list.at(-1))]);
  await compaction.flush();

  expect(records.map((record) => [record.strategy, record.itemsRemoved])).toEqual([[strategy, 6]]);
});

test('a task that has the steps so far added to it is kept', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: 'Plan trips.', offersTools: true });
  let [task, last]: [string, Message[]] = [prose(1, 40), []];
  for (let step = 0; step < 5; step++) {
    const { reply } = await send([user(task), ...last], { answer: lookUp(prose(10 + step, 3)) });
    if (step > 0) task += `\nstep ${step}: looked it up`;
    last = [reply, resultOf(reply)];
  }
  await compaction.flush();

  expect(records).toMatchObject(Array(3).fill({ strategy: 'truncate', itemsRemoved: 2, warnings: [] }));
});

test('a summary in the instructions is counted when it goes, though its summariser was the first to be sent a result', async () => {
  const chat = await startChat({ offersTools: true });
  let summary = '';
  const system = () => ({ system: summary ? `${SYSTEM}\nSo far: ${summary}` : SYSTEM });
  const expected = [];
  for (let round = 0; round < 3; round++) {
    await chat.turns(2, system());
    chat.list.push(user(chat.words(10)));
    for (let step = 0; step < 3; step++) await chat.step(system());
    const [ask, answer] = [user(`Extend this summary. ${summary}`), chat.words(60)];
    await chat.send([...chat.list, ask], { system: undefined, offersTools: false, answer });
    expected.push({ strategy: 'summarize', itemsRemoved: chat.list.length - 4 + (summary ? 1 : 0) });
    [chat.list, summary] = [chat.list.slice(-4), answer];
    chat.list.push((await chat.send(chat.list, { ...system(), answer: chat.words(25) })).reply);
  }

  expect(await chat.reported()).toMatchObject(expected);
});
