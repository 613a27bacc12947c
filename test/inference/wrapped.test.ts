// Agents that put words of their own around what was said.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { exported, instrument } from '../support/telemetry.js';
import { type App, assistant, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { AGENTS } from './team.js';

const [PLANNER = ''] = AGENTS;

async function turn({ send }: App, list: Message[], seed: number, question = user(prose(seed, 10))) {
  const asked = [...list, question];
  return [...asked, (await send(asked, { answer: prose(seed + 50, 25) })).reply];
}

async function summaryOf({ send }: App, list: Message[], seed = 90) {
  const flat = user(list.map(({ text }) => text).join('\n'));
  return send([flat], { system: 'Take notes.', offersTools: false, answer: prose(seed, 60) });
}

test.each([8, 50])('a reply of %i words and a call, sent back as two turns, is the same reply', async (words) => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER });
  let list = [user(prose(1, 20))];
  for (let step = 1; step < 8; step++) {
    if (step === 6) list = [user((await summaryOf(app, list.slice(0, -4))).reply.text), ...list.slice(-4)];
    const [text, call] = [prose(10 + step, words), `ARG path\n${prose(20 + step, 2)}\nEND`];
    await app.send([...list, user(`Step ${step} of 24. Think first.`)], { answer: `${text}\nSTART read\n${call}` });
    list.push(assistant(`START tell:${step}\nARG message\n${text}\nARG kind\ninfo\nEND`), user(`Result: ${text}`));
    list.push(assistant(`START read:${step}\n${call}`), user(`Result: ${prose(30 + step, 60)}`));
  }
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 17, itemsModified: 0, warnings: [] }]);
});

test('a note that moves from the summary to a question, and on, is no loss, and the summary stays one', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER });
  const noted = ({ text }: Message) => user(`${text}\nIt is ten past nine. ${prose(7, 12)}`);
  const old = await turn(app, await turn(app, [], 1), 2);
  const [summary, ack] = [user((await summaryOf(app, old)).reply.text), assistant('Carry on where you left off.')];
  const [, , question, reply] = await turn(app, [noted(summary), ack], 3);
  const second = (await turn(app, [summary, ack, noted(question), reply], 4)).slice(-2);
  const list = await turn(app, [summary, ack, question, reply, ...second], 5);
  await turn(app, [user((await summaryOf(app, list, 91)).reply.text)], 6);
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 4 }, { itemsRemoved: 8, removed: { summary: 1, user_message: 3 } }]);
});

test("summaries of single calls, each behind its turn's question, are one summary", async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER, offersTools: true });
  const turns: Message[][] = [];
  for (let seed = 1; seed < 8; seed++) {
    const asked = [...turns.flat(), user(prose(seed, 10))];
    const { reply: call } = await app.send(asked, { answer: lookUp(prose(20 + seed, 4)) });
    const result = { ...resultOf(call), text: prose(30 + seed, 80) };
    const { reply } = await app.send([...asked, call, result], { answer: prose(50 + seed, 25) });
    turns.push([asked.at(-1), call, result, reply]);
  }
  let summarizerInputTokens = 0;
  for (const [at, [question, call, result, reply]] of turns.slice(0, 6).entries()) {
    const piece = await summaryOf(app, [call, result], 70 + at);
    summarizerInputTokens += piece.received.usage.inputTokens;
    turns[at] = [user(`${question.text}\n${piece.reply.text}`), reply];
  }
  await turn(app, turns.flat(), 9);
  await compaction.flush();

  // The first question's message is the one that is taken for the summary.
  const removed = { tool_call: 6, tool_result: 6, user_message: 1 };
  expect(records).toMatchObject([{ strategy: 'summarize', removed, summarizerInputTokens, warnings: [] }]);
});

test('a reminder beside the first question need not be shown to the summariser, nor is it the user who repeats it', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER, api: 'anthropic', mergesRoles: true });
  const reminder = user('<system-reminder>You are agent-48213, and work in /srv/shop/app.</system-reminder>');
  const [, ...list] = await turn(app, await turn(app, [reminder], 1), 2);
  const next = await turn(app, [user((await summaryOf(app, list)).reply.text)], 3);
  await turn(app, [...next, reminder], 4);
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 4, warnings: [] }]);
  expect(exported.events('miss')).toEqual([]);
});

describe('a long reminder at the end of each request', () => {
  async function loop(resultWords: number, keptLength = Infinity) {
    const { compaction, records } = instrument();
    const { send } = await startApp({ system: 'You plan trips.', offersTools: true });
    const list: Message[] = [];
    const sent = () =>
      list.map((each, at) =>
        at === list.length - 1
          ? { ...each, text: `${each.text}\n\n${prose(900, 120)}` }
          : { ...each, text: each.kind === 'tool_result' ? each.text.slice(0, keptLength) : each.text },
      );
    for (let turn = 0, seed = 100; turn < 3; turn++) {
      list.push(user(prose(++seed, 10)));
      for (let step = 0; step < 2; step++) {
        const { reply } = await send(sent(), { answer: lookUp(prose(++seed, 4)) });
        list.push(reply, { ...resultOf(reply), text: prose(++seed, resultWords) });
      }
      list.push((await send(sent(), { answer: prose(++seed, 25) })).reply);
    }
    await compaction.flush();
    return records;
  }

  test.each([10, 200, 2000])('is no loss of a result of %i words', async (words) => {
    expect(await loop(words)).toEqual([]);
  });

  test.each([2000, 200])('hides no result of %i words that is really cut short', async (words) => {
    expect(await loop(words, 300)).toMatchObject(Array(5).fill({ strategy: 'prune', itemsModified: 1 }));
  });
});

test('a summariser that is the first to be sent a result, and is sent the rest cut short, makes one compaction', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: 'You plan trips.', offersTools: true });
  const list = [user(prose(1, 10))];
  for (let step = 0; step < 4; step++) {
    const { reply } = await send(list, { answer: lookUp(prose(20 + step, 4)) });
    list.push(reply, { ...resultOf(reply), text: prose(70 + step, 200) });
  }
  const shown = list.map((each) => ({ ...each, text: each.text.slice(0, 400) }));
  const notes = { system: 'Take notes on a conversation.', offersTools: false, answer: prose(90, 50) };
  const { reply } = await send([...shown, user('Sum it up.')], notes);
  await send([user(reply.text)]);
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 9 }]);
});
