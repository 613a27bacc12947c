import { OpenTelemetry } from '@ai-sdk/otel';
import * as sdk from 'ai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { exported, short } from '../../support/telemetry.js';
import { chat, type Loose, type Options, toolCalling, tools, WAYS, watched } from './harness.js';

const keepLast =
  (count: number) =>
  ({ messages }: Options) => ({ messages: messages.slice(-count) });

const column = (name: string) => exported.compactions().map((span) => span[name]);

const toolTurn = (output: object): Loose[] => [
  { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'old', toolName: 'lookup', input: {} }] },
  { role: 'tool', content: [{ type: 'tool-result', toolCallId: 'old', toolName: 'lookup', output }] },
];

describe.each(Object.entries(WAYS))('%s', (_name, run) => {
  test('a window carries into later steps, and only the inference spans after it are marked', async () => {
    const { ai } = watched();
    const { model, sent } = await toolCalling(3);
    const telemetry = { functionId: 'booker', integrations: [new OpenTelemetry()] };
    await run(ai, { model, messages: chat(1), prepareStep: keepLast(4), telemetry });

    expect(sent().map((items) => items.length)).toEqual([3, 4, 4, 4]);
    const ids = column('id');
    expect(exported.compactions()).toMatchObject([
      { items_before: 5, items_after: 4, items_newly_removed: 1, strategy: 'truncate', 'gen_ai.agent.name': 'booker' },
      { items_before: 6, items_after: 4, items_newly_removed: 2, previous_id: ids[0], calls_since_previous: 1 },
      { items_before: 6, items_after: 4, items_newly_removed: 2, previous_id: ids[1], calls_since_previous: 1 },
    ]);
    expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(1);
    expect(exported.events('next_call')).toMatchObject(
      ids.map((id, index) => ({ id, next_input_tokens: Math.ceil(JSON.stringify(sent()[index + 1]).length / 4) })),
    );
    const marked = exported.allSpans().filter((span) => 'gen_ai.conversation.compacted' in span.attributes);
    expect(marked.map((span) => [span.name, short(span.attributes).id])).toEqual(ids.map((id) => ['chat agent', id]));
  });

  test.each([
    [
      'at once',
      (error: Error) => () => {
        throw error;
      },
    ],
    ['later', (error: Error) => () => Promise.reject(error)],
  ])('a prepareStep that throws %s is a failed compaction', async (_when, throwing) => {
    const { ai } = watched();
    const { model } = await toolCalling(0);
    const error = new Error('no budget');

    await expect(run(ai, { model, messages: chat(1), prepareStep: throwing(error) })).rejects.toBe(error);
    expect(exported.compactions()).toMatchObject([{ outcome: 'failed', items_before: 3, items_removed: 0 }]);
    expect(await exported.count('evaluations')).toBe(1);
  });
});

test('pruneMessages: emptied messages are removed, and thinned ones modified', async () => {
  const { ai } = watched();
  const { model, sent } = await toolCalling(0);
  const messages = [...chat(0), ...toolTurn({ type: 'text', value: 'B7' }), ...chat(1, 'gates')];
  messages[1].content.unshift({ type: 'text', text: 'Let me look.' });
  const prepareStep = (step: Options) => ({
    messages: ai.pruneMessages({ messages: step.messages, toolCalls: 'all' }),
  });
  await WAYS.generateText(ai, { model, messages, prepareStep });

  expect(exported.compactions()).toMatchObject([
    { items_before: 6, items_after: sent()[0]?.length, items_modified: 1, 'removed.tool_result': 1, items_removed: 1 },
  ]);
});

test('the list is spliced in place', async () => {
  const { ai } = watched();
  const { model, sent } = await toolCalling(0);
  const messages = chat(2);
  await WAYS.generateText(ai, { model, messages, prepareStep: (step: Options) => void step.messages.splice(0, 2) });

  expect([sent()[0]?.length, messages.length]).toEqual([3, 5]);
  expect(exported.compactions()).toMatchObject([{ items_before: 5, items_after: 3, effect: 'transient' }]);
});

