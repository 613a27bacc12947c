// Chats whose lists hold something other than what the model last wrote.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, type Call, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';
import { lastTurns } from './ways.js';

const REFUSAL = 'I cannot help with that request.';

/** Each gives what the app keeps of one turn. `ask` sends the list, and `words` are this turn's own. */
type Turn = (
  ask: (call: Call, steps?: Message[]) => ReturnType<App['send']>,
  words: (count: number) => string,
) => Promise<string | undefined>;

const keeping =
  (answerWith: (kept: string, words: (count: number) => string) => Call['answer']): Turn =>
  async (ask, words) => {
    const kept = words(15);
    await ask({ answer: answerWith(kept, words) });
    return kept;
  };
const plain = keeping((kept) => kept);

const ON_EVERY_TURN: Record<string, Turn> = {
  'its thoughts cut from the reply': keeping((kept, words) => `<think>${words(200)}</think>\n${kept}`),
  'one field of a structured reply': keeping((answer, words) => JSON.stringify({ steps: words(90), answer })),
  'the answer in the arguments of a call': keeping((response) => ({ tool: 'respond', args: { response } })),
};

const NOW_AND_THEN: Record<string, Turn> = {
  ...ON_EVERY_TURN,
  'what came before the call broke off': keeping(() => ({ status: 500 })),
  'a note of an error': (ask) => ask({ answer: { status: 500 } }).then(() => 'Sorry, something went wrong.'),
  "a guard's words in place of the reply": (ask, words) => ask({ answer: words(15) }).then(() => REFUSAL),
  "a guard's words, with no call made": async () => REFUSAL,
  'nothing of a call that was never run': (ask, words) => ask({ answer: lookUp(words(4)) }).then(() => undefined),
  async 'nothing of the steps that ran into a limit'(ask, words) {
    const steps = [];
    for (let step = 0; step < 4; step++) {
      const { reply } = await ask({ answer: lookUp(words(4)) }, steps);
      steps.push(reply, resultOf(reply));
    }
    return undefined;
  },
  async 'the first of two answers'(ask, words) {
    const first = await plain(ask, words);
    await ask({ answer: words(15) });
    return first;
  },
  async 'the first of two answers that are much alike'(ask, words) {
    const first = await plain(ask, words);
    await ask({ answer: `${first} ${words(3)}` });
    return first;
  },
  async 'the first answer, where the second failed'(ask, words) {
    const first = await plain(ask, words);
    await ask({ answer: { status: 500 } });
    return first;
  },
  async 'the answer to instructions with another memory in them'(ask, words) {
    return plain((call) => ask({ ...call, system: `${SYSTEM}\nWhat you know of the user: ${words(30)}` }), words);
  },
};

/** Gives how many items the model had received and then did not, and how many summaries were written. */
async function chat(way: string, turnOn: (turn: number) => Turn) {
  const { send, server } = await startApp({ system: SYSTEM, offersTools: true });
  let [list, seed, summaries]: [Message[], number, number] = [[], 0, 0];
  const words = (count: number) => prose(++seed, count);
  async function ask(call: Call, steps: Message[] = []) {
    if (way === 'window') list = lastTurns(list, 5);
    if (way === 'steps' && list.length > 11) list = lastTurns(list, 4);
    if (way === 'summary' && list.length > 11) {
      const tail = lastTurns(list, 4);
      const shown = [...list.slice(0, -tail.length), user('Sum it up.')];
      const { reply } = await send(shown, { model: 'small', system: 'You write notes.', answer: words(40) });
      list = [user(`So far: ${reply.text}`), ...tail];
      summaries++;
    }
    return send([...list, ...steps], call);
  }
  for (let turn = 0; turn < 20; turn++) {
    list.push(user(words(10)));
    const kept = await turnOn(turn)(ask, words);
    if (kept) list.push(assistant(kept));
  }

  // A stock reply is told from its like by the question behind it.
  const received = server.requests
    .filter(({ model }) => model === 'main')
    .map(({ entries }) => entries.filter(({ kind }) => !kind.startsWith('tool')))
    .map((entries) => entries.map(({ kind, text }, at) => (kind === 'user' ? text : entries[at + 1].text + text)));
  return { removed: new Set(received.flat()).size - received.at(-1).length, summaries };
}

describe.each(['window', 'steps', 'summary'])('an app that forgets by %s loses just what the model lost', (way) => {
  async function check(turnOn: (turn: number) => Turn) {
    const { compaction, records } = instrument();
    const truth = await chat(way, turnOn);
    await compaction.flush();

    expect(truth.removed).toBeGreaterThan(20);
    expect({
      removed: records.reduce((sum, { itemsRemoved }) => sum + itemsRemoved, 0),
      summaries: records.filter(({ strategy }) => strategy === 'summarize').length,
    }).toEqual(truth);
    expect(records.flatMap(({ warnings }) => warnings)).toEqual([]);
  }

  test.each(Object.keys(ON_EVERY_TURN))('where it always keeps %s', (name) => check(() => ON_EVERY_TURN[name]));

  test.each(Object.keys(NOW_AND_THEN))('where it now and then keeps %s', (name) =>
    check((turn) => (turn % 4 === 1 && turn < 18 ? NOW_AND_THEN[name] : plain)),
  );
});

test("passages with a stock answer, in front of each turn's question, are no loss", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: SYSTEM });
  for (const from of [0, 100]) {
    const list = [];
    for (let turn = from; turn < from + 6; turn++) {
      const [question, notes] = [user(prose(turn + 1, 10)), [user(prose(turn + 20, 40)), assistant('Understood.')]];
      const sent = [...list, ...(turn % 3 ? notes : []), question];
      list.push(question, (await send(sent, { answer: prose(turn + 50, 20) })).reply);
    }
  }
  await compaction.flush();

  expect(records).toEqual([]);
});

test('the calls since a compaction are unknown after one that failed and has an answer all the same', async () => {
  const { compaction, records } = instrument();
  await chat('steps', (turn) => (turn === 8 ? NOW_AND_THEN['what came before the call broke off'] : plain));
  await compaction.flush();

  expect(records.slice(0, 3).map(({ callsSincePrevious }) => callsSincePrevious)).toEqual([undefined, undefined, 3]);
});

test("a request that failed is not continued by another user's with the same call and another result", async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: SYSTEM, offersTools: true });
  const question = user(prose(1, 10));
  const { reply } = await send([question], {
    answer: { tool: 'look_up', args: { query: 'Lisbon' }, text: prose(2, 10), id: 'call_0' },
  });
  await send([question, { ...reply, preface: prose(2, 10) }, resultOf(reply)], { answer: { status: 400 } });
  await send([question, reply, { ...resultOf(reply), text: prose(3, 20) }, assistant('OK'), user(prose(4, 10))]);
  await compaction.flush();

  expect(records).toEqual([]);
});

test('a guard that is sent each question alone does not take over the history of one that it refuses', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 9; turn++) {
    list.push(user(prose(turn + 1, 10)));
    await send(list.slice(-1), { answer: turn === 4 ? 'block' : 'allow' });
    const call = { system: SYSTEM, answer: prose(50 + turn, 25) };
    list.push(turn === 4 ? assistant(REFUSAL) : (await send(list.slice(-7), call)).reply);
  }
  await compaction.flush();

  // The request right after the refusal may as well follow another process's turn.
  expect(records).toMatchObject(Array(3).fill({ itemsRemoved: 2 }));
});
