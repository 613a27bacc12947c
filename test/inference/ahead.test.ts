// Apps whose summaries and memories are written beside the conversation, and kept only in part.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { assistant, type Call, type Message, user } from './app.js';
import { asText, NOTES, startChat } from './chat.js';
import { SYSTEM } from './stories.js';
import { lastTurns } from './ways.js';

describe('a summary behind thoughts that are twice as long', () => {
  test.each([
    ["the agent's own turn, kept as the user's", {}, user],
    ["another call, kept as the model's", NOTES, assistant],
  ])('is seen: %s', async (_, summarizer, as) => {
    const chat = await startChat();
    await chat.turns(5);
    const summary = chat.words(70);
    const answer = `<think>${chat.words(140)}</think>\n${summary}`;
    await chat.send(
      [user('Notes:'), ...chat.list, user(`Think, and sum it up. ${chat.words(50)}`)].slice(
        summarizer === NOTES ? 0 : 1,
      ),
      {
        ...summarizer,
        answer,
      },
    );
    chat.list = [as(`So far: ${summary}`)];
    await chat.turns(2);

    expect(await chat.reported()).toMatchObject([{ strategy: 'summarize', itemsRemoved: 10, warnings: [] }]);
  });
});

test("a long notice that ends each answer does not tie one user's instructions to another's history", async () => {
  const chat = await startChat();
  const notice = chat.words(55);
  for (const name of ['Ada', 'Ben', 'Cleo', 'Dov']) {
    const [list, system] = [[], `${SYSTEM} The customer is ${name}. End each answer with: ${notice}`];
    for (let turn = 0; turn < 4; turn++) {
      list.push(user(chat.words(10)));
      list.push((await chat.send(list, { system, answer: `<answer>${chat.words(140)}</answer>\n${notice}` })).reply);
    }
  }

  expect(await chat.reported()).toEqual([]);
});

describe("a memory that the agent's own setup brings up to date from the new messages alone", () => {
  async function remember(updates: number, step: number, thoughts = 0) {
    const chat = await startChat();
    let [memory, from, cost] = ['', 0, 0];
    for (let update = 0; update < updates; update++) {
      await chat.turns(update === 0 ? 3 : step);
      const ask = user(`Write a memory of this session. ${memory && `It has been: ${memory}`}`);
      memory = chat.words(70);
      const answer = thoughts ? `<think>${chat.words(thoughts)}</think>${memory}` : memory;
      cost += (await chat.send([...chat.list.slice(from), ask], { answer })).received.usage.inputTokens;
      from = chat.list.length;
    }
    chat.list = [user(`This session goes on from: ${memory}`)];
    await chat.turns(2);
    const records = await chat.reported();
    expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: from, warnings: [] }]);
    return { billed: records[0].summarizerInputTokens, cost };
  }

  test.each([
    ['on each turn', 1, 0],
    ['now and then', 3, 0],
    ['behind its thoughts', 2, 120],
  ])('is a summary of them all, at the cost of each update: %s', async (_, step, thoughts) => {
    const { billed, cost } = await remember(3, step, thoughts);
    expect(billed).toBe(cost);
  });

  test('has no cost after more updates than are followed', async () => {
    expect((await remember(30, 1)).billed).toBeUndefined();
  });
});