test('a result is cleared in place, which reaches the caller’s own messages', async () => {
  const { ai } = watched();
  const { model } = await toolCalling(0);
  const output = { type: 'text', value: 'A long timetable. '.repeat(50) };
  function prepareStep({ messages }: Options) {
    messages[2].content[0].output.value = '[cleared]';
  }
  await WAYS.generateText(ai, { model, messages: [...chat(0), ...toolTurn(output)], prepareStep });

  expect(output.value).toBe('[cleared]');
  expect(exported.compactions()).toMatchObject([{ items_modified: 1, items_removed: 0, strategy: 'prune' }]);
  expect(column('effect')).toEqual([undefined]);
});

test.each<[string, (step: Options) => unknown]>([
  ['does nothing', () => undefined],
  ['adds', ({ messages }) => ({ messages: [...chat(0, 'rules'), ...messages, ...chat(0, 'time')] })],
  ['returns no settings', () => ({})],
  [
    'sets cache marks',
    ({ messages }) => ({ messages: messages.map((each: object) => ({ ...each, providerOptions: {} })) }),
  ],
  ['prunes nothing', ({ messages }) => ({ messages: sdk.pruneMessages({ messages, reasoning: 'all' }) })],
  [
    'leaves the history to the server',
    ({ messages }) => ({ messages: messages.slice(-1), providerOptions: { openai: { previousResponseId: 'resp_0' } } }),
  ],
])('a prepareStep that %s declines', async (_what, prepareStep) => {
  const { ai } = watched();
  const { model } = await toolCalling(0);
  const value = { gate: 'B7' };
  const messages = [...chat(0), ...toolTurn({ type: 'json', value }), ...chat(1, 'gates')];
  await WAYS.generateText(ai, { model, messages, prepareStep });

  expect(exported.spans()).toEqual([]);
  expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(1);
});

test.each<[string, (step: Options) => unknown]>([
  ['picks tools', () => ({ activeTools: ['lookup'] })],
  ['picks tools for its first step', ({ stepNumber }) => (stepNumber === 0 ? { toolChoice: 'required' } : undefined)],
  ['changes instructions', () => ({ instructions: 'Be brief.' })],
])('a prepareStep that only %s is not counted', async (_what, prepareStep) => {
  const { ai } = watched();
  const { model } = await toolCalling(2);

  expect(await WAYS.generateText(ai, { model, messages: chat(1), prepareStep })).toHaveLength(3);
  expect(await exported.count('evaluations')).toBe(0);
});

test('approvals are not sent, so they are no items', async () => {
  const { ai } = watched();
  const { model, sent } = await toolCalling(0);
  const [call] = toolTurn({});
  call.content.push({ type: 'tool-approval-request', approvalId: 'ask', toolCallId: 'old' });
  const approval = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'ask', approved: true }] };
  const [, result] = toolTurn({ type: 'text', value: 'B7' });
  const messages = [...chat(1), call, approval, result];
  await WAYS.generateText(ai, { model, messages, prepareStep: keepLast(4) });

  expect(sent()[0]).toHaveLength(3);
  expect(exported.compactions()).toMatchObject([{ items_before: 5, items_after: 3 }]);
});

test('across calls, what is dropped again is not new loss', async () => {
  const { ai, compaction } = watched();
  const { model } = await toolCalling(0);
  for (const turns of [1, 2, 3, 4])
    await compaction.withConversation('across-calls', () =>
      WAYS.streamText(ai, { model, messages: chat(turns), prepareStep: keepLast(3) }),
    );

  expect(column('items_removed')).toEqual([2, 4, 6]);
  expect(column('items_newly_removed')).toEqual([2, 2, 2]);
  expect(column('calls_since_previous')).toEqual([undefined, 1, 1]);
});

test('equal messages that are dropped in different steps are each new loss', async () => {
  const { ai } = watched();
  const { model } = await toolCalling(2);
  const messages = [...chat(0), ...chat(0), ...chat(0), ...chat(0, 'gates')];
  await WAYS.generateText(ai, {
    model,
    messages,
    prepareStep: (step: Options) => ({ messages: step.messages.slice(1) }),
  });

  expect(column('items_newly_removed').slice(1)).toEqual([1, 1]);
});

