import { expect, onTestFinished, test, vi } from 'vitest';
import { Observer } from '../../src/observer/observer.js';
import { wordsFor } from '../stores/replicas/model.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, type Message, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

type Compaction = ReturnType<typeof instrument>['compaction'];
type Turn = (history: Message[], turn: number, send: App['send'], compaction: Compaction) => Promise<unknown>;

const answerTo = (turn: number | string) => `${wordsFor(`answer ${turn}`, 12)}.`;
const exchange = (name: string) => [user(`${wordsFor(name, 6)}?`), assistant(answerTo(name))];
const asChat = (list: Message[]) => list.map(({ kind, text }) => ({ role: kind, content: text }));

/** Whether 24 turns make it say so. The warning itself comes only once in a process, so it is caught before that. */
async function notices(serve: Turn, config = {}, answer = answerTo): Promise<boolean> {
  const said = vi.spyOn(Observer.prototype, 'cannotInstrument').mockImplementation(() => {});
  onTestFinished(() => said.mockRestore());
  const { compaction } = instrument(config);
  const app = await startApp({ system: SYSTEM });
  const history: Message[] = [];
  for (let turn = 0; turn < 24; turn++) {
    history.push(user(`${wordsFor(`question ${turn}`, 8)}?`));
    await serve(history, turn, (list, call) => app.send(list, { answer: answer(turn), ...call }), compaction);
    if (history.at(-1).kind === 'user') history.push(assistant(answer(turn)));
  }
  compaction.disable();
  const hasSaid = said.mock.calls.some(([message]) => message.includes('`state`'));
  said.mockClear();
  return hasSaid;
}

const oneIn =
  (replicas: number, serve: Turn): Turn =>
  async (history, turn, ...rest) =>
    turn % replicas === 0 && serve(history, turn, ...rest);

const whole: Turn = (history, _, send) => send(history);

test.each<[string, Turn]>([
  ['one of two replicas', oneIn(2, whole)],
  ['one of five', oneIn(5, whole)],
  ['one of three, under a window', oneIn(3, (history, _, send) => send(history.slice(-9)))],
  [
    'one of three, under a window that it announces',
    oneIn(3, (history, _, send, compaction) => {
      compaction.traceCompaction({ items: asChat(history), effect: 'transient' }, () => asChat(history.slice(-3)));
      return send(history.slice(-3));
    }),
  ],
  [
    'one of four, with an id, under a window that moves past all that it saw',
    oneIn(4, (history, _, send, compaction) => compaction.withConversation('trip', () => send(history.slice(-5)))),
  ],
])('%s notices the others', async (_, serve) => {
  expect(await notices(serve)).toBe(true);
});

test.each([
  (turn) => `Answer ${turn}.`,
  (turn) => `Thank you for your question. ${answerTo(turn)}`,
  (turn) => `Answer ${turn}: ${'the same long and dull words, '.repeat(8)}`,
])('a model that keeps to a template hides no other process, and makes up none: %s', async (answer) => {
  const withSubagent: Turn = (history, turn, send) =>
    turn % 3 ? send(history.slice(-1), { system: 'Look it up for a colleague.' }) : send(history);
  expect([await notices(oneIn(3, whole), {}, answer), await notices(withSubagent, {}, answer)]).toEqual([true, false]);
});

const canned =
  (isCanned: (turn: number) => boolean, text: (turn: number) => string): Turn =>
  async (history, turn, send) =>
    isCanned(turn) ? history.push(assistant(text(turn))) : send(history);

test.each<[string, Turn, object?]>([
  ['a restart', async (history, turn, send) => turn >= 16 && send(history)],
  [
    'a memory that holds nothing',
    async (history, _, send) => [await send(history), await send([user('Hi')])],
    { maxStateBytes: 1 },
  ],
  [
    'replies from a template',
    canned(
      (turn) => turn % 2 > 0,
      (turn) => `Your order number ${turn} has left our store.`,
    ),
  ],
  ['a reply of its own now and then', canned((turn) => turn % 3 === 2, answerTo)],
  [
    'examples that are chosen for each question',
    (history, turn, send) => send(history.toSpliced(-1, 0, ...exchange(`a ${turn}`), ...exchange(`b ${turn}`))),
  ],
  [
    'examples and no history, under an id',
    (history, turn, send, compaction) =>
      compaction.withConversation('trip', () =>
        send([...exchange(`a ${turn}`), ...exchange(`b ${turn}`), history.at(-1)]),
      ),
  ],
  [
    'forks',
    async (history, turn, send) => [
      await send(history),
      await send([...history.slice(0, 2 * (turn >> 1)), user(`Or ${turn}?`)], { answer: answerTo(`fork ${turn}`) }),
    ],
  ],
  [
    'a sub-agent that answers most questions',
    (history, turn, send) =>
      turn % 3 ? send(history.slice(-1), { system: 'Look it up for a colleague.' }) : send(history),
  ],
])('one process does not take %s for other processes', async (_, serve, config) => {
  expect(await notices(serve, config)).toBe(false);
});
