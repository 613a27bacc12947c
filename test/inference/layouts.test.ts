// The ways in which real agents lay out their requests, each in invented words.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { exported, instrument } from '../support/telemetry.js';
import { assistant, type Call, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

const ASK = user('Put down what a colleague would need to go on.');
const SUMMARY = prose(900, 60);
const asText = (list: Message[]) => list.map(({ kind, text }) => `[${kind}]: ${text}`).join('\n');

async function agent(turns = 4) {
  const { compaction, records } = instrument();
  const app = await startApp({ system: SYSTEM });
  let seed = 0;
  const self = {
    compaction,
    records,
    history: [] as Message[],
    send: (list: Message[], call: Call = {}) => app.send(list, { answer: prose(++seed, 25), ...call }),
    async turn(question = prose(++seed, 10)) {
      self.history.push(user(question));
      self.history.push((await self.send(self.history)).reply);
    },
    /** A call with instructions of its own. Gives the input tokens that the model counted. */
    aside: async (list: Message[], answer: string, system = 'You write notes for a colleague.') =>
      (await app.send(list, { model: 'small', system, answer })).received.usage.inputTokens,
  };
  for (let turn = 0; turn < turns; turn++) await self.turn();
  return self;
}

test.each(['{"rating":55}', undefined])(
  'a router that sees the last turns and answers %s loses nothing',
  async (answer) => {
    const chat = await agent(0);
    for (let turn = 0; turn < 6; turn++) {
      const question = prose(turn + 100, 10);
      await chat.aside([...chat.history.slice(-3), user(question)], answer ?? prose(turn + 200, 12), 'Rate the task.');
      await chat.turn(question);
    }
    await chat.compaction.flush();

    expect(chat.records).toEqual([]);
  },
);

describe('the cost of a summary is that of all its calls', () => {
  test('a draft and its check', async () => {
    const chat = await agent();
    const [asked, draft] = [[...chat.history.slice(0, -2), ASK], `${prose(901, 20)} ${SUMMARY}`];
    const cost =
      (await chat.aside(asked, draft)) + (await chat.aside([...asked, assistant(draft), user('Check it.')], SUMMARY));
    await chat.send([user(SUMMARY), assistant('Understood.'), ...chat.history.slice(-2), user('Go on.')]);

    expect(chat.records).toMatchObject([{ itemsRemoved: 6, summarizerInputTokens: cost, warnings: [] }]);
  });

  test('summaries of chunks and the one that joins them, but not a title', async () => {
    const chat = await agent(5);
    await chat.aside([chat.history[0]], chat.history[0].text.slice(0, 30), 'Name the thread.');
    const halves = [prose(902, 40), prose(903, 40)];
    let cost = 0;
    for (const [index, half] of halves.entries())
      cost += await chat.aside([user(asText(chat.history.slice(4 * index, 4 * index + 4)))], half);
    cost += await chat.aside([user(halves.join('\n'))], SUMMARY);
    await chat.send([user(`Earlier: ${SUMMARY}`), ...chat.history.slice(-2), user('Go on.')]);

    expect(chat.records).toMatchObject([{ itemsRemoved: 8, summarizerInputTokens: cost, warnings: [] }]);
  });
});

test('a summary that comes back as the model’s own, and is then merged with its next reply', async () => {
  const chat = await agent();
  await chat.send([...chat.history, user('A question that is never answered.'), ASK], { answer: SUMMARY });
  const { reply } = await chat.send([assistant(SUMMARY)]);
  chat.history = [assistant(`${SUMMARY}\n${reply.text}`)];
  await chat.turn();
  await chat.turn();

  expect(chat.records).toMatchObject([{ itemsRemoved: 9, itemsAfter: 1, part: { content: SUMMARY } }]);
});

test('a title call on the last two exchanges loses nothing, though the replies open alike', async () => {
  const chat = await agent(0);
  for (let turn = 0; turn < 5; turn++) {
    chat.history.push(user(prose(turn + 100, 10)));
    chat.history.push(
      (await chat.send(chat.history, { answer: `Here is what I found for you: ${prose(turn, 20)}` })).reply,
    );
    await chat.aside(chat.history.slice(-4), prose(turn + 200, 4), 'You label chats.');
  }
  await chat.compaction.flush();

  expect(chat.records).toEqual([]);
});

test('a question that a window sends again for some turns is lost once', async () => {
  const chat = await agent(0);
  const all: Message[] = [];
  for (let turn = 0; turn < 10; turn++) {
    all.push(user(prose(turn + 100, 10)));
    all.push((await chat.send([...(turn > 4 && turn < 8 ? [all[0]] : []), ...all.slice(-5)])).reply);
  }
  await chat.compaction.flush();

  expect(chat.records.map(({ itemsRemoved }) => itemsRemoved)).toEqual(Array(7).fill(2));
});

test('a part of a summary is one, also where a passage stood on the turn before', async () => {
  const chat = await agent();
  chat.history.push(user('Which hotel?'));
  chat.history.push((await chat.send([user(prose(700, 40)), ...chat.history])).reply);
  const cost = await chat.aside([...chat.history.slice(0, -2), ASK], `${prose(901, 40)} ${SUMMARY}`);
  await chat.send([user(SUMMARY), ...chat.history.slice(-2), user('Go on.')]);

  expect(chat.records).toMatchObject([{ itemsRemoved: 8, summarizerInputTokens: cost, warnings: [] }]);
});

test('a summary behind a reply that was thrown away is told once', async () => {
  const chat = await agent();
  await chat.send([...chat.history, user('A question that is taken back.')]);
  await chat.aside([...chat.history.slice(0, -2), ASK], SUMMARY);
  chat.history = [user(SUMMARY), ...chat.history.slice(-2)];
  await chat.turn();
  await chat.send([
    ...chat.history.slice(0, -2),
    user('A question that is taken back.'),
    assistant('Noted.'),
    user('Go on.'),
  ]);
  await chat.compaction.flush();

  expect(chat.records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 6 }]);
});

