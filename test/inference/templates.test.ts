// A busy support bot. Its replies and summaries come from a few templates, so most of their words are every user's.
import { expect, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type App, assistant, type Message, startApp, user } from './app.js';
import { asText, NOTES } from './chat.js';
import { SYSTEM } from './stories.js';

const USERS = 30;
const STOCK = [
  ['thanks', 'You are welcome! Is there anything else that I can do for you today?'],
  ['are you there?', 'Yes, I am still here. Take your time, and write when you are ready.'],
];

interface Visitor {
  list: Message[];
  summary?: string;
}

/** What the app sends after a summary, in place of the whole list. */
type Layout = (summary: string, tail: Message[]) => Visitor;

function startDesk(seed: number) {
  let [state, written] = [seed, 100];
  const below = (limit: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  const own = (count: number) => prose(seed * 10_000 + ++written, count);
  /** Three stock sentences, with a few words of the user's case behind each of the first two. */
  const filled = (template: number) =>
    [prose(template, 14), own(7), prose(template + 10, 14), own(7), prose(20, 12)].join(' ');
  return {
    below,
    exchange: (): string[] => (below(3) === 0 ? STOCK[below(2)] : [`${own(8)}?`, filled(1 + below(2))]),
    ownExchange: (): string[] => [`${own(8)}?`, filled(1)],
    summary: () => filled(5),
  };
}

async function ask(send: App['send'], visitor: Visitor, [question, answer]: string[]) {
  visitor.list.push(user(question));
  const system = visitor.summary ? `${SYSTEM}\n\nSo far: ${visitor.summary}` : SYSTEM;
  visitor.list.push((await send(visitor.list, { system, answer })).reply);
}

test.each<[string, number, Layout]>([
  ['in a message', 2, (summary, tail) => ({ list: [user(`So far: ${summary}`), ...tail] })],
  ['in a message, with no turn kept', 0, (summary) => ({ list: [user(`So far: ${summary}`)] })],
  ['as a reply', 2, (summary, tail) => ({ list: [assistant(summary), ...tail] })],
  ['in the instructions', 2, (summary, tail) => ({ list: tail, summary })],
  ['in the instructions, with no turn kept', 0, (summary) => ({ list: [], summary })],
])('each summary %s has its own count and cost', async (_, kept, layout) => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const desk = startDesk(1);
  const visitors = Array.from({ length: USERS }, (): Visitor => ({ list: [] }));
  const expected = [];
  for (let step = 0; step < 10 * USERS; step++) {
    const who = desk.below(USERS);
    const { list, summary: standing } = visitors[who];
    if (list.length >= 8) {
      const [old, text] = [list.slice(0, list.length - kept), desk.summary()];
      const prompt = user(`Summarise this.\n${standing ?? ''}\n${asText(old)}`);
      const { usage } = (await send([prompt], { ...NOTES, answer: text })).received;
      expected.push([text, old.length + (standing ? 1 : 0), usage.inputTokens]);
      visitors[who] = layout(text, list.slice(old.length));
    }
    // A history of stock turns alone may be anybody's.
    const isStock = ({ text }: Message) => STOCK.flat().includes(text);
    const lacksOwn = visitors[who].list.length >= 4 && visitors[who].list.slice(-4).every(isStock);
    await ask(send, visitors[who], lacksOwn ? desk.ownExchange() : desk.exchange());
  }
  await compaction.flush();

  expect(expected.length).toBeGreaterThan(USERS);
  expect(records.map((each) => [each.part?.content, each.itemsRemoved, each.summarizerInputTokens])).toEqual(expected);
  expect(records.flatMap(({ warnings }) => warnings)).not.toContain('unsummarized_content');
});

test.each([1, 2, 3, 4, 5, 6])(
  'chats that are first seen midway, as after a restart, get no span (seed %i)',
  async (seed) => {
    const { compaction, records } = instrument();
    const { send } = await startApp();
    const desk = startDesk(seed);
    const earlierTurns = () => [desk.ownExchange(), ...Array.from({ length: desk.below(4) }, desk.exchange)];
    const visitors = Array.from({ length: 2 * USERS }, () => ({
      list: earlierTurns().flatMap(([question, answer]) => [user(question), assistant(answer)]),
    }));
    for (let step = 0; step < 4 * USERS; step++) await ask(send, visitors[desk.below(2 * USERS)], desk.exchange());
    await compaction.flush();

    expect(records).toEqual([]);
  },
);

test('a title is no part of what a summary cost', async () => {
  const { compaction, records } = instrument();
  const { send } = await startApp();
  const desk = startDesk(1);
  const [one, other]: Visitor[] = [{ list: [] }, { list: [] }];
  for (const visitor of [one, other]) {
    await ask(send, visitor, STOCK[0]);
    await send([user(`Name this chat.\n${asText(visitor.list)}`)], { ...NOTES, answer: STOCK[0][1].slice(0, 40) });
    for (let turn = 0; turn < 3; turn++) await ask(send, visitor, desk.ownExchange());
  }
  const text = desk.summary();
  const { usage } = (await send([user(`Summarise.\n${asText(one.list)}`)], { ...NOTES, answer: text })).received;
  await ask(send, { list: [user(text), ...one.list.slice(-2)] }, desk.ownExchange());
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 6, summarizerInputTokens: usage.inputTokens }]);
});
