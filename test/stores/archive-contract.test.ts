// What holds of both archives. Each `open` is another process's view of the same place.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { type FileArchive, type FileArchiveOptions, fileArchive } from '../../src/node/index.js';
import { entryOf, itemsOf, scratch } from '../archive/support.js';
import { newId, user } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';
import { hasNoMinio, useMinio } from './minio.js';

interface Place {
  open(options?: FileArchiveOptions): FileArchive;
  put(path: string, text: string | Buffer): unknown;
  paths(): Promise<string[]>;
  /** All that is stored there. */
  contents(): Promise<string>;
}

const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((each) => each.isFile() && each.name !== '.gitignore')
    .map((each) => join(each.parentPath, each.name).slice(dir.length + 1));

async function onDisk(): Promise<Place> {
  const { dir } = scratch();
  return {
    open: (options) => fileArchive(dir, options),
    put(path, text) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text);
    },
    paths: async () => filesIn(dir),
    contents: async () =>
      filesIn(dir)
        .map((path) => readFileSync(join(dir, path), 'utf8'))
        .join('\n'),
  };
}

const signal = new AbortController().signal;
const contextOf = (...texts: string[]) => ({
  items: texts.map((text) => ({ type: 'user_message' as const, text })),
  isPartial: false,
  lostTexts: [],
});
const ANN = { conversationId: 'chat', userId: 'ann' };
const BOB = { conversationId: 'chat', userId: 'bob' };

