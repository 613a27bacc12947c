import { once } from 'node:events';
import { APIPromise } from '@anthropic-ai/sdk';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { compactionBlock } from '../../../examples/support/scripted-anthropic.js';
import { exported } from '../../support/telemetry.js';
import { answer, COMPACT, connect, drain, editing, request, summaryThenAnswer, user, watched } from './harness.js';

const streamed = (messages, body) => messages.create({ ...body, stream: true });

async function leaveAt(stream, type: string) {
  for await (const event of stream) if (event.type === type) break;
  return stream.controller.signal.aborted;
}

const refuse = (status: number) => {
  throw Object.assign(new Error('No.'), { status });
};

/** What the host does; the outcomes at a threshold and on demand; how the server departs from a good reply. */
const USES = [
  ['withResponse()', async (api, body) => (await api.create(body).withResponse()).data, ['applied'], ['applied']],
  ['asResponse()', async (api, body) => (await api.create(body).asResponse()).json(), [], ['applied']],
  ['parse()', (api, body) => api.parse(body), ['applied'], ['applied']],
  ['stream()', (api, body) => drain(api.stream(body)), ['applied'], ['applied']],
  ['tee()', async (api, body) => Promise.all((await streamed(api, body)).tee().map(drain)), ['applied'], ['applied']],
  ['a raw stream', async (api, body) => (await streamed(api, body).asResponse()).text(), [], []],
  ['a stream never read', async (api, body) => Object.keys(await streamed(api, body)), [], []],
  [
    'a stream left before the summary',
    async (api, body) => leaveAt(await streamed(api, body), 'content_block_start'),
    ['failed'],
    ['failed'],
  ],
  [
    'a stream left at the summary',
    async (api, body) => leaveAt(await streamed(api, body), 'content_block_delta'),
    ['applied'],
    ['applied'],
  ],
  ['an abort', (api, body) => api.create(body, { signal: AbortSignal.abort() }), [], ['failed']],
  ['a request that the client refuses', async (api, body) => api.create({ ...body, max_tokens: 1e6 }), [], ['failed']],
  ['an HTTP error', (api, body) => api.create(body), [], ['failed'], () => refuse(400)],
  [
    'a retry',
    (api, body) => api.create(body, { maxRetries: 1 }),
    ['applied'],
    ['applied'],
    (attempt) => attempt === 1 && refuse(529),
  ],
  [
    'an error in the summary',
    async (api, body) => drain(await streamed(api, body)),
    ['failed'],
    ['failed'],
    () => ({ breaksAt: 'content_block_delta' }),
  ],
  [
    'an error after the summary',
    async (api, body) => drain(await streamed(api, body)),
    ['applied'],
    ['applied'],
    () => ({ breaksAt: 'message_delta' }),
  ],
];

describe.each([
  ['at a threshold', false],
  ['on demand', true],
])('the host cannot tell, %s', (_, onDemand) => {
  describe.each([false, undefined])('with the SDK’s openTelemetry: %s', (openTelemetry) => {
    test.each(USES)('%s', async (...[, use, atThreshold, whenAsked, depart]) => {
      const run = async (start) => {
        let attempt = 0;
        const reply = onDemand ? { content: [compactionBlock('Gate B7.')] } : summaryThenAnswer('Gate B7.');
        const { messages, server } = await start(() => ({ ...reply, ...depart?.(++attempt) }), { openTelemetry });
        const body = request(onDemand ? { compaction: { type: 'summarize' } } : editing(COMPACT));
        return { result: await use(messages, body).catch(String), requests: server.requests };
      };
      const without = await run(connect);

      expect(await run(watched)).toEqual(without);
      await expect
        .poll(() => exported.compactions().map((span) => span.outcome))
        .toEqual(onDemand ? whenAsked : atThreshold);
    });
  });
});

test('a stream that is left early gives no bill', async () => {
  const { messages } = await watched(() => summaryThenAnswer('Left early.'));
  await leaveAt(await streamed(messages, request(editing(COMPACT))), 'content_block_stop');

  expect(exported.compactions()).toMatchObject([{ items_removed: 3 }]);
  expect(exported.compactions()[0]).not.toHaveProperty('summarizer_input_tokens');
});

test('the host may empty its list while it reads the stream', async () => {
  const { messages } = await watched(() => summaryThenAnswer('Emptied.'));
  const history = [user('One'), user('Two')];
  const stream = await streamed(messages, request({ messages: history, ...editing(COMPACT) }));
  history.length = 0;
  await drain(stream);

  expect(exported.compactions()).toMatchObject([{ items_before: 2 }]);
});

test('a changed shape is said visibly', async () => {
  const { compaction } = await watched(answer);
  const warned = once(process, 'warning');
  compaction.manuallyInstrument({ AnthropicError: Error, Anthropic: class {} });

  expect((await warned)[0].message).toContain('Anthropic SDK is not shaped as expected');
});

test.each(['_responseProps', 'parseResponseRetrying'])('the loss of the internal %s is said once', async (name) => {
  const { messages } = await watched(answer);
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const original = Object.getOwnPropertyDescriptor(APIPromise.prototype, name);
  delete APIPromise.prototype[name];
  onTestFinished(() => {
    warn.mockRestore();
    Object.defineProperty(APIPromise.prototype, name, original);
  });
  for (const _ of [1, 2]) await (await messages.create(request(editing(COMPACT))).asResponse()).text();

  expect(warn.mock.calls).toMatchObject([[expect.stringContaining(name), {}]]);
});

test.each([editing(COMPACT), { compaction: { type: 'summarize' } }])(
  'a stream aborted inside the summary has failed, through no fault of the summariser (%#)',
  async (asked) => {
    const opening =
      'event: content_block_start\ndata: {"type":"content_block_start","content_block":{"type":"compaction"}}\n\n';
    const fetch = async (_url, { signal }) =>
      new Response(
        new ReadableStream({
          start(controller) {
            controller.enqueue(Buffer.from(opening));
            signal.addEventListener('abort', () => controller.error(signal.reason));
          },
        }),
      );
    const { messages } = await watched(answer, { fetch });
    const stream = await streamed(messages, request(asked));
    for await (const _ of stream) stream.controller.abort();

    expect(exported.compactions().map(({ outcome, warnings }) => [outcome, warnings])).toEqual([['failed', undefined]]);
  },
);

test('a summary on demand that is taken raw is inferred', async () => {
  const { messages } = await watched(() => ({ content: [compactionBlock('Raw.')] }));
  await (await messages.create(request({ compaction: { type: 'summarize' } })).asResponse()).text();

  await expect.poll(() => exported.compactions()).toMatchObject([{ outcome: 'applied', inferred: true }]);
  expect(exported.compactions()[0]).not.toHaveProperty('items_removed');
});
