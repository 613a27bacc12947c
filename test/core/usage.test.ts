import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';

const items = ['Find a flight', 'Book it'].map((content) => ({ role: 'user' as const, content }));
const ANTHROPIC_CACHE = { cache_read_input_tokens: 700, cache_creation_input_tokens: 200 };
const LITELLM = {
  prompt_tokens: 1000,
  completion_tokens: 50,
  prompt_tokens_details: { cached_tokens: 700 },
  ...ANTHROPIC_CACHE,
};
const EXPECTED = {
  summarizer_input_tokens: 1000,
  summarizer_output_tokens: 50,
  summarizer_cache_read_tokens: 700,
  summarizer_cache_write_tokens: 200,
};
const whole = { input_tokens: 1000, output_tokens: 50 };

test.each(
  Object.entries({
    Anthropic: { input_tokens: 100, output_tokens: 50, ...ANTHROPIC_CACHE },
    'LiteLLM, Chat': LITELLM,
    'LiteLLM, Chat without details': { ...LITELLM, prompt_tokens_details: null },
    'a gateway, Responses': { ...whole, input_tokens_details: { cached_tokens: 700 }, ...ANTHROPIC_CACHE },
    OpenAI: { ...whole, input_tokens_details: { cached_tokens: 700, cache_write_tokens: 200 } },
    Converse: { inputTokens: 100, outputTokens: 50, cacheReadInputTokens: 700, cacheWriteInputTokens: 200 },
    pi: { input: 100, output: 50, cacheRead: 700, cacheWrite: 200, totalTokens: 1050 },
    LangChain: { ...whole, input_token_details: { cache_read: 700, cache_creation: 200 } },
    ai: { inputTokens: 1000, outputTokens: 50, inputTokenDetails: { cacheReadTokens: 700, cacheWriteTokens: 200 } },
    ours: { inputTokens: 1000, outputTokens: 50, cacheReadTokens: 700, cacheWriteTokens: 200 },
  }),
)('cached tokens count once in the usage of %s', (_, usage) => {
  instrument().compaction.traceCompaction({ items }, (step) => {
    step.setSummarizerUsage(usage);
    return items.slice(1);
  });
  expect(exported.compactions()).toMatchObject([EXPECTED]);
});

const CHAT = { prompt_tokens: 1000, completion_tokens: 50 };
const REASONING = { ...CHAT, completion_tokens_details: { reasoning_tokens: 30 } };

test.each([
  ['xAI, whose output leaves out reasoning', { ...REASONING, total_tokens: 1080 }, { summarizer_output_tokens: 80 }],
  ['OpenAI, whose output has it', { ...REASONING, total_tokens: 1050 }, { summarizer_output_tokens: 50 }],
  ['Kimi', { ...CHAT, cached_tokens: 700 }, { summarizer_input_tokens: 1000, summarizer_cache_read_tokens: 700 }],
  [
    'Anthropic, with a cache that lasts an hour',
    { ...whole, ...ANTHROPIC_CACHE, cache_creation: { ephemeral_5m_input_tokens: 50, ephemeral_1h_input_tokens: 150 } },
    { summarizer_cache_write_tokens: 200, summarizer_hour_cache_write_tokens: 150 },
  ],
])('the usage of %s', (_, usage, expected) => {
  instrument().compaction.traceCompaction({ items }, (step) => {
    step.setSummarizerUsage(usage);
    return items.slice(1);
  });
  expect(exported.compactions()).toMatchObject([expected]);
});

test('the calls of a summariser behind LiteLLM are added up', async () => {
  const { compaction } = instrument();
  compaction.manuallyInstrument({ OpenAI });
  const reply = { choices: [{ message: { role: 'assistant', content: 'A flight.' } }], usage: LITELLM };
  const client = new OpenAI({
    apiKey: 'dummy',
    baseURL: 'http://127.0.0.1:9',
    fetch: async () => Response.json(reply),
  });
  await compaction.traceCompaction({ items }, async () => {
    for (const item of items) await client.chat.completions.create({ model: 'claude-sonnet-4-5', messages: [item] });
    return [{ role: 'user', content: 'A flight.' }];
  });
  expect(exported.compactions()).toMatchObject([
    { summarizer_input_tokens: 2000, summarizer_cache_read_tokens: 1400, summarizer_cache_write_tokens: 400 },
  ]);
});