function contract(newPlace: () => Promise<Place>) {
  const entriesIn = async (place: Place) => (await place.paths()).filter((path) => path.endsWith('.jsonl'));

  test('an entry comes back whole in another process, whatever its ids and its size', async () => {
    const { open } = await newPlace();
    const [writer, reader] = [open(), open()];
    for (const id of ['../../x', 'a/b?c#d&e+ %41', 'a\0b', 'x'.repeat(100_000), '\ud800', '\ud801', 'Chat', 'chat']) {
      const ids = { conversationId: id, userId: id, appName: id };
      const entry = entryOf([`café ${id}`], { compactionId: id, ...ids });
      expect(await reader.read(await writer.write(entry))).toEqual(entry);
      expect(await reader.search('café', { ...ids, exact: true })).toHaveLength(1);
    }
    const large = entryOf(['語'.repeat(1e6), 'needle'], { summary: 'long '.repeat(20_000) });
    expect(await reader.read(await writer.write(large))).toEqual(large);
    expect(await reader.search('needle')).toHaveLength(1);
  });

  test('a ref that names no entry gives nothing', async () => {
    const archive = (await newPlace()).open();
    const ref = await archive.write(entryOf(['a']));

    for (const other of [`${ref.slice(0, -32)}${'0'.repeat(32)}`, `../archive/${ref}`, ''])
      expect(await archive.read(other)).toBeUndefined();
  });

  test('a later entry of a compaction replaces the earlier, and the cap holds', async () => {
    const place = await newPlace();
    const archive = place.open({ maxEntryBytes: 1e6 });
    const [ref] = await Promise.all([
      archive.write(entryOf(['long '.repeat(1e5)], { compactionId: 'one' })),
      archive.write(entryOf(['short'], { compactionId: 'one' })),
    ]);

    expect(itemsOf(await archive.read(ref))).toEqual(['short']);
    expect(await entriesIn(place)).toHaveLength(1);
    expect(await archive.read(await archive.write(entryOf(['x'.repeat(2e6)])))).toMatchObject({ truncated: true });
  });

  test('a search gives the newest first, within its scope and limit', async () => {
    const archive = (await newPlace()).open();
    await archive.write(entryOf(['Fact 1'], { archivedAt: 9, ...ANN }));
    await archive.write(entryOf(['fact 2', 'fact 3'], { archivedAt: 1 }));
    await archive.write(entryOf(['fact 4'], { archivedAt: 5, ...ANN, conversationId: 'other' }));
    const found = async (where: object) =>
      (await archive.search('fact', where)).map(({ item }) => String(item).at(-1)).join('');

    const scopes = [
      {},
      { limit: 3 },
      { conversationId: 'chat' },
      { conversationId: 'chat', exact: true },
      { userId: 'ann' },
    ];
    expect(await Promise.all(scopes.map(found))).toEqual(['1423', '142', '123', '23', '14']);
  });

  test.each(['oops', ''])('a file that holds %j is named, and hides no other', async (text) => {
    const { open, put } = await newPlace();
    const onUnreadable = vi.fn();
    const archive = open({ onUnreadable });
    await archive.write(entryOf(['fact']));
    const ref = await archive.write(entryOf(['fact']));
    await put(`archive/${ref}.jsonl`, text);

    expect(await archive.search('fact')).toHaveLength(1);
    expect(onUnreadable.mock.calls).toMatchObject([
      [{ message: expect.stringContaining(`${ref}.jsonl: it is damaged`) }],
    ]);
    await expect(archive.read(ref)).rejects.toThrow('it is damaged');
  });

  test.each(['version-1', 'version-2'])('a copy of an archive of %s opens whole', async (name) => {
    const { open, put } = await newPlace();
    const sample = fileURLToPath(new URL(`../archive/${name}`, import.meta.url));
    for (const path of filesIn(sample)) await put(path, readFileSync(join(sample, path)));
    const hits = await fileArchive(sample).search('e');

    expect(hits.length).toBeGreaterThan(2);
    expect(await open({ onUnreadable: expect.unreachable }).search('e')).toEqual(hits);
  });

  test('what a compaction kept moves on to the next, on another replica too', async () => {
    const { open, paths } = await newPlace();
    const first = entryOf(['a']);
    await open().write(first, { signal, context: contextOf('stays') });
    const next = entryOf(['b'], { previousId: first.compactionId });
    const ref = await open().write(next, { signal, context: contextOf('stays', 'new') });

    expect((await paths()).filter((path) => path.endsWith('.kept'))).toEqual([`archive/${ref}.kept`]);
  });

  test('recall finds what a compaction removed, for its owner only', async () => {
    const { compaction, records } = instrument({ archive: (await newPlace()).open(), archiveTimeoutMs: 100_000 });
    const ids = { conversationId: newId(), userId: 'ann' };
    await compaction.traceCompaction({ items: [user('The door code is 4711.')], ...ids }, async () => []);
    await compaction.flush();

    expect(await compaction.recall('door code', ids)).toMatchObject([{ ref: records[0].archiveRef }]);
    expect(await compaction.recall('door code', { ...ids, userId: 'bob' })).toEqual([]);
  });

  test('a deletion leaves no word of the conversation, in doubt or overwritten, and all of another’s', async () => {
    const { open, contents, put } = await newPlace();
    // Release 0.3.0 wrote two entries for each of them here, with no owner and that one as a possible owner.
    const inDoubt = fileURLToPath(new URL('../archive/owner-in-doubt', import.meta.url));
    for (const path of filesIn(inDoubt)) await put(path, readFileSync(join(inDoubt, path)));
    const archive = open();
    for (const owner of [ANN, BOB]) {
      const secret = `secret of ${owner.userId}`;
      const options = { signal, context: contextOf(secret) };
      const first = entryOf([secret], owner);
      await archive.write(first, options);
      await archive.write({ ...first, summary: secret }, options);
      await archive.write(entryOf([secret], { ...owner, previousId: first.compactionId }), options);
    }

    expect(await open().deleteConversation({ conversationId: 'chat' })).toBe(0);
    expect(await open().deleteConversation(ANN)).toBe(4);
    expect(await contents()).not.toContain('secret of ann');
    expect(await archive.search('secret of bob')).toHaveLength(4);
  });

  test('a ref confirms no guess at the user, and leads to the entry among those of the same id', async () => {
    const { open } = await newPlace();
    const entry = entryOf(['hers'], ANN);
    await open().write(entryOf(['his'], BOB));
    const ref = await open().write(entry);

    expect(await (await newPlace()).open().write({ ...entry, ...BOB })).toBe(ref);
    expect(await open().read(ref)).toEqual(entry);
    expect(await open().search('hers')).toMatchObject([{ ref }]);
  });

  test('no write that began before a deletion outlasts it, on any replica; a later one does', async () => {
    const { open, contents } = await newPlace();
    const replicas = [open(), open(), open()];
    const options = { startedAt: Date.now(), context: contextOf('secret') };
    const write = (index: number) =>
      replicas[index % 3].write(entryOf(['secret'], ANN), { ...options, signal: new AbortController().signal });
    const writes = Array.from({ length: 30 }, (_, index) => write(index));
    await Promise.race(writes);
    await open().deleteConversation(ANN);
    await Promise.all(writes);

    expect(await write(0)).toBeNull();
    expect(await contents()).not.toContain('secret');
    await replicas[0].write(entryOf(['later'], ANN));
    expect(await replicas[1].search('later')).toHaveLength(1);
  });

  test('the limits take the oldest with what they kept, and nothing of the user’s', async () => {
    const place = await newPlace();
    const own = ['archive/mine.jsonl', 'archive/mine/notes.txt', 'other.txt'];
    for (const path of own) await place.put(path, 'mine');
    const archive = place.open();
    const paths: string[] = [];
    for (const conversationId of ['a', 'b', 'c', 'd']) {
      const entry = entryOf([conversationId.repeat(10_000)], { conversationId });
      paths.push(`archive/${await archive.write(entry, { signal, context: contextOf('kept') })}`);
      await setTimeout(15);
    }
    const expectLeft = async (left: string[]) =>
      expect((await place.paths()).sort()).toEqual(
        [...own, ...left.flatMap((path) => [`${path}.jsonl`, `${path}.kept`])].sort(),
      );

    await place.open({ maxAgeMs: 3_600_000, maxTotalBytes: 1e6 }).prune();
    await expectLeft(paths);
    await Promise.all([1, 2].map(() => place.open({ maxTotalBytes: 25_000 }).prune()));
    await expectLeft(paths.slice(2));
    await place.open({ maxTotalBytes: 1 }).prune();
    await expectLeft(paths.slice(3));
    await place.open({ maxAgeMs: 1 }).prune();
    await expectLeft([]);
    expect(await place.contents()).toBe('mine\nmine\nmine');
  });

  test('a write applies the limits by itself', async () => {
    const place = await newPlace();
    await place.open().write(entryOf(['old'.repeat(1000)]));
    await setTimeout(15);
    await place.open({ maxTotalBytes: 2000 }).write(entryOf(['new']));

    await vi.waitFor(async () => expect(await entriesIn(place)).toHaveLength(1), 30_000);
    expect(await place.open().search('new')).toHaveLength(1);
  });
}