test('what the user says in the midst of a tool loop is lost when the window drops it alone', async () => {
  const chat = await agent(0);
  const [task, steps] = [user(prose(100, 10)), [] as Message[]];
  for (let step = 0; step < 6; step++) {
    if (step === 2) steps.push(user('Use British spelling in every commit message.'));
    const { reply } = await chat.send([task, ...steps.slice(step < 5 ? -5 : -6)], { answer: lookUp(prose(step, 4)) });
    steps.push(reply, resultOf(reply));
  }
  await chat.compaction.flush();

  expect(chat.records.at(-1)).toMatchObject({ itemsRemoved: 1, removed: { user_message: 1 } });
});

test('the only question is lost when an agent’s second request has just the call and its result', async () => {
  const { compaction, records, send } = await agent(0);
  const { reply } = await send([user(prose(70, 10))], { offersTools: true, answer: lookUp(prose(71, 5)) });
  await send([reply, resultOf(reply)], { offersTools: true });
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 1, removed: { user_message: 1 } }]);
});

test('a summary behind the user’s own messages, which are kept', async () => {
  const chat = await agent(6);
  await chat.send([...chat.history, ASK], { answer: SUMMARY });
  chat.history = [...chat.history.filter(({ kind }) => kind === 'user'), user(`Another model wrote: ${SUMMARY}`)];
  await chat.turn();
  await chat.turn();

  expect(chat.records).toMatchObject([{ strategy: 'summarize', removed: { user_message: 0, assistant_message: 6 } }]);
});

test('a note that moves with the end is no loss, also where call ids are rewritten, but a cleared result is', async () => {
  const chat = await agent(0);
  const note = user('Background jobs: none are running.');
  const list = [user(prose(1, 10))];
  for (let step = 0; step < 4; step++) {
    const { reply } = await chat.send([...list, note], { answer: lookUp('the same thing') });
    list.push({ ...reply, id: `own${step}` }, { kind: 'tool_result', id: `own${step}`, text: prose(step + 300, 40) });
  }
  await chat.compaction.flush();
  expect(chat.records).toEqual([]);
  await chat.send([...list.with(2, { ...list[2], text: '[cut]' }), note]);

  expect(chat.records).toMatchObject([{ strategy: 'prune', itemsRemoved: 0, itemsModified: 1 }]);
});