describe('instructions that change with a cut', () => {
  test('do not hide the first one, where a notice is put behind them', async () => {
    const chat = await startChat();
    await chat.turns(6);
    chat.list = lastTurns(chat.list, 5);
    await chat.turns(2, { notice: `Earlier messages were removed. They opened with: ${chat.words(30)}` });

    expect(await chat.reported()).toMatchObject([{ strategy: 'truncate', itemsRemoved: 2 }]);
  });

  test('do not hide a large one, where a digest of it is put behind them', async () => {
    const chat = await startChat();
    await chat.turns(6);
    const openings = chat.list.splice(0, 8).map(({ text }) => text.slice(0, 40));
    await chat.turns(2, { notice: `Earlier:\n${openings.join('\n')}` });

    expect(await chat.reported()).toMatchObject([{ strategy: 'truncate', itemsRemoved: 8 }]);
  });

  test("are a side agent's, where they extend the same message or little is kept", async () => {
    const chat = await startChat();
    for (let turn = 0; turn < 4; turn++) {
      await chat.turns(2);
      const notice = 'This time, review the last answer, and write a better one when you are asked to.';
      const call = turn % 2 ? { notice } : { system: `${SYSTEM}\n${notice}` };
      const own = [...lastTurns(chat.list, 2), user(chat.words(8))];
      const { reply } = await chat.send(own, { ...call, answer: chat.words(25) });
      await chat.send([...own, reply, user(chat.words(8))], call);
    }

    expect(await chat.reported()).toEqual([]);
  });

  test('do not hide a later one, where a memory in them is rewritten', async () => {
    const chat = await startChat();
    const withMemory = () => ({ system: `${SYSTEM}\nWhat you know of the user: ${chat.words(30)}` });
    let call = withMemory();
    await chat.turns(4, call);
    for (let turn = 0; turn < 5; turn++) {
      if (turn === 2) call = withMemory();
      chat.list = lastTurns(chat.list, 3);
      await chat.turns(1, call);
    }

    expect((await chat.reported()).map(({ itemsRemoved }) => itemsRemoved)).toEqual([2, 2, 2, 2, 2]);
  });

  test('have the summary of a call that was the first to be sent a result', async () => {
    const chat = await startChat({ offersTools: true });
    let call: Call = {};
    chat.list.push(user(chat.words(10)));
    for (let round = 0; round < 2; round++) {
      for (let step = 0; step < 4; step++) await chat.step(call);
      const summary = chat.words(60);
      const answer = { tool: 'notes', args: { summary } };
      await chat.send([...chat.list, user('Sum it up.')], { ...NOTES, offersTools: 'notes', answer });
      chat.list = [chat.list[0], ...chat.list.slice(-4)];
      call = { system: `${SYSTEM}\nSo far: ${summary}` };
    }
    await chat.step(call);

    expect((await chat.reported()).map(({ strategy }) => strategy)).toEqual(['summarize', 'summarize']);
  });
});

test('facts that are picked for the instructions on each turn are no summary of what a window drops', async () => {
  const warnings = [];
  const listen = ({ message }) => warnings.push(message);
  process.on('warning', listen);
  const chat = await startChat();
  const facts: string[] = [];
  for (let turn = 0; turn < 12; turn++) {
    chat.list = lastTurns(chat.list, 3);
    const picked = [facts.at(-1), facts.at(-3 - (turn % 2))].filter(Boolean);
    await chat.turns(1, { system: `${SYSTEM}\nWhat you know of the user:\n${picked.join('\n')}` });
    const prompt = user(`Known: ${facts.slice(-3).join('\n')}\nLast messages:\n${asText(chat.list)}`);
    facts.push(chat.words(14));
    const answer = JSON.stringify({ memory: [{ id: turn, text: facts.at(-1), attributed_to: 'user' }] });
    await chat.send([prompt], { model: 'small', system: 'You extract facts about the user.', answer });
  }
  const records = await chat.reported();
  process.off('warning', listen);

  expect(records.map(({ strategy, itemsRemoved }) => [strategy, itemsRemoved])).toEqual(Array(8).fill(['truncate', 2]));
  expect(warnings).toEqual([]);
});

test.each([
  ['the same each time', () => 'Be brief, and keep to the task.'],
  ['new each time', (step: number) => `The plan: ${prose(100 + step, 12)}`],
])('a note behind the last result is not lost with the steps that a summary replaces: %s', async (_, noteAt) => {
  const chat = await startChat({ offersTools: true });
  chat.list.push(user(chat.words(10)));
  for (let step = 0; step < 4; step++) await chat.step({}, [user(noteAt(step))]);
  const older = chat.list.slice(1);
  const { reply } = await chat.send([user(`Sum up:\n${asText(older)}`)], { ...NOTES, answer: chat.words(60) });
  await chat.step({}, [user(noteAt(4))]);
  chat.list = [chat.list[0], user(`So far: ${reply.text}`), ...chat.list.slice(-2)];
  await chat.step({}, [user(noteAt(5))]);

  expect(await chat.reported()).toMatchObject([{ strategy: 'summarize', itemsRemoved: older.length, warnings: [] }]);
});

