import { describe, expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { APIS, assistant, lookUp, resultOf, startApp, user } from './app.js';
import { converse } from './conversation.js';
import { DROPPING, SUMMARIZING } from './ways.js';

const WAYS = Object.entries({ ...DROPPING, ...SUMMARIZING });
const SYSTEM = 'You are a travel agent. Keep your answers short.';

async function expectExact(way, options) {
  const { records } = instrument();
  const chat = converse(await startApp(), way, options);
  for (let turn = 0; turn < 12; turn++) await chat.turn();

  expect(chat.losses.length).toBeGreaterThan(1);
  expect(records).toMatchObject(chat.losses.map((loss) => ({ ...loss, inferred: true, warnings: [] })));
  expect(records.map((record) => record.previousId)).toEqual([undefined, ...records.slice(0, -1).map(({ id }) => id)]);
  for (const span of exported.compactions())
    expect(Object.keys(span).filter((key) => /trigger|effect|conversation/.test(key))).toEqual([]);
  expect(exported.events('next_call').map(({ id }) => id)).toEqual(records.map(({ id }) => id));
  expect(await exported.count('duration')).toBe(0);
}

describe.each(APIS)('over %s', (api) => {
  test.each(WAYS)('a loop that %s', (_, way) => expectExact(way, { api, system: SYSTEM }));
  test.each(WAYS)('a streamed loop with no instructions that %s', (_, way) => expectExact(way, { api, stream: true }));
});

test('a summary that is put in the instructions is found there, and absorbed by the next', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  let history = [];
  let system: string | undefined;
  const summaries = [];
  for (let turn = 0; turn < 9; turn++) {
    history.push(user(`Dinner idea ${turn}`));
    history.push((await send(history, { system })).reply);
    if (history.length <= 6) continue;
    summaries.push(`They have talked of ${turn + 1} dinners, and want more.`);
    await send([...history, user(`${system ?? ''}\nExtend the summary:`)], { answer: summaries.at(-1) });
    [system, history] = [`Earlier: ${summaries.at(-1)}`, history.slice(-2)];
  }

  expect(records).toMatchObject([
    { itemsBefore: 9, itemsRemoved: 6, itemsAfter: 4, removed: { summary: 0 }, part: { content: summaries[0] } },
    { itemsBefore: 10, itemsRemoved: 7, itemsAfter: 4, removed: { summary: 1 }, part: { content: summaries[1] } },
  ]);
  expect(records[1]).toMatchObject({ previousId: records[0].id, callsSincePrevious: 3, summarizerModel: 'main' });
});

const askForSummary = (history) => user(`Summarise this:\n${history.map(({ text }) => text).join('\n')}`);

test('a short summary at the end of long instructions is found', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  const rule = (number: number) => `For booking ${number} quote class ${number * 7} and gate ${number * 3} in full. `;
  const rules = Array.from({ length: 300 }, (_, number) => rule(number).repeat(4)).join('\n');
  const history = [];
  for (let turn = 0; turn < 3; turn++) {
    history.push(user(`Dinner idea ${turn}`));
    history.push((await send(history, { system: rules })).reply);
  }
  const summary = 'They have talked of three dinners, none of them with fish, and want more.';
  await send([askForSummary(history)], { answer: summary });
  await send([...history.slice(-2), user('And dessert?')], { system: `${rules}\nEarlier: ${summary}` });

  expect(records).toMatchObject([{ itemsRemoved: 4, part: { content: summary } }]);
});

