// Side calls that fail, or write nothing.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import type { Scripted } from '../support/model-server.js';
import { instrument } from '../support/telemetry.js';
import { type App, type Message, startApp, user } from './app.js';
import { AGENTS } from './team.js';

const [PLANNER = ''] = AGENTS;
const FAILURE = { status: 404 };

async function chat({ send }: App, seed = 0, turns = 4, list: Message[] = []) {
  for (let turn = 0; turn < turns; turn++) {
    list.push(user(prose(seed + turn + 1, 10)));
    list.push((await send(list, { system: PLANNER, answer: prose(seed + 50 + turn, 25) })).reply);
  }
  return list;
}

const look = ({ send }: App, shown: Message[], answer: Scripted) =>
  send([...shown, user('Do your job.')], { system: 'You look at chats.', answer });

describe('a summariser that fails is warned of', () => {
  test.each([
    ['its error stands in for the summary', [user(`Error generating summary: ${prose(7, 60)}`)]],
    ['the app trims instead', []],
  ])('where %s', async (_, standIn) => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const list = await chat(app);
    await look(app, list.slice(0, -2), FAILURE);
    await chat(app, 100, 2, [...standIn, ...list.slice(-2)]);
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 6, warnings: ['summarizer_failed'] }]);
  });
});

describe('a window has no warning', () => {
  test('after a guard on the whole chat has failed', async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const list = await chat(app);
    await look(app, list, FAILURE);
    await chat(app, 100, 2, [user('Older messages were removed.'), ...list.slice(2)]);
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 2, warnings: [] }]);
  });

  test('after a guard on the last question has failed, beside that turn', async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const list = [...(await chat(app)), user(prose(9, 10))];
    const [{ reply }] = await Promise.all([
      app.send(list, { system: PLANNER, answer: prose(60, 25) }),
      app.send(list, { system: 'You look at chats.', answer: FAILURE }),
    ]);
    await chat(app, 100, 2, [...list.slice(2), reply]);
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 2, warnings: [] }]);
  });

  test('after a call for a title has failed on the first of the turns that it drops', async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const list = await chat(app);
    await look(app, list.slice(0, 2), FAILURE);
    await chat(app, 100, 2, list.slice(-2));
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 6, warnings: [] }]);
  });

  test('long after a call for a title has failed on what it drops', async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const list = await chat(app, 0, 1);
    await look(app, list, FAILURE);
    await chat(app, 100, 4, list);
    await chat(app, 200, 2, list.slice(2));
    await compaction.flush();

    expect(records).toMatchObject([{ strategy: 'truncate', warnings: [] }]);
  });
});

test('a new chat is no loss of the last, though a call that looked at that has written nothing', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  await look(app, await chat(app), '');
  await chat(app, 100, 2);
  await compaction.flush();

  expect(records).toEqual([]);
});
