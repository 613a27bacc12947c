import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { ResponsesToolRunner } from 'openai/helpers/responses-tool-runner';
import { describe, expect, test } from 'vitest';
import { instrument } from '../../support/telemetry.js';
import { found, ownFetch, question, SYSTEM, startModel } from './harness.js';

const model = 'main';

/** Each gives what the app adds to its history. */
const ASK = {
  async 'Chat Completions'(options, history, stream) {
    const { completions } = new OpenAI(options).chat;
    const body = { model, messages: [{ role: 'system', content: SYSTEM }, ...history] };
    return (await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body))).choices[0]
      .message;
  },
  async 'Chat Completions, taken raw'(options, messages, stream) {
    const response = await new OpenAI(options).chat.completions.create({ model, messages, stream }).asResponse();
    if (!stream) return (await response.json()).choices[0].message;
    const chunks = (await response.text()).match(/{.*}/g).map((line) => JSON.parse(line));
    return { role: 'assistant', content: chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('') };
  },
  async Responses(options, input, stream) {
    const { responses } = new OpenAI(options);
    const body = { model, instructions: SYSTEM, input };
    if (!stream) return (await responses.create(body)).output[0];
    let content = '';
    for await (const event of await responses.create({ ...body, stream }))
      if (event.type === 'response.output_text.delta') content += event.delta;
    return { role: 'assistant', content };
  },
  async Anthropic(options, messages, stream) {
    const client = new Anthropic(options).messages;
    const body = { model, max_tokens: 99, system: SYSTEM, messages };
    const { role, content } = await (stream ? client.stream(body).finalMessage() : client.create(body));
    return { role, content };
  },
};

function watched() {
  const { compaction, records } = instrument();
  for (const sdk of [OpenAI, Anthropic]) compaction.manuallyInstrument(sdk);
  return { compaction, records };
}

describe.each(Object.entries(ASK))('%s', (_, ask) => {
  test.each([
    ['plain', false, undefined],
    ['streamed', true, undefined],
    ['plain, on its own fetch', false, ownFetch],
    ['streamed, on its own fetch', true, ownFetch],
  ])('a window is inferred: %s', async (_, stream, fetch) => {
    const { records } = watched();
    const { options, expectInferred } = await startModel();
    let history = [];
    for (let turn = 0; turn < 6; turn++) {
      history = [...history.slice(-4), { role: 'user', content: question(turn) }];
      history.push(await ask({ ...options, fetch }, history, stream));
    }
    expectInferred(records);
  });

  test('a window that is announced is told once', async () => {
    const { compaction, records } = watched();
    const { options, losses } = await startModel();
    let history = [];
    for (let turn = 0; turn < 6; turn++) {
      const items = [...history, { role: 'user', content: question(turn) }];
      history = compaction.traceCompaction({ items }, () => items.slice(-5));
      history.push(await ask(options, history, true));
    }
    const applied = records.filter(({ outcome }) => outcome === 'applied');
    expect(applied.map(({ itemsRemoved, inferred }) => [itemsRemoved, inferred])).toEqual(
      losses().map(({ itemsRemoved }) => [itemsRemoved, undefined]),
    );
  });
});

test('the context budget of openai’s tool runner is inferred', async () => {
  const { records } = watched();
  const { options, expectInferred } = await startModel(({ number }) =>
    number < 9 ? { tool: 'look_up', args: { query: `fare ${number}` } } : 'Done.',
  );
  const tool = { type: 'function', name: 'look_up', strict: false, parameters: { type: 'object' } } as const;
  const compact = ({ eligibleCallIds }) => ({ dropCallIds: eligibleCallIds.slice(0, -1) });
  await new ResponsesToolRunner({ functions: [{ tool, execute: ({ query }) => found(query) }] }).run(
    new OpenAI(options),
    { model, input: question(0) },
    { maxSteps: 10, contextBudget: { maxInputBytes: 2500, maxInputImages: 1, compact } },
  );
  expectInferred(records);
});

test('what an app trims from Anthropic’s tool runner is inferred', async () => {
  const { records } = watched();
  const { options, expectInferred } = await startModel(({ number }) =>
    number < 7 ? { tool: 'look_up', args: { query: `fare ${number}` } } : 'Done.',
  );
  const tool = {
    name: 'look_up',
    input_schema: { type: 'object' as const },
    parse: (input) => input,
    run: ({ query }) => found(query),
  };
  const runner = new Anthropic(options).beta.messages.toolRunner({
    model,
    max_tokens: 99,
    messages: [{ role: 'user', content: question(0) }],
    tools: [tool],
    thread: false,
  });
  for await (const { role, content } of runner) {
    const results = await runner.generateToolResponse();
    if (!results) break;
    runner.setMessagesParams(({ messages: [first, ...rest], ...params }) => ({
      ...params,
      messages: [first, ...rest.slice(-4), { role, content }, results],
    }));
  }
  expectInferred(records);
});
