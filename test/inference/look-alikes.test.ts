// Layouts that differ from another kind in one thing only.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { AGENTS } from './team.js';

const [PLANNER = '', REVIEWER = ''] = AGENTS;
const PIN = 'Marta is allergic to peanuts';
const SUMMARIZER = 'You write notes.';

/** Gives the list after some turns that forget nothing. `after` runs behind each. */
async function chat(
  { send }: App,
  turns: number,
  after = async (_: Message[]): Promise<unknown> => 0,
  system = PLANNER,
) {
  const list: Message[] = [];
  for (let turn = 0; turn < turns; turn++) {
    list.push(user(prose(turn + 1, 10)));
    list.push((await send(list, { system, answer: prose(50 + turn, 25) })).reply);
    await after(list);
  }
  return list;
}

async function toolSteps({ send }: App, head: Message[]) {
  const steps: Message[] = [];
  for (let step = 0; step < 4; step++) {
    const { reply } = await send([...head, ...steps], { system: PLANNER, answer: lookUp(prose(70 + step, 4)) });
    steps.push(reply, resultOf(reply));
  }
  return steps;
}

const notesOn = async ({ send }: App, shown: Message[]) =>
  (await send(shown, { system: SUMMARIZER, answer: prose(200 + shown.length, 50) })).reply.text;

describe('is no compaction:', () => {
  test('a memory in front of the history, which the agent rewrites through a tool', async () => {
    const { compaction, records } = instrument();
    const { send } = await startApp({ system: PLANNER, offersTools: true });
    const list: Message[] = [];
    let memory = prose(99, 60);
    const sent = () => [user(`What you remember of this user:\n${memory}`), ...list];
    for (let turn = 0; turn < 6; turn++) {
      list.push(user(prose(turn + 1, 10)));
      if (turn % 3 === 2) {
        const { reply } = await send(sent(), { answer: lookUp(prose(100 + turn, 60)) });
        list.push(reply, resultOf(reply));
        memory = prose(100 + turn, 60);
      }
      list.push((await send(sent(), { answer: prose(50 + turn, 25) })).reply);
    }
    await compaction.flush();

    expect(records).toEqual([]);
  });

  test("a sub-agent with the agent's instructions, a sentence more and one of its tools, on the last exchange", async () => {
    const { compaction, records } = instrument();
    const app = await startApp({ offersTools: true });
    const system = prose(7, 60);
    async function delegate(list: Message[]) {
      const [shown, own] = [
        [...list.slice(-2), user(prose(300 + list.length, 8))],
        { system: `${system} Dig in.`, offersTools: 'dig' },
      ];
      const { reply } = await app.send(shown, { ...own, answer: lookUp(prose(400 + list.length, 4)) });
      await app.send([...shown, reply, resultOf(reply)], { ...own, answer: prose(500 + list.length, 20) });
    }
    await chat(app, 7, async (list) => list.length % 6 === 0 && delegate(list), system);
    await compaction.flush();

    expect(records).toEqual([]);
  });

  test("a judge with the agent's instructions that is sent an edited exchange as one text", async () => {
    const { compaction, records } = instrument();
    const app = await startApp({ system: PLANNER });
    const list = (await chat(app, 4)).toSpliced(-2, 2, user(prose(9, 10)));
    list.push((await app.send(list, { answer: prose(90, 25) })).reply);
    await app.send([user(`Rate this.\nUser: ${list.at(-2).text}\nAssistant: ${list.at(-1).text}`)]);
    await compaction.flush();

    expect(records).toEqual([]);
  });

  test.each(['a message', 'its instructions'])('a reviewer that is briefed on each turn, in %s', async (place) => {
    const { compaction, records } = instrument();
    const app = await startApp();
    await chat(app, 7, async (list) => {
      const transcript = user(list.map(({ text }) => text).join('\n'));
      const notes = (await app.send([transcript], { system: SUMMARIZER, answer: prose(200 + list.length, 50) })).reply
        .text;
      const [briefing, system] = place === 'a message' ? [[user(notes)], REVIEWER] : [[], `${REVIEWER}\n${notes}`];
      await app.send([...briefing, ...list.slice(-4)], { system, answer: prose(300 + list.length, 20) });
    });
    await compaction.flush();

    expect(records).toEqual([]);
  });

  test("drafts that are written again from a critic's words, of which the chat keeps the last", async () => {
    const { compaction, records } = instrument();
    const { send } = await startApp();
    const list: Message[] = [];
    for (let turn = 0, seed = 300; turn < 5; turn++) {
      const question = user(prose(turn + 1, 10));
      let { reply: draft } = await send([...list, question], { system: PLANNER, answer: prose(++seed, 40) });
      for (let round = 0; round < 2; round++) {
        const shown = `${question.text}\n${draft.text}`;
        const { reply } = await send([user(shown)], { system: REVIEWER, answer: prose(++seed, 40) });
        draft = (await send([user(`${shown}\n${reply.text}`)], { system: PLANNER, answer: prose(++seed, 40) })).reply;
      }
      list.push(question, draft);
    }
    await compaction.flush();

    expect(records).toEqual([]);
  });

  test('a judge that is sent notes on the chat and its last exchange, when it is over', async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const list = await chat(app, 4);
    const notes = await notesOn(app, [...list, user('List the facts.')]);
    await app.send([user(notes), ...list.slice(-2), user('Was that right?')], { system: 'Grade the last answer.' });
    await compaction.flush();

    expect(records).toEqual([]);
  });

  test("a last call on the end of the list, with a line more in the agent's own instructions", async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const system = prose(9, 100);
    const list = await chat(app, 6, undefined, system);
    await app.send(list.slice(-4), { system: `${system} Suggest more.` });
    await compaction.flush();

    expect(records).toEqual([]);
  });
});

