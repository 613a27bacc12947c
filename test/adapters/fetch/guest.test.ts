import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { watchFetch } from '../../../instrumentations/fetch/index.js';
import { CHAT, delta, NOWHERE, post, QUESTION, said, serve, source, sse, watch } from './harness.js';

const CHUNKS = [...sse(delta({ content: 'Grü' }), delta({ content: 'ße' }), delta({}, 'stop')), 'data: [DONE]\n\n'];
const shown = (chunk) => (typeof chunk === 'string' ? chunk : Buffer.from(chunk ?? '').toString());
const sink = (see, write = (chunk) => see(shown(chunk))) =>
  new WritableStream({ write, close: () => see('closed'), abort: (reason) => see(`aborted ${reason}`) });

async function iterate(stream, see) {
  for await (const chunk of stream) see(shown(chunk));
}

type Use = (response: Response, see: (value: unknown) => void) => Promise<unknown>;

const READ_WHOLE: Record<string, Use> = {
  text: (response) => response.text(),
  json: (response) => response.json(),
  arrayBuffer: async (response) => shown(await response.arrayBuffer()),
  blob: async (response) => (await response.blob()).text(),
  'a new Response': (response) => new Response(response.body, response).text(),
  iteration: ({ body }, see) => iterate(body, see),
  'a Node stream': async ({ body }) => shown(Buffer.concat(await Readable.fromWeb(body as never).toArray())),
  async 'a BYOB reader'({ body }, see) {
    const reader = body.getReader({ mode: 'byob' });
    see(await reader.read(new Uint8Array(0)).catch(String));
    for (let step: ReadableStreamReadResult<Uint8Array>; !step?.done; see(shown(step.value)))
      step = await reader.read(new Uint8Array(7));
  },
  async 'a reader that is released with a read pending'({ body }, see) {
    const reader = body.getReader();
    const pending = reader.read();
    reader.releaseLock();
    see(await pending.catch(String));
    await iterate(body, see);
  },
  async 'a loop that is taken up again'({ body }, see) {
    for await (const _ of body.values({ preventCancel: true })) break;
    await iterate(body, see);
  },
  async pipeTo(response, see) {
    const piping = response.body.pipeTo(sink(see));
    see([response.body.locked, response.bodyUsed]);
    await piping;
  },
  pipeThrough: ({ body }, see) => iterate(body.pipeThrough(new TextDecoderStream()), see),
  async 'a pipe after one that was refused'({ body }, see) {
    see(await body.pipeTo({} as never).catch((error) => error.code));
    await body.pipeTo(sink(see));
  },
  async 'a clone and then itself'(response, see) {
    see(await response.clone().text());
    return response.text();
  },
  async 'one branch after the other is cancelled'({ body }, see) {
    const [one, other] = body.tee();
    one.cancel().catch(() => {});
    await iterate(other, see);
  },
};

const LEAVE: Record<string, Use> = {
  async 'a reader'({ body }) {
    const reader = body.getReader();
    await reader.read();
    return reader.cancel('enough');
  },
  async 'a loop'({ body }) {
    for await (const _ of body) break;
  },
  async 'both branches'({ body }) {
    const readers = body.tee().map((branch) => branch.getReader());
    await readers[0].read();
    await Promise.all(readers.map((reader) => reader.cancel('enough')));
  },
  'a destination that fails': ({ body }, see) => body.pipeTo(sink(see, () => Promise.reject(new Error('full')))),
  'a pipe that is aborted'({ body }, see) {
    const stop = new AbortController();
    return body.pipeTo(
      sink(see, () => stop.abort('enough')),
      { signal: stop.signal },
    );
  },
};

/** All that the host and the server could see. */
async function play(use: Use, chunks, isWatched: boolean) {
  const { log, fetch: below } = source(chunks);
  const { calls } = isWatched ? watch(below) : { calls: [] };
  const response = await (isWatched ? fetch(CHAT, post()) : below());
  await setImmediate();
  const seen: unknown[] = [[...log], response.bodyUsed, response.body.locked, Object.keys(response.body)];
  seen.push(await use(response, (value) => void seen.push(value)).catch(String));
  await setImmediate();
  return { calls, visible: { seen, log, used: response.bodyUsed, locked: response.body.locked } };
}

async function compare(use: Use, chunks) {
  const bare = await play(use, chunks, false);
  const { visible, calls } = await play(use, chunks, true);
  expect(visible).toEqual(bare.visible);
  expect(calls).toHaveLength(1);
  return calls[0];
}

describe('the host cannot tell that its response is watched', () => {
  test.each(Object.entries(READ_WHOLE))('read by %s', async (_, use) => {
    const { endings, reply } = await compare(use, CHUNKS);
    expect([endings, said(reply.output), reply.ending]).toEqual([['replied'], ['Grüße'], 'complete']);
  });

  test.each(Object.entries(READ_WHOLE))('cut off while read by %s', async (_, use) => {
    const { endings } = await compare(use, [CHUNKS[0], CHUNKS[1], new TypeError('terminated')]);
    expect(endings).toEqual(['failed']);
  });

  test.each(Object.entries(LEAVE))('left by %s', async (_, use) => {
    const { endings, reply } = await compare(use, CHUNKS);
    expect([endings, said(reply.output), reply.ending]).toEqual([['replied'], ['Grü'], undefined]);
  });

  test.each<[string, Use]>([
    ['cancelled unread', ({ body }) => body.cancel('enough')],
    ['piped with preventCancel', ({ body }, see) => body.pipeTo(sink(see), { preventCancel: true })],
    ['piped under a spent signal', ({ body }, see) => body.pipeTo(sink(see), { signal: AbortSignal.abort('no') })],
  ])('%s, its reply is unknown', async (_, use) => {
    const { endings, reply } = await compare(use, CHUNKS);
    expect([endings, reply]).toEqual([['replied'], {}]);
  });

  test('a full destination holds the source back', async () => {
    const stall: Use = async ({ body }, see) => void body.pipeTo(sink(see, () => new Promise(() => {})));
    expect((await compare(stall, CHUNKS)).endings).toEqual([]);
  });
});

