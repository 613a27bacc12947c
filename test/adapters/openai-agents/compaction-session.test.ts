import * as agents from '@openai/agents';
import { trace } from '@opentelemetry/api';
import { describe, expect, test } from 'vitest';
import { compacted, compactionItem } from '../../../examples/support/scripted-openai.js';
import { exported } from '../../support/telemetry.js';
import { ListStore, lookUpThenAnswer, memory, watchAgent } from './harness.js';

const always = { shouldTriggerCompaction: () => true };

describe('an applied compaction', () => {
  test('counts what the model is sent, which is less than the store holds', async () => {
    const { turns, compactionSession, compactRequests, historySentNext } = await watchAgent();
    const session = compactionSession();
    await turns(4, session);

    expect(await session.getItems()).toHaveLength(5);
    expect(exported.compactions()).toMatchObject([
      {
        outcome: 'applied',
        items_before: compactRequests()[0].context.length,
        items_after: 1,
        items_removed: 16,
        'removed.user_message': 4,
        'removed.tool_call': 4,
        'removed.tool_result': 4,
        'removed.assistant_message': 4,
        summarizer_model: compactRequests()[0].body.model,
      },
    ]);
    expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(3);
    expect(await historySentNext(session)).toHaveLength(1);
  });

  test.each([
    ['auto', 'previous_response_id'],
    ['previous_response_id', 'previous_response_id'],
    ['input', 'input'],
  ])('in mode %s, with a predicate, a model and a store of the user’s', async (compactionMode, field) => {
    const { turns, compactionSession, compactRequests } = await watchAgent();
    await turns(
      1,
      compactionSession({ ...always, compactionMode, model: 'gpt-4.1', underlyingSession: new ListStore() }),
    );

    expect(compactRequests()[0].body).toHaveProperty(field);
    expect(exported.compactions()).toMatchObject([
      {
        trigger: 'custom',
        items_before: 4,
        items_after: 1,
        summarizer_model: 'gpt-4.1',
        'gen_ai.conversation.id': 'chat',
      },
    ]);
    expect(exported.compactions()[0]).not.toHaveProperty('item_threshold');
  });

  test('forced outside any run is manual, and has no time for items that no request showed', async () => {
    const { compactionSession } = await watchAgent();
    const session = compactionSession();
    await session.addItems([agents.system('Be kind.'), agents.user('Hello'), agents.assistant('Hello to you')]);
    await session.runCompaction({ force: true });

    const [span] = exported.compactions();
    expect(span).toMatchObject({ trigger: 'manual', items_before: 2, 'gen_ai.conversation.id': 'chat' });
    expect(span).not.toHaveProperty('start_timestamp');
    expect(span).not.toHaveProperty(['gen_ai.agent.name']);
  });

  test('a second one absorbs the first, across session objects', async () => {
    const { turns, compactionSession } = await watchAgent({ compact: () => ({ output: [compactionItem('So far.')] }) });
    const underlyingSession = memory();
    await turns(8, () => compactionSession({ underlyingSession }));

    const [first, second] = exported.compactions();
    expect(first.start_timestamp).toBeLessThanOrEqual(first.end_timestamp);
    expect(second).toMatchObject({
      previous_id: first.id,
      items_before: 17,
      'removed.summary': 1,
      start_timestamp: first.start_timestamp,
    });
    expect(second.end_timestamp).toBeGreaterThanOrEqual(first.end_timestamp);
  });

  test('has the bill of the reply', async () => {
    const usage = { input_tokens: 156, input_tokens_details: { cached_tokens: 64 }, output_tokens: 190 };
    const { turns, compactionSession } = await watchAgent({
      compact: (request) => ({ ...compacted(request, 'So far.'), usage }),
    });
    await turns(1, compactionSession(always));

    expect(exported.compactions()).toMatchObject([
      { summarizer_input_tokens: 156, summarizer_cache_read_tokens: 64, summarizer_output_tokens: 190 },
    ]);
  });

  test('has no bill, and no size after, where the reply has no usage', async () => {
    const { turns, compactionSession } = await watchAgent({
      compact: (request) => ({ ...compacted(request, 'So far.'), usage: null }),
    });
    await turns(1, compactionSession(always));

    expect(
      Object.keys(exported.compactions()[0]).filter((name) => /^summarizer_.*_tokens$|tokens_after/.test(name)),
    ).toEqual([]);
  });

  test('is the parent of the summariser’s request, and starts before it', async () => {
    const steps = [];
    const onCompactionStart = () => steps.push('start');
    const { turns, compactionSession, server } = await watchAgent({}, {}, { onCompactionStart });
    const client = server.client.withOptions({
      fetch(url, init) {
        steps.push(trace.getActiveSpan()?.spanContext().spanId);
        return fetch(url, init);
      },
    });
    await turns(1, compactionSession({ ...always, client }));

    expect(steps).toEqual(['start', exported.spans()[0].spanContext().spanId]);
  });

  test('names the agent that was handed the conversation', async () => {
    const transfer = { type: 'function_call', call_id: 'handoff', name: 'transfer_to_librarian', arguments: '{}' };
    const { agent, model, compactionSession } = await watchAgent({
      respond: (request) => ({ output: request.context.length === 1 ? [transfer] : lookUpThenAnswer(request) }),
    });
    const triage = new agents.Agent({ name: 'triage', model, handoffs: [agent] });
    await agents.run(triage, 'Hello', { session: compactionSession(always) });

    expect(exported.compactions()).toMatchObject([{ 'gen_ai.agent.name': 'librarian' }]);
  });
});

