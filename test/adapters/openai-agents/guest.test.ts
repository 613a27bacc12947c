import * as agents from '@openai/agents';
import * as core from '@openai/agents-core';
import * as openai from '@openai/agents-openai';
import { expect, test, vi } from 'vitest';
import { exported, instrument } from '../../support/telemetry.js';
import { INLINE, ListStore, memory, startAgent, watchAgent } from './harness.js';

class DecliningSession extends ListStore {
  async runCompaction() {
    return null;
  }
}

const sessions = {
  plain: (store) => store,
  'compaction session': (store, compactionSession) => compactionSession({ underlyingSession: store }),
  own: (store) => Object.setPrototypeOf(store, DecliningSession.prototype),
};

test.each(Object.keys(sessions))('%s: the store sees one getSessionId more, and nothing else', async (kind) => {
  async function useStore({ turns, compactionSession }) {
    const store = new ListStore();
    const session = sessions[kind](store, compactionSession);
    await turns(5, session);
    return { calls: store.calls, keys: [store, session].map(Reflect.ownKeys) };
  }
  const without = await useStore(await startAgent());
  const withUs = await useStore(await watchAgent());

  expect(withUs.calls.toSpliced(withUs.calls.indexOf('getSessionId'), 1)).toEqual(without.calls);
  expect(withUs.keys).toEqual(without.keys);
});

test.each(Object.keys(sessions))('%s: a turn that does not compact leaves the history’s text unread', async (kind) => {
  async function countReads({ turns, compactionSession }) {
    let reads = 0;
    const store = new ListStore();
    store.items = Array.from({ length: 20 }, (_, index) => ({
      type: 'message',
      role: 'user',
      get content() {
        reads++;
        return `note ${index}`;
      },
    }));
    await turns(2, sessions[kind](store, compactionSession));
    return reads;
  }
  const without = await countReads(await startAgent({}, INLINE));

  expect(await countReads(await watchAgent({}, INLINE))).toBe(without);
  expect(await exported.count('evaluations', { outcome: 'declined' })).toBeGreaterThan(0);
});

test.each([
  ['rejects', () => Promise.reject(new Error('No id.'))],
  ['never answers', () => new Promise(() => {})],
])('a getSessionId that %s costs only the id', async (_, getSessionId) => {
  const { turns, compactionSession } = await watchAgent();
  await turns(4, compactionSession({ underlyingSession: Object.assign(new ListStore(), { getSessionId }) }));

  expect(exported.compactions()).toMatchObject([{ outcome: 'applied', items_before: 16 }]);
  expect(exported.compactions()[0]).not.toHaveProperty(['gen_ai.conversation.id']);
});

test.each([
  ['the two packages', [core, openai]],
  ['all three', [openai, agents, core]],
])('handed %s, it reports once', async (_, modules) => {
  const { compaction } = instrument();
  for (const module of modules) compaction.manuallyInstrument(module);
  const { turns, compactionSession } = await startAgent();
  await turns(4, compactionSession());

  expect(exported.compactions()).toMatchObject([{ outcome: 'applied', 'gen_ai.agent.name': 'librarian' }]);
});

function signal() {
  let resolve: (value?: string) => void;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

function plainSession(id: string) {
  const store = memory(id);
  const methods = ['getSessionId', 'getItems', 'addItems', 'popItem', 'clearSession'];
  return {
    ...Object.fromEntries(methods.map((name) => [name, vi.fn((...args) => store[name](...args))])),
    async runCompaction() {
      await this.clearSession();
    },
  };
}

test('a plain session is watched until its last run ends, and then is as it was', async () => {
  const { turns, agent } = await watchAgent();
  const session = plainSession('plain');
  const before = Object.getOwnPropertyDescriptors(session);
  const [started, resumed] = [signal(), signal()];
  const instructions = () => {
    started.resolve();
    return resumed.promise;
  };
  const slow = agents.run(agent.clone({ instructions }), 'slow', { session });
  await started.promise;
  await turns(1, session);
  expect(session.addItems).not.toBe(before.addItems.value);
  expect(session.addItems.mock.calls).toHaveLength(1);
  resumed.resolve('Be brief.');
  await slow;

  expect(exported.compactions()).toHaveLength(2);
  expect(Object.getOwnPropertyDescriptors(session)).toEqual(before);
});

test('disable() in mid-run gives a plain session its methods back', async () => {
  const { compaction } = instrument();
  compaction.manuallyInstrument(agents);
  const { turns, agent } = await startAgent();
  const session = plainSession('disabled');
  const { addItems } = session;
  const isOwn = [];
  agent.instructions = () => {
    isOwn.push(session.addItems === addItems);
    compaction.disable();
    return 'Be brief.';
  };
  await turns(1, session);

  expect(isOwn).toEqual([false, true]);
});

test('the compaction session’s client is left as it was', async () => {
  const { turns, compactionSession, server } = await watchAgent();
  const keys = Reflect.ownKeys(server.client.responses);
  await turns(4, compactionSession());

  expect(exported.compactions()).toMatchObject([{ outcome: 'applied' }]);
  expect(Reflect.ownKeys(server.client.responses)).toEqual(keys);
});
