import { execFile } from 'node:child_process';
import { utimesSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratch } from './support.js';

const WRITER = ['--import', 'tsx', fileURLToPath(new URL('writer.ts', import.meta.url))];
const run = promisify(execFile);
const recordsIn = ({ stdout }: { stdout: string }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a process killed in mid-write loses no finished entry, and shows no torn one', async () => {
  const errors: Error[] = [];
  const { dir, archive, files } = scratch({ onUnreadable: (error) => void errors.push(error) });

  await expect(run(process.execPath, [...WRITER, dir, 'killed'])).rejects.toMatchObject({ signal: 'SIGKILL' });
  expect(await archive.search('fact')).toMatchObject([{ item: { content: 'a finished fact' } }]);
  expect(errors).toEqual([]);

  await archive.prune();
  expect(files('.tmp'), 'it may yet be a live process’s').toHaveLength(1);
  utimesSync(files('.tmp')[0], 0, 0);
  await archive.prune();
  expect(files('.tmp')).toEqual([]);
});

test('two processes on one conversation keep every entry', async () => {
  const { dir, archive } = scratch();
  const outputs = await Promise.all([1, 2].map(() => run(process.execPath, [...WRITER, dir, 'many'])));
  const refs = outputs.flatMap(recordsIn).map((record) => record.archiveRef);

  expect(new Set(refs).size).toBe(50);
  expect((await archive.search('fact')).map((hit) => hit.ref).sort()).toEqual(refs.sort());
});

test.skipIf(process.platform === 'win32')('a disk with no room gives archive_failed, and no file is left', async () => {
  const { dir, files } = scratch();
  const output = await run('sh', ['-c', 'ulimit -f 2000 && exec "$@"', 'sh', process.execPath, ...WRITER, dir, 'full']);

  expect(recordsIn(output)).toEqual([
    { archiveRef: expect.any(String), warnings: ['request_lost'] },
    { warnings: ['request_lost', 'archive_failed'] },
  ]);
  expect([files().length, files('.tmp').length]).toEqual([1, 0]);
});