describe('a failure', () => {
  async function failWhileWriting(failing: string[]) {
    const underlyingSession = new ListStore();
    const { turns, compactionSession } = await watchAgent({
      compact(request) {
        underlyingSession.failing = failing;
        return compacted(request, 'So far.');
      },
    });
    await expect(turns(1, compactionSession({ ...always, underlyingSession }))).rejects.toThrow('The disk is full.');
    return underlyingSession.items;
  }

  test('of responses.compact removed nothing and has no bill', async () => {
    const { turns, compactionSession } = await watchAgent({ compact: () => Promise.reject(new Error('Too long.')) });
    await expect(turns(1, compactionSession(always))).rejects.toThrow('Too long.');

    const [span] = exported.compactions();
    expect(span).toMatchObject({
      outcome: 'failed',
      'error.type': 'BadRequestError',
      items_before: 4,
      items_removed: 0,
    });
    expect(span).not.toHaveProperty('summarizer_input_tokens');
  });

  test.each(['clearSession', 'addItems'])(
    'of %s that was rolled back removed nothing, but was billed',
    async (method) => {
      expect(await failWhileWriting([method])).toHaveLength(4);
      expect(exported.compactions()).toMatchObject([
        {
          outcome: 'failed',
          'error.type': 'RangeError',
          items_after: 4,
          items_removed: 0,
          summarizer_input_tokens: expect.any(Number),
        },
      ]);
    },
  );

  test('of the write and of the rollback lost everything', async () => {
    expect(await failWhileWriting(['addItems', 'addItems'])).toEqual([]);
    expect(exported.compactions()).toMatchObject([{ outcome: 'failed', items_after: 0, items_removed: 4 }]);
  });

  test('of a store that cannot even be read leaves the loss unknown', async () => {
    await failWhileWriting(['addItems', 'addItems', 'getItems']);

    expect(exported.compactions()).toMatchObject([{ outcome: 'failed', items_before: 4 }]);
    expect(exported.compactions()[0]).not.toHaveProperty('items_removed');
  });
});

describe('a skip', () => {
  test('history_not_covered: the session stalls after its first compaction', async () => {
    const { turns, compactionSession, compactRequests } = await watchAgent();
    await turns(10, compactionSession());

    expect(compactRequests()).toHaveLength(1);
    expect(exported.compactions().map((span) => span.skip_reason ?? span.outcome)).toEqual([
      'applied',
      ...Array(6).fill('history_not_covered'),
    ]);
    expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(3);
  });

  test('session_changed: someone else wrote during the run', async () => {
    const { turns, compactionSession, compactRequests } = await watchAgent({
      async respond(request) {
        await session.addItems([agents.user('Me too!')]);
        return { output: lookUpThenAnswer(request) };
      },
    });
    const session = compactionSession(always);
    await turns(1, session);

    expect(compactRequests()).toEqual([]);
    expect(exported.compactions()).toMatchObject([{ outcome: 'skipped', skip_reason: 'session_changed' }]);
  });

  test.each([
    ['no_model_exchange', undefined],
    ['no_response_id', { items: [] }],
  ])('%s', async (skip_reason, exchange) => {
    const { compactionSession } = await watchAgent();
    const session = compactionSession({ compactionMode: 'previous_response_id' });
    const { ownership } = await session.getItemsWithCompactionOwnership();

    expect(await session.runCompaction({}, undefined, ownership, exchange)).toBeNull();
    expect(exported.compactions()).toMatchObject([{ outcome: 'skipped', skip_reason }]);
  });

  test('no_change: the reply is the history again', async () => {
    const { compactionSession } = await watchAgent({ compact: ({ context }) => ({ output: context }) });
    const session = compactionSession();
    await session.addItems([agents.user('Hello')]);
    await session.runCompaction({ force: true });

    expect(exported.compactions()).toMatchObject([{ outcome: 'skipped', skip_reason: 'no_change' }]);
  });
});
