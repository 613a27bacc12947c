import { describe, expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { assistant, startApp, user } from './app.js';
import { converse } from './conversation.js';
import { STORIES, SYSTEM } from './stories.js';

describe.each([
  ['with instructions', SYSTEM],
  ['with none', undefined],
])('%s, nothing is reported for', (_, system) => {
  test.each(Object.entries(STORIES))('%s', async (_, story) => {
    instrument();
    const app = await startApp({ system });
    const history = [];
    for (let turn = 0; turn < 6; turn++) {
      history.push(user(`Question ${turn} on the trip?`));
      await story(app, history, turn);
    }
    expect(app.server.requests.length).toBeGreaterThanOrEqual(6);
    expect(exported.compactions()).toEqual([]);
  });

  test('hundreds of users at once, who open and close with the same words', async () => {
    instrument();
    const app = await startApp({ system });
    const chats = Array.from({ length: 200 }, (_, index) =>
      converse(app, (all) => all, { name: `trip ${index % 150}` }),
    );
    const stock = (question: string, answer: string) => (chat) => chat.turn(question, { usesTool: false, answer });
    const own = (chat) => chat.turn(undefined, { usesTool: false });
    const thanks = stock('thanks', 'You are welcome! Is there anything else that I can do?');
    await Promise.all(
      chats.map(async (chat, index) => {
        const middle = index % 3 === 0 ? [] : [own];
        for (const turn of [stock('hi', 'Hello! How can I help you today?'), ...middle, thanks, thanks, own])
          await turn(chat);
      }),
    );
    expect(chats.flatMap(({ losses }) => losses)).toEqual([]);
    expect(exported.compactions()).toEqual([]);
  });
});

test('reasoning that is not sent back, and history that the server holds, are no loss', async () => {
  const { records } = instrument();
  const { server } = await startApp();
  const post = (body: object) =>
    fetch(`${server.url}/0/v1/responses`, { method: 'POST', body: JSON.stringify({ model: 'main', ...body }) }).then(
      (response) => response.text(),
    );
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text: 'Let me see.' }] };
  const turn = (index: number) => [
    { role: 'user', content: `Question ${index}` },
    { role: 'assistant', content: `Answer ${index}` },
  ];
  await post({ input: [turn(0)[0], reasoning, turn(0)[1], turn(1)[0]] });
  await post({ input: [...turn(0), ...turn(1), turn(2)[0]] });
  await post({ input: [turn(2)[1], turn(3)[0]], previous_response_id: 'resp_2' });

  expect([records, server.requests.length]).toEqual([[], 3]);
});

test('a classifier whose examples rotate forgets nothing', async () => {
  const { records } = instrument();
  const { send } = await startApp();
  const examples = ['love it', 'hate it', 'superb', 'awful'].map((text, index) => [
    user(text),
    assistant(index % 2 ? 'negative' : 'positive'),
  ]);
  for (let call = 0; call < 8; call++) {
    const shown = [0, 1, 2].flatMap((index) => examples[(call + index) % 4]);
    await send([...shown, user(`Review number ${call}`)], {
      system: SYSTEM,
      answer: call % 2 ? 'positive' : 'negative',
    });
  }

  expect(records).toEqual([]);
});
