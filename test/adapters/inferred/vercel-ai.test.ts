import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import * as sdk from 'ai';
import { describe, expect, test } from 'vitest';
import { instrument } from '../../support/telemetry.js';
import { found, lookingUp, ownFetch, question, SYSTEM, startModel } from './harness.js';

const MODELS = {
  // It stores replies by default, and sends references to them.
  Responses: (options) => createOpenAI(options)('main'),
  'Chat Completions': (options) => createOpenAI(options).chat('main'),
  Anthropic: (options) => createAnthropic(options)('main'),
};
const tools = {
  look_up: sdk.tool({
    inputSchema: sdk.jsonSchema<{ query: string }>({ type: 'object' }),
    execute: async ({ query }) => found(query),
  }),
};
const lastTurns = (messages) => messages.slice(-5);

/** Keeps the whole history, and sends what `trim` leaves of it. */
async function chat(call: string, options: object, trim = (messages) => messages) {
  const { compaction, records } = instrument();
  const ai = compaction.manuallyInstrument(sdk);
  const history = [];
  for (let turn = 0; turn < 6; turn++) {
    history.push({ role: 'user', content: question(turn) });
    const result = await ai[call]({ system: SYSTEM, maxOutputTokens: 99, messages: trim([...history]), ...options });
    history.push(...(await result.responseMessages));
  }
  return records;
}

describe.each(Object.entries(MODELS))('on %s', (_, modelOf) => {
  describe.each(['generateText', 'streamText'])('%s', (call) => {
    test('a slice before the call is inferred, with a fetch of its own', async () => {
      const { options, expectInferred } = await startModel();
      expectInferred(await chat(call, { model: modelOf({ ...options, fetch: ownFetch }) }, lastTurns));
    });

    test('pruneMessages before the call is inferred', async () => {
      const { options, expectInferred } = await startModel(lookingUp);
      const prune = (messages) => sdk.pruneMessages({ messages, toolCalls: 'all' });
      expectInferred(await chat(call, { model: modelOf(options), tools, stopWhen: sdk.stepCountIs(3) }, prune));
    });

    test('what middleware trims is inferred', async () => {
      const { options, expectInferred } = await startModel();
      const transformParams = async ({ params }) => {
        const [system, ...messages] = params.prompt;
        return { ...params, prompt: [system, ...lastTurns(messages)] };
      };
      const middleware = { specificationVersion: 'v4', transformParams } as const;
      expectInferred(await chat(call, { model: sdk.wrapLanguageModel({ model: modelOf(options), middleware }) }));
    });

    test.each([
      ['a model', (model) => model],
      ['a model with middleware', (model) => sdk.wrapLanguageModel({ model, middleware: {} })],
    ])('what prepareStep trims for %s is told once', async (_, wrap) => {
      const { options, losses } = await startModel();
      const prepareStep = ({ messages }) => ({ messages: lastTurns(messages) });
      const records = await chat(call, { model: wrap(modelOf(options)), prepareStep });

      expect(
        records.map(({ itemsNewlyRemoved, itemsRemoved, inferred }) => [itemsNewlyRemoved ?? itemsRemoved, inferred]),
      ).toEqual(losses().map(({ itemsRemoved }) => [itemsRemoved, undefined]));
    });
  });
});

test('a summary that middleware has written is inferred, with its summariser', async () => {
  const { compaction, records } = instrument();
  const ai = compaction.manuallyInstrument(sdk);
  const summary = 'The user is planning a trip, and has asked three things.';
  const { options } = await startModel(({ model, number }) => (model === 'small' ? summary : `Answer ${number}.`));
  const provider = createOpenAI(options);
  async function transformParams({ params }) {
    if (params.prompt.length < 7) return params;
    const messages = [...params.prompt.slice(0, -1), { role: 'user', content: 'Summarise the conversation so far.' }];
    const { text } = await ai.generateText({ model: provider.chat('small'), messages });
    return { ...params, prompt: [{ role: 'user', content: [{ type: 'text', text }] }, ...params.prompt.slice(-3)] };
  }
  const model = sdk.wrapLanguageModel({ model: provider.chat('main'), middleware: { transformParams } });
  const messages = [];
  for (let turn = 0; turn < 4; turn++) {
    messages.push({ role: 'user', content: question(turn) });
    messages.push(...(await ai.generateText({ model, messages })).responseMessages);
  }

  expect(records).toMatchObject([
    { inferred: true, itemsRemoved: 4, summarizerModel: 'small', part: { content: summary } },
  ]);
});
