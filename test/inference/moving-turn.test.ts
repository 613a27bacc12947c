// As Aider does, an app sends examples, the history, the files with an answer that it wrote, and then the question.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { assistant, type Message, user } from './app.js';
import { asText, NOTES, startChat } from './chat.js';

describe('files that stand between the history and the question, with a stock answer', () => {
  const EXAMPLES = [user(prose(201, 12)), assistant(prose(202, 30)), user(prose(203, 12)), assistant('Ok.')];

  async function edit(filesAt: (turn: number) => Message[], cut: (list: Message[], chat) => Promise<Message[]>) {
    const chat = await startChat();
    for (let turn = 0; turn < 12; turn++) {
      if (turn === 5 || turn === 9) chat.list = await cut(chat.list, chat);
      const question = user(chat.words(10));
      const { reply } = await chat.send([...EXAMPLES, ...EXAMPLES, ...chat.list, ...filesAt(turn), question], {
        answer: chat.words(25),
      });
      chat.list.push(question, reply);
    }
    return (await chat.reported()).map(({ strategy, itemsRemoved, warnings }) => [strategy, itemsRemoved, ...warnings]);
  }
  const summarizing = (kept: number) => async (list: Message[], chat) => {
    const older = list.slice(0, list.length - kept);
    const { reply } = await chat.send([user(asText(older))], { ...NOTES, answer: chat.words(50) });
    return [user(`Earlier: ${reply.text}`), ...list.slice(older.length)];
  };

  describe.each([
    ['the same', () => [user(prose(210, 60)), assistant('Ok, any changes will be to those files.')]],
    ['edited', (turn: number) => [user(prose(210 + turn, 60)), assistant('Ok, any changes will be to those files.')]],
    ['none', () => [user('I am not sharing any files yet.'), assistant('Ok.')]],
  ])('and are %s', (_, filesAt) => {
    test('are no loss', async () => expect(await edit(filesAt, async (list) => list)).toEqual([]));

    test('do not hide a cut', async () =>
      expect(await edit(filesAt, async (list) => list.slice(-4))).toEqual([
        ['truncate', 6],
        ['truncate', 8],
      ]));

    test.each([
      [4, 6],
      [0, 10],
    ])('do not hide a summary that keeps %i items', async (kept, first) =>
      expect(await edit(filesAt, summarizing(kept))).toEqual([
        ['summarize', first],
        ['summarize', 9],
      ]),
    );
  });
});