describe('what the summariser was never shown is warned of', () => {
  test('a turn that was answered while it ran', async () => {
    const chat = await agent();
    const snapshot = [...chat.history];
    await chat.aside([...snapshot.slice(0, -2), ASK], SUMMARY);
    await new Promise((resolve) => setTimeout(resolve, 2));
    await chat.turn('Deliver to Mill Lane from now on.');
    await chat.send([user(SUMMARY), ...snapshot.slice(-2), user('Where do we deliver?')]);

    expect(chat.records).toMatchObject([{ itemsRemoved: 8, itemsUnsummarized: 2, warnings: ['unsummarized_content'] }]);
  });

  test('the reply to the last question that it was shown, where the first exchange is kept', async () => {
    const chat = await agent(5);
    await chat.aside([user(asText(chat.history.slice(2, -1)))], SUMMARY);
    await chat.send([...chat.history.slice(0, 2), user(`Since then: ${SUMMARY}`), user('Go on.')]);
    await chat.compaction.flush();

    expect(chat.records).toMatchObject([{ itemsRemoved: 8, itemsUnsummarized: 1, warnings: ['unsummarized_content'] }]);
  });

  test.each([
    ['the earlier summary', false, (list: Message[]) => list.slice(1), 1],
    ['what the first summary kept', false, (list: Message[]) => list.toSpliced(1, 2), 2],
    ['but not what the first summariser was shown too', true, (list: Message[]) => list.toSpliced(1, 2), 0],
  ])('%s', async (_, isFirstShownAll, show, itemsUnsummarized) => {
    const chat = await agent();
    await chat.aside([user(asText(chat.history.slice(0, isFirstShownAll ? undefined : -2)))], SUMMARY);
    chat.history = [user(`Earlier: ${SUMMARY}`), ...chat.history.slice(-2)];
    for (let turn = 0; turn < 4; turn++) await chat.turn();
    await chat.aside([user(asText(show(chat.history.slice(0, -2))))], prose(904, 60));
    await chat.send([user(`Earlier: ${prose(904, 60)}`), ...chat.history.slice(-2), user('Go on.')]);

    expect(chat.records.map((record) => record.itemsUnsummarized)).toEqual([0, itemsUnsummarized]);
  });
});

test('a reminder that a summary moves in front of the newest question is no loss', async () => {
  const chat = await agent(1);
  const reminder = user(`<system-reminder>${prose(700, 20)}</system-reminder>`);
  chat.history.push(reminder);
  for (let turn = 0; turn < 4; turn++) await chat.turn();
  await chat.aside([user(asText(chat.history.slice(0, -2).filter((each) => each !== reminder)))], SUMMARY);
  await chat.send([user(SUMMARY), ...chat.history.slice(-2), reminder, user(prose(701, 10))]);

  expect(chat.records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 8, warnings: [] }]);
});

test('a long prompt that each turn keeps in front of its question leaves a window with that turn', async () => {
  const chat = await agent(0);
  for (let turn = 0; turn < 7; turn++) {
    chat.history = [...chat.history.slice(-9), user(prose(700, 20))];
    await chat.turn();
  }
  await chat.compaction.flush();

  expect(chat.records.map(({ itemsRemoved }) => itemsRemoved)).toEqual([3, 3, 3]);
});

test('a window is seen where a guard has the bare question, and another call polishes each reply', async () => {
  const chat = await agent(0);
  for (let turn = 0; turn < 7; turn++) {
    const [question, polished] = [prose(100 + turn, 10), prose(200 + turn, 20)];
    await chat.aside([user(question)], 'safe', 'Say whether this is safe.');
    const { reply } = await chat.send([...chat.history.slice(-6), user(`${prose(300 + turn, 40)}\n${question}`)], {
      answer: `${polished} ${prose(400 + turn, 3)}`,
    });
    await chat.aside([user(reply.text)], polished, 'Polish this answer.');
    chat.history.push(user(question), assistant(polished));
  }
  await chat.compaction.flush();

  expect(chat.records.map(({ itemsRemoved }) => itemsRemoved)).toEqual([2, 2, 2]);
});

test('a summariser that calls a tool first wrote the summary behind the task', async () => {
  const chat = await agent(0);
  const list = [user(prose(1, 20))];
  const step = async (sent: Message[], seed: number, call: Call = {}) => {
    const { reply } = await chat.send(sent, { offersTools: true, answer: lookUp(prose(seed, 6)), ...call });
    return [reply, resultOf(reply)];
  };
  for (let seed = 10; seed < 16; seed++) list.push(...(await step(list, seed)));
  const [gone, notes] = [list.slice(0, -4), { system: 'You write notes for a colleague.', offersTools: 'save' }];
  const { reply } = await chat.send([...gone, ...(await step(gone, 20, notes))], { ...notes, answer: SUMMARY });
  await step([list[0], reply, ...list.slice(-4)], 21);
  await chat.compaction.flush();

  expect(chat.records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 8 }]);
});

