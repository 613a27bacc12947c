// A request leaves before it is read. That changes when the work is done, and nothing that it finds.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import * as ai from 'ai';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { lookUp, lossBetween, type Message, resultOf, startApp, user } from './app.js';

const chat = (...texts: string[]) =>
  texts.map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content })) as never[];

async function ask(server, messages) {
  const body = JSON.stringify({ model: 'main', messages });
  const response = await fetch(`${server.url}/0/v1/chat/completions`, { method: 'POST', body });
  return (await response.json()).choices[0].message;
}

/** A model that never answers, with the telemetry of an app whose tokenizer notes when it is called. */
async function silentModel() {
  const log: string[] = [];
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const below = globalThis.fetch;
  globalThis.fetch = (...args) => log.push('sent') && below(...args);
  onTestFinished(() => void Object.assign(globalThis, { fetch: below }));
  const telemetry = instrument({ countTokens: () => log.push('read') });
  telemetry.compaction.manuallyInstrument({ OpenAI });
  return { ...telemetry, log, url: `http://127.0.0.1:${server.address().port}/v1` };
}

test.each([
  ['fetch', (url, body) => fetch(`${url}/chat/completions`, { method: 'POST', body: JSON.stringify(body) })],
  ['a client', (baseURL, body) => new OpenAI({ baseURL, apiKey: 'none', maxRetries: 0 }).chat.completions.create(body)],
])('a request over %s is read after it is sent, though no reply comes', async (_, send) => {
  const { log, url } = await silentModel();
  send(url, { model: 'main', messages: chat('Hello') }).catch(() => {});
  await expect.poll(() => log).toEqual(['sent', 'read']);
});

test('what an SDK trims for one request is counted after that is sent', async () => {
  const { compaction, log, records, url } = await silentModel();
  const { generateText } = compaction.manuallyInstrument(ai);
  const model = createOpenAI({ baseURL: url, apiKey: 'none' }).chat('main');
  const prepareStep = ({ messages }) => ({ messages: messages.slice(2) });
  generateText({ model, messages: chat('Hello', 'Hi', 'Go on'), prepareStep, maxRetries: 0 }).catch(() => {});

  await expect.poll(() => records).toMatchObject([{ effect: 'transient', itemsRemoved: 2 }]);
  expect(log[0]).toBe('sent');
});

test('a flush does not miss the request that has just left', async () => {
  const { compaction, log, url } = await silentModel();
  const body = JSON.stringify({ model: 'main', messages: chat('Goodbye') });
  fetch(`${url}/chat/completions`, { method: 'POST', body }).catch(() => {});
  await compaction.flush();
  expect(log).toEqual(['sent', 'read']);
});

test('a request that is too large to copy is said to go unread, and as one string it is read', async () => {
  const { compaction, log, url } = await silentModel();
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const text = JSON.stringify({ model: 'main', messages: chat('Large'), padding: ' '.repeat(33 * 2 ** 20) });
  for (const body of [Buffer.from(text), text]) {
    fetch(`${url}/chat/completions`, { method: 'POST', body }).catch(() => {});
    await compaction.flush();
  }
  expect(log).toEqual(['sent', 'sent', 'read']);
  expect(warn.mock.calls).toMatchObject([[expect.stringContaining('over 32 MB was not read'), {}]]);
});

test('requests that leave together keep the owners that were on the stack', async () => {
  const { compaction, records } = instrument();
  const app = await startApp();
  const lists: Message[][] = [[], []];
  for (let turn = 0; turn < 4; turn++) {
    const sent = lists.map((list, index) => {
      list.push(user(prose(10 * turn + index, 12)));
      if (turn === 3) list.splice(0, 2);
      const answer = prose(100 + 10 * turn + index, 12);
      return compaction.withConversation({ id: `c${index}`, userId: `u${index}` }, () => app.send(list, { answer }));
    });
    for (const [index, { reply }] of (await Promise.all(sent)).entries()) lists[index].push(reply);
  }
  await compaction.flush();
  expect(records).toMatchObject([0, 1].map((index) => ({ conversationId: `c${index}`, userId: `u${index}` })));
});