test("a critic's words are no summary of replies that only open as the one that it read", async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 4; turn++) {
    list.push(user(prose(turn + 1, 10)));
    const answer = `Thank you kindly for asking about this. ${prose(50 + turn, 40)}`;
    list.push((await app.send(list, { system: PLANNER, answer })).reply);
  }
  const advice = await notesOn(app, [user(`Judge this: ${list.at(-1)?.text}`)]);
  await app.send([user(advice), ...list.slice(-4), user(prose(9, 10))], { system: PLANNER });
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 4 }]);
  expect(records[0].strategy).not.toBe('summarize');
});

test('a summary is told once where every request is made twice, from the first on', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  let list: Message[] = [];
  for (let turn = 0; turn < 6; turn++) {
    if (turn === 4) list = [user(await notesOn(app, [...list.slice(0, -2), user('Sum it up.')])), ...list.slice(-2)];
    list.push(user(prose(turn + 1, 10)));
    await app.send(list, { system: PLANNER, answer: prose(30 + turn, 25) });
    list.push((await app.send(list, { system: PLANNER, answer: prose(50 + turn, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 6 }]);
});

test("a summary is found that was not asked for by a message, and is sent back as the model's own", async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const task = user(prose(1, 10));
  const steps = await toolSteps(app, [task]);
  const summary = assistant(await notesOn(app, [task, ...steps.slice(0, -2)]));
  await app.send([task, summary, ...steps.slice(-2)], { system: PLANNER });
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 6 }]);
});

describe('what the user pasted beside a question, and a summariser was not shown, is lost', () => {
  const [pasted, question] = [user(`${PIN}. ${prose(7, 200)}`), user(prose(8, 10))];
  const warnings = ['unsummarized_content', 'pinned_text_lost'];

  test('with its whole turn', async () => {
    const { compaction, records } = instrument({ pinned: [PIN] });
    const app = await startApp();
    const list = [...(await chat(app, 3)), pasted, question];
    list.push((await app.send(list, { system: PLANNER, answer: prose(9, 25) })).reply);
    const notes = await notesOn(app, [...list.filter((each) => each !== pasted), user('Sum it up.')]);
    await app.send([user(notes), user(prose(10, 10))], { system: PLANNER });
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 9, itemsUnsummarized: 1, warnings }]);
  });

  test('with all that is in front of that question', async () => {
    const { compaction, records } = instrument({ pinned: [PIN] });
    const app = await startApp();
    const list = [...(await chat(app, 3)), pasted, question];
    list.push((await app.send(list, { system: PLANNER, answer: prose(9, 25) })).reply);
    const notes = await notesOn(app, [...list.slice(0, -3), user('Sum it up.')]);
    await app.send([user(notes), ...list.slice(-2), user(prose(10, 10))], { system: PLANNER });
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 7, itemsUnsummarized: 1, warnings }]);
  });

  test('while the question is worked on', async () => {
    const { compaction, records } = instrument({ pinned: [PIN] });
    const app = await startApp();
    const steps = await toolSteps(app, [pasted, question]);
    const notes = await notesOn(app, [question, ...steps.slice(0, -2), user('Sum it up.')]);
    await app.send([question, user(notes), ...steps.slice(-2)], { system: PLANNER });
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 7, itemsUnsummarized: 1, warnings }]);
  });
});

test('passages that begin after the first turn are no loss, though a window keeps just one exchange', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  let kept: Message[] = [];
  for (let turn = 0; turn < 6; turn++) {
    const [passage, question] = [turn < 2 ? [] : [user(prose(100 + turn, 30))], user(prose(turn + 1, 10))];
    kept = [
      question,
      (await send([...kept, ...passage, question], { system: PLANNER, answer: prose(50 + turn, 25) })).reply,
    ];
  }
  await compaction.flush();

  expect(records.map(({ itemsRemoved }) => itemsRemoved)).toEqual([2, 2, 2, 2]);
});