test('an answer that comes after its call was summarised away is a broken pair', async () => {
  const chat = await agent(1);
  chat.history.push(user('Refund it.'));
  const { reply: call } = await chat.send(chat.history, { answer: lookUp('the refund') });
  chat.history.push(call, { kind: 'tool_result', id: call.id, text: 'It waits for approval.' });
  chat.history.push((await chat.send(chat.history)).reply);
  await chat.turn();
  await chat.aside([...chat.history.slice(0, -2), ASK], SUMMARY);
  chat.history = [user(SUMMARY), ...chat.history.slice(-2)];
  await chat.turn();
  await chat.send([...chat.history, { kind: 'tool_result', id: call.id, text: 'Approved.' }]);

  expect(chat.records).toMatchObject([{ warnings: [] }]);
  expect(exported.events('next_call').at(-1)).toMatchObject({ id: chat.records[0].id, warnings: ['broken_tool_pair'] });
});

test.each([2, 6])('the %i oldest messages, each replaced by one placeholder, are modified', async (count) => {
  const { compaction, records } = instrument();
  const app = await startApp();
  let list: Message[] = [];
  for (let turn = 0; turn < 7; turn++) {
    if (turn === 5) list = list.map((each, at) => (at < count ? { ...each, text: '[omitted]' } : each));
    list.push(user(prose(turn, 20)));
    list.push((await app.send(list, { answer: prose(100 + turn, 30) })).reply);
  }
  await compaction.flush();
  expect(records).toMatchObject([{ strategy: 'prune', itemsBefore: 11, itemsRemoved: 0, itemsModified: count }]);
});

test('a window that keeps whichever old messages fit is one history, in which each loss counts once', async () => {
  const chat = await agent(8);
  const all = chat.history;
  // Of the first twelve messages, those that each request keeps.
  const windows = [
    [2, 4, 5, 6, 7, 8, 9, 10, 11],
    [1, 4, 6, 8, 9, 10, 11],
    [0, 3, 5, 8, 10, 11],
    [7, 8, 10],
    [2, 9],
  ];
  for (const [turn, kept] of windows.entries()) {
    all.push(user(prose(500 + turn, 10)));
    all.push((await chat.send(all.filter((_, at) => at >= 12 || kept.includes(at)))).reply);
  }
  await chat.compaction.flush();

  const seen = new Set();
  const newlyLeftOut = (kept) =>
    [...Array(12).keys()].filter((at) => !kept.includes(at) && !seen.has(at) && seen.add(at));
  expect(chat.records).toMatchObject(
    windows.map((kept) => ({ strategy: 'truncate', itemsRemoved: newlyLeftOut(kept).length, warnings: [] })),
  );
  expect(chat.records.slice(1).map(({ previousId }) => previousId)).toEqual(
    chat.records.slice(0, -1).map(({ id }) => id),
  );
});

test.each([
  ['the user', user],
  ['the model', assistant],
])('a summariser that takes one line at a time, as the words of %s, has no history of its own', async (_, asPrompt) => {
  const chat = await agent(0);
  let [summary, seed] = ['', 700];
  const costs = [];
  for (let turn = 0; turn < 5; turn++) {
    const question = user(prose(++seed, 12));
    const { reply } = await chat.send([...(summary ? [assistant(summary)] : []), question]);
    let cost = 0;
    for (const line of [question, reply]) {
      const system = `Add the new line to the notes that you have made so far, and give them back. The notes:\n${summary}`;
      summary = prose(++seed, 40);
      cost += await chat.aside(
        [asPrompt(`Here is the new line of the talk:\n${asText([line])}\nNotes:`)],
        summary,
        system,
      );
    }
    costs.push(cost);
  }
  await chat.compaction.flush();

  // The first exchange alone looks like a stage of a pipeline, and no turn follows the last.
  expect(chat.records).toMatchObject(
    costs.slice(1, -1).map((cost) => ({ itemsRemoved: 3, removed: { user_message: 1 }, summarizerInputTokens: cost })),
  );
});

test('lists of facts that the app has merged are one summary, with the cost of each call', async () => {
  const chat = await agent();
  const facts = Array.from({ length: 9 }, (_, at) => prose(800 + at, 12));
  const shown = [user(`List the facts as JSON.\n${asText(chat.history.slice(0, -2))}`)];
  const [first, second] = [facts.slice(0, 6), facts.slice(3)];
  const cost =
    (await chat.aside(shown, JSON.stringify({ facts: first }))) +
    (await chat.aside(shown, JSON.stringify({ facts: second })));
  await chat.send([user([...first, ...second].join('\n')), ...chat.history.slice(-2), user('Go on.')]);

  expect(chat.records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 6, summarizerInputTokens: cost }]);
});
