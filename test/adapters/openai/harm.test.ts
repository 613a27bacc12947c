import { randomUUID } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { assistantMessage, functionCall } from '../../../examples/support/scripted-openai.js';
import { exported } from '../../support/telemetry.js';
import { answer, chat, create, INLINE, model, serve, summary, user, watch } from './harness.js';

const warnings = () => exported.compactions().map((span) => span.warnings ?? []);
const call = (args) => functionCall(randomUUID(), 'look_up', args);
const exchange = (made) => [
  made,
  { type: 'function_call_output', call_id: made.call_id, output: 'The gate is B7, at the end of the north pier.' },
];
const GATE = { query: 'gate', day: 1 };

test('a refused compact is summarizer_failed', async () => {
  watch();
  const { client } = await serve([], { compact: () => Promise.reject(new Error('Too long.')) });
  await expect(client.responses.compact({ model, input: chat() })).rejects.toThrow('Too long.');

  expect(warnings()).toEqual([['summarizer_failed']]);
});

test('one that the app aborts is not', async () => {
  watch();
  const { client } = await serve();
  await expect(client.responses.compact({ model, input: chat() }, { signal: AbortSignal.abort() })).rejects.toThrow();

  expect(warnings()).toEqual([[]]);
});

test('a write that fails after compact is not', async () => {
  const { compaction } = watch();
  const { client } = await serve([], { compact: () => ({ output: [summary()], usage: null }) });
  const failing = compaction.traceCompaction({ items: chat() }, async () => {
    await client.responses.compact({ model, input: chat() });
    throw new Error('The disk is full.');
  });
  await expect(failing).rejects.toThrow('disk');

  expect(warnings()).toEqual([[]]);
});

test.each([
  ['the instructions', (text) => ({ instructions: text }), 0],
  ['a stored prompt', (text) => ({ prompt: { id: 'pmpt_1', variables: { text } } }), 0],
  ['neither', () => ({}), 3],
])('a summariser that is given the history in %s', async (_, carrying, items_unsummarized) => {
  const { compaction } = watch();
  const { client } = await serve([[assistantMessage('Gate.')]]);
  await compaction.traceCompaction(
    { items: chat() },
    async () => (await create(client, { model, input: 'Summarise.', ...carrying(JSON.stringify(chat())) })).output,
  );

  expect(exported.compactions()).toMatchObject([{ items_unsummarized }]);
  expect(warnings()).toEqual([items_unsummarized ? ['unsummarized_content'] : []]);
});

test('an archive that fails is archive_failed', async () => {
  watch({ archive: { write: () => Promise.reject(new Error('The disk is full.')) } });
  const { client } = await serve([[summary(), answer()]]);
  await create(client, { ...INLINE, input: chat() });

  await vi.waitFor(() => expect(warnings()).toEqual([['archive_failed']]));
});

describe.each([false, true])('streamed: %s', (stream) => {
  /** Compacts `input`, and gives a way to go on in the same conversation. */
  async function compactedFrom(input, ...later) {
    const { compaction } = watch({ pinned: ['Gate B7'] });
    const { client } = await serve([[summary(), answer()], ...later]);
    const id = randomUUID();
    const send = (items, conversation = id) =>
      compaction.withConversation(conversation, () => create(client, { ...INLINE, input: items }, stream));
    return { send, output: (await send(input)).output };
  }

  test.each([
    ['drops the compaction item', (output) => output.slice(1), ['not_applied']],
    ['keeps it', (output) => output, undefined],
  ])('an app that %s', async (_, kept, expected) => {
    const { send, output } = await compactedFrom(chat());
    await send([...chat(), ...kept(output), user('Thanks.')]);

    expect(exported.events('next_call').map((event) => event.warnings)).toEqual([expected]);
    expect(warnings()).toEqual([[]]);
  });

  test('a repeated call is one miss', async () => {
    const again = call({ day: 1, query: 'gate' });
    const { send, output } = await compactedFrom([user('Gate?'), ...exchange(call(GATE))], [again], [call(GATE)]);
    const input = [...output, user('Which gate again?')];
    await send(input);
    await send([...input, ...exchange(again)]);

    expect(exported.events('miss')).toMatchObject([{ id: exported.compactions()[0].id }]);
    expect(warnings()).toEqual([[]]);
  });

  test('a replayed history and another conversation are no miss', async () => {
    const history = [user('Gate?'), ...exchange(call(GATE))];
    const { send, output } = await compactedFrom(history, [call(GATE)]);
    await send([user('Gate?')], randomUUID());
    await send([...history, ...output, user('Thanks.')]);
    await send(history);

    expect(exported.events('miss')).toEqual([]);
  });
});
