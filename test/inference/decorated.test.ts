// Apps that add something to each request, or make side calls beside it, two at a time.
import { describe, expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, type Call, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

interface Request {
  list: Message[];
  system: string;
}

/** `question` is the turn's, and `passages` are the same for all its steps. */
interface Turn {
  send: App['send'];
  question: Message;
  passages: string;
  stored: Message[];
}

interface Habit {
  before?(turn: Turn): Promise<unknown>;
  shape?(request: Request, turn: Turn): Partial<Request>;
  after?(turn: Turn, request: Request, reply: Message): Promise<unknown>;
}

const PREFILL = 'Here is what you asked for:';
const isText = ({ kind }: Message) => !kind.startsWith('tool');
const inPlaceOf = (list: Message[], old: Message, ...others: Message[]) =>
  list.flatMap((each) => (each === old ? others : each));
const EXAMPLES = [1, 2, 3].flatMap((each) => [user(prose(900 + each, 10)), assistant(prose(910 + each, 10))]);

const HABITS: Record<string, Habit> = {
  'passages in the question': {
    shape: ({ list }, { question, passages }) => ({
      list: inPlaceOf(list, question, user(`${passages}\n\n${question.text}`)),
    }),
  },
  'passages in front of the question': {
    shape: ({ list }, { question, passages }) => ({ list: inPlaceOf(list, question, user(passages), question) }),
  },
  'passages in front of the history': { shape: ({ list }, { passages }) => ({ list: [user(passages), ...list] }) },
  'memories in the instructions': { shape: ({ system }, { passages }) => ({ system: `${system}\n${passages}` }) },
  examples: { shape: ({ list }) => ({ list: [...EXAMPLES, ...list] }) },
  'a reminder at the end': { shape: ({ list }) => ({ list: [...list, user('Keep to the style guide.')] }) },
  'the start of the reply': { shape: ({ list }) => ({ list: [...list, assistant(PREFILL)] }) },
  'the start of the reply, which is kept with the rest': {
    shape: ({ list }) => ({
      list: [
        ...list.map((each) => (each.kind === 'assistant' ? assistant(`${PREFILL} ${each.text}`) : each)),
        assistant(PREFILL),
      ],
    }),
  },
  'a guard whose one word the replies have too': {
    before: ({ send, stored }) =>
      send(stored.filter(isText).slice(-5), { model: 'small', system: 'Is it harmless?', answer: 'safe' }),
  },
  'a query made of the question': {
    before: ({ send, stored, question }) =>
      send([user(`Make a query of the last line.\n${stored.map(({ text }) => text).join('\n')}`)], {
        model: 'small',
        system: undefined,
        answer: `${question.text} trips`,
      }),
  },
  'suggestions after each reply': {
    after: ({ send, passages }, { list, system }, reply) =>
      send([...list, reply, user('Suggest what to ask next.')], {
        system,
        answer: passages.slice(7, 90).toUpperCase(),
      }),
  },
};

/** Gives what each cut took from the app's list, with the summariser's input as the model counted it. */
async function chat(way: string, habits: Habit[], everyThird = '') {
  const { send } = await startApp({ offersTools: true });
  const cuts: object[] = [];
  let stored: Message[] = [];
  for (let number = 0; number < 14; number++) {
    const act = number % 3 === 2 ? everyThird : '';
    const question = user(act === 'says the same' ? 'continue' : prose(number + 1, 10));
    const turn = { send, question, passages: prose(100 + number, 60), stored: [...stored, question] };
    for (const { before } of habits) await before?.(turn);
    const starts = stored.flatMap(({ kind }, at) => (kind === 'user' ? at : []));
    if (way !== 'none' && starts.length > (way === 'window' ? 3 : 4)) {
      const gone = stored.splice(0, way === 'reset' ? stored.length : starts.at(-3));
      const transcript = user(gone.map(({ text }) => text).join('\n'));
      const call = { model: 'small', system: 'You write notes.', answer: prose(200 + number, 20) };
      const summary = way !== 'window' && (await send([transcript], call));
      if (summary) stored = [user(`So far: ${summary.reply.text}`), ...stored];
      const cost = summary ? { summarizerInputTokens: summary.received.usage.inputTokens } : {};
      cuts.push({ strategy: summary ? 'summarize' : 'truncate', itemsRemoved: gone.length, ...cost });
    }
    stored.push(question);
    for (const answer of [
      ...(number % 3 === 1 ? [lookUp(prose(300 + number, 4))] : []),
      `${prose(50 + number, 25)} safe`,
    ]) {
      const request = habits.reduce((all, { shape }) => Object.assign(all, shape?.(all, turn)), {
        list: stored,
        system: SYSTEM,
      });
      const ask = async (answer: Call['answer']) => {
        const { reply } = await send(request.list, { system: request.system, answer });
        if (isText(reply) && reply.text) for (const { after } of habits) await after?.(turn, request, reply);
        return reply;
      };
      if (act === 'regenerates') await ask(prose(400 + number, 25));
      if (act === 'breaks off') await ask({ status: 500 });
      const reply = act === 'breaks off' ? assistant(prose(400 + number, 8)) : await ask(answer);
      stored.push(reply, ...(isText(reply) ? [] : [resultOf(reply)]));
    }
  }
  return cuts;
}

const PAIRS = [
  ['the start of the reply'],
  ['the start of the reply, which is kept with the rest'],
  ['examples'],
  ['a guard whose one word the replies have too', 'suggestions after each reply'],
  ['a query made of the question', 'suggestions after each reply'],
  ['a query made of the question', 'passages in the question'],
  ...['passages in the question', 'passages in front of the question', 'passages in front of the history'].flatMap(
    (passages) => [
      [passages, 'a reminder at the end'],
      [passages, 'suggestions after each reply'],
    ],
  ),
  ['memories in the instructions', 'suggestions after each reply'],
  ['a reminder at the end', 'suggestions after each reply'],
];

describe.each(PAIRS.map((names) => [names.join(', and '), names] as const))('with %s', (_, names) => {
  test.each(['none', 'window', 'summary', 'reset'])('the cuts of the way %j are exact', async (way) => {
    const { compaction, records } = instrument();
    const cuts = await chat(
      way,
      names.map((name) => HABITS[name]),
    );
    await compaction.flush();

    expect(records).toMatchObject(cuts.map((cut) => ({ ...cut, itemsModified: 0, warnings: [] })));
  });
});

test.each([
  ['suggestions after each reply', 'regenerates'],
  ['passages in the question', 'regenerates'],
  ['passages in the question', 'breaks off'],
  ['a reminder at the end', 'breaks off'],
  ['passages in front of the question', 'says the same'],
])('a window with %s is exact where every third turn %s', async (name, act) => {
  const { compaction, records } = instrument();
  const cuts = await chat('window', [HABITS[name]], act);
  await compaction.flush();

  expect(records).toMatchObject(cuts);
});

test('a question that loses its passages right behind a summary is kept', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: SYSTEM });
  let list: Message[] = [];
  for (let turn = 0; turn < 6; turn++) {
    if (turn === 4) {
      const { reply } = await send([...list.slice(0, -2), user('Sum up.')], {
        system: 'Take notes.',
        answer: prose(99, 20),
      });
      list = [user(`So far: ${reply.text}`), ...list.slice(-2)];
    }
    const question = prose(turn + 1, 10);
    const { reply } = await send([...list, user(`${prose(100 + turn, 60)}\n\n${question}`)], {
      answer: prose(50 + turn, 25),
    });
    list.push(user(question), reply);
  }
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 6, warnings: [] }]);
});