test('a turn whose words the summary takes up is not its summariser', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  const advice = 'Take the night train from Vienna to Venice, and book a couchette early.';
  const history = [];
  for (const answer of ['Spring is best, before the crowds arrive.', 'Two days will do for the museums.', advice]) {
    history.push(user(`Question ${history.length}`));
    history.push((await send(history, { answer })).reply);
  }
  const stops = Array.from({ length: 40 }, (_, stop) => `Stop ${stop} on the way takes ${stop + 2} hours to see.`);
  const summary = [...stops.slice(0, 23), advice, ...stops.slice(23)].join(' ');
  const { received } = await send([askForSummary(history)], { answer: summary, model: 'small' });
  await send([user(summary), ...history.slice(-2), user('And back?')]);

  expect(records).toMatchObject([{ itemsRemoved: 4, summarizerModel: 'small', part: { content: summary } }]);
  expect(records[0].summarizerInputTokens).toBe(received.usage.inputTokens);
});

test('a user who only asks the same as another does not take over that history', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  const alice = [];
  for (const question of ['I am Alice.', 'Plan Monday.', 'Plan Thursday.']) {
    alice.push(user(question));
    alice.push((await send(alice)).reply);
  }
  // Her request has no reply, as if it were still under way.
  await send([...alice.slice(-2), user('Plan Friday.')], { answer: { status: 500 } });
  const bob = [user('Plan Thursday.'), assistant('Swim.'), user('Plan Friday.'), assistant('Rest.'), user('And then?')];
  bob.push((await send(bob)).reply);
  const cut = [...bob.slice(2), user('Thanks.')];
  await send([...cut, (await send(cut)).reply, user('Bye.')]);

  expect(records.map(({ itemsRemoved, previousId }) => [itemsRemoved, previousId])).toEqual([[2, undefined]]);
});

test('a window over a model that always says the same loses on each turn', async () => {
  const { records } = instrument();
  const { send } = await startApp({ answer: 'That is noted, and I will bear it in mind.' });
  const history = [];
  for (let turn = 0; turn < 8; turn++) {
    history.push(user(`Note ${turn}`));
    history.push((await send(history.slice(-6))).reply);
  }
  expect(records.map(({ itemsRemoved }) => itemsRemoved)).toEqual([1, 2, 2, 2, 2]);
});

test('a reply that only resembles a summary elsewhere is no reset of that history', async () => {
  const { records } = instrument();
  const { send } = await startApp({ system: SYSTEM });
  const stock = (own: string) =>
    `Here is ${own}: cook something seasonal and keep the leftovers for later on in the week.`;
  const alice = [];
  for (const day of ['Monday', 'Tuesday', 'Friday']) {
    alice.push(user(`Plan ${day}.`));
    alice.push((await send(alice, { answer: stock(`the plan for ${day}`) })).reply);
  }
  await send([...alice, user('Summarise this.')], { answer: stock('the last plan') });

  // His earlier turns were served elsewhere.
  const bob = [user('Any dessert?'), assistant(stock('a cake for Bob')), user('And drinks?')];
  bob.push((await send(bob)).reply, user('Thanks.'));
  await send(bob);
  expect(records).toEqual([]);
});

test('a note of the app’s does not pass for the question that a summary replaced', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  const history = [];
  for (let turn = 0; turn < 3; turn++) {
    history.push(user(`Dinner idea ${turn}, for a table of six, two of whom eat no meat at all.`));
    history.push((await send(history, { system: 'You cook.' })).reply);
    if (turn === 1) await send([...history, user('Summarise:')], { answer: 'They want dinners for six.' });
  }
  const note = user('<system-reminder>Go on.</system-reminder>');
  await send([note, history.at(-1), user('And a dessert?')], { system: 'You cook.\nThey want dinners for six.' });

  expect(records).toMatchObject([{ itemsRemoved: 5, removed: { user_message: 3 } }]);
});

test('a rolling summary in the instructions, with no turn kept, is a compaction on each request', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  const summaries = [''];
  for (const city of ['Rome', 'Bari', 'Turin', 'Milan']) {
    const question = `What should I see in ${city} in May?`;
    const answer = `In ${city}, begin with the old town and its market.`;
    await send([user(question)], { system: `You are a travel agent.\nSo far: ${summaries.at(-1)}`, answer });
    const prompt = `Current summary: ${summaries.at(-1)}\nHuman: ${question}\nAI: ${answer}\nNew summary:`;
    summaries.push(`${city} is the latest city that the traveller has asked about.`);
    await send([user(prompt)], { answer: summaries.at(-1) });
  }

  expect(records.map(({ part }) => part.content)).toEqual(summaries.slice(1, 4));
  expect(records.map(({ itemsRemoved }) => itemsRemoved)).toEqual([2, 3, 3]);
});

