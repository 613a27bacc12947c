// A support desk in plain English, where many users get the same few answers with their own orders filled in.
import { expect, test } from 'vitest';
import { instrument } from '../support/telemetry.js';
import { assistant, type Call, type Message, startApp, user } from './app.js';
import { asText, NOTES } from './chat.js';
import { SYSTEM } from './stories.js';

const USERS = 12;
const GOODS = ['tent', 'rain jacket', 'sleeping bag', 'head lamp', 'stove', 'water filter', 'backpack'];
const CITIES = ['Leeds', 'Porto', 'Graz', 'Lyon', 'Turku', 'Ghent', 'Cork', 'Brno', 'Bari'];
const MORE = 'Is there anything else I can help you with today?';
const GREETING = ['hi', 'Hello! Welcome to Acme Outdoor support. How can I help you today?'];
const STOCK = [
  ['thanks', `You're welcome! ${MORE}`],
  ['What is your return policy?', 'You can return any unused item within 30 days of delivery for a full refund.'],
];

interface Desk {
  /** The app drops the model's thoughts before it keeps a reply. */
  thinks?: boolean;
  /** Another call on each turn. */
  aside?: 'suggestions' | 'query';
  /** A second call is shown the transcript and the draft. */
  check?: 'repeats it' | 'edits it';
  place?: 'user' | 'assistant' | 'system';
  /** In exchanges. */
  keeps: number;
  isWindow?: boolean;
}

async function serve({ thinks, aside, check, place = 'user', keeps, isWindow }: Desk) {
  const { compaction, records } = instrument();
  const app = await startApp();
  let state = 7;
  const below = (limit: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  const pick = <Value>(list: Value[]) => list[below(list.length)];
  async function send(list: Message[], answer: string, call: Call) {
    const thoughts = thinks
      ? `<think>This is call ${below(1e6)}, and I should follow the policy of the shop.</think>\n`
      : '';
    return (await app.send(list, { ...call, answer: thoughts + answer })).received.usage.inputTokens;
  }
  function ownExchange(orders: string[]) {
    const [id, good, city] = [`AO-${10_000 + below(89_999)}`, pick(GOODS), pick(CITIES)];
    orders.push(`${id} (${good}, ${city})`);
    return pick([
      [
        `Where is my ${good}? The order is ${id}.`,
        `Thanks for your patience. Your order ${id} with the ${good} has left our warehouse for ${city}. ${MORE}`,
      ],
      [
        `Please send order ${id} to ${city} instead.`,
        `Done! Order ${id} will now be delivered to ${city}. That may delay your ${good}. ${MORE}`,
      ],
    ]);
  }

  const chats = Array.from({ length: USERS }, () => ({
    list: [] as Message[],
    orders: [] as string[],
    summary: '',
    turns: 0,
  }));
  const expected = [];
  for (let step = 0; step < 10 * USERS; step++) {
    const chat = pick(chats);
    const old = chat.list.slice(0, chat.list.length - 2 * keeps);
    if (isWindow && chat.list.length > 2 * keeps) {
      expected.push({ strategy: 'truncate', itemsRemoved: old.length });
      chat.list = chat.list.slice(old.length);
    } else if (chat.list.length >= 2 * keeps + 8) {
      const text = `## Customer\nThey asked Acme Outdoor support about their orders.\n## Orders\n${chat.orders.join('\n')}\n## Open items\nNone. The customer was satisfied with each answer.`;
      const draft = check === 'edits it' ? text.replace('Open items', 'Still to do') : text;
      const transcript = `${chat.summary}\n${asText(old)}`;
      let cost = check
        ? await send([...old, user(`Write a summary. ${chat.summary}`)], draft, { model: 'small' })
        : await send([user(`Write a summary.\n${transcript}`)], text, NOTES);
      if (check) cost += await send([user(`Check it.\n${transcript}\nDraft: ${draft}`)], text, NOTES);
      expected.push({
        strategy: 'summarize',
        itemsRemoved: old.length + (chat.summary ? 1 : 0),
        summarizerInputTokens: cost,
      });
      Object.assign(chat, { list: chat.list.slice(old.length), summary: text });
    }
    // A window of nothing but stock turns may be anybody's.
    const isStock = !isWindow && chat.turns % 4 > 1;
    const [question, answer] = chat.turns++ === 0 ? GREETING : isStock ? pick(STOCK) : ownExchange(chat.orders);
    if (aside === 'query')
      await send(
        [user(`Make the last question stand alone.\n${asText([...chat.list, user(question)])}`)],
        question,
        NOTES,
      );
    const head = chat.summary && place !== 'system' ? [{ kind: place, text: `So far:\n${chat.summary}` }] : [];
    const system = chat.summary && place === 'system' ? `${SYSTEM}\nSo far:\n${chat.summary}` : SYSTEM;
    chat.list.push(user(question));
    await send([...head, ...chat.list], answer, { system });
    chat.list.push(assistant(answer));
    if (aside === 'suggestions')
      await send(
        [...head, ...chat.list, user('Suggest a follow-up question.')],
        `When will my ${pick(GOODS)} arrive?`,
        { system },
      );
  }
  await compaction.flush();
  return { expected, records };
}

test.each<Desk>([
  { keeps: 2, isWindow: true, thinks: true },
  { keeps: 2, isWindow: true, aside: 'query' },
  { keeps: 1, thinks: true },
  { keeps: 0, thinks: true, place: 'system' },
  { keeps: 2, place: 'assistant' },
  { keeps: 1, aside: 'suggestions' },
  { keeps: 1, aside: 'query' },
  { keeps: 1, check: 'repeats it', place: 'assistant' },
  { keeps: 0, check: 'repeats it', thinks: true },
  { keeps: 0, check: 'edits it', place: 'system' },
])('each loss has its own count and cost: %j', async (desk) => {
  const { expected, records } = await serve(desk);
  const lines = (all: object[]) =>
    all.map((each) => `${each.strategy} ${each.itemsRemoved} ${each.summarizerInputTokens}`).sort();

  expect(expected.length).toBeGreaterThan(USERS);
  expect(lines(records)).toEqual(lines(expected));
  expect(records.flatMap(({ warnings }) => warnings)).not.toContain('unsummarized_content');
});