describe('a pin', () => {
  test.each(['in front', 'before the question'])(
    'is not lost with a passage %s that had it for a turn',
    async (place) => {
      const { compaction, records } = instrument({ pinned: [PIN] });
      const { send } = await startApp();
      const list: Message[] = [];
      for (let turn = 0; turn < 8; turn++) {
        const [passage, question] = [
          user(`${turn % 3 === 1 ? PIN : ''} ${prose(100 + turn, 30)}`),
          user(prose(turn + 1, 10)),
        ];
        const sent = place === 'in front' ? [passage, ...list.slice(-6)] : [...list.slice(-6), passage];
        list.push(question, (await send([...sent, question], { system: PLANNER, answer: prose(50 + turn, 25) })).reply);
      }
      await compaction.flush();

      expect(records).toMatchObject(Array(4).fill({ itemsRemoved: 2, warnings: [] }));
    },
  );

  test("is lost when the agent's short instructions have another memory, as its window slides on", async () => {
    const { compaction, records } = instrument({ pinned: [PIN] });
    const { send } = await startApp();
    const list: Message[] = [];
    for (let turn = 0; turn < 8; turn++) {
      const system = `${prose(9, 20)}\nYou remember: ${turn < 6 ? `${PIN}. ${prose(10, 20)}` : prose(11, 30)}`;
      list.push(user(prose(turn + 20, 10)));
      list.push((await send(list.slice(-7), { system, answer: prose(50 + turn, 25) })).reply);
    }
    await compaction.flush();

    expect(records.map(({ lostPins }) => lostPins)).toEqual([undefined, undefined, [PIN], undefined]);
  });

  test("is lost when an agent's instructions are written anew without it, as the history is cut", async () => {
    const { compaction, records } = instrument({ pinned: [PIN] });
    const app = await startApp();
    const withMemory = (memory: string) => `${prose(9, 60)}\nYou remember: ${memory}.\n${prose(10, 60)}`;
    const list = await chat(app, 5, undefined, withMemory(PIN));
    await app.send([...list.slice(-4), user(prose(11, 10))], { system: withMemory('Marta likes trains') });
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 6, lostPins: [PIN] }]);
  });
});

test("a loop that refines an answer with one passage after another, as LangChain's does, forgets nothing", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const question = user(prose(1, 10));
  let { reply } = await send([question], { answer: prose(50, 25) });
  for (const [step, answer] of [prose(51, 25), 'Yes, keep them.', prose(52, 25), prose(53, 25)].entries()) {
    const prompt = user(`${question.text}\nOur answer so far: ${reply.text}\nRefine it with: ${prose(300 + step, 60)}`);
    ({ reply } = await send([question, reply, prompt], { answer }));
  }
  await compaction.flush();

  expect(records).toEqual([]);
});

test.each([PLANNER, `${PLANNER}\nSay what this call found, in the user's language.`, 'Describe the result.'])(
  'a call without tools that is sent only the last call and its result is a cut just where it has the instructions %j',
  async (system) => {
    const { compaction, records } = instrument();
    const { send } = await startApp();
    const list: Message[] = [];
    for (let turn = 0; turn < 4; turn++) {
      list.push(user(prose(turn + 1, 10)));
      const { reply } = await send(list, { system: PLANNER, offersTools: true, answer: lookUp(prose(turn + 9, 4)) });
      list.push(reply, resultOf(reply));
      await send(list.slice(-2), { system, answer: prose(50 + turn, 25) });
    }
    await compaction.flush();

    expect(records.length > 0).toBe(system === PLANNER);
  },
);

test.each([
  ['in front', []],
  ['behind examples', [user(prose(301, 10)), assistant(prose(302, 10))]],
])('passages %s, which the app answers itself, are no loss when shorter ones follow', async (_, examples) => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: PLANNER });
  const list: Message[] = [];
  for (let turn = 0; turn < 4; turn++) {
    const passages = [
      user(`Use these passages from the handbook in your answer: ${prose(310 + turn, 120 / (turn + 1))}`),
      assistant('Understood.'),
    ];
    const question = user(prose(turn + 1, 10));
    const sent = [...examples, ...passages, ...list, question];
    list.push(question, (await send(sent, { answer: prose(50 + turn, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toEqual([]);
});

test('the reply to two messages is no summary when a last check is sent it behind the first', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER, offersTools: true });
  const list = await chat(app, 3);
  const [question, afterthought] = [user(prose(8, 10)), user(prose(9, 10))];
  const { reply } = await app.send([...list, question, afterthought], { answer: prose(60, 25) });
  await app.send([question, reply, user('Is that answer right?')], { offersTools: false });
  await compaction.flush();

  expect(records).toEqual([]);
});

test('a plan that the agent rewrites through a tool, just as turns are dropped, is no summary of them', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: PLANNER, offersTools: true });
  const planOf = (text: string) => user(`This is the plan that you have made for the work so far:\n${text}`);
  const [first, second] = [prose(98, 40), prose(99, 60)];
  const list = [planOf(first), assistant('Understood.')];
  for (let turn = 0; turn < 4; turn++) {
    list.push(user(prose(turn + 1, 10)));
    list.push((await app.send(list, { answer: turn < 3 ? prose(50 + turn, 25) : lookUp(second) })).reply);
  }
  await app.send([planOf(second), ...list.slice(-2), resultOf(list.at(-1))]);
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 8 }]);
  expect(records[0].strategy).not.toBe('summarize');
});
