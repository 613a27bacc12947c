import { describe, expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { type App, assistant, type Message, startApp, user } from './app.js';
import { converse } from './conversation.js';

const SYSTEM = 'You are a travel agent. Keep your answers short.';
const passage = (turn: number) => user(`Passage ${turn}: ${'the guide says this and that, '.repeat(turn + 1)}`);
const asText = (list: Message[]) => list.map(({ kind, text }) => `${kind}: ${text}`).join('\n');

type Story = (app: App, history: Message[], turn: number) => Promise<unknown>;

/** Six turns, in each of which the history is sent as `shape` gives it. */
const sending =
  (shape: (history: Message[], turn: number) => Message[]): Story =>
  async ({ send }, history, turn) =>
    history.push((await send(shape(history, turn))).reply);

/** An ordinary turn, and then another call. */
const andThen =
  (call: Story): Story =>
  async (app, history, turn) => {
    history.push((await app.send(history, { answer: `This is the model's long answer to question ${turn}.` })).reply);
    await call(app, history, turn);
  };

const STORIES: Record<string, Story> = {
  'a regeneration': async ({ send }, history) => {
    await send(history);
    history.push((await send(history)).reply);
  },
  'an edit of an earlier message': async ({ send }, history, turn) => {
    if (turn === 4) history.splice(2, Infinity, user('No, the other city'));
    history.push((await send(history)).reply);
  },
  'a passage before the question': sending((history, turn) => history.toSpliced(-1, 0, passage(turn))),
  'a passage at the head': sending((history, turn) => [passage(turn), ...history]),
  'a passage at the head, now and then': sending((history, turn) => (turn % 2 ? history : [passage(turn), ...history])),
  'passages at the head, with an answer that the app wrote': sending((history, turn) => [
    passage(turn),
    assistant(`I have read the passages on ${['Rome and its hills', 'Bari', 'Turin'][turn % 3]}.`),
    ...history,
  ]),
  'passages inside the question': sending((history, turn) =>
    history.with(-1, user(`${passage(turn).text}\n${history.at(-1).text}`)),
  ),
  'a reminder at the end': sending((history) => [...history, user('Remember to be brief.')]),
  'a reminder at a fixed depth': sending((history) => history.toSpliced(-3, 0, user('Remember to be brief.'))),
  'a date in the instructions': async ({ send }, history, turn) =>
    history.push((await send(history, { system: `${SYSTEM} It is 10:0${turn}.` })).reply),
  'a title call with instructions of its own': andThen(({ send }, history) =>
    send([...history.slice(-2), user('Name it')], { system: 'You label chats in three words.' }),
  ),
  'a title call with the same instructions': andThen(({ send }, history) =>
    send([...history.slice(-4), user('Give this a short title.')]),
  ),
  'a title call on another model': andThen(({ send }, history) =>
    send([...history.slice(-2), user('Gib dem einen Namen')], { model: 'small', system: undefined }),
  ),
  'a call for suggestions with the same instructions': andThen(({ send }, history) =>
    send([...history.slice(-4), user('Suggest three follow-up questions.')]),
  ),
  'a guard on the last exchange': andThen(({ send }, history) => send(history.slice(-2))),
  'a guard on the reply': andThen(({ send }, history) => send([user(`Is this safe? ${history.at(-1).text}`)])),
  'a sub-agent on part of the history': andThen(async ({ send }, history) => {
    const system = 'Research what you are given, and report back.';
    const own = [...history.slice(-2), user('Look into it')];
    await send([...own, (await send(own, { system })).reply, user('Go on')], { system });
  }),
  'a summary for somebody else': andThen(({ send }, history) =>
    send([...history, user('Summarise this for the ticket.')]),
  ),
  'a history that is sent as one text': async ({ send }, history, turn) =>
    history.push(
      (await send([user(asText(history))], { answer: `A summary would be long, said answer ${turn}.` })).reply,
    ),
  'requests that share examples': ({ send }, _, turn) => {
    const examples = ['Great', 'Awful', 'Fine'].flatMap((text) => [
      user(text),
      assistant(text === 'Awful' ? 'bad' : 'good'),
    ]);
    return send([...examples, user(['Great', 'Fine', 'So-so'][turn % 3])], { answer: 'good' });
  },
  'examples that are chosen for each request': ({ send }, _, turn) => {
    const examples = [turn, turn + 1].flatMap((each) => [user(`Example ${each}`), assistant('good')]);
    return send([...examples, user(`Review ${turn}`)], { answer: 'good' });
  },
  'a reply that the app trims before it keeps it': async ({ send }, history, turn) => {
    await send(history, { answer: `<think>Let me see.</think> Answer ${turn}` });
    history.push(assistant(`Answer ${turn}`));
  },
};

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