test('a summary of all, which is written after each turn and taken from its JSON, covers what a window drops', async () => {
  const chat = await startChat();
  const all: Message[] = [];
  let summary = '';
  for (let turn = 0; turn < 8; turn++) {
    chat.list = lastTurns(all, 3);
    await chat.turns(1, { system: `${SYSTEM}\nSo far: ${summary}` });
    all.push(...chat.list.slice(-2));
    summary = chat.words(60);
    await chat.send([user(asText(all))], {
      ...NOTES,
      answer: JSON.stringify({ summary, topics: ['travel', 'fares'] }),
    });
  }

  expect((await chat.reported()).map(({ strategy }) => strategy)).toEqual(Array(4).fill('summarize'));
});

test("a user's words behind a result are lost, though a note once stood in such a place", async () => {
  const chat = await startChat({ offersTools: true });
  chat.list.push(user(chat.words(10)));
  for (let step = 0; step < 4; step++) await chat.step({}, step === 1 ? [user(chat.words(12))] : []);
  const older = chat.list.slice(1);
  const { reply } = await chat.send([user(`Sum up:\n${asText(older)}`)], { ...NOTES, answer: chat.words(60) });
  chat.list.push(user('Leave the tests as they are.'));
  await chat.step();
  chat.list = [chat.list[0], user(`So far: ${reply.text}`), ...chat.list.slice(-2)];
  await chat.step();

  expect(await chat.reported()).toMatchObject([{ itemsRemoved: older.length + 1, warnings: ['unsummarized_content'] }]);
});

describe('a summariser that is sent its last summary as its own reply', () => {
  async function plan({ cutAt = -1, isAlwaysSent = false }) {
    const chat = await startChat();
    let summary: Message[] = [];
    for (let turn = 0; turn < 8; turn++) {
      if (turn === cutAt) chat.list = [...summary, ...lastTurns(chat.list, 2)];
      const question = user(chat.words(10));
      const note = isAlwaysSent ? summary : [];
      const { reply } = await chat.send([...chat.list, ...note, question], { answer: chat.words(25) });
      chat.list.push(question, reply);
      summary = [
        (await chat.send([...summary, question, reply, user('Sum it up.')], { ...NOTES, answer: chat.words(60) }))
          .reply,
      ];
    }
    return chat.reported();
  }

  test('has no history to lose', async () => expect(await plan({})).toEqual([]));

  test('writes a note for one turn, where its summary stands in front of each question', async () =>
    expect(await plan({ isAlwaysSent: true })).toEqual([]));

  test('is credited with the cut', async () =>
    expect(await plan({ cutAt: 5 })).toMatchObject([
      { strategy: 'summarize', itemsRemoved: 6, summarizerModel: 'small' },
    ]));
});

test('the summaries of all chunks are billed, where each is sent as a reply and no turn is kept', async () => {
  const chat = await startChat();
  await chat.turns(6);
  const calls = [];
  for (const from of [0, 4, 8])
    calls.push(
      await chat.send([...chat.list.slice(from, from + 4), user('Sum it up.')], { ...NOTES, answer: chat.words(50) }),
    );
  chat.list = [chat.list[0], ...calls.map(({ reply }) => reply)];
  await chat.turns(2);

  const summarizerInputTokens = calls.reduce((sum, { received }) => sum + received.usage.inputTokens, 0);
  expect(await chat.reported()).toMatchObject([{ itemsRemoved: 11, summarizerInputTokens, warnings: [] }]);
});
