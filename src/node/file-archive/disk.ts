import { randomUUID } from 'node:crypto';
import { type FileHandle, mkdir, open, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { namesIn, unlessMissing } from './layout.js';

export const OWNER_FILE = 0o600;
export const OWNER_FOLDER = 0o700;
const BATCH_LENGTH = 1 << 20;
const IGNORE_FILE = '.gitignore';

export const isTemporaryFile = (name: string): boolean =>
  /^[0-9a-f]{32}\.(?:jsonl|kept)\.[0-9a-f-]{36}\.tmp$/.test(name);

/** In a conversation's folder, since the folders above it may hold the user's own files. */
export async function keepOutOfGit(folder: string): Promise<void> {
  const path = join(folder, IGNORE_FILE);
  if (!(await stat(path).catch(unlessMissing))?.size) await writeFile(path, '*\n', { mode: OWNER_FILE });
}

/** Makes a new name outlast a power cut. Windows and some network disks cannot. */
async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, 'r').catch(() => undefined);
  await handle?.sync().catch(() => {});
  await handle?.close();
}

/** Another process may remove the folder while it is still empty, so it tries again. */
async function create(path: string, triesLeft = 2): Promise<FileHandle> {
  try {
    const made = await mkdir(dirname(path), { recursive: true, mode: OWNER_FOLDER });
    if (made) await syncFolder(dirname(dirname(path)));
    return await open(path, 'wx', OWNER_FILE);
  } catch (error) {
    unlessMissing(error);
    if (triesLeft === 0) throw error;
    return create(path, triesLeft - 1);
  }
}

function* batchesOf(lines: readonly string[]): Generator<string> {
  let batch = '';
  for (const line of lines) {
    batch += line;
    if (batch.length < BATCH_LENGTH) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}

/** A reader sees all of the file or none of it. Gives its size. `isDurable`: it is to outlast a power cut. */
export async function writeWhole(path: string, lines: readonly string[], isDurable: boolean): Promise<number> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  const file = await create(temporary);
  try {
    await keepOutOfGit(dirname(path));
    await writeFile(file, batchesOf(lines));
    if (isDurable) await file.sync();
    const { size } = await file.stat();
    await file.close();
    await rename(temporary, path);
    if (isDurable) await syncFolder(dirname(path));
    return size;
  } catch (error) {
    await file.close().catch(() => {});
    await rm(temporary, { force: true }).catch(() => {});
    throw error;
  }
}

export async function removeIfEmpty(folder: string): Promise<void> {
  if ((await namesIn(folder)).some((name) => name !== IGNORE_FILE)) return;
  await rm(join(folder, IGNORE_FILE), { force: true });
  // It fails if a write has begun there meanwhile.
  await rmdir(folder).catch(() => keepOutOfGit(folder).catch(unlessMissing));
}
