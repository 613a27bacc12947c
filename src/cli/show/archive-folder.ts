import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../command.js';

export function requireArchive(dir: string): void {
  if (existsSync(join(dir, 'archive'))) return;
  throw new UserError(
    `There is no archive in ${dir}. Keep one with "otel-compaction record --archive -- node app.js", or give --dir the folder that the app passes to fileArchive.`,
  );
}