test('the reply is told before the host has its last event', async () => {
  const { calls } = watch(source(CHUNKS).fetch);
  const told = [];
  for await (const _ of (await fetch(CHAT, post())).body) told.push(calls[0].endings.length);
  expect(told).toEqual([0, 0, 0, 1]);
});

test('a real response is the very one that fetch gave, and an abort reaches its reader', async () => {
  const server = await serve();
  const real = vi.fn(globalThis.fetch);
  const { calls } = watch(real);
  const url = `${server.url}/v1/chat/completions`;
  const response = await fetch(new URL(url), post());
  expect(response).toBe(await real.mock.results[0].value);
  expect([response.url, response.type, (await response.json()).model]).toEqual([url, 'basic', 'small']);

  await expect(fetch(url, { ...post(), signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
  expect(calls.map(({ endings }) => endings)).toEqual([['replied'], ['failed']]);
});

test.each<[string, (url: string) => Parameters<typeof fetch>]>([
  ['bytes', (url) => [url, { method: 'post', body: Buffer.from(post().body) }]],
  ['an ArrayBuffer', (url) => [url, { method: 'POST', body: new TextEncoder().encode(post().body).buffer }]],
  ['a Request', (url) => [new Request(url, post())]],
  ['a Request whose body is replaced', (url) => [new Request(url, post({})), { body: post().body }]],
  [
    'a Request with a stream',
    (url) => [new Request(url, { method: 'POST', body: new Response(post().body).body, duplex: 'half' } as never)],
  ],
])('a body given as %s is read, and arrives whole', async (_, argumentsFor) => {
  const server = await serve();
  const { calls } = watch();
  await (await fetch(...argumentsFor(`${server.url}/chat/completions`))).json();
  expect(server.requests[0].body).toEqual(QUESTION);
  expect(calls.map(({ request, reply }) => [said(request.history), said(reply.output)])).toEqual([
    [['Hello'], ['Answer 1.']],
  ]);
});

test.each<[string, RequestInit]>([
  [CHAT, { method: 'GET' }],
  ...[
    '/v1/embeddings',
    '/v1/messages/count_tokens',
    '/v1/messages/batches',
    '/v1/responses/input_tokens',
    '/v1beta/models/small:countTokens',
    '/publishers/anthropic/models/count-tokens:rawPredict',
    '/search?next=/chat/completions',
  ].map((path): [string, RequestInit] => [NOWHERE + path, post()]),
])('%s passes untouched', async (url, init) => {
  const promised = Promise.resolve(new Response('{}'));
  const { calls } = watch(() => promised);
  expect(fetch(url, init)).toBe(promised);
  expect(calls).toEqual([]);
});

test('a call that is reported further out is not parsed, and its response is left alone', async () => {
  const promised = Promise.resolve(new Response('{}'));
  const { calls } = watch(() => promised, { isInner: true });
  const init = post();
  const parse = vi.spyOn(JSON, 'parse');
  const result = fetch(CHAT, init);
  const parses = parse.mock.calls.length;
  parse.mockRestore();
  expect([parses, calls.length]).toEqual([0, 0]);
  expect(result).toBe(promised);
});

test('nothing is watched while the instrumentation is off', async () => {
  const { calls, patcher } = watch(source(CHUNKS).fetch);
  patcher.setActive(false);
  expect(await (await fetch(CHAT, post())).text()).toBe(CHUNKS.join(''));
  expect(calls).toEqual([]);
});

test('fetch is watched again after `next dev` has put its own back', async () => {
  const { fetch: found } = source(CHUNKS);
  const { calls } = watch(found);
  globalThis.fetch = found;
  globalThis[Symbol.for('next-patch')] = false;
  await (await fetch(CHAT, post())).text();
  expect([calls.length, globalThis[Symbol.for('next-patch')]]).toEqual([1, false]);
});

test('an endless reply is given up', async () => {
  const chunk = Buffer.alloc(2 ** 20, 'a');
  const { calls } = watch(source(['{"a":"', ...Array(33).fill(chunk)]).fetch);
  expect((await (await fetch(CHAT, post())).arrayBuffer()).byteLength).toBe(33 * 2 ** 20 + 6);
  expect(calls).toMatchObject([{ endings: ['replied'], reply: {} }]);
});

describe('beside a wrapper that remakes the request and keeps a copy of the response', () => {
  const caching = (below) =>
    Object.assign(
      async (input, init) => {
        const response = await below(new Request(input, init));
        const [given, kept] = response.body.tee();
        void new Response(kept).arrayBuffer();
        return new Response(given, response);
      },
      { isCaching: true },
    );

  test.each(['below us', 'above us', 'between two of ours'])('%s, a call is one call', async (place) => {
    const server = await serve();
    const { calls, kit } = watch(place === 'below us' ? caching(fetch) : fetch);
    if (place !== 'below us') globalThis.fetch = caching(fetch);
    if (place !== 'above us') watchFetch(kit);
    expect(fetch).toHaveProperty('isCaching', true);

    const response = await fetch(`${server.url}/chat/completions`, post({ ...QUESTION, stream: true }));
    expect(await response.text()).toContain('[DONE]');
    expect(calls.map(({ endings, reply }) => [endings, said(reply.output)])).toEqual([[['replied'], ['Answer 1.']]]);
  });
});
