import * as agents from '@openai/agents';
import { expect, onTestFinished, test, vi } from 'vitest';
import { exported } from '../../support/telemetry.js';
import { ListStore, memory, watchAgent } from './harness.js';

const usage = new agents.RequestUsage({ inputTokens: 90, outputTokens: 0 });

/** A session that calls `compact` when it holds two turns. */
function sessionThat(compact: (session: ListStore, items) => unknown) {
  return new (class extends ListStore {
    async runCompaction() {
      return this.items.length === 8 ? ((await compact(this, await this.getItems())) ?? null) : null;
    }
  })();
}

async function rewrite(session, items) {
  await session.clearSession();
  await session.addItems(items);
}

/** A plain object that hands every call on. */
const wrapperOf = (inner, runCompaction) => ({
  getSessionId: () => inner.getSessionId(),
  getItems: (limit) => inner.getItems(limit),
  addItems: (items) => inner.addItems(items),
  popItem: () => inner.popItem(),
  clearSession: () => inner.clearSession(),
  runCompaction,
});

test('dropping items is a truncation, and a call that lost its result is not sent either', async () => {
  const { turns, historySentNext } = await watchAgent();
  const session = sessionThat((self, items) => rewrite(self, [items[1], ...items.slice(4, 7)]));
  await turns(2, session);

  expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(1);
  expect(exported.compactions()).toMatchObject([
    { trigger: 'custom', strategy: 'truncate', effect: 'write', items_before: 8, items_after: 3 },
  ]);
  expect(await historySentNext(session)).toHaveLength(3);
});

test('popping items is followed', async () => {
  const { turns } = await watchAgent();
  await turns(
    2,
    sessionThat(async (self) => void (await self.popItem())),
  );

  expect(exported.compactions()).toMatchObject([{ items_after: 7, 'removed.assistant_message': 1 }]);
});

test('editing the items that it read is a prune', async () => {
  const { turns } = await watchAgent();
  class PruningSession extends agents.MemorySession {
    async runCompaction() {
      const items = await this.getItems();
      items[2].output = { type: 'text', text: '' };
      await rewrite(this, items);
    }
  }
  await turns(1, new PruningSession());

  expect(exported.compactions()).toMatchObject([{ strategy: 'prune', items_removed: 0, items_modified: 1 }]);
});

test('appending a compaction item hides what is before it', async () => {
  const { turns, historySentNext } = await watchAgent();
  const session = sessionThat((self) => self.addItems([{ type: 'compaction', encrypted_content: 'c2VjcmV0' }]));
  await turns(2, session);

  expect(exported.compactions()).toMatchObject([{ items_before: 8, items_after: 1 }]);
  expect(await historySentNext(session)).toHaveLength(1);
});

test.each([
  ['wholly', async () => {}],
  ['by half', (self) => self.addItems([agents.assistant('So far.')])],
])('a rewrite that goes %s unseen has no after, and a bill of 0 is none', async (_, finish) => {
  const { turns } = await watchAgent();
  const session = sessionThat(async (self) => {
    self.items = [];
    await finish(self);
    return { usage };
  });
  await turns(2, session);

  const [span] = exported.compactions();
  expect(span).toMatchObject({ outcome: 'applied', items_before: 8, summarizer_input_tokens: 90 });
  expect(span).not.toHaveProperty('items_after');
  expect(span).not.toHaveProperty('summarizer_output_tokens');
});

test('writing the same items back is no change', async () => {
  const { turns } = await watchAgent();
  await turns(2, sessionThat(rewrite));

  expect(exported.compactions()).toMatchObject([{ outcome: 'skipped', skip_reason: 'no_change' }]);
});

test('its duration includes the summariser, which runs before the first write', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { turns, records } = await watchAgent();
  const session = sessionThat((self) => {
    vi.setSystemTime(Date.now() + 60_000);
    return rewrite(self, [agents.assistant('So far.')]);
  });
  await turns(2, session);

  expect(records[0].durationSeconds).toBeGreaterThanOrEqual(60);
});

test('a failed write reports what is left', async () => {
  const { turns } = await watchAgent();
  const session = sessionThat((self, items) => {
    self.failing = ['addItems'];
    return rewrite(self, items.slice(4));
  });
  await expect(turns(2, session)).rejects.toThrow('The disk is full.');

  expect(exported.compactions()).toMatchObject([{ outcome: 'failed', items_before: 8, items_after: 0 }]);
});

test('a wrapper that rewrites the store behind it is left to the next request', async () => {
  const { turns, historySentNext } = await watchAgent();
  const inner = memory();
  const session = wrapperOf(inner, async () => {
    const items = await inner.getItems();
    if (items.length === 8) await rewrite(inner, items.slice(-4));
  });
  await turns(2, session);

  expect(await historySentNext(session)).toHaveLength(4);
  expect(exported.compactions()).toMatchObject([
    { inferred: true, items_removed: 4, 'gen_ai.conversation.id': 'chat' },
  ]);
});

test.each([
  ['item_threshold', (args) => args],
  ['custom', (args) => ({ ...args, force: true })],
])('one that delegates to the shipped session makes one span: %s', async (trigger, argsFor) => {
  const { turns, compactionSession } = await watchAgent();
  const inner = compactionSession();
  const isDue = async () => trigger !== 'custom' || (await inner.getItems()).length === 16;
  await turns(
    4,
    wrapperOf(inner, async (args) => ((await isDue()) ? inner.runCompaction(argsFor(args)) : null)),
  );

  expect(exported.compactions()).toMatchObject([
    { trigger, effect: 'write', items_before: 16, items_after: 1, start_timestamp: expect.any(Number) },
  ]);
  expect(await exported.count('evaluations')).toBe(4);
});

test('a subclass of the shipped session makes one span for each outcome', async () => {
  const { turns, server } = await watchAgent();
  class Subclass extends agents.OpenAIResponsesCompactionSession {
    runCompaction(...args) {
      return super.runCompaction(...args);
    }
  }
  await turns(5, new Subclass({ client: server.client }));

  expect(exported.compactions()).toMatchObject([
    { outcome: 'applied', trigger: 'item_threshold', items_before: 16 },
    { outcome: 'skipped', skip_reason: 'history_not_covered' },
  ]);
});

test('each "not yet" is counted at once, the last one too', async () => {
  const { turns } = await watchAgent();
  await turns(
    3,
    wrapperOf(memory(), async () => null),
  );

  expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(3);
  expect(exported.compactions()).toEqual([]);
});

test('a clear has no after by itself, for the rest of the rewrite may go past the session', async () => {
  const { turns, historySentNext } = await watchAgent();
  const session = sessionThat(async (self, items) => {
    await self.clearSession();
    self.items.push(...items.slice(4));
  });
  await turns(2, session);

  expect(exported.compactions()).toMatchObject([{ outcome: 'applied', effect: 'write', items_before: 8 }]);
  expect(exported.compactions()[0]).not.toHaveProperty('items_removed');
  expect(await historySentNext(session)).toHaveLength(4);
});