test.each(['chat', 'responses', 'anthropic', 'gemini', 'bedrock'] as const)(
  'a long window over %s, of which most is never parsed again, has the counts, identifiers and pins of a short one',
  async (api) => {
    // The first is only in the third question, and the second in the fourth and in a later result.
    const { compaction, records } = instrument({ pinned: ['ORD-5002', /ORD-5003/] });
    const app = await startApp({ api, system: 'You look things up.' });
    let list: Message[] = [];
    let earlier: Awaited<ReturnType<typeof app.send>>;
    const expected = [];
    async function send(answer, lost?: number) {
      const sent = await app.send(list, { answer });
      const loss = earlier && lossBetween(earlier, sent.received);
      if (loss) expected.push({ ...loss, identifiersLost: lost });
      earlier = sent;
      list.push(sent.reply);
      return sent.reply;
    }
    for (let turn = 0; turn < 30; turn++) {
      if (turn >= 20) list = list.slice(4);
      list.push(user(`About ORD-${5000 + turn}: ${prose(turn, 12)}`));
      // A result ten turns on names each odd order again, in the middle of the window.
      const call = await send(lookUp(prose(100 + turn, 4)), turn % 2 ? 0 : 1);
      const again = turn % 2 ? `ORD-${4990 + turn}` : '';
      list.push({ ...resultOf(call), text: `${prose(200 + turn, 700)} → ${again}` });
      await send(prose(300 + turn, 20));
    }
    await compaction.flush();
    expect(expected).toHaveLength(10);
    expect(records).toMatchObject(expected);
    expect(records.map(({ lostPins = [] }) => lostPins.join())).toEqual(
      expected.map((_, at) => (at === 2 ? 'ORD-5002' : '')),
    );
  },
);

test('a long window of a client finds the identifiers and pins that its middle still has', async () => {
  const { compaction, records } = instrument({ pinned: ['ORD-5002', 'ORD-5003'] });
  compaction.manuallyInstrument({ OpenAI });
  const { server } = await startApp();
  const client = new OpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none' });
  const messages = [];
  for (let turn = 0; turn < 66; turn++) {
    if (turn >= 60) messages.splice(0, 2);
    const again = turn % 2 && turn > 30 ? `and ORD-${4970 + turn}` : '';
    messages.push({ role: 'user', content: `About ORD-${5000 + turn} ${again}: ${prose(turn, 12)}` });
    messages.push((await client.chat.completions.create({ model: 'main', messages })).choices[0].message);
  }
  await compaction.flush();
  expect(records.map(({ identifiersLost }) => identifiersLost)).toEqual([1, 0, 1, 0, 1, 0]);
  expect(records.map(({ lostPins = [] }) => lostPins.join())).toEqual(['', '', 'ORD-5002', '', '', '']);
});

/** Each gives the function that sends a list, and gives the reply as a message. */
const CLIENTS = {
  openai(url, fetch, wrap) {
    const client = new OpenAI({ baseURL: `${url}/0/v1`, apiKey: 'none', fetch });
    wrap(client);
    return async (messages) => (await client.chat.completions.create({ model: 'main', messages })).choices[0].message;
  },
  anthropic(url, fetch, wrap) {
    const client = new Anthropic({ baseURL: `${url}/0`, apiKey: 'none', fetch });
    wrap(client);
    return async (messages) => {
      const { role, content } = await client.beta.messages.create({ model: 'main', max_tokens: 9, messages });
      return { role, content };
    };
  },
};

function copyingList(client) {
  const build = client.buildRequest.bind(client);
  client.buildRequest = (options, ...rest) =>
    build({ ...options, body: { ...options.body, messages: [...options.body.messages] } }, ...rest);
}

async function clientApp(sdk, earlierTurns, wrap = (_client) => {}) {
  const telemetry = instrument();
  telemetry.compaction.manuallyInstrument({ OpenAI });
  telemetry.compaction.manuallyInstrument(Anthropic);
  const { server } = await startApp();
  const app = { ...telemetry, server, whenSent() {}, messages: [] };
  const fetch = (...args) => {
    app.whenSent();
    return globalThis.fetch(...args);
  };
  const send = CLIENTS[sdk](server.url, fetch, wrap);
  app.messages = chat(...Array.from({ length: 2 * earlierTurns }, (_, at) => prose(1000 + at, 120)));
  let turns = 0;
  /** `afterCall` runs before the client has made its JSON. */
  async function turn(afterCall = () => {}) {
    app.messages.push({ role: 'user', content: prose(turns++, 12) });
    const reply = send(app.messages);
    afterCall();
    app.messages.push(await reply);
  }
  for (let count = 0; count < 4; count++) await turn();
  return Object.assign(app, { turn });
}

describe.each(Object.keys(CLIENTS))('the client of %s', (sdk) => {
  test.each([
    ['a short list', 0, undefined],
    ['a long list', 50, undefined],
    ['a long list that a wrapper copies', 50, copyingList],
  ])('what the app does to %s just after the send is no part of the request', async (_, earlierTurns, wrap) => {
    const app = await clientApp(sdk, earlierTurns, wrap);
    const edited = app.messages.at(-6);
    app.whenSent = () => void Object.assign(edited, { content: '[cleared]' });
    await app.turn();
    await app.compaction.flush();
    expect(edited.content).toBe('[cleared]');
    expect(JSON.stringify(app.server.requests.at(-1))).not.toContain('[cleared]');
    expect(app.records).toEqual([]);
  });

  test('a long list is read as it was sent, with what the app cut from it straight after the call', async () => {
    const app = await clientApp(sdk, 50);
    await app.turn(() => app.messages.splice(0, 6));
    await app.compaction.flush();
    const [before, after] = app.server.requests.slice(-2).map(({ body }) => body.messages.length);
    expect(app.records).toMatchObject([{ itemsBefore: before + 2, itemsAfter: after, itemsRemoved: 6 }]);
  });
});

