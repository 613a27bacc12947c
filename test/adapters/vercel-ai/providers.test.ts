import { createAnthropic } from '@ai-sdk/anthropic';
import { OpenTelemetry } from '@ai-sdk/otel';
import * as sdk from 'ai';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  type AnthropicReply,
  compactionBlock,
  startScriptedAnthropic,
  textBlock,
  toolUseBlock,
} from '../../../examples/support/scripted-anthropic.js';
import { assistantMessage, compactionItem, functionCall } from '../../../examples/support/scripted-openai.js';

import { exported, short } from '../../support/telemetry.js';
import { type Ai, chat, type Loose, openAI, WAYS, watched } from './harness.js';

async function anthropic(...replies: AnthropicReply[]) {
  const server = await startScriptedAnthropic(() => replies.shift() ?? { content: [textBlock('Done.')] });
  onTestFinished(() => server.close());
  return { server, model: createAnthropic({ baseURL: `${server.baseURL}/v1`, apiKey: 'scripted' })('claude-opus-4-6') };
}

const editing = (edit: object) => ({ anthropic: { contextManagement: { edits: [edit] } } }) as Loose;
const COMPACTING = editing({ type: 'compact_20260112', trigger: { type: 'input_tokens', value: 50_000 } });

const BILL = {
  input_tokens: 220,
  output_tokens: 9,
  iterations: [
    { type: 'compaction', input_tokens: 100, cache_read_input_tokens: 55_096, output_tokens: 80 },
    { type: 'message', input_tokens: 220, output_tokens: 9 },
  ],
};

const marks = () =>
  exported
    .allSpans()
    .filter((span) => span.attributes['gen_ai.operation.name'] === 'chat')
    .map((span) => short(span.attributes).id);

describe.each(['generateText', 'streamText'] as const)('%s', (way) => {
  const run = WAYS[way];
  const telemetry = { integrations: [new OpenTelemetry()] };

  test('Anthropic summarises before its reply', async () => {
    const { ai } = watched();
    const content = [compactionBlock(`Fares, by ${way}.`), toolUseBlock('use_1', 'lookup', { query: 'gates' })];
    const { model, server } = await anthropic({ content, usage: BILL });
    await run(ai, { model, messages: chat(2), providerOptions: COMPACTING, telemetry });

    expect(exported.compactions()).toMatchObject([
      {
        framework: 'vercel_ai',
        token_threshold: 50_000,
        items_before: server.requests[0]?.context.length,
        items_after: 1,
        summarizer_input_tokens: 55_196,
        summarizer_output_tokens: 80,
        summarizer_model: 'claude-opus-4-6',
        tokens_source: 'estimate',
      },
    ]);
    const id = exported.compactions()[0]?.id;
    expect(marks()).toEqual([id, id]);
    expect(exported.events('next_call')).toMatchObject([{ id }]);
    expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(1);
  });

  test('Anthropic fails to summarise', async () => {
    const { ai } = watched();
    const { model } = await anthropic({ content: [compactionBlock(null), textBlock('Done.')], usage: BILL });
    await run(ai, { model, messages: chat(2), providerOptions: COMPACTING });

    expect(exported.compactions()).toMatchObject([
      { outcome: 'failed', summarizer_input_tokens: 55_196, warnings: ['summarizer_failed'] },
    ]);
  });

  test('Anthropic clears tool uses', async () => {
    const { ai } = watched();
    const type = 'clear_tool_uses_20250919';
    const { model } = await anthropic({
      content: [textBlock('Done.')],
      usage: { input_tokens: 200, cache_read_input_tokens: 100, output_tokens: 3 },
      appliedEdits: [{ type, cleared_tool_uses: 2, cleared_input_tokens: 900 }],
    });
    await run(ai, { model, messages: chat(2), providerOptions: editing({ type }) });

    expect(exported.compactions()).toMatchObject([
      { strategy: 'prune', effect: 'transient', tokens_before: 1200, tokens_after: 300, tokens_source: 'provider' },
    ]);
  });

  const behindMiddleware = (model: Loose, providerOptions: Loose) =>
    sdk.wrapLanguageModel({ model, middleware: sdk.defaultSettingsMiddleware({ settings: { providerOptions } }) });

  test.each([false, true])('each of two edits is a compaction; set by middleware: %s', async (isHidden) => {
    const edits = [{ type: 'clear_thinking_20251015' }, { type: 'clear_tool_uses_20250919' }] as const;
    const { model } = await anthropic({
      content: [textBlock('Done.')],
      usage: { input_tokens: 200, output_tokens: 3 },
      appliedEdits: [
        { ...edits[0], cleared_thinking_turns: 1, cleared_input_tokens: 100 },
        { ...edits[1], cleared_tool_uses: 2, cleared_input_tokens: 500 },
      ],
    });
    const providerOptions = { anthropic: { contextManagement: { edits } } };
    const options = isHidden ? { model: behindMiddleware(model, providerOptions) } : { model, providerOptions };
    await run(watched().ai, { ...options, messages: chat(2) });

    expect(exported.compactions().map((span) => [span.trigger, span.tokens_before, span.tokens_after])).toEqual([
      ['sliding_window', 800, 700],
      [isHidden ? undefined : 'token_threshold', 700, 200],
    ]);
  });

  test('middleware asks Anthropic for a summary', async () => {
    const { model } = await anthropic({ content: [compactionBlock(`Unasked, by ${way}.`), textBlock('B7')] });
    await run(watched().ai, { model: behindMiddleware(model, COMPACTING), messages: chat(2) });

    expect(exported.compactions()).toMatchObject([{ outcome: 'applied', items_before: 5, items_after: 1 }]);
    expect(exported.compactions()[0]).not.toHaveProperty('trigger');
  });

  test('middleware asks OpenAI, which compacts after some text', async () => {
    const { model } = await openAI(() => ({ output: [assistantMessage('B7'), compactionItem(`Unasked ${way}`)] }));
    const openai = { store: false, contextManagement: [{ type: 'compaction', compactThreshold: 1000 }] };
    await run(watched().ai, { model: behindMiddleware(model, { openai }), messages: chat(2) });

    expect(exported.compactions().map((span) => [span.items_before, span.summarizer_model])).toEqual([[6, undefined]]);
  });

  test('OpenAI compacts after its reply, and a later call is linked by the item that it carries', async () => {
    const { ai } = watched();
    const replies = [[assistantMessage('B7'), compactionItem(way)], [functionCall('call_1', 'lookup', {})]];
    const { model } = await openAI(() => ({ output: replies.shift() ?? [assistantMessage('Done.')] }));
    const contextManagement = [{ type: 'compaction', compactThreshold: 1000 }];
    const options = { model, providerOptions: { openai: { store: false, contextManagement } }, telemetry };
    const [step] = await run(ai, { ...options, messages: chat(2) });
    // Dropping what the provider ignores anyway loses nothing.
    const prepareStep = ({ messages }: Loose) => ({ messages: messages.slice(1) });
    await run(ai, { ...options, messages: [...chat(2), ...step.response.messages, ...chat(0)], prepareStep });

    expect(exported.compactions()).toMatchObject([{ token_threshold: 1000, items_before: 6, items_after: 1 }]);
    expect(exported.compactions()[0]).not.toHaveProperty('summarizer_input_tokens');
    const id = exported.compactions()[0]?.id;
    expect(marks()).toEqual([undefined, id, id]);
    expect(exported.events('next_call')).toMatchObject([{ id }]);
  });
});

