import * as anthropic from '@anthropic-ai/sdk';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatOpenAI } from '@langchain/openai';
import * as openai from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compactionBlock, startScriptedAnthropic, textBlock } from '../../../examples/support/scripted-anthropic.js';
import { assistantMessage, compactionItem, startScriptedOpenAI } from '../../../examples/support/scripted-openai.js';
import { exported } from '../../support/telemetry.js';
import { chatWith, inputTokensOf, SUMMARIZED, startModels, WAYS, watched } from './harness.js';
import { CLIENT } from './providers.js';

function watchedWithClients() {
  const { compaction, sdk } = watched();
  compaction.manuallyInstrument(openai);
  compaction.manuallyInstrument(anthropic);
  return sdk;
}

test.each(WAYS)('each summary has one span, one bill and one next call: $name', async ({ provider, options }) => {
  const sdk = watchedWithClients();
  const { model, summarizer, sent } = await startModels(provider);
  const middleware = sdk.summarizationMiddleware({
    model: summarizer,
    trigger: { messages: 5 },
    keep: { messages: 1 },
  });
  await chatWith(model, [middleware], options).say('look up gates', 'Two', 'Three', 'Four');

  const spans = exported.compactions();
  expect(spans).toMatchObject([SUMMARIZED, { ...SUMMARIZED, framework: 'langchain', calls_since_previous: 2 }]);
  expect(exported.events('next_call')).toMatchObject(
    spans.map(({ id }) => ({ id, next_input_tokens: inputTokensOf(sent().at(-1) ?? []) })),
  );
});

test.each(WAYS)('a call that two layers see is one miss, after a silent summary: $name', async (way) => {
  const sdk = watchedWithClients();
  const { model, summarizer } = await startModels(way.provider);
  const middleware = sdk.summarizationMiddleware({
    model: summarizer,
    trigger: { messages: 5 },
    keep: { messages: 1 },
  });
  await chatWith(model, [middleware], way.options).say('look up gates', 'look up gates');

  const [span] = exported.compactions();
  expect([span?.items_unsummarized, span?.warnings]).toEqual([0, undefined]);
  expect(exported.events('miss')).toMatchObject([{ id: span?.id }]);
});

describe.each([false, true])('a provider’s own compaction has the thread id (streamed: %s)', (streamed) => {
  async function expectOneSpan(model: ChatAnthropic | ChatOpenAI) {
    const chat = chatWith(model, [], { streamed });
    await chat.say('One', 'Two', 'Three', 'Four');

    const spans = exported.compactions();
    expect(spans).toMatchObject([
      { outcome: 'applied', 'gen_ai.conversation.id': chat.threadId, 'gen_ai.agent.name': 'planner' },
    ]);
    expect(exported.events('next_call')).toMatchObject([{ id: spans[0]?.id }]);
  }

  test('OpenAI', async () => {
    watchedWithClients();
    const server = await startScriptedOpenAI({
      respond: () => ({
        output: [
          assistantMessage('Noted.'),
          ...(server.requests.length === 2 ? [compactionItem(`Streamed: ${streamed}`)] : []),
        ],
      }),
    });
    onTestFinished(server.close);
    const modelKwargs = { context_management: [{ type: 'compaction', compact_threshold: 1000 }] };
    const configuration = { baseURL: server.baseURL };
    await expectOneSpan(
      new ChatOpenAI({ ...CLIENT, model: 'scripted', useResponsesApi: true, modelKwargs, configuration }),
    );
  });

  test('Anthropic', async () => {
    watchedWithClients();
    const server = await startScriptedAnthropic(() => ({
      content: [
        ...(server.requests.length === 2 ? [compactionBlock(`Streamed: ${streamed}`)] : []),
        textBlock('Noted.'),
      ],
    }));
    onTestFinished(server.close);
    const contextManagement = { edits: [{ type: 'compact_20260112' as const }] };
    await expectOneSpan(
      new ChatAnthropic({ ...CLIENT, model: 'scripted', anthropicApiUrl: server.baseURL, contextManagement }),
    );
  });
});

test('what a middleware does to the messages just after the send is no part of the request', async () => {
  const { sdk, compaction, records } = watched();
  const { model, sent } = await startModels();
  const editing = sdk.createMiddleware({
    name: 'editing',
    async wrapModelCall(request, next) {
      const [reply, isLast] = [next(request), sent().length === 3];
      await new Promise(setImmediate);
      if (isLast) request.messages[2].content = 'All';
      return reply;
    },
  });
  const { say, stored } = chatWith(model, [editing], { checkpointer: null });
  await say('look up gates', 'Two', 'Three');
  await compaction.flush();

  expect((await stored())[2].content).toBe('All');
  expect(JSON.stringify(sent().at(-1))).toContain('All about gates.');
  expect(records).toEqual([]);
});
