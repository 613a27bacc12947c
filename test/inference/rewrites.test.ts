// How Kilo, Cline, Kimi Code, LibreChat, AIGNE, Eko, n8n and LangChain's classic memories rewrite a history, in invented words.
import { expect, test } from 'vitest';
import { scratch } from '../archive/support.js';
import { runCli } from '../cli/run-cli.js';
import { prose } from '../harm/chat.js';
import { startModelServer } from '../support/model-server.js';
import { instrument } from '../support/telemetry.js';
import { assistant, lookUp, type Message, startApp, user } from './app.js';

const SYSTEM = prose(500, 120);
const RULE = 'Never book anything with shellfish.';
const asText = (list: Message[]) => list.map(({ kind, text }) => `[${kind}]: ${text}`).join('\n');

async function agent(config = {}) {
  const { compaction, records } = instrument(config);
  const { send } = await startApp();
  let seed = 0;
  const self = {
    compaction,
    records,
    send,
    list: [] as Message[],
    async turns(count: number, system = SYSTEM) {
      for (let turn = 0; turn < count; turn++) {
        self.list.push(user(seed === 0 ? RULE : prose(seed + 1, 10)));
        self.list.push((await send(self.list, { system, offersTools: true, answer: prose(100 + ++seed, 25) })).reply);
      }
    },
    /** Gives the notes that a call without tools wrote, and the input tokens that the model counted. */
    async notes(shown: Message[], system = 'You write notes.') {
      const { reply, received } = await send(shown, { system, answer: prose(200 + ++seed, 50) });
      return { text: reply.text, tokens: received.usage.inputTokens };
    },
  };
  return self;
}

test("a summary behind a stock question, whose summariser's instructions begin as the agent's do", async () => {
  const chat = await agent();
  await chat.turns(4);
  const { text, tokens } = await chat.notes([user(asText(chat.list))], `${SYSTEM.slice(0, 400)} You only write notes.`);
  chat.list = [user('What did we do so far?'), assistant(text)];
  await chat.turns(2);
  await chat.compaction.flush();

  expect(chat.records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 8, summarizerInputTokens: tokens }]);
});

test('chunks that are summarised at once and then merged are one summary', async () => {
  const chat = await agent();
  await chat.turns(6);
  const slices = [chat.list.slice(0, 6), chat.list.slice(6)];
  const chunks = await Promise.all(slices.map((slice, at) => chat.notes([...slice, user(`Sum up part ${at + 1}.`)])));
  const merged = await chat.notes([user(chunks.map(({ text }) => `<part>${text}</part>`).join('\n'))]);
  chat.list = [user('What did we do so far?'), assistant(merged.text)];
  await chat.turns(2);
  await chat.compaction.flush();

  const summarizerInputTokens = [...chunks, merged].reduce((sum, { tokens }) => sum + tokens, 0);
  expect(chat.records).toMatchObject([{ itemsRemoved: 12, summarizerInputTokens, warnings: [] }]);
});

test.each([16, 8])(
  'notes on the first %i of 20 messages, which all go, are a summary only if that is most',
  async (shown) => {
    const chat = await agent();
    await chat.turns(10);
    const { text } = await chat.notes([user(asText(chat.list.slice(0, shown)))]);
    chat.list = [];
    await chat.turns(2, `${SYSTEM}\n${text}`);
    await chat.compaction.flush();

    const told = { itemsRemoved: 20, itemsUnsummarized: 4, warnings: ['unsummarized_content'] };
    expect(chat.records).toMatchObject(shown === 16 ? [told] : []);
  },
);

test("a summary behind all the user's messages, and in front of reminders", async () => {
  const chat = await agent();
  const date = user('Today is the second of January, in the time zone of the client.');
  chat.list.push(date);
  await chat.turns(6);
  const { text } = await chat.notes([...chat.list, user('Write a handoff.')], SYSTEM);
  const asked = chat.list.slice(1).filter(({ kind }) => kind === 'user');
  chat.list = [...asked, user(text), user('Go on with the work.'), user(prose(70, 10))];
  await chat.send([...chat.list, date], { system: SYSTEM, offersTools: true });
  await chat.compaction.flush();

  expect(chat.records).toMatchObject([{ strategy: 'summarize', removed: { assistant_message: 6, user_message: 0 } }]);
});

test.each([true, false])(
  "the arguments of a call are a summary, unless they are a sub-agent's task: %s",
  async (isOwn) => {
    const chat = await agent();
    await chat.turns(4);
    const notes = prose(900, 60);
    const call = { system: SYSTEM, offersTools: true };
    const { received } = await chat.send([...chat.list, user('Hand this over.')], { ...call, answer: lookUp(notes) });
    chat.list = isOwn ? [user(`Progress:\n${notes}`), ...chat.list.slice(-2)] : [user(notes)];
    await chat.turns(2);
    await chat.compaction.flush();

    const told = { strategy: 'summarize', itemsRemoved: 6, summarizerInputTokens: received.usage.inputTokens };
    expect(chat.records).toMatchObject(isOwn ? [told] : []);
  },
);