test('a message is read as its JSON has it, in a short list or a long one, and while a token is fetched', async () => {
  class Clipped {
    constructor(readonly text: string) {}
    toJSON = () => ({ role: 'user', content: this.text.slice(0, 80) });
  }
  const { compaction, records } = instrument();
  compaction.manuallyInstrument({ OpenAI });
  const { server } = await startApp();
  const messages = [];
  const apiKey = async () => (messages.length % 5 ? 'none' : setTimeout(20, 'none'));
  const client = new OpenAI({ baseURL: `${server.url}/0/v1`, apiKey });
  for (let turn = 0; turn < 40; turn++) {
    if (turn === 39) messages.splice(0, 20);
    messages.push(new Clipped(prose(turn, 40)));
    messages.push((await client.chat.completions.create({ model: 'main', messages })).choices[0].message);
  }
  await compaction.flush();
  expect(records).toMatchObject([{ itemsBefore: 79, itemsRemoved: 20, itemsModified: 0 }]);
});

test('calls to two APIs with one long list are each read from their own request', async () => {
  const { compaction, records } = instrument();
  compaction.manuallyInstrument({ OpenAI });
  const { server } = await startApp();
  const client = new OpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none' });
  const list = chat(...Array.from({ length: 100 }, (_, at) => prose(1000 + at, 120)));
  for (let turn = 0; turn < 5; turn++) {
    if (turn === 3) list.splice(0, 20);
    list.push({ role: 'user', content: prose(turn, 12) });
    const [, { output_text: content }] = await Promise.all([
      client.chat.completions.create({ model: 'titles', messages: list }),
      client.responses.create({ model: 'main', instructions: 'You plan trips.', input: list }),
    ]);
    list.push({ role: 'assistant', content });
  }
  await compaction.flush();
  expect(records).toMatchObject([{ itemsBefore: 107, itemsRemoved: 20 }]);
});

test('a request is one call where a gateway in the process takes its time, and then hands it to a client', async () => {
  const { server } = await startApp();
  const below = globalThis.fetch;
  const client = new OpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none', fetch: below });
  globalThis.fetch = async (_, { body }) => {
    await setTimeout(10);
    return Response.json(await client.chat.completions.create(JSON.parse(body)));
  };
  onTestFinished(() => void Object.assign(globalThis, { fetch: below }));
  const { compaction, records } = instrument();
  compaction.manuallyInstrument({ OpenAI });
  const messages = [];
  for (let turn = 0; turn < 7; turn++) {
    if (turn === 4) messages.splice(0, 4);
    messages.push({ role: 'user', content: prose(turn, 12) });
    messages.push(await ask(server, messages));
  }
  await compaction.flush();
  expect(records).toMatchObject([{ strategy: 'truncate', itemsRemoved: 4 }]);
});

test.each(['after', 'just before'])('a guest who asks the same %s a user is not taken for that user', async (when) => {
  const asked = [];
  const { compaction } = instrument({ pinned: (id) => asked.push(id) && [] });
  compaction.manuallyInstrument({ OpenAI });
  const { server } = await startApp();
  const client = new OpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none' });
  const suggested = () => ({ role: 'user', content: 'What is the status of my latest order?' });
  const messages = compaction.setOwner([], { id: 'chat', userId: 'alice' });
  if (when === 'after') {
    messages.push(suggested());
    messages.push((await client.chat.completions.create({ model: 'main', messages })).choices[0].message);
    expect(asked.splice(0)).toContain('chat');
  }
  const answered = ask(server, [suggested()]);
  if (when === 'just before') messages.push(suggested());
  await answered;
  await compaction.flush();
  expect(new Set(asked)).toEqual(new Set([undefined]));
});

test('a pin that the app adds to an earlier message is missed when that goes', async () => {
  const pin = 'Never deploy on Fridays without approval';
  const { compaction, records } = instrument({ pinned: [pin] });
  const app = await startApp();
  const list: Message[] = [];
  for (let turn = 0; turn < 10; turn++) {
    if (turn === 4) list[2].text += ` ${pin}.`;
    if (turn === 7) list.splice(0, 6);
    list.push(user(prose(turn, 12)));
    list.push((await app.send(list, { answer: prose(100 + turn, 12) })).reply);
  }
  await compaction.flush();
  expect(records).toMatchObject([{ lostPins: [pin] }]);
});
