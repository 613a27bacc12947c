import { createOpenAI } from '@ai-sdk/openai';
import * as rawAi from 'ai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startModelServer } from '../support/model-server.js';
import { exported, instrument } from '../support/telemetry.js';
import { laterWarnings, prose, startChat, user, WAYS } from './chat.js';

const TOO_LONG = {
  status: 400,
  message: "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
};

describe.each(WAYS)('a compaction that is %s', (way) => {
  async function afterTalk(first = []) {
    const chat = await startChat(way);
    chat.history = first;
    await chat.talk(5);
    return chat;
  }

  test('has no warning if it is healthy, and its saving rests on the provider’s counts', async () => {
    const chat = await afterTalk();
    await chat.summarize();
    await chat.talk(3);

    const before = chat.requests[4].usage.inputTokens;
    expect(chat.records).toMatchObject([{ warnings: [], previousInputTokens: before }]);
    expect(laterWarnings()).toEqual([]);
    expect(exported.events('next_call')[0].next_uncompacted_tokens).toBeGreaterThan(before);
  });

  test('warns of a summary that was cut off', async () => {
    const chat = await afterTalk();
    await chat.summarize({ text: prose(77, 30), isCutOff: true });
    await chat.talk(1);

    expect(chat.warnings()).toEqual(['summary_truncated']);
  });

  test('warns once of a system message that it dropped', async () => {
    const chat = await afterTalk([{ role: 'system', content: 'Never promise a delivery date.' }]);
    for (const _ of [1, 2]) {
      await chat.edit((history) => history.slice(-4));
      await chat.talk(2);
    }

    expect(chat.records.map(({ warnings }) => warnings)).toEqual([['instructions_lost'], []]);
  });

  test('warns where the request that the agent is working on has gone', async () => {
    const chat = await afterTalk();
    await chat.say('Weigh every row.');
    chat.history.pop();
    for (const row of [1, 2, 3]) await chat.use('weigh', { row }, prose(row + 40, 20));
    await chat.edit((history) => history.slice(-4));
    await chat.answer();

    expect(chat.warnings()).toEqual(['request_lost']);
  });

  test('counts the images that it removed', async () => {
    const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
    const chat = await afterTalk([user([{ type: 'text', text: 'Look.' }, image])]);
    await chat.edit((history) => history.slice(-4));
    await chat.talk(2);

    expect(chat.records).toMatchObject([{ mediaRemoved: 1, warnings: [] }]);
  });

  test.each([
    [400, ['next_call_refused']],
    [429, []],
  ])('whose next request gets a %i twice', async (status, warnings) => {
    const chat = await afterTalk();
    await chat.summarize();
    await expect(chat.say('And now?', { status })).rejects.toThrow();
    await expect(chat.answer({ status })).rejects.toThrow();

    expect(laterWarnings()).toEqual(warnings);
  });

  test('is no reduction where the provider counts as much as before', async () => {
    const chat = await afterTalk();
    await chat.summarize();
    // The padding goes over the wire, and is no part of any message that we read.
    await chat.send([...chat.history, { ...user('And now?'), name: 'x'.repeat(8000) }]);

    expect([chat.warnings(), laterWarnings()]).toEqual([[], ['no_reduction']]);
  });

  test('is not applied, once, where the old history comes back later', async () => {
    const chat = await afterTalk();
    const log = chat.history;
    await chat.summarize();
    await chat.talk(2);
    chat.history = [...log, ...chat.history.slice(-4)];
    await chat.talk(2);

    expect(chat.records).toHaveLength(1);
    expect(exported.events('next_call').slice(1)).toMatchObject([{ warnings: ['not_applied'], calls_served: 2 }]);
  });

  test('after a request that was too long has the trigger context_overflow', async () => {
    const chat = await afterTalk();
    await expect(chat.say('And now?', TOO_LONG)).rejects.toThrow();
    await chat.edit((history) => history.slice(-5));
    await chat.answer();
    await chat.edit((history) => history.slice(-4));
    await chat.talk(1);

    expect(exported.events('overflow')).toHaveLength(1);
    expect(chat.records.map(({ trigger }) => trigger === 'context_overflow')).toEqual([true, false]);
  });
});

