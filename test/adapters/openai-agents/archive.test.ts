import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { compactionItem } from '../../../examples/support/scripted-openai.js';
import { INLINE, ListStore, lookUpThenAnswer, watchAgent } from './harness.js';

/** Slower than the SDK, so that a write which did not wait for it finds it empty. */
function slowArchive() {
  const entries = new Map();
  return {
    entries,
    async write(entry) {
      await setTimeout(25);
      entries.set(entry.compactionId, entry);
      return entry.compactionId;
    },
  };
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** Looks at the archive at the moment that it is cleared. */
class Witness extends ListStore {
  id = randomUUID();
  look = () => [];
  seen = undefined;

  async getSessionId() {
    return this.id;
  }
  async clearSession() {
    this.seen ??= { stored: asJson(this.items), archived: this.look() };
    await super.clearSession();
  }
}

class KeepsLastTurn extends Witness {
  async runCompaction() {
    const items = await this.getItems();
    if (items.length < 8) return null;
    await this.clearSession();
    await this.addItems(items.slice(4));
  }
}

class Overwrites extends Witness {
  async replaceHistoryWithCompaction(items) {
    this.seen ??= { stored: asJson(this.items), archived: this.look() };
    this.items = items;
  }
}

const never = { shouldTriggerCompaction: () => false };
const PATHS = {
  'the shipped session': { shipped: never, force: true },
  'an own session': { Store: KeepsLastTurn },
  'an inline compaction in the last reply': { inlineAt: [4] },
  'an inline compaction that a request has carried': { inlineAt: [3] },
  'two inline compactions': { inlineAt: [3, 4] },
  'an inline compaction under the shipped session': { inlineAt: [3], shipped: never },
  'an inline compaction that the session takes its own way': { inlineAt: [4], Store: Overwrites },
};

async function converse({ Store = Witness, inlineAt = [], shipped, force }, config, options = {}) {
  let number = 0;
  const respond = (request) => ({
    output: [...(inlineAt.includes(++number) ? [compactionItem(randomUUID())] : []), ...lookUpThenAnswer(request)],
  });
  const { turns, compactionSession, records } = await watchAgent({ respond }, inlineAt.length ? INLINE : {}, config);
  // A filter archives what it hides too, which must not pass for the rewrite's doing.
  const isFilters = (id) => records.some((each) => each.id === id && each.effect === 'transient');
  const archived = () =>
    [...(config.archive.entries ?? [])].flatMap(([id, { items }]) =>
      isFilters(id) ? [] : items.map(({ item }) => item),
    );
  const store = Object.assign(new Store(), { look: archived });
  const session = shipped ? compactionSession({ ...shipped, underlyingSession: store }) : store;
  await turns(2, session, options);
  if (force) await session.runCompaction({ force });
  config.archive.giveUp?.();
  const rewrites = () => records.filter(({ outcome, effect }) => outcome === 'applied' && effect !== 'transient');
  await vi.waitFor(() => expect(rewrites()).toHaveLength(inlineAt.length || 1), { interval: 5 });
  return { store, archived: archived(), rewrites: rewrites() };
}

describe.each(Object.entries(PATHS))('%s', (_, path) => {
  test.each([
    ['unfiltered', {}],
    ['behind a filter', { sessionInputCallback: (_history, added) => added }],
  ])('%s: the store’s items are archived before it loses them, and stay so', async (_, options) => {
    const { store, archived, rewrites } = await converse(path, { archive: slowArchive() }, options);

    expect(store.seen.stored.length).toBeGreaterThanOrEqual(4);
    expect(store.seen.archived).toEqual(expect.arrayContaining(store.seen.stored));
    const lost = store.seen.stored.slice(0, path.force ? 8 : 4);
    if (path.inlineAt) expect(archived.slice(0, 4)).toEqual(lost);
    else expect(archived).toEqual(lost);
    expect(archived.filter((item) => item.content === 'question 1')).toHaveLength(1);
    for (const { id, archiveRef, warnings } of rewrites) {
      expect(archiveRef).toBe(id);
      expect(warnings).not.toContain('archive_failed');
    }
  });

  test.each([
    ['hangs until the agent is done', true],
    ['fails', false],
  ])('if the archive %s, the agent goes on', async (_, hangs) => {
    let giveUp = () => {};
    const held = new Promise<void>((resolve) => {
      giveUp = resolve;
    });
    async function write() {
      if (hangs) await held;
      throw new Error('The disk is full.');
    }
    const { store, rewrites } = await converse(path, { archive: { write, giveUp }, archiveTimeoutMs: 10 });

    expect(store.seen).toBeDefined();
    for (const { warnings } of rewrites) expect(warnings).toContain('archive_failed');
  });
});

test('without an archive, a write begins in the same tick', async () => {
  const { turns } = await watchAgent();
  let lengthAtOnce: number;
  class Clears extends ListStore {
    async runCompaction() {
      const clearing = this.clearSession();
      lengthAtOnce = this.items.length;
      await clearing;
    }
  }
  await turns(1, new Clears());

  expect(lengthAtOnce).toBe(0);
});

test('writes that an own session does not await keep their order', async () => {
  const { turns, records } = await watchAgent({}, {}, { archive: slowArchive() });
  class Hasty extends ListStore {
    async runCompaction() {
      const last = this.items.slice(-1);
      await Promise.all([this.clearSession(), this.addItems(last)]);
    }
  }
  class Synchronous extends ListStore {
    clearSession() {
      this.items = [];
    }
    runCompaction() {
      const last = this.items.at(-1);
      this.clearSession();
      this.items.push(last);
    }
  }
  for (const session of [new Hasty(), new Synchronous()]) {
    await turns(1, session);
    await vi.waitFor(() => expect(records).toHaveLength(session instanceof Hasty ? 1 : 2));
    expect(session.items).toMatchObject([{ role: 'assistant' }]);
  }
});
