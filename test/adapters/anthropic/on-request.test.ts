import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test } from 'vitest';
import { compactionBlock } from '../../../examples/support/scripted-anthropic.js';
import { exported, instrument } from '../../support/telemetry.js';
import { answer, connect, HISTORY, request, user, watched } from './harness.js';

const compaction = { type: 'summarize' };
const summarized = () => ({ content: [compactionBlock('Gate B7.')] });
const outcomes = () => exported.compactions().map((span) => span.outcome);

function refuse(error_code: string): never {
  throw Object.assign(new Error('No.'), { details: { error_code } });
}

async function archiving() {
  const entries = [];
  instrument({ archive: { write: async (entry) => String(entries.push(entry)) } }).compaction.manuallyInstrument(
    Anthropic,
  );
  return { ...(await connect(summarized)), archived: () => entries.at(-1)?.items.map(({ item }) => item) };
}

test('a summary that is awaited late is counted and archived', async () => {
  const { messages, archived } = await archiving();
  const promise = messages.create(request({ compaction }));
  await expect.poll(outcomes).toEqual(['applied']);

  expect(await promise).toMatchObject(summarized());
  expect(exported.compactions()).toMatchObject([{ items_removed: 3, items_after: 1 }]);
  expect(exported.compactions()[0]).not.toHaveProperty('inferred');
  expect(archived()).toEqual(HISTORY);
});

test.each([false, true])('one that is taken raw archives all that it was sent (streamed: %s)', async (stream) => {
  const { messages, archived } = await archiving();
  await (await messages.create(request({ compaction, stream })).asResponse()).text();

  await expect.poll(archived).toEqual(HISTORY);
  await expect.poll(outcomes).toEqual(stream ? [] : ['applied']);
});

describe.each([false, true])('streamed: %s', (stream) => {
  const send = (thread, ...args) => (stream ? thread.stream(...args).finalMessage() : thread.send(...args));

  test.each([
    ['answered', summarized, { outcome: 'applied', items_before: 4, items_after: 1 }, undefined],
    ['refused too', () => refuse('compaction_unavailable'), { outcome: 'failed' }, ['summarizer_failed']],
  ])('a request that the runner resends without a thread, and is %s', async (_, resent, span, warnings) => {
    const { messages, server } = await watched(({ body }) => {
      if (!body.compaction) return answer();
      return body.thread ? refuse('thread_unsupported_request') : resent();
    });
    const runner = messages.toolRunner(request({ tools: [], stream }));
    const run = async () => {
      for await (const _ of runner) if (server.requests.length <= 1) runner.compactBeforeNextTurn();
    };
    await run().catch(() => {});

    expect(server.requests.filter(({ body }) => body.compaction)).toHaveLength(2);
    expect(exported.compactions()).toMatchObject([span]);
    expect(exported.compactions()[0].warnings).toEqual(warnings);
  });

  test('a thread that the server has lost is replayed, as one compaction', async () => {
    const { messages, server } = await watched(({ body }) => {
      if (!body.compaction) return answer();
      return body.thread.type === 'continue' ? refuse('thread_not_found') : summarized();
    });
    const thread = messages.thread(request());
    await send(thread);
    await send(thread, [user('Thanks.')], { compaction });

    expect(exported.compactions()).toMatchObject([
      { outcome: 'applied', items_before: server.requests[2].context.length },
    ]);
  });

  test('a refusal that is not resent has failed, whatever another thread asks next', async () => {
    const { messages, server } = await watched(() =>
      server.requests.length === 1 ? refuse('thread_unsupported_request') : summarized(),
    );
    await send(messages.thread(request()), undefined, { compaction }).catch(() =>
      send(messages.thread(request({ messages: [user('Somebody else. '.repeat(9))] })), undefined, { compaction }),
    );

    expect(exported.compactions()).toMatchObject([
      { outcome: 'failed', items_before: 3 },
      { outcome: 'applied', items_before: 1 },
    ]);
  });
});
