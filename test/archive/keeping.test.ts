import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Archive, type ArchiveEntry, fileArchive } from '../../src/node/index.js';
import { call, newId, result, turns, user } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';
import { entryOf, itemsOf, scratch } from './support.js';

// A slow disk must not fail a test.
const patient = (archive: Archive) => instrument({ archive, archiveTimeoutMs: 100_000 });
const recorded = (records: unknown[], count = 1) => vi.waitFor(() => expect(records).toHaveLength(count), 30_000);
const storeWith = (write: Archive['write']): Archive => ({
  write,
  read: async () => undefined,
  search: async () => [],
});

function ownStore() {
  const written: ArchiveEntry[] = [];
  return { written, archive: storeWith(async (entry) => `row-${written.push(entry)}`) };
}

function useFakeTimers() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

describe('what a compaction loses', () => {
  test('is on disk, under the span’s ref, before an async function’s result is handed back', async () => {
    const { archive, files } = scratch();
    const { compaction, records } = patient(archive);
    const [items, conversationId] = [turns(3), newId()];
    await compaction.traceCompaction({ items, conversationId, userId: 'ada' }, async () => items.slice(4));

    expect(files()).toHaveLength(1);
    const [span] = exported.compactions();
    expect(records[0].archiveRef).toBe(span.archive_ref);
    expect(await archive.read(span.archive_ref)).toEqual({
      compactionId: span.id,
      conversationId,
      userId: 'ada',
      archivedAt: expect.closeTo(Date.now() / 1000, -3),
      items: items.slice(0, 4).map((item) => ({ fate: 'removed', type: `${item.role}_message`, item })),
    });
  });

  test('is on disk before the function’s own write, with step.preserve', async () => {
    const { archive, files } = scratch();
    const { compaction, records } = patient(archive);
    const items = turns(2);
    let onDisk = '';
    await compaction.traceCompaction({ items, conversationId: newId(), effect: 'write' }, async (step) => {
      await step.preserve(items.slice(2));
      onDisk = readFileSync(files()[0], 'utf8');
      items.splice(0, 2);
    });

    expect(onDisk).toContain('question 0?');
    expect(itemsOf(await archive.read(records[0].archiveRef))).toEqual(turns(1));
  });

  test('is all on disk in time, though an item equal to it was preserved first', async () => {
    const { archive, files } = scratch();
    const { compaction } = patient(archive);
    const items = [user('go on'), user('go on'), ...turns(1)];
    await compaction.traceCompaction({ items, conversationId: newId() }, async (step) => {
      await step.preserve(items.slice(1));
      return items.slice(2);
    });

    expect(readFileSync(files()[0], 'utf8').match(/go on/g)).toHaveLength(2);
  });

  test('is not mistaken for a long item that differs in one letter', async () => {
    const { archive, written } = ownStore();
    const { compaction, records } = patient(archive);
    const items = ['a', 'b'].map((letter) => user(`${'x'.repeat(40)}${letter}${'x'.repeat(5000)}`));
    await compaction.traceCompaction({ items, conversationId: newId() }, async (step) => {
      await step.preserve([items[1]]);
      return [items[0]];
    });
    await recorded(records);

    expect(itemsOf(written.at(-1))).toEqual([items[1]]);
  });

  test('is no more than it lost, where more was preserved', async () => {
    const { archive } = scratch();
    const { compaction, records } = patient(archive);
    const items = turns(2);
    await compaction.traceCompaction({ items, conversationId: newId() }, async (step) => {
      await step.preserve();
      return items.slice(2);
    });
    await recorded(records);

    expect(itemsOf(await archive.read(records[0].archiveRef))).toEqual(turns(1));
  });

  test('is the original of an item edited in place', async () => {
    const { archive, written } = ownStore();
    const items = [user('go'), call('1'), result('1', 'a long page of results')];
    await patient(archive).compaction.traceCompaction({ items, conversationId: newId() }, async () => {
      items[2].output = '[cleared]';
    });

    expect(written.map((entry) => entry.items)).toEqual([
      [{ fate: 'modified', type: 'tool_result', item: result('1', 'a long page of results') }],
    ]);
  });

  test('is marked where JSON cannot hold it', async () => {
    const { archive, written } = ownStore();
    const circular = user('round');
    circular.self = circular;
    const items = [circular, { ...user('odd'), big: 1n, bytes: Buffer.from('hi') }];
    await patient(archive).compaction.traceCompaction({ items }, async () => []);

    expect(written).toMatchObject([
      { truncated: true, items: [{ item: 'round', truncated: true }, { item: { big: '1', bytes: 'aGk=' } }] },
    ]);
  });

  test('is archived after a synchronous function has returned', async () => {
    const { archive } = scratch();
    const { compaction, records } = patient(archive);
    const items = turns(2);

    expect(compaction.traceCompaction({ items, conversationId: newId() }, () => items.slice(2))).toEqual(turns(1, 1));
    items[0].content = 'overwritten';
    await recorded(records);
    expect(itemsOf(await archive.read(records[0].archiveRef))).toEqual(turns(1));
  });

  test('is archived once, though a transient compaction repeats it', async () => {
    const { archive, written } = ownStore();
    const { compaction, records } = patient(archive);
    const conversationId = newId();
    for (const items of [turns(2), turns(2), turns(3)])
      await compaction.traceCompaction({ items, conversationId, effect: 'transient' }, async () => items.slice(-2));
    await recorded(records, 3);

    expect(written.map(itemsOf)).toEqual([turns(1), turns(1, 1)]);
  });

  test('is nothing where it is skipped or fails', async () => {
    const { archive, written } = ownStore();
    const { compaction, records } = patient(archive);
    await compaction.traceCompaction({ items: turns(2) }, async (step) => step.skip());
    await expect(
      compaction.traceCompaction({ items: turns(2) }, () => Promise.reject(new Error('no'))),
    ).rejects.toThrow('no');

    expect(written).toEqual([]);
    expect(records.map((record) => record.archiveRef)).toEqual([undefined, undefined]);
  });

  test('goes to each instance’s archive, with one span', async () => {
    const [one, other] = [scratch().archive, scratch().archive];
    patient(one);
    await patient(other).compaction.traceCompaction({ items: turns(1), conversationId: newId() }, async () => []);
    const refs = exported.compactions().map((span) => span.archive_ref);

    expect(refs).toHaveLength(1);
    for (const archive of [one, other]) expect(itemsOf(await archive.read(refs[0]))).toEqual(turns(1));
  });
});

