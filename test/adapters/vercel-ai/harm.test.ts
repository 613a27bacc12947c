import { randomUUID } from 'node:crypto';
import * as sdk from 'ai';
import { describe, expect, test, vi } from 'vitest';
import { assistantMessage, functionCall } from '../../../examples/support/scripted-openai.js';
import { heldArchive } from '../../support/slow-archive.js';
import { exported, instrument } from '../../support/telemetry.js';
import { chat, type Loose, type Options, openAI, toolCalling, WAYS } from './harness.js';

const long = (text: string) => `${text}: ${'and so on, '.repeat(30)}`;
const toolTurn = (toolCallId: string, input: object): Loose[] => [
  { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName: 'lookup', input }] },
  {
    role: 'tool',
    content: [
      {
        type: 'tool-result',
        toolCallId,
        toolName: 'lookup',
        output: { type: 'text', value: 'The answer to gates is long and dull.' },
      },
    ],
  },
];
const HISTORY = [
  { role: 'user', content: long('Never fly\n"Budget Air"') },
  ...toolTurn('old', { query: 'gates' }),
  { role: 'user', content: 'Go on.' },
];
const keepLast =
  (count: number) =>
  ({ messages }: Options) => ({ messages: messages.slice(-count) });
const keepLastAtFirst = (count: number) => (step: Options) => (step.stepNumber === 0 ? keepLast(count)(step) : {});

function watched(config = {}) {
  const { compaction, records } = instrument(config);
  const warnings = () => records.map((record) => record.warnings);
  return { compaction, records, warnings, ai: compaction.manuallyInstrument(sdk) };
}

describe('a summariser inside prepareStep', () => {
  const asJson = (old) => ({ prompt: JSON.stringify(old, null, 2) });

  async function summarized({ request = asJson, summarize = undefined, config = {} }) {
    const watching = watched(config);
    const { model, provider, server } = await toolCalling(0, 'gates', summarize);
    async function prepareStep({ messages }: Options) {
      const options = { model: provider('summarizer'), maxRetries: 0, ...request(messages.slice(0, -1)) };
      try {
        const content = (await watching.ai.generateText(options)).text;
        return { messages: [{ role: 'user', content }, messages.at(-1)] };
      } catch {
        return { messages: messages.slice(-1) };
      }
    }
    // Only then is it known that what the summary replaces was still being sent.
    if (config.pinned) watching.compaction.recordDeclined({ items: HISTORY });
    await WAYS.generateText(watching.ai, { model, messages: HISTORY, prepareStep });
    return { ...watching, shown: JSON.stringify(server.requests[0].body) };
  }

  test.each([
    ['as JSON', asJson, 0],
    ['as messages', (messages) => ({ messages }), 0],
    ['in its instructions', (old) => ({ instructions: JSON.stringify(old), prompt: 'Summarise.' }), 0],
    ['only the text', (old) => ({ prompt: old[0].content }), 2],
  ])('that is shown the history %s', async (_, request, itemsUnsummarized) => {
    const { records, shown } = await summarized({ request });

    expect(shown.includes('long and dull')).toBe(itemsUnsummarized === 0);
    expect(records).toMatchObject([{ itemsUnsummarized, warnings: itemsUnsummarized ? ['unsummarized_content'] : [] }]);
  });

  test('that is not shown the oldest messages is not blamed, where another process may have summarised those', async () => {
    const { records } = await summarized({ request: () => ({ prompt: 'So far: they talked. Summarise.' }) });

    expect(records).toMatchObject([{ strategy: 'summarize', warnings: [] }]);
    expect(records[0]).not.toHaveProperty('itemsUnsummarized');
  });

  test.each([
    ['never fly "budget air"', []],
    ['They talked.', ['pinned_text_lost']],
    [' ', ['empty_summary', 'pinned_text_lost']],
    ['', ['empty_summary', 'pinned_text_lost']],
    [long(long('never fly "budget air"')), ['no_reduction']],
  ])('that answers %j', async (text, expected) => {
    const { warnings } = await summarized({ summarize: () => text, config: { pinned: ['never fly "budget air"'] } });

    expect(warnings()).toEqual([expected]);
  });

  test('that fails, so that the history is dropped instead', async () => {
    const { records } = await summarized({ summarize: () => JSON.parse('broken') });

    expect(records).toMatchObject([{ strategy: 'truncate', warnings: ['summarizer_failed'] }]);
  });
});

test.each([
  [2, ['broken_tool_pair']],
  [3, []],
])('a window of %i messages', async (count, expected) => {
  const { ai, warnings } = watched();
  const { model } = await toolCalling(0);
  await WAYS.generateText(ai, { model, messages: HISTORY, prepareStep: keepLast(count) }).catch(() => {});

  expect(warnings()).toEqual([expected]);
});

test('a window does not wait for the archive, and warns and archives only for its new loss', async () => {
  const { config, written, release } = heldArchive();
  const { ai, compaction, warnings } = watched({ ...config, pinned: ['Question 0'] });
  const { model } = await toolCalling(0);
  const conversationId = randomUUID();
  const messages = [];
  for (const question of chat(2).filter(({ role }) => role === 'user')) {
    messages.push(question);
    await compaction.withConversation(conversationId, () =>
      WAYS.generateText(ai, { model, messages, prepareStep: keepLast(1) }),
    );
    messages.push({ role: 'assistant', content: 'Done.' });
  }
  release();

  await vi.waitFor(() => expect(warnings()).toEqual([['pinned_text_lost'], []]));
  expect(written).toEqual([messages.slice(0, 2), messages.slice(2, 4)]);
});

describe.each(Object.entries(WAYS))('misses in %s', (_, run) => {
  test('a call whose result was dropped is one, in any key order and however often it follows', async () => {
    const { ai, records } = watched();
    let made = 0;
    const again = () => functionCall(`call_${made}`, 'lookup', { day: 1, query: 'gates' });
    const { model } = await openAI(() => ({ output: [made++ < 2 ? again() : assistantMessage('Done.')] }));
    const messages = HISTORY.toSpliced(1, 2, ...toolTurn('old', { query: 'gates', day: 1 }));
    await run(ai, { model, messages, prepareStep: keepLastAtFirst(1) });

    expect(exported.events('miss')).toMatchObject([{ id: records[0].id, miss_type: 'repeated_tool_call' }]);
  });

  test.each([
    ['a result in context', HISTORY, 3, 'gates'],
    ['other arguments', HISTORY, 1, 'fares'],
    ['a poll', HISTORY.toSpliced(1, 0, ...toolTurn('older', { query: 'gates' })), 1, 'gates'],
  ])('none for %s', async (_, messages, count, query) => {
    const { ai, records } = watched();
    const { model } = await toolCalling(1, query);
    await run(ai, { model, messages, prepareStep: keepLastAtFirst(count) });

    expect(records).toHaveLength(1);
    expect(exported.events('miss')).toEqual([]);
  });

  test('none for a history that is sent again, or for another conversation', async () => {
    const { ai, compaction, records } = watched();
    const [quiet, calling] = [await toolCalling(0), await toolCalling(1)];
    const runIn = (id: string, options: Options) => compaction.withConversation(id, () => run(ai, options));
    const id = randomUUID();
    for (const _ of [1, 2]) await runIn(id, { model: quiet.model, messages: HISTORY, prepareStep: keepLast(1) });
    await runIn(randomUUID(), { model: calling.model, messages: chat(0) });

    expect(records).toHaveLength(2);
    expect(exported.events('miss')).toEqual([]);
  });
});
