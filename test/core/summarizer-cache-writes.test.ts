import { createAnthropic } from '@ai-sdk/anthropic';
import * as agents from '@openai/agents';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { watched } from '../adapters/vercel-ai/harness.js';
import { exported, instrument } from '../support/telemetry.js';

const items = ['Find a flight', 'Book it'].map((content) => ({ role: 'user' as const, content }));
const answering = (reply: object) => ({
  apiKey: 'dummy',
  baseURL: 'http://127.0.0.1:9',
  fetch: async () => Response.json(reply),
});
const EXPECTED = [{ summarizer_input_tokens: 1000, summarizer_cache_write_tokens: 900 }];

test('a summariser called through `ai` reports its cache writes', async () => {
  const { ai, compaction } = watched();
  const usage = { input_tokens: 100, output_tokens: 5, cache_creation_input_tokens: 900 };
  const provider = createAnthropic(answering({ type: 'message', content: [{ type: 'text', text: 'Oslo' }], usage }));
  await compaction.traceCompaction({ items }, async () => {
    const { text } = await ai.generateText({ model: provider('claude-sonnet-4-5'), messages: items });
    return [{ role: 'user', content: text }];
  });
  expect(exported.compactions()).toMatchObject(EXPECTED);
});

test('a summariser that is an agent reports its cache writes', async () => {
  const { compaction } = instrument();
  compaction.manuallyInstrument(agents);
  agents.setTracingDisabled(true);
  const usage = { input_tokens: 1000, output_tokens: 5, input_tokens_details: { cache_write_tokens: 900 } };
  const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Oslo' }] }];
  const model = new agents.OpenAIResponsesModel(new OpenAI(answering({ id: 'r', output, usage })), 'gpt-5');
  await compaction.traceCompaction({ items }, async () => {
    const { finalOutput } = await agents.run(new agents.Agent({ name: 'summariser', model }), items);
    return [{ role: 'user', content: finalOutput }];
  });
  expect(exported.compactions()).toMatchObject(EXPECTED);
});
