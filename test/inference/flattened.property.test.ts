import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type Message, startApp, user } from './app.js';
import { flat, LAYOUTS } from './flat-layouts.js';

const STEPS = ['turn', 'turn', 'turn', 'turn', 'thanks', 'refused', 'regenerate', 'title', 'trim', 'summarize'];
const scripts = fc.array(fc.tuple(fc.nat(2), fc.constantFrom(...STEPS), fc.constantFrom(0, 2, 3, 4, 6)), {
  minLength: 20,
  maxLength: 40,
});

test('users whose histories are sent as one text get their own losses, and no others', async () => {
  const { send } = await startApp();
  const total = { made: 0, told: 0 };
  let seed = 0;
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...Object.keys(LAYOUTS)), scripts, async (name, script) => {
      const { compaction, records } = instrument();
      const chats = [0, 1, 2].map(() => ({ list: [] as Message[], summary: '' }));
      const losses: string[] = [];
      async function turn(chat, question = prose(++seed, 10), answer: unknown = prose(++seed, 25)) {
        const [messages, call] = LAYOUTS[name](chat.list, question, chat.summary);
        const { reply } = await send(messages, { ...call, answer });
        if (typeof answer === 'string') chat.list.push(user(question), reply);
      }
      try {
        for (const chat of chats) for (let count = 0; count < 3; count++) await turn(chat);
        for (const [who, what, kept] of script) {
          const chat = chats[who];
          const { list, summary } = chat;
          if (what === 'thanks') await turn(chat, 'Thanks!', 'You are welcome.');
          if (what === 'refused') await turn(chat, undefined, { status: 429 });
          if (what === 'title') await send([user(`Name this.\n${flat(list.slice(-4))}`)], { answer: prose(++seed, 5) });
          if (what === 'regenerate' && list.length > 2) await turn(chat, list.splice(-2)[0].text);
          if (what === 'trim' && kept > 0 && list.length > kept)
            losses.push(`truncate ${list.splice(0, list.length - kept).length}`);
          if (what === 'summarize' && list.length >= kept + 4) {
            const gone = list.splice(0, list.length - kept);
            const prompt = `Bring this summary up to date.\n${summary}\n\nNew lines:\n${flat(gone)}\n\nNew summary:`;
            chat.summary = `System: ${(await send([user(prompt)], { answer: prose(++seed, 40) })).reply.text}`;
            losses.push(`summarize ${gone.length + Number(summary !== '')}`);
          }
          await turn(chat);
        }
        for (const chat of chats) await turn(chat);
        await compaction.flush();
      } finally {
        compaction.disable();
      }

      const told = records.map(({ strategy, itemsRemoved }) => `${strategy} ${itemsRemoved}`);
      const left = [...losses];
      const wrong = told.filter((each) => !left.includes(each) || !left.splice(left.indexOf(each), 1));
      total.made += losses.length;
      total.told += told.length;
      expect(wrong).toEqual([]);
    }),
    {
      seed: Number(process.env.FAULTS_SEED ?? 1),
      numRuns: 20 * Number(process.env.FAULTS_SCALE ?? 1),
      endOnFailure: true,
    },
  );
  expect(total.told).toBeGreaterThan(0.95 * total.made);
});
