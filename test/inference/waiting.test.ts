// What happens next tells a cut from a side call, whatever its question says.
import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { prose } from '../harm/chat.js';
import { exported, instrument } from '../support/telemetry.js';
import { type Message, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

async function afterFourTurns(seed = 0) {
  const { compaction, records } = instrument();
  const app = await startApp({ system: SYSTEM });
  const send = (list: Message[]) => app.send(list, { answer: prose(seed + app.server.requests.length + 500, 12) });
  const history: Message[] = [];
  const turn = async () => {
    history.push(user(prose(seed + history.length, 8)));
    history.push((await send(history)).reply);
  };
  for (let count = 0; count < 4; count++) await turn();
  const cut = async (question: string) => {
    const list = [...history.slice(-2), user(question)];
    return [...list, (await send(list)).reply];
  };
  return { compaction, records, history, send, turn, cut };
}

describe.each(['Is a compact car enough?', 'Name this thread.', 'Give this chat a title.', 'この会話を要約して'])(
  'a cut before "%s"',
  (question) => {
    test('is told, with its own time and its next call, if the history goes on from it', async () => {
      const { records, send, cut } = await afterFourTurns();
      const list = await cut(question);
      const cutBy = Date.now();
      expect([records, exported.events('next_call')]).toEqual([[], []]);
      await new Promise((resolve) => setTimeout(resolve, 10));
      await send([...list, user('And then?')]);

      expect(records).toMatchObject([{ itemsBefore: 9, itemsRemoved: 6, strategy: 'truncate' }]);
      const [seconds, nanoseconds] = exported.spans()[0].startTime;
      expect(Math.round(seconds * 1000 + nanoseconds / 1e6)).toBeLessThanOrEqual(cutBy);
      expect(exported.events('next_call')).toMatchObject([{ id: records[0].id }]);
    });

    test('is none if the old history goes on', async () => {
      const { compaction, records, turn, cut } = await afterFourTurns();
      await cut(question);
      await turn();
      await compaction.flush();

      expect([records, exported.events('next_call')]).toEqual([[], []]);
    });
  },
);

test('a flush tells a cut once, also if the history then goes on from it', async () => {
  const { compaction, records, send, cut } = await afterFourTurns();
  const list = await cut('And for Sunday?');
  await compaction.flush();
  expect(records).toHaveLength(1);
  await send([...list, user('And then?')]);
  await compaction.flush();

  expect([records.length, exported.events('next_call').length]).toEqual([1, 1]);
});

test('a check that follows every turn is known for a side call by the time of the last', async () => {
  const { compaction, records, history, turn, cut } = await afterFourTurns();
  for (let count = 0; count < 3; count++) {
    await turn();
    await cut(`Does turn ${history.length} need a human?`);
  }
  await compaction.flush();

  expect(records).toEqual([]);
});

test('a cut that nothing follows is told after ten minutes', async () => {
  const { records, cut } = await afterFourTurns();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await cut('And for Sunday?');
  vi.advanceTimersByTime(9 * 60_000);
  expect(records).toEqual([]);
  vi.advanceTimersByTime(61_000);

  expect(records).toMatchObject([{ itemsRemoved: 6 }]);
});

test('a later cut has its own ten minutes', async () => {
  const [first, second] = [await afterFourTurns(), await afterFourTurns(100)];
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await first.cut('And for Sunday?');
  vi.advanceTimersByTime(5 * 60_000);
  await second.cut('And for Monday?');
  vi.advanceTimersByTime(6 * 60_000);
  expect(first.records).toHaveLength(1);
  vi.advanceTimersByTime(5 * 60_000);

  expect(first.records).toHaveLength(2);
});

test.each(['', 'process.exit();'])('and when the process ends: %s', (ending) => {
  const script = `
    globalThis.fetch = async (_, { body }) => Response.json({
      choices: [{ message: { role: 'assistant', content: 'This is the answer to ' + JSON.parse(body).messages.at(-1).content } }],
    });
    const { CompactionInstrumentation } = await import('./src/node/index.ts');
    new CompactionInstrumentation({ onCompaction: ({ itemsRemoved }) => console.log(itemsRemoved) });
    const messages = [];
    for (const content of ['the first question', 'the second question', 'the third question']) {
      messages.push({ role: 'user', content });
      const body = JSON.stringify({ model: 'main', messages: messages.slice(-3) });
      const response = await fetch('http://127.0.0.1:9/v1/chat/completions', { method: 'POST', body });
      messages.push((await response.json()).choices[0].message);
    }
    ${ending}`;
  const printed = execFileSync(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script]);

  expect(String(printed).trim()).toBe('2');
});

test('a last call for a title, with no instructions at all, is none', async () => {
  const { compaction, records } = instrument();
  const app = await startApp({ system: 'You are a travel agent. Keep your answers short.' });
  const history = [];
  for (let count = 0; count < 4; count++) {
    history.push(user(prose(count, 8)));
    history.push((await app.send(history)).reply);
  }
  await app.send([...history.slice(-2), user('Write a title for this chat.')], { system: undefined });
  await compaction.flush();

  expect(records).toEqual([]);
});