describe('an announced compaction', () => {
  test.each([
    ['a tool call', { tool: 'shell', args: { command: 'git status' } }],
    ['a tool call as text', '<tool_call>{"name":"shell"}</tool_call>'],
    ['nothing', ''],
  ])('whose summariser gives %s has an empty summary, whatever heading is stored', async (_, answer) => {
    const chat = await startChat('announced');
    await chat.talk(4);
    await chat.summarize(answer);

    expect(chat.warnings()).toEqual(['empty_summary']);
  });

  test('whose summariser gives its summary as a tool’s arguments is healthy', async () => {
    const chat = await startChat('announced');
    await chat.talk(4);
    await chat.edit(async (history) => {
      const answer = { tool: 'summary', args: { goal: prose(3, 20) } };
      const { tool_calls: calls } = await chat.send([...history, user('Summarise.')], answer, 'small');
      return [user(`Goal: ${JSON.parse(calls[0].function.arguments).goal}`)];
    });

    expect(chat.records).toMatchObject([{ strategy: 'summarize', warnings: [] }]);
  });

  test.each([
    [0.03, 1],
    [0.6, 0],
  ])('whose summariser is shown %f of a long result leaves %i unsummarised', async (share, itemsUnsummarized) => {
    const chat = await startChat('announced');
    const result = prose(5, 4000);
    await chat.say('Run the checks.');
    await chat.use('check', { suite: 'all' }, result);
    await chat.answer();
    await chat.talk(1);
    await chat.summarize(undefined, {}, (text) => (text === result ? text.slice(0, share * text.length) : text));

    expect(chat.records).toMatchObject([{ itemsUnsummarized }]);
  });

  test.each([
    [4, ['fired_early']],
    [1.3, []],
  ])('with a limit of %f times the provider’s count', async (times, warnings) => {
    const chat = await startChat('announced');
    await chat.talk(8);
    const tokenThreshold = times * chat.requests.at(-1).usage.inputTokens;
    await chat.summarize(undefined, { trigger: 'token_threshold', tokenThreshold });

    expect(chat.warnings()).toEqual(warnings);
  });
});

describe('on `ai`', () => {
  async function start(script?) {
    const { compaction, records } = instrument();
    const server = await startModelServer(script);
    onTestFinished(server.close);
    const model = createOpenAI({ apiKey: 'scripted', baseURL: `${server.url}/v1` })('gpt-5');
    const { generateText } = compaction.manuallyInstrument(rawAi);
    return { records, run: (options) => generateText({ model, maxRetries: 0, ...options }) };
  }
  const stored = (itemId: string) => ({ providerOptions: { openai: { itemId } } });

  test('a request that is too long is one overflow', async () => {
    const { run } = await start(() => TOO_LONG);
    await expect(run({ prompt: 'Hello.' })).rejects.toThrow();

    expect(exported.events('overflow').map(Object.values)).toEqual([expect.arrayContaining([8192, 9000])]);
  });

  test('a stored reply that loses its reasoning is a broken pair', async () => {
    const { run, records } = await start();
    const reasoning = { type: 'reasoning', text: prose(1, 30), ...stored('rs_1') };
    const reply = { role: 'assistant', content: [reasoning, { type: 'text', text: 'B7.', ...stored('msg_1') }] };
    await run({
      messages: [user('Which gate?'), reply, user('When?')],
      prepareStep: ({ messages }) => ({ messages: rawAi.pruneMessages({ messages, reasoning: 'all' }) }),
    });

    expect(records).toMatchObject([{ warnings: ['broken_tool_pair'] }]);
  });

  test.each([
    [['tool-approval-request'], ['broken_tool_pair']],
    [['tool-approval-request', 'tool-approval-response'], []],
  ])('a filter that takes a local call with its %j', async (approvals, warnings) => {
    const { run, records } = await start();
    const tool = { toolCallId: 'a', toolName: 'spray' };
    const request = { type: 'tool-approval-request', approvalId: 'ok', toolCallId: 'a' };
    const messages = [
      user('Spray row four.'),
      { role: 'assistant', content: [{ type: 'tool-call', ...tool, input: {} }, request] },
      { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'ok', approved: true }] },
      { role: 'tool', content: [{ type: 'tool-result', ...tool, output: { type: 'text', value: prose(1, 30) } }] },
      user('And row five?'),
    ];
    const taken = ['tool-call', 'tool-result', ...approvals];
    const filtered = (message) =>
      Array.isArray(message.content)
        ? { ...message, content: message.content.filter(({ type }) => !taken.includes(type)) }
        : message;
    await run({
      messages,
      prepareStep: (step) => ({ messages: step.messages.map(filtered).filter(({ content }) => content.length > 0) }),
    });

    expect(records).toMatchObject([{ warnings }]);
  });

  test('an approval for the provider that loses its request is a broken pair', () => {
    const { compaction, records } = instrument();
    const call = { type: 'tool-call', toolCallId: 'a', toolName: 'spray', input: {}, providerExecuted: true };
    const request = { type: 'tool-approval-request', approvalId: 'ok', toolCallId: 'a' };
    const approval = { type: 'tool-approval-response', approvalId: 'ok', approved: true, providerExecuted: true };
    const items = [
      user('Spray.'),
      { role: 'assistant', content: [call, request] },
      { role: 'tool', content: [approval] },
    ];
    compaction.traceCompaction({ items }, () => items.toSpliced(1, 1));

    expect(records).toMatchObject([{ warnings: ['broken_tool_pair'] }]);
  });
});
