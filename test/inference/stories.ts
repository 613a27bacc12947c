// Apps that forget nothing, though their requests differ from their histories.
import { type App, assistant, type Message, user } from './app.js';

export const SYSTEM = 'You are a travel agent. Keep your answers short.';
const passage = (turn: number) => user(`Passage ${turn}: ${'the guide says this and that, '.repeat(turn + 1)}`);
const asText = (list: Message[]) => list.map(({ kind, text }) => `${kind}: ${text}`).join('\n');

export type Story = (app: App, history: Message[], turn: number) => Promise<unknown>;

/** Six turns, in each of which the history is sent as `shape` gives it. */
export const sending =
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

export const STORIES: Record<string, Story> = {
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
  'a call on the last two exchanges, with no prompt but its instructions': andThen(({ send }, history) =>
    send(history.slice(-4), { system: 'You label chats in three words.', answer: 'Plans' }),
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
