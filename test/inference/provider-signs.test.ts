// What only the provider's answer shows: that it cut the history, or refused it, with the status 200.
import * as openaiSdk from 'openai';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sse } from '../adapters/fetch/harness.js';
import { prose } from '../harm/chat.js';
import { exported, instrument } from '../support/telemetry.js';

const BASE = 'http://127.0.0.1:0/v1';

function answering(answer: (body: string) => Response) {
  vi.stubGlobal('fetch', async (_, { body }) => answer(body));
  onTestFinished(() => void vi.unstubAllGlobals());
  return instrument();
}

const send = async (path: string, body: object) =>
  (await fetch(BASE + path, { method: 'POST', body: JSON.stringify({ model: 'm', ...body }) })).text();

test.each<[string, (size: number, added: number) => number, number]>([
  ['stays at its window', (size) => Math.min(size, 4096), 1],
  ['drops whole messages to stay below it', (size) => (size < 4096 ? size : 4096 - (size % 700)), 1],
  ['grows with the history', (size) => size, 0],
  ['is half of our estimate', (size) => size >> 1, 0],
  ['is a fixed number', () => 2000, 0],
  ['leaves out what it has cached', (_, added) => added, 0],
])('a provider whose count %s', async (_, countOf, compactions) => {
  let [turn, last] = [0, 0];
  const { compaction, records } = answering((body) => {
    const size = body.length >> 2;
    const usage = { prompt_tokens: countOf(size, size - last) };
    last = size;
    return Response.json({ choices: [{ message: { content: prose(100 + turn, 300) }, finish_reason: 'stop' }], usage });
  });
  const messages = [];
  for (; turn < 20; turn++) {
    messages.push({ role: 'user', content: prose(turn, 300) });
    messages.push({
      role: 'assistant',
      ...JSON.parse(await send('/chat/completions', { messages })).choices[0].message,
    });
  }
  await compaction.flush();

  const truncation = { strategy: 'truncate', effect: 'transient', inferred: true, tokensSource: 'provider' };
  expect(records).toMatchObject(Array(compactions).fill(truncation));
  for (const record of records) expect(record).not.toHaveProperty('itemsRemoved');
});

const error = { code: 'context_length_exceeded', message: 'Too much input.' };
const created = { type: 'response.created', response: { id: 'r', status: 'in_progress', output: [] } };

test.each([
  ['an error event', [created, { type: 'error', error }]],
  ['an error event with no wrapper', [created, { type: 'error', ...error }]],
  ['a failed response', [created, { type: 'response.failed', response: { id: 'r', status: 'failed', error } }]],
])('"too long" in %s is an overflow, over fetch and on the client', async (_, events) => {
  const { compaction } = answering(() => new Response(sse(...events).join('')));
  await send('/responses', { input: 'Hello', stream: true });
  const { OpenAI } = compaction.manuallyInstrument(openaiSdk);
  const stream = await new OpenAI({ baseURL: BASE, apiKey: 'dummy' }).responses.create({
    model: 'm',
    input: 'Hi',
    stream: true,
  });
  await (async () => {
    for await (const _ of stream);
  })().catch(() => {});

  expect(exported.events('overflow')).toHaveLength(2);
});

test('"too long" in a whole body is an overflow, and another error there is none', async () => {
  answering((body) => Response.json({ error: body.includes('long') ? error : { message: 'Overloaded' } }));
  for (const content of ['long', 'short']) await send('/chat/completions', { messages: [{ role: 'user', content }] });

  expect(exported.events('overflow')).toHaveLength(1);
});

test.each([
  ['Groq', (usage) => ({ choices: [{ delta: {}, finish_reason: 'stop' }], x_groq: { usage } })],
  ['Moonshot', (usage) => ({ choices: [{ delta: {}, finish_reason: 'stop', usage }] })],
])('the streamed usage of %s is a summariser’s cost', async (_, lastEvent) => {
  const events = [
    { choices: [{ delta: { content: 'They want a flight.' } }] },
    lastEvent({ prompt_tokens: 70, completion_tokens: 5 }),
  ];
  const { compaction, records } = answering(() => new Response(sse(...events).join('')));
  const items = [{ role: 'user', content: 'Find me a flight to Oslo.' }];
  await compaction.traceCompaction({ items }, async () => {
    await send('/chat/completions', { messages: items, stream: true });
    return [{ role: 'user', content: 'Earlier: They want a flight.' }];
  });

  expect(records).toMatchObject([{ summarizerInputTokens: 70, summarizerOutputTokens: 5 }]);
});