// Vitest fails the run on an unhandled rejection.
describe('an archive that fails', () => {
  const hang = () => new Promise<never>(() => {});
  const failed = [{ outcome: 'applied', warnings: ['archive_failed'] }];

  test.each([
    ['hangs', hang],
    ['rejects late', () => new Promise<never>((_, reject) => setTimeout(reject, 5000, new Error('late')))],
  ])('because it %s delays a compaction by 2,000 ms in all', async (_, write) => {
    useFakeTimers();
    const signals: AbortSignal[] = [];
    const { compaction, records } = instrument({
      archive: storeWith((_, { signal }) => {
        signals.push(signal);
        return write();
      }),
    });
    const done = vi.fn();
    const items = turns(3);
    void compaction
      .traceCompaction({ items, conversationId: newId() }, async (step) => {
        await step.preserve(items.slice(2));
        return items.slice(4);
      })
      .then(done);

    await vi.advanceTimersByTimeAsync(1999);
    expect(done).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(3);
    expect(done).toHaveBeenCalledWith(items.slice(4));
    expect(signals[0].aborted).toBe(false);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(signals[0].aborted).toBe(true);
    expect(records).toMatchObject(failed);
    expect(await exported.count('warnings', { warning: 'archive_failed' })).toBe(1);
  });

  test.each(['view', 'transient'] as const)('does not delay a %s at all', async (effect) => {
    useFakeTimers();
    const { compaction, records } = instrument({ archive: storeWith(hang), archiveTimeoutMs: 50 });
    const items = turns(2);

    expect(
      await compaction.traceCompaction({ items, conversationId: newId(), effect }, async () => items.slice(2)),
    ).toHaveLength(2);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(records).toMatchObject(failed);
  });

  test.each<[string, () => Archive]>([
    ['throws', () => storeWith(() => JSON.parse('{'))],
    ['gives no ref', () => storeWith(async () => undefined as never)],
    [
      'cannot make its folder',
      () => {
        const file = join(scratch().dir, 'file');
        writeFileSync(file, '');
        return fileArchive(file);
      },
    ],
  ])('because it %s lets the agent go on', async (_, archive) => {
    const { compaction, records } = patient(archive());

    expect(await compaction.traceCompaction({ items: turns(2) }, async () => turns(1, 1))).toEqual(turns(1, 1));
    expect(records).toMatchObject(failed);
    expect(records[0].archiveRef).toBeUndefined();
  });

  test('does not keep the items from another instance’s', async () => {
    const { archive, written } = ownStore();
    patient(archive);
    const { compaction, records } = patient(storeWith(() => Promise.reject(new Error('down'))));
    await compaction.traceCompaction({ items: turns(1) }, async () => []);

    expect(written.map(itemsOf)).toEqual([turns(1)]);
    expect(records).toMatchObject([{ archiveRef: 'row-1', warnings: ['archive_failed'] }]);
  });
});

describe('recall', () => {
  test('reads only its own user and conversation, and counts one miss; a developer’s search counts none', async () => {
    const { archive } = scratch();
    const { compaction, records } = patient(archive);
    const own = { conversationId: newId(), userId: 'ada' };
    for (const scope of [
      own,
      { ...own, userId: 'bob' },
      { ...own, userId: undefined },
      { ...own, conversationId: newId() },
    ])
      await compaction.traceCompaction({ items: [user('code 1'), user('code 2')], ...scope }, async () => []);

    expect(await archive.search('code')).toHaveLength(8);
    expect(await compaction.recall('absent', own)).toEqual([]);
    expect(await exported.count('misses')).toBe(0);

    const hit = { ...own, compactionId: records[0].id };
    expect(await compaction.recall('code', { ...own, toolName: 'history' })).toMatchObject([hit, hit]);
    expect(await exported.count('misses', { miss_type: 'archive_read' })).toBe(1);
    expect(exported.events('miss')).toMatchObject([{ id: records[0].id, 'gen_ai.tool.name': 'history' }]);
  });

  test('stays confined where a store ignores the scope', async () => {
    const { archive } = scratch();
    for (const userId of ['ada', 'bob', undefined]) await archive.write(entryOf(['code'], { userId }));
    const { compaction } = instrument({ archive: { ...archive, search: (text) => archive.search(text) } });

    expect(await compaction.recall('code', { conversationId: 'chat', userId: 'ada' })).toMatchObject([
      { userId: 'ada' },
    ]);
    await expect(compaction.recall('code', { conversationId: '' })).rejects.toThrow('needs a conversationId');
  });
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