test('notes that are added to those in the instructions remove none of them', async () => {
  const chat = await agent();
  let system = SYSTEM;
  await chat.turns(1);
  for (let round = 0; round < 2; round++) {
    await chat.turns(3, system);
    system += `\n${(await chat.notes([user(asText(chat.list.splice(0, 6)))])).text}`;
  }
  await chat.turns(1, system);
  await chat.compaction.flush();

  expect(chat.records).toMatchObject(Array(2).fill({ itemsRemoved: 6, warnings: [] }));
});

test('a summary in the instructions that is written anew while every message stays', async () => {
  const chat = await agent({ pinned: [RULE] });
  await chat.turns(4);
  const first = await chat.notes([user(asText(chat.list.splice(0, 4)))]);
  await chat.turns(1, `${SYSTEM}\n${RULE} ${first.text}`);
  const second = await chat.notes([user(`Improve these notes:\n${first.text}`)]);
  await chat.turns(2, `${SYSTEM}\n${second.text}`);
  await chat.compaction.flush();

  expect(chat.records).toMatchObject([
    { itemsRemoved: 4, summarizerInputTokens: first.tokens, warnings: [] },
    { itemsRemoved: 1, removed: { summary: 1 }, summarizerInputTokens: second.tokens, lostPins: [RULE] },
  ]);
});

test('a profile beside that summary, which is written anew from the latest turn, is none', async () => {
  const chat = await agent();
  await chat.turns(4);
  let profile = await chat.notes([user(asText(chat.list))], 'You keep a profile.');
  const summary = await chat.notes([user(asText(chat.list.splice(0, 4)))]);
  for (let turn = 0; turn < 3; turn++) {
    await chat.turns(1, `${SYSTEM}\n${summary.text}\n${profile.text}`);
    profile = await chat.notes([user(`${profile.text}\n${asText(chat.list.slice(-2))}`)], 'You keep a profile.');
  }
  await chat.compaction.flush();

  expect(chat.records).toMatchObject([{ itemsRemoved: 4 }]);
});

test.each([true, false])('the last summary need not be shown beside all that it stood for: %s', async (isShownAll) => {
  const chat = await agent();
  const originals: Message[] = [];
  for (let round = 0; round < 3; round++) {
    await chat.turns(3);
    const old = chat.list.slice(Math.sign(round), -2);
    originals.push(...old);
    const { text } = await chat.notes([user(asText(isShownAll ? originals : [...originals.slice(0, 2), ...old]))]);
    chat.list = [user(text), ...chat.list.slice(-2)];
  }
  await chat.turns(1);
  await chat.compaction.flush();

  const later = isShownAll ? [] : ['unsummarized_content'];
  expect(chat.records.map(({ warnings }) => warnings)).toEqual([[], later, later]);
});

test("replies that are retold in the user's message are kept, and are not the user's words", async () => {
  const { dir, archive } = scratch();
  const { compaction, records } = instrument({ archive });
  const replyTo = (number: number) => prose(100 + number, 25);
  const server = await startModelServer(({ number }) => replyTo(number));
  const send = async (messages: object[]) => {
    const body = JSON.stringify({ model: 'main', system: SYSTEM, messages });
    await (await fetch(`${server.url}/v1/messages`, { method: 'POST', body })).arrayBuffer();
  };
  const said = (...texts: string[]) => ({ role: 'user', content: texts.map((text) => ({ type: 'text', text })) });
  const answer = (number: number) => ({ role: 'assistant', content: replyTo(number) });
  const notice = (number: number) => `<SYSTEM_NOTICE>\nYour recent responses:\n${replyTo(number)}</SYSTEM_NOTICE>`;
  const [one, two, three, four, five, six, seven] = [RULE, ...[2, 3, 4, 5, 6, 7].map((seed) => prose(seed, 10))];

  const head = [said(one), answer(1)];
  await send([said(one)]);
  await send([...head, said(two)]);
  await send([...head, said(two), answer(2), said(three)]);
  await send([...head, said(two), answer(2), said(three), answer(3), said(four)]);
  const folded = [...head, said(two, three, notice(3), four, notice(4), five)];
  await send(folded);
  await send([...folded, answer(5), said(six)]);
  await send([said(six), answer(6), said(seven)]);
  await compaction.flush();
  await server.close();

  expect(records).toMatchObject([
    { strategy: 'truncate', itemsRemoved: 1, removed: { assistant_message: 1 } },
    { strategy: 'truncate', itemsRemoved: 4, previousId: records[0].id },
  ]);
  const [{ lost }] = JSON.parse((await runCli(['lost', '--dir', dir, '--all', '--json'])).stdout).conversations;
  const typed = [one, two, three, four, five].join(' ');
  expect(lost[0].text).toBe(RULE);
  expect(lost.filter(({ text }) => !typed.includes(text))).toEqual([]);
});
