import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../command.js';
import { OWNER_FILE, OWNER_FOLDER } from '../record/run-folder.js';
import { isRunning } from '../record/unfinished.js';

/** Until this process ends. Two imports at once would not know what the other has counted. */
export function lockImports(dir: string): void {
  const path = join(dir, 'import.lock');
  mkdirSync(dir, { recursive: true, mode: OWNER_FOLDER });
  try {
    writeFileSync(path, String(process.pid), { ...OWNER_FILE, flag: 'wx' });
    process.once('exit', () => rmSync(path, { force: true }));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const pid = Number(readFileSync(path, 'utf8'));
    if (!pid || (pid !== process.pid && isRunning(pid)))
      throw new UserError(`Another import into ${dir} is running. Try again after it, or, if none is, delete ${path}.`);
    rmSync(path, { force: true });
    lockImports(dir);
  }
}
