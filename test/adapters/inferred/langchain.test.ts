import { ChatAnthropic } from '@langchain/anthropic';
import { RemoveMessage, trimMessages } from '@langchain/core/messages';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import * as langchain from 'langchain';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { prose } from '../../harm/chat.js';
import { startModelServer } from '../../support/model-server.js';
import { instrument } from '../../support/telemetry.js';
import { question, SYSTEM, startModel } from './harness.js';

const MODELS = {
  OpenAI: ({ baseURL, apiKey }) => new ChatOpenAI({ model: 'main', apiKey, configuration: { baseURL } }),
  Anthropic: ({ baseURL, apiKey }) => new ChatAnthropic({ model: 'main', apiKey, anthropicApiUrl: baseURL }),
};

const trim = (messages) =>
  trimMessages(messages, { maxTokens: 5, tokenCounter: (list) => list.length, strategy: 'last' });
const removeOld = ({ messages }) => ({ messages: messages.slice(0, -5).map(({ id }) => new RemoveMessage({ id })) });

const graphOf = (before, call) =>
  new StateGraph(MessagesAnnotation)
    .addNode('before', before)
    .addNode('call', async ({ messages }) => ({ messages: [await call(messages)] }))
    .addEdge(START, 'before')
    .addEdge('before', 'call')
    .compile({ checkpointer: new MemorySaver() });

const agentOf = (sdk, model, hooks) =>
  sdk.createAgent({
    model,
    systemPrompt: SYSTEM,
    middleware: [sdk.createMiddleware({ name: 'window', ...hooks })],
    checkpointer: new MemorySaver(),
  });

const APPS = {
  'a graph with RemoveMessage': (_, model) => graphOf(removeOld, (messages) => model.invoke(messages)),
  'a graph with trimMessages': (_, model) =>
    graphOf(
      () => ({}),
      async (messages) => model.invoke(await trim(messages)),
    ),
  'an agent with RemoveMessage': (sdk, model) => agentOf(sdk, model, { beforeModel: removeOld }),
  'an agent with trimMessages': (sdk, model) =>
    agentOf(sdk, model, {
      wrapModelCall: async (request, call) => call({ ...request, messages: await trim(request.messages) }),
    }),
};

describe.each(Object.entries(MODELS))('on %s', (_, modelOf) => {
  describe.each(['values', 'messages'])('streaming its %s', (streamMode) => {
    test.each(Object.entries(APPS))('%s is inferred', async (_, appOf) => {
      const { compaction, records } = instrument();
      const { options, expectInferred } = await startModel();
      const app = appOf(compaction.manuallyInstrument(langchain), modelOf(options));
      for (let turn = 0; turn < 6; turn++) {
        const input = { messages: [{ role: 'user', content: question(turn) }] };
        for await (const _ of await app.stream(input, { configurable: { thread_id: 'trip' }, streamMode }));
      }
      expectInferred(records);
    });
  });
});

test('the window of an agent that answers through a tool is inferred, though it makes up a reply on each turn', async () => {
  const { compaction, records } = instrument();
  const server = await startModelServer(({ number, body }) => ({
    tool: body.tools[0].function.name,
    args: { answer: prose(number, 20) },
  }));
  onTestFinished(server.close);
  const sdk = compaction.manuallyInstrument(langchain);
  const agent = sdk.createAgent({
    model: MODELS.OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'none' }),
    responseFormat: sdk.toolStrategy(z.object({ answer: z.string() })),
    middleware: [
      sdk.createMiddleware({
        name: 'window',
        wrapModelCall: (request, call) => call({ ...request, messages: request.messages.slice(-9) }),
      }),
    ],
    checkpointer: new MemorySaver(),
  });
  for (let turn = 0; turn < 6; turn++)
    await agent.invoke({ messages: [question(turn)] }, { configurable: { thread_id: 'trip' } });
  await compaction.flush();

  expect(server.requests.map(({ entries }) => entries.length)).toEqual([1, 5, 9, 9, 9, 9]);
  expect(records).toMatchObject(Array(3).fill({ strategy: 'truncate', itemsRemoved: 4, itemsAfter: 9, warnings: [] }));
});
