import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PACKAGE_NAME } from '../base/version.js';
import { ownRequire } from '../node/loading/own-require.js';
import { UserError } from './command.js';

/** The path of a file in this package's `dist/`. */
export function builtFile(name: string): string {
  const path = join(dirname(ownRequire().resolve(`${PACKAGE_NAME}/package.json`)), 'dist', name);
  if (!existsSync(path)) throw new UserError(`${path} is missing. Build or reinstall the package.`);
  return path;
}