test('a message that no summariser was seen to write is no summary', async () => {
  const { records } = instrument();
  const chat = converse(await startApp(), (history) =>
    history.length > 5 ? [user('Retrieved: the hotel has a pool and no lift.'), ...history.slice(-3)] : history,
  );
  for (let turn = 0; turn < 4; turn++) await chat.turn(undefined, { usesTool: false });
  await chat.finish();

  expect(records).toMatchObject([{ itemsRemoved: 4, itemsAfter: 4, itemsBefore: 7 }]);
  expect(records[0]).not.toHaveProperty('strategy');
  expect(records[0].part).not.toHaveProperty('content');
});

test('two summaries that differ in an order number keep their conversations apart', async () => {
  const { records } = instrument();
  const { send } = await startApp({ system: SYSTEM });
  const padding = 'The customer asked about a late delivery and was told to wait. '.repeat(20);
  const chats = ['A-48213', 'A-48214'].map((order) => ({ order, history: [] }));
  for (let turn = 0; turn < 7; turn++) {
    for (const chat of chats) {
      if (turn % 3 === 0 && turn > 0) {
        const answer = `${padding}Order ${chat.order}, turn ${turn}. ${padding}`;
        await send([...chat.history, user('Summarise.')], { answer });
        chat.history = [user(answer)];
      }
      chat.history.push(user(`Where is ${chat.order}? Try ${turn}`));
      chat.history.push((await send(chat.history)).reply);
    }
  }

  expect(records.map(({ part }) => /A-\d+/.exec(part.content)[0])).toEqual([
    'A-48213',
    'A-48214',
    'A-48213',
    'A-48214',
  ]);
  expect(records.map(({ previousId }) => previousId)).toEqual([undefined, undefined, records[0].id, records[1].id]);
});

test('a lost pin warns once, and a call whose result went is one miss', async () => {
  const { records } = instrument({ pinned: ['no stairs'] });
  const { send } = await startApp({ system: SYSTEM });
  const history = [user('No stairs, please.')];
  const ask = async (answer?) =>
    history.push((await send(DROPPING['keeps the last turns'](history, undefined), answer && { answer })).reply);
  for (const query of ['hotels', undefined, undefined, undefined, 'hotels']) {
    if (query) await ask(lookUp(query)).then(() => history.push(resultOf(history.at(-1))));
    await ask();
    history.push(user('thanks'));
  }

  expect(records.flatMap(({ lostPins = [] }) => lostPins)).toEqual(['no stairs']);
  expect(exported.events('miss')).toMatchObject([{ id: records[0].id, 'gen_ai.tool.name': 'look_up' }]);
});

test('a window that parts a result from its call warns of that', async () => {
  const { records } = instrument();
  const chat = converse(await startApp(), (history) => history.slice(-3));
  await chat.turn(undefined, { usesTool: true });
  await chat.turn(undefined, { usesTool: false });
  await chat.finish();

  expect(records).toMatchObject([{ removed: { tool_call: 1, tool_result: 0 }, warnings: ['broken_tool_pair'] }]);
});

test('the retry of a refused request, with less in it, is one compaction', async () => {
  const { records } = instrument();
  const { send } = await startApp({ system: SYSTEM });
  const history = [];
  for (let turn = 0; turn < 3; turn++)
    history.push(user(`Question ${turn}`), (await send([...history, user(`Question ${turn}`)])).reply);
  history.push(user('And now?'));
  await send(history, { answer: { status: 400 } });
  await send(history.slice(-3), { answer: { status: 500 } });
  await send(history.slice(-3));

  expect(records).toMatchObject([{ itemsBefore: 7, itemsRemoved: 4 }]);
  expect(exported.events('next_call')).toHaveLength(1);
});

