import { describe, expect, test } from 'vitest';
import { type App, type Call, type Message, startApp, user } from '../inference/app.js';
import { converse } from '../inference/conversation.js';
import { STORIES, SYSTEM } from '../inference/stories.js';
import { exported, instrument } from '../support/telemetry.js';

type Serve = (process: number) => void;

/** Plays `script` with nothing instrumented, and then has each process, one after another, make its own calls again. */
async function split(system: string | undefined, script: (app: App, servedBy: Serve) => Promise<void>) {
  const app = await startApp({ system });
  const calls = new Map<number, [Message[], Call][]>();
  let own: [Message[], Call][];
  const send: App['send'] = async (list, call) => {
    const sent = await app.send(list, call);
    own.push([[...list], { answer: sent.reply.text, ...call }]);
    return sent;
  };
  await script({ ...app, send }, (process) => {
    own = calls.get(process) ?? [];
    calls.set(process, own);
  });
  for (const made of calls.values()) {
    const { compaction } = instrument();
    for (const [list, call] of made) await app.send(list, call);
    compaction.disable();
  }
  expect(calls.size).toBeGreaterThan(1);
}

describe.each([
  ['with instructions', SYSTEM],
  ['with none', undefined],
])('%s, processes that share nothing report nothing for', (_, system) => {
  test.each(Object.entries(STORIES))('%s', async (_, story) => {
    await split(system, async (app, servedBy) => {
      const history = [];
      for (const [turn, process] of [0, 1, 2, 2, 0, 0, 1, 1, 1, 3, 3].entries()) {
        servedBy(process);
        history.push(user(`Question ${turn} on the trip?`));
        await story(app, history, turn);
      }
    });
    expect(exported.compactions()).toEqual([]);
  });

  test('users who open and close with the same words', async () => {
    await split(system, async (app, servedBy) => {
      const chats = Array.from({ length: 60 }, (_, index) =>
        converse(app, (all) => all, { name: `trip ${index % 45}` }),
      );
      const stock = (question: string, answer: string) => (chat) => chat.turn(question, { usesTool: false, answer });
      const own = (chat) => chat.turn(undefined, { usesTool: false });
      const thanks = stock('thanks', 'You are welcome! Is there anything else that I can do?');
      for (const [index, chat] of chats.entries()) {
        const middle = index % 3 === 0 ? [] : [own];
        const turns = [stock('hi', 'Hello! How can I help you today?'), ...middle, thanks, thanks, own];
        for (const [at, turn] of turns.entries()) {
          servedBy(Math.floor((index * 37) / 3 ** at) % 3);
          await turn(chat);
        }
      }
    });
    expect(exported.compactions()).toEqual([]);
  });
});