test('dropping the notes that a provider leaves in a streamed reply is no compaction', async () => {
  const { ai } = watched();
  const { model, server } = await anthropic({ content: [textBlock('B7')] });
  const [step] = await WAYS.streamText(ai, { model, messages: chat(0) });
  const messages = [...chat(0), ...step.response.messages, ...chat(0, 'gates')];
  const bare = messages.with(1, { role: 'assistant', content: 'B7' });
  await WAYS.generateText(ai, { model, messages });
  await WAYS.generateText(ai, { model, messages, prepareStep: () => ({ messages: bare }) });

  expect(messages[1].content).toMatchObject([{ type: 'custom' }, { type: 'text' }]);
  expect(server.requests[2]?.context).toEqual(server.requests[1]?.context);
  expect(exported.spans()).toEqual([]);
});

describe('the host sees the same of a stream', () => {
  const content = [compactionBlock('Fares.'), textBlock('B7')];

  async function partsSeen(ai: Ai, reply: AnthropicReply, stop?: 'leave' | 'abort') {
    const { model } = await anthropic(reply);
    const abort = new AbortController();
    const options = { model, messages: chat(1), providerOptions: COMPACTING, abortSignal: abort.signal, onError() {} };
    const types: string[] = [];
    for await (const { type } of ai.streamText(options).fullStream) {
      types.push(type);
      if (type === 'start-step' && stop === 'leave') break;
      if (type === 'start-step' && stop === 'abort') abort.abort();
    }
    // How much was already on its way at an abort is a race.
    return stop === 'abort' ? types.slice(-1) : types;
  }

  test.each([
    ['that is left early', { content }, 'leave'],
    ['that is aborted', { content }, 'abort'],
    ['that breaks off', { content, breaksAt: 'message_delta' }, undefined],
  ] as const)('%s', async (_what, reply, stop) => {
    const without = await partsSeen(sdk, reply, stop);

    expect(await partsSeen(watched().ai, reply, stop)).toEqual(without);
  });

  test('that breaks off inside the summary, which has then failed', async () => {
    expect(await partsSeen(watched().ai, { content, breaksAt: 'content_block_stop' })).toContain('error');
    expect(exported.compactions()).toMatchObject([{ outcome: 'failed', warnings: ['summarizer_failed'] }]);
  });

  test('that is never read', async () => {
    const { ai } = watched();
    const { model, server } = await anthropic({ content: [textBlock('B7')] });
    const prepareStep = ({ messages }: Loose) => ({ messages: messages.slice(-1) });
    ai.streamText({ model, messages: chat(1), providerOptions: COMPACTING, prepareStep });

    await expect.poll(() => server.requests.length).toBe(1);
    expect(exported.compactions()).toMatchObject([{ items_after: 1 }]);
  });
});