function pagingContract(newPlace: () => Promise<Place>) {
  test('more than 1,000 entries of one conversation are searched to the last, and all deleted', async () => {
    const place = await newPlace();
    const archive = place.open();
    const [folder] = (await archive.write(entryOf(['fact']))).split('/');
    const older = await place.contents();
    await archive.write(entryOf(['fact'], BOB));
    const refs = Array.from({ length: 1004 }, (_, index) => `${folder}/${String(index).padStart(32, 'f')}`).sort();
    // Copies take a quarter of the requests. The newest has the last key, on a listing's second page.
    const textOf = (ref: string) => (ref === refs.at(-1) ? older.replace('"archivedAt":1', '"archivedAt":2') : older);
    await Promise.all(refs.map((ref) => place.put(`archive/${ref}.jsonl`, textOf(ref))));

    expect(await archive.search('fact', { limit: 1 })).toMatchObject([{ ref: refs.at(-1) }]);
    expect(await archive.deleteConversation({ conversationId: 'chat' })).toBe(1005);
    expect(await archive.search('fact')).toMatchObject([BOB]);
  });
}

describe('fileArchive', () => {
  contract(onDisk);
  pagingContract(onDisk);
});

describe.skipIf(hasNoMinio)('s3Archive', () => {
  const { newBucket } = useMinio();
  const inBucket = (isVersioned: boolean) => async () => {
    const bucket = await newBucket({ isVersioned });
    return { ...bucket, paths: bucket.keys };
  };

  contract(inBucket(false));
  pagingContract(inBucket(false));
  describe('in a bucket with versioning', () => contract(inBucket(true)));
});
