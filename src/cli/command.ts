import { type ParseArgsConfig, parseArgs } from 'node:util';
import { PACKAGE_NAME } from '../base/version.js';
import { isS3Url } from '../node/archive/options.js';
import { asArgument } from './terminal.js';

export interface Command {
  /** Resolves with the exit code: 0, or 1 for a finding. */
  run(args: string[]): Promise<number>;
}

/** Bad input. Its message names the cause and is all that is printed; the exit code is 2. */
export class UserError extends Error {}

/** The user asked for this text in place of a run. */
export class Help extends Error {}

/** Every command also has `--help`. */
export function parseCommand<const Config extends ParseArgsConfig>(
  config: Config,
  help: string,
): ReturnType<typeof parseArgs<Config>> {
  const parsed = parseArgs({ ...config, options: { ...config.options, help: { type: 'boolean', short: 'h' } } });
  if ('help' in parsed.values) throw new Help(help);
  return parsed as ReturnType<typeof parseArgs<Config>>;
}

/** Where recordings and the archive go by default, under the working directory. */
export const DEFAULT_FOLDER = '.compaction';

/** Within that folder. Each run of `record` has a folder in here, named so that the newest sorts last. */
export const RECORDINGS = 'recordings';

export const commandFor = (name: string, dir = DEFAULT_FOLDER): string =>
  `npx ${PACKAGE_NAME} ${name}${dir === DEFAULT_FOLDER ? '' : ` --dir ${asArgument(dir)}`}`;

export const nextStep = (dir: string): string => `Next: ${commandFor('report', dir)}`;

/** For the commands that write there. */
export function requireFolder(dir: string): void {
  if (!dir) throw new UserError('--dir needs the path of a folder.');
  if (isS3Url(dir))
    throw new UserError(`--dir needs a local folder here. To keep an archive in ${dir}, give the app an s3Archive.`);
}
