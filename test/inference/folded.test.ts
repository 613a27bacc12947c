// Apps that fold several messages into one.
import { describe, expect, test } from 'vitest';
import { scratch } from '../archive/support.js';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { AGENTS } from './team.js';

const [PLANNER = '', REVIEWER = ''] = AGENTS;

test.each([1, 2])(
  '%i steps of a turn that are stored as one reply are kept, and a window over them is exact',
  async (count) => {
    const { compaction, records } = instrument();
    const { send } = await startApp();
    let list: Message[] = [];
    for (let turn = 0, seed = 100; turn < 6; turn++) {
      list = [...list.slice(-4), user(prose(turn + 1, 10))];
      const steps: Message[] = [];
      for (let step = 0; step <= count; step++) {
        steps.push(
          (await send([...list, ...steps], { system: PLANNER, answer: `Thought: ${prose(++seed, 20)}` })).reply,
        );
        if (step < count) steps.push(user(`Observation: ${prose(++seed, 30)}`));
      }
      list.push(assistant(steps.map(({ text }) => text).join('\n')));
    }
    await compaction.flush();

    expect(records).toMatchObject(Array(3).fill({ strategy: 'truncate', itemsRemoved: 2, warnings: [] }));
  },
);

test('a transcript that an agent is handed in place of the list is no summary', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 6; turn++) {
    const [from, to] = turn % 2 === 0 ? [PLANNER, REVIEWER] : [REVIEWER, PLANNER];
    list.push(user(prose(turn + 1, 10)));
    const { reply: handoff } = await send(list, { system: from, answer: lookUp(prose(20 + turn, 3)) });
    list.push(handoff, resultOf(handoff));
    const transcript = assistant(`So far:\n${list.map(({ kind, text }) => `${kind}: ${text}`).join('\n')}`);
    list.push((await send([transcript], { system: to, answer: prose(50 + turn, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toEqual([]);
});

test("replies that join the message of the turn's first call lose nothing, and a window over them is exact", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ api: 'anthropic', mergesRoles: true, system: PLANNER });
  const turns: Message[][] = [];
  for (let turn = 0, seed = 100; turn < 4; turn++) {
    const [question, calls] = [user(prose(turn + 1, 10)), [] as Message[]];
    const list = () => [...turns.slice(-2).flat(), question, ...calls, ...calls.map(resultOf)];
    for (let step = 0; step < 3; step++) calls.push((await send(list(), { answer: lookUp(prose(++seed, 4)) })).reply);
    const { reply } = await send(list(), { answer: prose(++seed, 25) });
    turns.push([question, reply, ...calls, ...calls.map(resultOf)]);
  }
  await compaction.flush();

  expect(records).toMatchObject([
    { strategy: 'truncate', removed: { user_message: 1, tool_call: 1 }, itemsModified: 1 },
  ]);
});

test.each(['', '[Sat 2027-01-02 19:43 UTC] '])(
  'a summary of two stretches is found with the turns between them copied in, where questions open with %j',
  async (stamp) => {
    const { compaction, records } = instrument();
    const { send } = await startApp();
    const list: Message[] = [];
    for (let turn = 0; turn < 9; turn++) {
      list.push(user(stamp + (turn === 0 ? 'Sounds good, thanks.' : prose(turn, 6))));
      list.push((await send(list, { system: PLANNER, answer: prose(50 + turn, 25) })).reply);
    }
    const flat = (from: number, to: number) =>
      list
        .slice(from, to)
        .map(({ text }) => text.replace(stamp, ''))
        .join('\n');
    const notes = { system: 'Take notes.' };
    const first = await send([user(flat(0, 2))], { ...notes, answer: prose(91, 50) });
    const last = await send([user(flat(14, 16))], { ...notes, answer: `Here you are, at last. ${prose(92, 90)}` });
    const summary = user([first.reply.text, last.reply.text.slice(23), flat(2, 14)].join('\n'));
    await send([summary, ...list.slice(-2), user(prose(20, 6))], { system: PLANNER });
    await compaction.flush();

    const summarizerInputTokens = first.received.usage.inputTokens + last.received.usage.inputTokens;
    expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 16, summarizerInputTokens }]);
    expect(records[0].warnings).not.toContain('unsummarized_content');
  },
);

test('a summary that the agent gives as the fields of a form is found', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: PLANNER, offersTools: true });
  const list: Message[] = [];
  for (let turn = 0; turn < 4; turn++) {
    list.push(user(prose(turn + 1, 10)));
    list.push((await send(list, { answer: prose(50 + turn, 25) })).reply);
  }
  const args = { task: prose(91, 50), state: prose(92, 50) };
  await send([...list, user('Sum it up.')], { offersTools: 'respond', answer: { tool: 'respond', args } });
  await send([user(`# task\n${args.task}\n# state\n${args.state}`)], { answer: prose(93, 25) });
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 8, warnings: [] }]);
});

test("the task of a supervisor's one tool is no summary, though its worker has the same instructions", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: PLANNER, offersTools: 'task' });
  const list: Message[] = [];
  for (let turn = 0; turn < 4; turn++) {
    list.push(user(prose(turn + 1, 10)));
    list.push((await send(list, { answer: prose(50 + turn, 25) })).reply);
  }
  const task = user(prose(91, 80));
  await send([...list, user(prose(9, 10))], { answer: { tool: 'task', args: { prompt: task.text } } });
  const { reply } = await send([task], { offersTools: true, answer: lookUp('fares') });
  await send([task, reply, resultOf(reply)], { offersTools: true });
  await compaction.flush();

  expect(records).toEqual([]);
});

