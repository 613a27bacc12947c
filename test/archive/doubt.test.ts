import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import * as openaiSdk from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { assistantMessage, startScriptedOpenAI } from '../../examples/support/scripted-openai.js';
import { newId, user } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';
import { QUEUES } from './queues.js';
import { entryOf, itemsOf, scratch } from './support.js';

type Owner = { id: string; userId: string };

const idsOf = ({ id, userId }: Owner) => ({ conversationId: id, userId });
const fifo = QUEUES['a limiter that starts the next job from the last'];

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

function setUp(ids = 'different') {
  const disk = scratch();
  const { compaction, records } = instrument({ archive: disk.archive, archiveTimeoutMs: 100_000 });
  const id = newId();
  const [ann, bob] = ['ann', 'bob'].map((userId) => ({ id: ids === 'equal' ? id : newId(), userId }));
  const forget = ({ userId }: Owner) =>
    compaction.traceCompaction({ items: [user(`secret of ${userId}`)] }, async () => []);
  async function expectOnlyDeletable(owner: Owner, count = 1) {
    await compaction.flush();
    const secret = `secret of ${owner.userId}`;
    for (const each of [ann, bob]) {
      expect(await compaction.recall(secret, idsOf(each))).toEqual([]);
      expect(await compaction.recall(secret, { conversationId: each.id })).toEqual([]);
      expect(await disk.archive.search(secret, { userId: each.userId })).toEqual([]);
    }
    expect(await disk.archive.deleteConversation({ conversationId: owner.id, userId: 'cy' })).toBe(0);
    expect(await disk.archive.search(secret)).toHaveLength(count);
    await disk.archive.deleteConversation(idsOf(owner));
    expect(await disk.archive.search(secret)).toEqual([]);
  }
  return { ...disk, compaction, records, ann, bob, forget, expectOnlyDeletable };
}

describe.each(['equal', 'different'])('with %s ids, nobody recalls a queued job and its user deletes it', (ids) => {
  test('though that user has another model call under way', async () => {
    const { compaction, ann, bob, forget, expectOnlyDeletable } = setUp(ids);
    compaction.manuallyInstrument(openaiSdk);
    const [queue, done] = [fifo(), gate()];
    const { client, close } = await startScriptedOpenAI({
      respond: () => done.opened.then(() => ({ output: [assistantMessage('A title')] })),
    });
    onTestFinished(close);
    await Promise.all([
      compaction.withConversation(ann, () => queue(() => forget(ann)).then(() => done.opened)),
      compaction.withConversation(bob, () =>
        Promise.all([
          client.responses.create({ model: 'gpt-5', input: 'Title?' }),
          queue(() => forget(bob)).then(done.open),
        ]),
      ),
    ]);

    await expectOnlyDeletable(bob);
    expect(await compaction.recall('secret of ann', idsOf(ann))).toHaveLength(1);
  });

  test('though the first caller awaits it, and called no model', async () => {
    const { compaction, ann, bob, forget, expectOnlyDeletable } = setUp(ids);
    const jobs: (() => Promise<unknown>)[] = [() => setImmediate()];
    await Promise.all([
      compaction.withConversation(ann, async () => {
        for (const job of jobs) await job();
      }),
      compaction.withConversation(bob, () => new Promise((resolve) => jobs.push(() => forget(bob).then(resolve)))),
    ]);

    await expectOnlyDeletable(bob);
  });

  test('though its handler has returned, and so has a later one', async () => {
    const { compaction, ann, bob, forget, expectOnlyDeletable } = setUp(ids);
    const [queue, done] = [fifo(), gate()];
    const anns = compaction.withConversation(ann, () => queue(() => setImmediate()).then(() => done.opened));
    compaction.withConversation(bob, () => void queue(() => forget(bob)).then(done.open));
    compaction.withConversation(ann, () => {});
    await anns;

    await expectOnlyDeletable(bob);
  });
});

describe('on a server with no queue', () => {
  const HANDLERS: Record<string, (run: () => Promise<unknown>) => Promise<unknown>> = {
    async 'one after the other'(run) {
      await setImmediate();
      await run();
      await run();
    },
    async 'at once'(run) {
      await setImmediate();
      await Promise.all([run(), run()]);
    },
  };

  test.each(Object.entries(HANDLERS))('two runs %s are recalled if nobody else is served', async (_, handle) => {
    const { compaction, ann, forget } = setUp();
    await compaction.withConversation(ann, () => handle(() => forget(ann)));

    expect(await compaction.recall('secret', idsOf(ann))).toHaveLength(2);
  });

  test.each(Object.entries(HANDLERS))('two runs %s keep their id beside another user', async (_, handle) => {
    const { compaction, records, ann, bob, forget, expectOnlyDeletable } = setUp();
    const done = gate();
    const bobs = compaction.withConversation(bob, () => done.opened);
    await compaction.withConversation(ann, () => handle(() => forget(ann)));
    done.open();
    await bobs;

    await expectOnlyDeletable(ann, 2);
    expect(records).toMatchObject([idsOf(ann), idsOf(ann)]);
  });

  test('a run in the background keeps its id', async () => {
    const { compaction, records, ann, forget, expectOnlyDeletable } = setUp();
    const { job } = compaction.withConversation(ann, () => ({ job: setImmediate().then(() => forget(ann)) }));
    await job;

    await expectOnlyDeletable(ann);
    expect(records).toMatchObject([idsOf(ann)]);
  });
});

test('a job that follows another in its context does not get that one’s id', async () => {
  const { compaction, records, ann, bob, forget } = setUp();
  const queue = fifo();
  await Promise.all([ann, bob].map((owner) => compaction.withConversation(owner, () => queue(() => forget(owner)))));

  expect(records.map(({ conversationId }) => conversationId)).toEqual([ann.id, undefined]);
});

test('an entry in doubt names nobody on disk, and does not undo a possible owner’s deletion', async () => {
  const { archive, pathOf, files, ann, bob } = setUp();
  const options = {
    signal: new AbortController().signal,
    startedAt: Date.now(),
    possibleOwners: [ann, bob].map(idsOf),
  };
  const entry = entryOf(['hello'], { conversationId: undefined });
  const ref = String(await archive.write(entry, options));

  expect(readFileSync(pathOf(ref), 'utf8')).not.toMatch(new RegExp(`ann|bob|${ann.id}|${bob.id}`));
  expect(await archive.read(ref)).toEqual(entry);
  expect(await archive.deleteConversation(idsOf(bob))).toBe(1);
  expect(await archive.write(entry, options)).toBeNull();
  expect(files()).toEqual([]);
});

test('a store of your own is given each item as JSON would give it back', async () => {
  const written: unknown[] = [];
  const { compaction } = instrument({
    archive: { ...scratch().archive, write: async (entry) => String(written.push(itemsOf(entry))) },
  });
  const items = [
    { ...user('plain'), at: new Date(0), no: undefined, odd: [undefined, Number.NaN, -0, () => {}] },
    { ...user('unusual'), boxed: Object(1), map: new Map([[1, 2]]) },
    { ...user('parsed'), args: JSON.parse('{"__proto__":{"a":1}}') },
  ];
  await compaction.traceCompaction({ items }, async () => []);

  expect(written).toStrictEqual([JSON.parse(JSON.stringify(items))]);
});
