// The same window over each way of sending, against a real server.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { setImmediate, setTimeout } from 'node:timers/promises';
import * as zlib from 'node:zlib';
import axios from 'axios';
import got from 'got';
import nodeFetch from 'node-fetch';
import * as openaiSdk from 'openai';
import * as undici from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Observer } from '../../../src/observer/observer.js';
import { prose } from '../../harm/chat.js';
import { exported, instrument } from '../../support/telemetry.js';

/** Taken before it is wrapped, as a library that loads early does. It runs on Node's own copy of undici. */
const earlyFetch = globalThis.fetch;
const PACKS = {
  identity: (bytes) => bytes,
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
};

async function serve(encoding = 'identity', answer?: (outgoing) => void) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const bytes = await buffer(incoming);
    requests.push(JSON.parse(String(incoming.headers['content-encoding'] ? zlib.gunzipSync(bytes) : bytes)));
    if (answer) return answer(outgoing);
    const choices = [
      { message: { role: 'assistant', content: prose(100 + requests.length, 12) }, finish_reason: 'stop' },
    ];
    const body = PACKS[encoding](
      Buffer.from(JSON.stringify({ choices, usage: { prompt_tokens: 10 * requests.length } })),
    );
    outgoing
      .writeHead(200, { 'content-type': 'application/json', 'content-encoding': encoding })
      .write(body.subarray(0, 20));
    outgoing.end(body.subarray(20));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}/v1/chat/completions` };
}

const post = (body) => ({ method: 'POST' as const, body: JSON.stringify(body) });
const overFetch = (send) => async (url, body) => (await send(url, post(body))).json();
const overClient = (options) => (url, body) =>
  new openaiSdk.OpenAI({
    baseURL: url.replace(/\/chat.*/, ''),
    apiKey: 'dummy',
    maxRetries: 0,
    ...options,
  }).chat.completions.create(body);

const DECOMPRESSING = {
  'the global fetch': overFetch((...args) => fetch(...args)),
  'a fetch that was taken before us': overFetch(earlyFetch),
  'undici’s fetch': overFetch(undici.fetch),
  'node-fetch': overFetch(nodeFetch),
  axios: async (url, body) => (await axios.post(url, body, { proxy: false })).data,
  got: (url, json) => got.post(url, { json, retry: { limit: 0 } }).json(),
};
const TRANSPORTS = {
  ...DECOMPRESSING,
  'undici’s request': async (url, body) => (await undici.request(url, post(body))).body.json(),
  'a Blob': async (url, body) => (await fetch(url, { method: 'POST', body: new Blob([JSON.stringify(body)]) })).json(),
  'a stream': async (url, body) =>
    (await fetch(url, { method: 'POST', body: new Response(JSON.stringify(body)).body, duplex: 'half' })).json(),
  async 'node:http, in pieces'(url, body) {
    const bytes = Buffer.from(JSON.stringify(body));
    const sent = request(url, { method: 'POST' });
    sent.write(bytes.subarray(0, 30).toString('hex'), 'hex');
    await setImmediate();
    const [response] = await once(sent.end(bytes.subarray(30)), 'response');
    return JSON.parse(await text(response));
  },
};

async function expectWindow(send, { url, requests }, { compaction, records } = instrument()) {
  const history = [];
  for (let turn = 0; turn < 6; turn++) {
    history.push({ role: 'user', content: `${prose(turn, 8)} 東京` });
    const messages = compaction.setOwner(history.slice(-5), 'trip');
    history.push((await send(url, { model: 'm', messages })).choices[0].message);
  }
  await compaction.flush();

  expect(requests.map(({ messages }) => messages.length)).toEqual([1, 3, 5, 5, 5, 5]);
  expect(records).toMatchObject(
    [undefined, 1, 1].map((calls) => ({
      conversationId: 'trip',
      itemsRemoved: 2,
      ...(calls && { callsSincePrevious: calls }),
    })),
  );
  expect(exported.events('next_call').map((event) => event.next_input_tokens)).toEqual([40, 50, 60]);
}

test.each(Object.entries(TRANSPORTS))('a window is seen over %s', async (_, send) => expectWindow(send, await serve()));

describe.each(['gzip', 'deflate', 'br'])('with replies in %s', (encoding) => {
  test.each(Object.entries(DECOMPRESSING))('over %s', async (_, send) => expectWindow(send, await serve(encoding)));
});

test.each([
  ['the global fetch', (...args) => fetch(...args)],
  ['undici’s fetch', undici.fetch],
  ['node-fetch', nodeFetch],
])('a compressed request is read over %s', async (_, send) => {
  const packed = (url, { body }) =>
    send(url, { method: 'POST', body: zlib.gzipSync(body), headers: { 'Content-Encoding': 'gzip' } });
  await expectWindow(overFetch(packed), await serve());
});

test('a global fetch that is replaced after us is still seen', async () => {
  const watched = instrument();
  vi.stubGlobal('fetch', undici.fetch);
  onTestFinished(() => void vi.unstubAllGlobals());
  await expectWindow(TRANSPORTS['the global fetch'], await serve(), watched);
});

test.each([
  ['the global fetch', undefined],
  ['undici’s fetch', undici.fetch],
  ['node-fetch', nodeFetch],
])('a call that a client and %s both see is one call, and is read once', async (_, send) => {
  const watched = instrument();
  watched.compaction.manuallyInstrument(openaiSdk);
  const reads = vi.spyOn(Observer.prototype, 'modelCall');
  onTestFinished(() => reads.mockRestore());
  await expectWindow(overClient({ fetch: send }), await serve(), watched);

  expect(reads).toHaveBeenCalledTimes(6);
});

test.each(Object.entries(TRANSPORTS))('a request that is too long is an overflow over %s', async (_, send) => {
  instrument();
  const error = { message: 'prompt is too long: 9 tokens > 8 maximum' };
  const { url } = await serve('identity', (outgoing) => outgoing.writeHead(400).end(JSON.stringify({ error })));
  await send(url, { model: 'm', messages: [{ role: 'user', content: 'Hello' }] }).catch(() => {});

  expect(exported.events('overflow')).toMatchObject([{ overflow_tokens: 9, context_limit: 8 }]);
});

test('nothing is seen once it is off', async () => {
  const { compaction } = instrument();
  const reads = vi.spyOn(Observer.prototype, 'modelCall');
  onTestFinished(() => reads.mockRestore());
  compaction.disable();
  const { url } = await serve();
  for (const send of Object.values(TRANSPORTS)) await send(url, { model: 'm', messages: [] });

  expect(reads).not.toHaveBeenCalled();
});

test('an upload in a Request is read no further than the server takes it', async () => {
  instrument();
  const server = createServer(() => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const abort = new AbortController();
  onTestFinished(() => server.close().closeAllConnections());
  let pulled = 0;
  const body = new ReadableStream({
    async pull(controller) {
      await setImmediate();
      if (++pulled > 480) controller.close();
      else controller.enqueue(new Uint8Array(2 ** 16).fill(97));
    },
  });
  const url = `http://127.0.0.1:${server.address().port}/v1/chat/completions`;
  const sent = fetch(new Request(url, { method: 'POST', body, duplex: 'half', signal: abort.signal })).catch(() => {});
  for (let before = -1; before !== pulled || pulled < 3; await setTimeout(100)) before = pulled;
  abort.abort();
  await sent;

  expect(pulled).toBeLessThan(400);
});
