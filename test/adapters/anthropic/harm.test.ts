import { randomUUID } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test } from 'vitest';
import { compactionBlock, textBlock, toolUseBlock } from '../../../examples/support/scripted-anthropic.js';
import { exported, instrument } from '../../support/telemetry.js';
import {
  assistant,
  COMPACT,
  connect,
  editing,
  HISTORY,
  inTurn,
  request,
  send,
  summaryThenAnswer,
  user,
} from './harness.js';

const warnings = () => exported.compactions().map((span) => span.warnings ?? []);
const call = (input) => toolUseBlock(randomUUID(), 'look_up', input);
const exchange = (made) => [
  assistant([made]),
  user([{ type: 'tool_result', tool_use_id: made.id, content: 'The gate is B7, at the end of the north pier.' }]),
];
const GATE = { query: 'gate', day: 1 };

async function watchedWith(config, ...replies) {
  const { compaction } = instrument(config);
  compaction.manuallyInstrument(Anthropic);
  return { compaction, ...(await connect(inTurn(...replies))) };
}

test.each([
  [{ system: [textBlock(JSON.stringify(HISTORY))] }, 0],
  [{}, 3],
])('a summariser may be given the history in its system prompt (%#)', async (more, items_unsummarized) => {
  const { compaction, messages } = await watchedWith({});
  await compaction.traceCompaction({ items: HISTORY }, async () => [
    user((await messages.create(request({ messages: [user('Summarise.')], ...more }))).content),
  ]);

  expect(exported.compactions()).toMatchObject([{ items_unsummarized }]);
});

test('a summary on demand that the app aborts is no fault of the summariser', async () => {
  const { messages } = await watchedWith({});
  const aborted = messages.create(request({ compaction: { type: 'summarize' } }), { signal: AbortSignal.abort() });
  await expect(aborted).rejects.toThrow();

  expect(warnings()).toEqual([[]]);
});

describe.each([false, true])('streamed: %s', (stream) => {
  const limit = (value) => editing({ ...COMPACT, trigger: { type: 'input_tokens', value } });

  test.each([
    ['is healthy', 'Asked about the seat.', {}, []],
    ['is null', null, {}, ['summarizer_failed']],
    ['is blank', ' \n', { system: 'Mind the seat.' }, ['empty_summary']],
    ['is longer than the history', 'The seat. '.repeat(200), {}, ['no_reduction']],
    ['is still over the limit', 'The seat. '.repeat(20), limit(10), ['over_threshold']],
    ['lacks a pinned text', 'Asked.', {}, ['pinned_text_lost']],
    ['lacks one that the system prompt holds', 'Asked.', { system: 'Mind the seat.' }, []],
  ])('a summary that %s', async (_, summary, more, expected) => {
    const { messages } = await watchedWith({ pinned: ['THE  seat'] }, summaryThenAnswer(summary));
    await send(messages, request({ ...editing(COMPACT), ...more }), stream);

    expect(warnings()).toEqual([expected]);
  });

  test.each([
    [null, ['summarizer_failed']],
    ['Asked.', []],
  ])('a summary on demand that is %s', async (summary, expected) => {
    const { messages } = await watchedWith({}, { content: [compactionBlock(summary)] });
    await send(messages, request({ compaction: { type: 'summarize' } }), stream);

    expect(warnings()).toEqual([expected]);
  });

  async function compactedFrom(history, ...later) {
    const { messages } = await watchedWith({}, summaryThenAnswer(randomUUID()), ...later);
    const options = { openTelemetry: { conversationId: randomUUID() } };
    const go = (list) => send(messages, request({ ...editing(COMPACT), messages: list }), stream, options);
    return { go, content: (await go(history)).content };
  }

  test.each([
    ['keeps only the text', (content) => content.slice(1), ['not_applied']],
    ['keeps the block', (content) => content, undefined],
  ])('an app that %s', async (_, kept, expected) => {
    const { go, content } = await compactedFrom(HISTORY);
    await go([...HISTORY, assistant(kept(content)), user('Thanks.')]);

    expect(exported.events('next_call').map((event) => event.warnings)).toEqual([expected]);
  });

  test.each([
    ['once is one miss', 1, 1],
    ['as a poll is none', 2, 0],
  ])('a repeat of a call that was made %s', async (_, times, misses) => {
    const history = [HISTORY[0], ...Array.from({ length: times }, () => exchange(call(GATE))).flat()];
    const again = call({ day: 1, query: 'gate' });
    const { go, content } = await compactedFrom(history, { content: [again] }, { content: [call(GATE)] });
    const next = [...history, assistant(content), user('Which gate again?')];
    await go(next);
    await go([...next, ...exchange(again)]);

    expect(exported.events('miss').map(({ id }) => id)).toEqual(Array(misses).fill(exported.compactions()[0].id));
  });
});