test('a loss that may be a side call’s is told once the history goes on from it', async () => {
  const { records } = instrument();
  const chat = converse(await startApp(), (history) => history.slice(-5));
  const say = () => chat.turn(undefined, { usesTool: false });
  for (let turn = 0; turn < 4; turn++) await say();
  expect(records).toEqual([]);
  await say();

  expect(records).toMatchObject([{ itemsRemoved: 2 }, { itemsRemoved: 2, previousId: records[0].id }]);
});

test('what traceCompaction announced is not told again, even of a part of the list or of unknown shapes', async () => {
  const { compaction, records } = instrument();
  const asChat = (list) => list.map(({ kind, text }) => ({ role: kind, content: text }));
  const announcing = {
    whole: (list, kept) => compaction.traceCompaction({ items: asChat(list) }, () => asChat(kept)),
    head: (list, kept) => compaction.traceCompaction({ items: asChat(list.slice(0, -kept.length)) }, () => []),
    unread: (list, kept) => compaction.traceCompaction({ items: list }, () => kept),
    blind: (list) => compaction.traceCompaction({ items: asChat(list) }, () => {}),
  };
  for (const [name, announce] of Object.entries(announcing)) {
    const way = (history) => {
      if (history.length < 9) return history;
      announce(history, history.slice(-5));
      return history.slice(-5);
    };
    const chat = converse(await startApp(), way, { name: `${name} trip` });
    for (let turn = 0; turn < 9; turn++)
      await chat.turn(undefined, { usesTool: false, answer: `On the ${name} trip, answer ${turn}` });

    expect(records.splice(0).map(({ inferred }) => [name, inferred])).toEqual(chat.losses.map(() => [name, undefined]));
  }
});

test('with infer: false, fetch is left alone and nothing is inferred', async () => {
  const original = globalThis.fetch;
  const { records } = instrument({ infer: false });
  const chat = converse(await startApp(), DROPPING['keeps the last turns']);
  for (let turn = 0; turn < 6; turn++) await chat.turn();

  expect([records, chat.losses.length > 0]).toEqual([[], true]);
  expect(globalThis.fetch).toBe(original);
});

test('past maxStateBytes, the oldest conversations are absent and the rest exact', async () => {
  const { records } = instrument({ maxStateBytes: 20_000 });
  const app = await startApp();
  const chats = Array.from({ length: 20 }, (_, index) =>
    converse(app, (all) => all.slice(-3), { name: `trip ${index}` }),
  );
  for (const chat of chats) for (let turn = 0; turn < 2; turn++) await chat.turn(undefined, { usesTool: false });
  for (const chat of [chats[19], chats[0]]) await chat.turn(undefined, { usesTool: false }).then(chat.finish);

  expect(records).toMatchObject(chats[19].losses);
});

test('a greeting that the app wrote itself counts when it is dropped', async () => {
  const { records } = instrument();
  const chat = converse(await startApp(), (history) => history.slice(-4));
  chat.history = [assistant('Hello! Where to?')];
  for (let turn = 0; turn < 3; turn++) await chat.turn(undefined, { usesTool: false });
  await chat.finish();

  expect(records).toMatchObject(chat.losses);
  expect(records).toHaveLength(1);
});

test('long requests, whose repeated start is not parsed again, are as exact', async () => {
  const { records } = instrument({ pinned: ['Question 0'] });
  const chat = converse(await startApp(), DROPPING['trims in steps'], { system: SYSTEM });
  for (let turn = 0; turn < 12; turn++) await chat.turn(`Question ${turn}: ${'and so on, '.repeat(800)}`);

  expect(records).toMatchObject(chat.losses);
  expect(records.map(({ lostPins }) => lostPins)).toEqual([
    ['Question 0'],
    ...chat.losses.slice(1).map(() => undefined),
  ]);
});