test('a message that one call cut down and then dropped is not lost anew in the next', async () => {
  const { ai, compaction } = watched();
  const { model } = await toolCalling(1);
  const messages = [...toolTurn({ type: 'text', value: 'A long timetable. '.repeat(50) }), ...chat(0)];
  const cutThenDrop = (step: Options) => ({
    messages: step.stepNumber === 0 ? [...toolTurn({ type: 'text', value: '' }), ...chat(0)] : step.messages.slice(2),
  });
  await compaction.withConversation('cut-then-dropped', async () => {
    const steps = await WAYS.generateText(ai, { model, messages, prepareStep: cutThenDrop });
    await WAYS.generateText(ai, {
      model,
      messages: [...messages, ...steps.flatMap((step) => step.response.messages), ...chat(0, 'gates')],
      prepareStep: (step: Options) => ({ messages: step.messages.slice(2) }),
    });
  });

  expect(column('items_newly_removed').slice(1)).toEqual([2, 0]);
});

test('a stream keeps its conversation wherever it is read', async () => {
  const { ai, compaction } = watched();
  const { model, sent } = await toolCalling(2);
  const options = { model, tools, stopWhen: ai.stepCountIs(5), messages: chat(1), prepareStep: keepLast(2) };
  const result = compaction.withConversation('started-here', () => ai.streamText(options));
  await expect.poll(() => sent().length).toBeGreaterThan(0);
  await compaction.withConversation('read-there', () => result.consumeStream());

  expect(column('gen_ai.conversation.id')).toEqual(['started-here', 'started-here', 'started-here']);
});

test('a traceCompaction inside gives one span, with its facts and the counts of the whole list', async () => {
  const { ai, compaction } = watched();
  const { model, provider, sent } = await toolCalling(0);
  async function prepareStep({ messages }: Options) {
    const items = messages.slice(0, -1);
    const facts = { items, conversationId: 'traced', trigger: 'token_threshold', tokenThreshold: 9 } as const;
    const head = await compaction.traceCompaction(facts, async () => [
      { role: 'user', content: await ai.streamText({ model: provider('summarizer'), messages: items }).text },
    ]);
    return { messages: [...head, messages.at(-1)] };
  }
  await WAYS.generateText(ai, { model, messages: chat(2), prepareStep });

  expect(exported.compactions()).toMatchObject([
    {
      'gen_ai.conversation.id': 'traced',
      framework: 'vercel_ai',
      trigger: 'token_threshold',
      token_threshold: 9,
      items_before: 5,
      items_after: sent()[0]?.length,
      summarizer_input_tokens: 321,
      summarizer_cache_read_tokens: 20,
    },
  ]);
  expect(exported.events('next_call')).toMatchObject([{ id: column('id')[0] }]);
});

test('a traceCompaction that throws inside is a failed compaction', async () => {
  const { ai, compaction } = watched();
  const { model } = await toolCalling(0);
  const prepareStep = ({ messages }: Options) =>
    compaction.traceCompaction({ items: messages }, () => Promise.reject(new RangeError('too long')));

  await expect(WAYS.generateText(ai, { model, messages: chat(1), prepareStep })).rejects.toThrow('too long');
  expect(exported.compactions()).toMatchObject([{ outcome: 'failed', 'error.type': 'RangeError' }]);
});

test('a step may name another model by a string', async () => {
  const { ai } = watched();
  const { model, provider, server } = await toolCalling(0);
  vi.stubGlobal('AI_SDK_DEFAULT_PROVIDER', provider);
  onTestFinished(() => void vi.unstubAllGlobals());
  const prepareStep = (step: Options) => ({ ...keepLast(1)(step), model: 'other' });
  await WAYS.generateText(ai, { model, messages: chat(1), prepareStep });

  expect(server.requests.map(({ body }) => body.model)).toEqual(['other']);
  expect(exported.events('next_call')).toHaveLength(1);
});

test('a changed shape is said, and the app runs on', async () => {
  const { compaction } = watched();
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const changed = { ...sdk, ToolLoopAgent: class {} };

  expect(compaction.manuallyInstrument(changed).generateText).toBe(sdk.generateText);
  expect(warn.mock.calls).toMatchObject([[expect.stringContaining('Vercel AI SDK is not shaped as expected'), {}]]);
});