test('a result that only the request for its summary had is archived, without that request', async () => {
  const { archive } = scratch();
  const { compaction, records } = instrument({ archive });
  const { send } = await startApp({ api: 'anthropic', mergesRoles: true, system: PLANNER });
  const list = [user(prose(1, 10))];
  for (let step = 0; step < 3; step++) {
    const { reply } = await send(list, { answer: lookUp(prose(70 + step, 4)) });
    list.push(reply, resultOf(reply));
  }
  const { reply } = await send([...list, user('Sum it up.')], { system: 'Take notes.', answer: prose(90, 50) });
  await send([user(reply.text)]);
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 7, warnings: [] }]);
  const { items } = await archive.read(records[0].archiveRef);
  expect(items.at(-1).item).toMatchObject({ content: [{ content: list.at(-1).text }] });
});

describe('a history that the app folds into one message', () => {
  async function twoFolds(shows: (message: Message) => boolean, system = PLANNER) {
    const { compaction, records } = instrument();
    const { send } = await startApp({ system: PLANNER, offersTools: true });
    let list: Message[] = [];
    for (let turn = 0; turn < 8; turn++) {
      const isFolding = turn === 3 || turn === 6;
      const copied = list.filter(shows).map(({ kind, text }) => `<previous_${kind}>${text}</previous_${kind}>`);
      if (isFolding && system !== PLANNER) await send([user(copied.join('\n'))], { system, answer: prose(90, 9) });
      else if (isFolding) list = [user(`So far:\n${copied.join('\n')}`)];
      list.push(user(prose(turn + 1, 10)));
      const { reply } = await send(list, { answer: lookUp(prose(20 + turn, 5)) });
      list.push(reply, { ...resultOf(reply), text: prose(70 + turn, 60) });
      list.push((await send(list, { answer: prose(50 + turn, 25) })).reply);
    }
    await compaction.flush();
    return records;
  }
  const isNoResult = ({ kind }: Message) => kind !== 'tool_result';

  test('loses what is not copied there', async () => {
    const loss = { strategy: 'truncate', itemsRemoved: 3, itemsModified: 0, removed: { tool_result: 3 }, warnings: [] };
    expect(await twoFolds(isNoResult)).toMatchObject([loss, loss]);
  });

  test('loses nothing if all is', async () => expect(await twoFolds(() => true)).toEqual([]));

  test('loses nothing if that is for a reviewer', async () => expect(await twoFolds(isNoResult, REVIEWER)).toEqual([]));
});

describe('a transcript of the last exchanges', () => {
  async function recordsAfter(next: (transcript: string) => Message[], system = PLANNER) {
    const { compaction, records } = instrument();
    const { send } = await startApp({ system: PLANNER });
    const list: Message[] = [];
    for (let turn = 0; turn < 5; turn++) {
      list.push(user(prose(turn + 1, 10)));
      list.push((await send(list, { answer: prose(50 + turn, 25) })).reply);
    }
    await send(
      next(
        list
          .slice(-4)
          .map(({ kind, text }) => `${kind}: ${text}`)
          .join('\n'),
      ),
      { system },
    );
    await compaction.flush();
    return records;
  }

  test('has lost the others, and has no summary', async () => {
    const records = await recordsAfter((transcript) => [user(transcript), user(prose(9, 10))]);
    expect(records).toMatchObject([{ strategy: 'truncate', itemsRemoved: 6 }]);
  });

  test('is a side call under other instructions', async () => {
    expect(await recordsAfter((transcript) => [user(transcript), user(prose(9, 10))], REVIEWER)).toEqual([]);
  });

  test('is a side call where its task is in the same text', async () => {
    expect(await recordsAfter((transcript) => [user(`Check this.\n${transcript}`)])).toEqual([]);
  });
});

describe('a message that quotes a history', () => {
  async function recordsAfter(
    turns: number,
    next: (list: Message[], send: App['send']) => Message[] | Promise<Message[]>,
  ) {
    const { compaction, records } = instrument();
    const { send } = await startApp({ system: PLANNER, offersTools: true });
    const list: Message[] = [];
    for (let turn = 0; turn < turns; turn++) {
      list.push(user(prose(turn + 1, 10)));
      const { reply } = await send(list, { answer: lookUp(prose(20 + turn, 5)) });
      list.push(reply, { ...resultOf(reply), text: prose(70 + turn, 30) });
      list.push((await send(list, { answer: prose(50 + turn, 25) })).reply);
    }
    await send([...(await next(list, send)), user(prose(9, 10))]);
    await compaction.flush();
    return records;
  }
  const quoting = (list: Message[]) => user(list.map(({ text }) => `> ${text}`).join('\n'));

  test.each([1, 3])('opens a new chat if it has only the last reply of %i', async (turns) => {
    expect(await recordsAfter(turns, (list) => [quoting(list.slice(-1))])).toEqual([]);
  });

  test('has not lost the task that is sent in front of it', async () => {
    const records = await recordsAfter(3, (list) => [list[0], quoting(list.slice(4))]);
    expect(records).toMatchObject([{ strategy: 'truncate', itemsRemoved: 3 }]);
    expect(records[0].removed.user_message ?? 0).toBe(0);
  });

  test("is no summary if it has all of it, and a reviewer's verdict", async () => {
    const records = await recordsAfter(3, async (list, send) => {
      const { reply } = await send([...list, user('Review it.')], {
        system: REVIEWER,
        offersTools: false,
        answer: prose(90, 40),
      });
      return [quoting([...list, reply])];
    });
    expect(records).toEqual([]);
  });
});
