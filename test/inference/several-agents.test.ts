// Agents with instructions of their own that share one list of messages.
import { expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { startApp, user } from './app.js';

const AGENTS = ['You plan trips, with prices.', 'Check each budget for hidden fees.', 'Act as a local guide.'];

test('a summary is seen where two other agents have spoken since this one did', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const history = [];
  let seed = 0;
  for (let turn = 0; turn < 6; turn++) {
    if (turn === 4) {
      const answer = prose(900, 60);
      await app.send([...history.splice(0, 8), user('Sum it up.')], { system: 'You write notes.', answer });
      history.unshift(user(answer));
    }
    history.push(user(prose(++seed, 10)));
    for (const system of AGENTS) history.push((await app.send(history, { system, answer: prose(++seed, 25) })).reply);
  }
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 8, warnings: [] }]);
});

test('users whose agents hand over in the same words each keep their own history', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const chats = [[], [], []];
  let seed = 0;
  async function talk(turns) {
    const send = async (system, answer) => (await app.send(turns.slice(-4).flat(), { system, answer })).reply;
    for (let turn = 0; turn < 12; turn++) {
      const [from, to] = [turn, turn + 1].map((each) => AGENTS[(each >> 1) % 2]);
      turns.push([user(prose(++seed, 10))]);
      const call = from !== to && (await send(from, { tool: 'look_up', args: {} }));
      if (call) turns.at(-1).push(call, { kind: 'tool_result', id: call.id, text: `Handed over: ${to}` });
      turns.at(-1).push(await send(to, `${prose(0, 15)} ${prose(++seed, 10)}`));
    }
  }
  await Promise.all(chats.map(talk));
  await compaction.flush();

  const lost = chats.flatMap((turns) => turns.slice(0, -4).map(({ length }) => length));
  expect(records.map(({ strategy, itemsRemoved }) => `${strategy} ${itemsRemoved}`).sort()).toEqual(
    lost.map((count) => `truncate ${count}`).sort(),
  );
});
