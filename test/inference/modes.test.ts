// One list, and an agent whose instructions change with its mode.
import { expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type Message, startApp, user } from './app.js';

const BASE = 'You are a careful engineering assistant for a web shop. Investigate before you answer, and be brief.';
const [PLAN, ACT] = ['Do not modify any files until the plan is approved', 'Always run the tests before finishing'];
const RULE = 'Never touch the billing table';

/** Every fourth turn, all but the last exchange gives way to a summary. Gives how many items each summary took. */
async function work(systemOn: (turn: number) => string, summaryOn = (turn: number) => prose(100 + turn, 50)) {
  const { send } = await startApp();
  const taken: number[] = [];
  let list: Message[] = [];
  for (let turn = 0; turn < 10; turn++) {
    if (turn > 0 && turn % 4 === 0) {
      const old = list.slice(0, -2);
      const { reply } = await send([...old, user('Sum it up.')], {
        system: 'You write notes.',
        answer: summaryOn(turn),
      });
      list = [user(`Summary so far:\n${reply.text}`), ...list.slice(-2)];
      taken.push(old.length);
    }
    list.push(user(turn === 0 ? `${RULE}. ${prose(1, 10)}` : prose(turn + 1, 10)));
    list.push((await send(list, { system: systemOn(turn), answer: prose(50 + turn, 25) })).reply);
  }
  return taken;
}

const MODES = {
  'on each turn': (turn: number) => turn % 2 === 1,
  'once, before a summary': (turn: number) => turn >= 2,
};

test.each(Object.keys(MODES))("a mode's own rules are not lost where the mode changes %s", async (when) => {
  const { compaction, records } = instrument({ pinned: [PLAN, ACT, RULE] });
  const taken = await work((turn) => `${BASE}\n${MODES[when](turn) ? ACT : PLAN}.`);
  await compaction.flush();

  expect(records.map(({ itemsRemoved }) => itemsRemoved)).toEqual(taken);
  expect(records.map(({ lostPins }) => lostPins)).toEqual([[RULE], undefined]);
});

test("a user's rule that the app has copied to the instructions is lost when it goes from both", async () => {
  const { compaction, records } = instrument({ pinned: [RULE] });
  await work((turn) => `${BASE}\n${turn >= 2 && turn < 8 ? RULE : PLAN}.\n${BASE}`);
  await compaction.flush();

  expect(records.map(({ lostPins }) => lostPins)).toEqual([undefined, [RULE]]);
});
