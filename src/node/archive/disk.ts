import { randomUUID } from 'node:crypto';
import { type FileHandle, mkdir, open, readdir, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { sum } from '../../base/lists.js';
import { joinedTo } from './batches.js';
import { ROOT_FOLDER } from './layout.js';
import {
  type ArchiveFile,
  type FileFilter,
  type Folder,
  type ListedFile,
  type Storage,
  unlessMissing,
} from './storage.js';
import { Turns } from './turns.js';

const OWNER_FILE = 0o600;
const OWNER_FOLDER = 0o700;
/** A header fits in the first chunk, which is small for that reason. */
const [FIRST_CHUNK_BYTES, CHUNK_BYTES] = [2 ** 16, 2 ** 19];
const BATCH_LENGTH = 1 << 20;
const IGNORE_FILE = '.gitignore';

/**
 * Node's file calls and DNS look-ups share one pool of threads, 4 by default, and a sync holds one for long. So all the
 * archives of a process share two, and the host's own work is never queued behind them.
 */
const turns = new Turns(2);

const namesIn = async (folder: string): Promise<string[]> => (await readdir(folder).catch(unlessMissing)) ?? [];

/** In a conversation's folder, since the folders above it may hold the user's own files. */
async function keepOutOfGit(folder: string): Promise<void> {
  const path = join(folder, IGNORE_FILE);
  if (!(await stat(path).catch(unlessMissing))?.size) await writeFile(path, '*\n', { mode: OWNER_FILE });
}

/** Makes a new name outlast a power cut. Windows and some network disks cannot. */
async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, 'r').catch(() => undefined);
  await handle?.sync().catch(() => {});
  await handle?.close();
}

/** Makes the folder if it is missing. Another process may remove that while it is still empty, so it tries again. */
async function create(path: string, triesLeft = 3): Promise<FileHandle> {
  try {
    return await open(path, 'wx', OWNER_FILE);
  } catch (error) {
    unlessMissing(error);
    if (triesLeft === 0) throw error;
    const made = await mkdir(dirname(path), { recursive: true, mode: OWNER_FOLDER }).catch(unlessMissing);
    if (made) await syncFolder(dirname(dirname(path)));
    return create(path, triesLeft - 1);
  }
}

async function writeWhole(path: string, lines: readonly string[], isDurable: boolean): Promise<number> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  const file = await create(temporary);
  try {
    await keepOutOfGit(dirname(path));
    await writeFile(file, joinedTo(BATCH_LENGTH, lines));
    if (isDurable) await file.sync();
    await file.close();
    await rename(temporary, path);
    if (isDurable) await syncFolder(dirname(path));
    return sum(lines.map((line) => Buffer.byteLength(line)));
  } catch (error) {
    await file.close().catch(() => {});
    await rm(temporary, { force: true }).catch(() => {});
    throw error;
  }
}

async function removeIfEmpty(folder: string): Promise<void> {
  if ((await namesIn(folder)).some((name) => name !== IGNORE_FILE)) return;
  await rm(join(folder, IGNORE_FILE), { force: true });
  // It fails if a write has begun there meanwhile.
  await rmdir(folder).catch(() => keepOutOfGit(folder).catch(unlessMissing));
}

/** Most files are one chunk, and a stream takes longer to set up than that takes to read. */
async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  const file = await open(path);
  try {
    for (let size = FIRST_CHUNK_BYTES; ; size = CHUNK_BYTES) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

const fileAt = (path: string): ArchiveFile => ({ location: path, read: () => chunksOf(path) });

async function filesIn(folder: string): Promise<ListedFile[]> {
  return (await namesIn(folder)).map((name) => ({
    ...fileAt(join(folder, name)),
    name,
    async stat() {
      const stats = await stat(join(folder, name)).catch(unlessMissing);
      return stats?.isFile() ? { size: stats.size, writtenAt: stats.mtimeMs } : undefined;
    },
  }));
}

async function erase(folder: string, isChosen?: FileFilter): Promise<string[]> {
  if (!isChosen) {
    const names = await namesIn(folder);
    await rm(folder, { recursive: true, force: true, maxRetries: 2 });
    return names;
  }
  const erased: string[] = [];
  for (const file of await filesIn(folder)) {
    if (!(await isChosen(file))) continue;
    await rm(file.location, { force: true });
    erased.push(file.name);
  }
  await removeIfEmpty(folder);
  return erased;
}

export function diskStorage(dir: string): Storage {
  const root = resolve(dir, ROOT_FOLDER);
  const folder = (name: string): Folder => ({ name, files: () => filesIn(join(root, name)) });
  return {
    readsAtOnce: 1,
    file: (path) => fileAt(join(root, path)),
    folder,
    async *folders(prefix) {
      for (const name of await namesIn(root)) if (name.startsWith(prefix)) yield folder(name);
    },
    write: (path, lines, isDurable) => writeWhole(join(root, path), lines, isDurable),
    remove: (path) => rm(join(root, path), { force: true }),
    erase: (name, isChosen) => erase(join(root, name), isChosen),
    // A write that has been given up still has its turn: a late entry is better than none.
    inTurn: (work) => turns.run(work),
    claimScan: async () => true,
  };
}
