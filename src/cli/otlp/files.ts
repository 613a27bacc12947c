import { readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { allOf } from '../../node/archive/batches.js';
import { isRef } from '../../node/archive/layout.js';
import { DEFAULT_FOLDER, RECORDINGS, UserError } from '../command.js';

export const STANDARD_INPUT = '-';

const isTraceFile = (path: string): boolean => /\.(?:json|jsonl|ndjson)(?:\.gz)?$/i.test(path);

const isArchiveEntry = (path: string): boolean => isRef(path.split(sep).slice(-2).join('/').replace('.jsonl', ''));

/** It does not fall back on an earlier run, since a CI gate would then pass on one that recorded nothing. */
export async function lastRecording(dir = DEFAULT_FOLDER): Promise<string> {
  const run = await lastRun(dir);
  if (!(await filesIn(run, isTraceFile).next()).done) return run;
  throw new UserError(`The last run recorded nothing. To see an earlier one, name its folder in ${dirname(run)}.`);
}

export async function lastRun(dir: string): Promise<string> {
  const folder = join(dir, RECORDINGS);
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const newest = names.sort().at(-1);
  if (newest) return join(folder, newest);
  throw new UserError(
    `There is no recording in ${folder}. Make one with "otel-compaction record -- node app.js" or "otel-compaction import", or name a trace file (- for standard input).`,
  );
}

/** Links to folders are not followed, so a cycle does no harm. An empty file is one that nothing has written to yet. */
export async function* filesIn(folder: string, isWanted: (path: string) => boolean): AsyncGenerator<string> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((one, other) => (one.name < other.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesIn(path, isWanted);
    else if (isWanted(path) && !isArchiveEntry(path)) {
      const stats = await stat(path);
      if (stats.isFile() && stats.size > 0) yield path;
    }
  }
}

export async function isFolder(path: string): Promise<boolean> {
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new UserError(`${path}: there is no such file or folder`) : error;
  });
  return stats.isDirectory();
}

async function filesAt(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT) return [path];
  if (!(await isFolder(path))) return [path];
  const files = await allOf(filesIn(path, isTraceFile));
  if (files.length === 0)
    throw new UserError(`${path}: it holds no telemetry (.json, .jsonl, .ndjson, or those in .gz)`);
  return files;
}

/** The files that the command's arguments stand for, each once. */
export async function findFiles(paths: readonly string[]): Promise<string[]> {
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    // A pipe has no real path.
    for (const file of await filesAt(path)) byRealPath.set(await realpath(file).catch(() => file), file);
  }
  return [...byRealPath.values()];
}
