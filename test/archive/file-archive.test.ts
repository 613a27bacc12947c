import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { fileArchive } from '../../src/node/index.js';
import { entryOf, itemsOf, scratch } from './support.js';

describe('the folder', () => {
  test('is not touched until the first write or deletion', async () => {
    const { dir, archive } = scratch({ maxAgeMs: 1 });

    expect(await archive.search('a')).toEqual([]);
    await archive.prune();
    expect(readdirSync(dir)).toEqual([]);
    expect(await archive.deleteConversation({ conversationId: 'chat' })).toBe(0);
  });

  test('is fixed when the archive is made', async () => {
    const { dir, files } = scratch();
    const cwd = vi.spyOn(process, 'cwd').mockReturnValue(dir);
    const archive = fileArchive('kept');
    cwd.mockRestore();
    const ref = await archive.write(entryOf(['a']));

    expect(files()).toEqual([join(dir, 'kept/archive', `${ref}.jsonl`)]);
  });

  test.skipIf(process.platform === 'win32')('is for its owner only', async () => {
    const { dir, files } = scratch();
    await fileArchive(join(dir, 'kept')).write(entryOf(['a']));

    expect(
      files('')
        .map((path) => (statSync(path).mode & 0o777).toString(8))
        .sort(),
    ).toEqual(['600', '600', '700', '700', '700']);
  });

  test('stays out of git, and hides nothing of the user’s', async () => {
    const { dir, archive } = scratch();
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd: dir, encoding: 'utf8', env: { PATH: process.env.PATH } });
    git('init', '-q');
    mkdirSync(join(dir, 'archive'));
    writeFileSync(join(dir, 'archive/notes.txt'), 'mine');
    writeFileSync(join(dir, 'archive/.gitignore'), '*.log\n');
    await archive.write(entryOf(['a']));

    expect(git('status', '--porcelain', '-uall')).toBe('?? archive/.gitignore\n?? archive/notes.txt\n');
    expect(readFileSync(join(dir, 'archive/.gitignore'), 'utf8')).toBe('*.log\n');
  });

  test('holds every entry, whatever its ids', async () => {
    const { dir, files } = scratch();
    const archive = fileArchive(join(dir, 'a/b'));
    const ids = ['../../x', join(dir, 'x'), '..\\x', 'a\0b', 'x'.repeat(100_000), '\ud800', '\ud801', 'Chat', 'chat'];
    for (const id of ids) {
      const entry = entryOf(['a'], { compactionId: id, conversationId: id, userId: id, appName: id });
      expect(await archive.read(await archive.write(entry))).toEqual(entry);
    }

    expect(files().map((path) => dirname(dirname(path)))).toEqual(ids.map(() => join(dir, 'a/b/archive')));
  });

  test('is all that a ref can name', async () => {
    const { dir, archive } = scratch();
    const ref = await archive.write(entryOf(['a']));
    const inner = fileArchive(join(dir, 'inner'));

    for (const other of [`../../archive/${ref}`, join(dir, 'archive', ref), ref, '', undefined])
      expect(await inner.read(other as string)).toBeUndefined();
  });
});

test('a later entry of a compaction replaces the earlier, even if that is slower to write', async () => {
  const { archive, files } = scratch();
  const [ref] = await Promise.all([
    archive.write(entryOf(['long '.repeat(1e6)], { compactionId: 'one' })),
    archive.write(entryOf(['short'], { compactionId: 'one' })),
  ]);

  expect(itemsOf(await archive.read(ref))).toEqual(['short']);
  expect(files()).toHaveLength(1);
});

describe('the cap', () => {
  test.each(['word ', '語', '😀', '"\n'])('keeps the small items whole and marks the large, of %j', async (unit) => {
    const { archive } = scratch({ maxEntryBytes: 1000 });
    const text = `It begins ${unit.repeat(5000)}`;
    const entry = await archive.read(
      await archive.write(entryOf([{ content: text }, 'small', { content: text }, 'too'])),
    );
    const [first] = itemsOf(entry) as string[];

    expect(entry?.truncated).toBe(true);
    expect(entry?.items.map((item) => item.truncated)).toEqual([true, undefined, true, undefined]);
    expect(itemsOf(entry)).toEqual([text.slice(0, first.length), 'small', first, 'too']);
    expect(first.isWellFormed()).toBe(true);
    const bytes = Buffer.byteLength(
      itemsOf(entry)
        .map((item) => JSON.stringify(item))
        .join(''),
    );
    expect(bytes).toBeLessThanOrEqual(1000);
    expect(bytes).toBeGreaterThan(900);
    expect(await archive.search('it begins')).toHaveLength(2);
  });

  test('is 32 MiB by default', async () => {
    const { archive } = scratch();
    const truncated = async (bytes: number) =>
      (await archive.read(await archive.write(entryOf(['x'.repeat(bytes - 2)]))))?.truncated;

    expect([await truncated(2 ** 25), await truncated(2 ** 25 + 1)]).toEqual([undefined, true]);
  });
});

describe('deleting', () => {
  const age = (path: string, seconds: number) => utimesSync(path, new Date(), new Date(Date.now() - seconds * 1000));

  test('happens only under a limit, and spares the user’s files', async () => {
    const { dir, archive, pathOf, files } = scratch();
    const old = pathOf(await archive.write(entryOf(['a'], { conversationId: 'old' })));
    const own = join(dir, 'archive/mine.jsonl');
    writeFileSync(own, '');
    for (const path of [old, own]) age(path, 1e8);
    await archive.write(entryOf(['b']));
    await archive.prune();
    expect(files()).toHaveLength(3);

    const limited = fileArchive(dir, { maxAgeMs: 3_600_000 });
    await limited.write(entryOf(['c']));
    await vi.waitFor(() => expect(existsSync(dirname(old))).toBe(false), 30_000);
    expect(files()).toHaveLength(3);
    expect(existsSync(own)).toBe(true);
  });

  test('does not scan at each write', async () => {
    const { archive, pathOf } = scratch({ maxAgeMs: 3_600_000, maxTotalBytes: 1e6 });
    await archive.prune();
    const old = pathOf(await archive.write(entryOf(['a'])));
    age(old, 1e8);
    for (let count = 0; count < 5; count++) await archive.write(entryOf(['b']));
    expect(existsSync(old)).toBe(true);

    await archive.write(entryOf(['x'.repeat(200_000)]));
    await vi.waitFor(() => expect(existsSync(old)).toBe(false), 30_000);
  });

  test('past the total size takes the oldest, and never the newest', async () => {
    const { dir, archive, pathOf, files } = scratch();
    const paths = [];
    for (const seconds of [40, 30, 20, 10]) {
      paths.push(pathOf(await archive.write(entryOf(['x'.repeat(10_000)]))));
      age(paths.at(-1), seconds);
    }

    await fileArchive(dir, { maxTotalBytes: 25_000 }).prune();
    expect(files().sort()).toEqual(paths.slice(2).sort());
    await fileArchive(dir, { maxTotalBytes: 1 }).prune();
    expect(files()).toEqual(paths.slice(3));
  });

  test('one conversation takes a write under way, and leaves another user’s of the same id', async () => {
    const { archive } = scratch();
    await archive.write(entryOf(['a'], { userId: 'ada' }));
    await archive.write(entryOf(['a'], { userId: 'bob' }));
    expect(await archive.deleteConversation({ conversationId: 'chat' })).toBe(0);
    const underWay = archive.write(entryOf(['a'], { userId: 'ada' }));

    expect(await archive.deleteConversation({ conversationId: 'chat', userId: 'ada' })).toBe(2);
    expect(await archive.read(await underWay)).toBeUndefined();
    expect(await archive.search('a')).toMatchObject([{ userId: 'bob' }]);
    await expect(archive.deleteConversation('chat' as never)).rejects.toThrow('needs { conversationId }');
  });
});

test.each([
  [undefined, {}, 'the path of a folder'],
  ['', {}, 'the path of a folder'],
  ['kept', null, 'must be an object'],
  ['kept', { maxAge: 5 }, 'no option maxAge'],
  ['kept', { maxAgeMs: '5' }, 'maxAgeMs must be a number above 0, not the string 5'],
  ['kept', { maxTotalBytes: Number.NaN }, 'maxTotalBytes must be'],
  ['kept', { maxEntryBytes: 0 }, 'maxEntryBytes must be'],
  ['kept', { onUnreadable: true }, 'must be a function'],
])('fileArchive(%j, %j) is refused at once', (dir, options, message) => {
  expect(() => fileArchive(dir as never, options as never)).toThrow(message);
});
