import { existsSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { PACKAGE_NAME } from '../../base/version.js';
import { ownRequire } from '../../node/loading/own-require.js';
import { DEFAULT_FOLDER, RECORDINGS, requireFolder, UserError } from '../command.js';
import { say } from '../terminal.js';
import { type Exit, endLike, runChild } from './child.js';
import { lastLine } from './last-line.js';
import { ENV_ARCHIVE_FOLDER, ENV_RUN_FOLDER, makeRunFolder, newRunPath } from './run-folder.js';
import { recordUnfinished } from './unfinished.js';

const HELP = `Usage: ${PACKAGE_NAME} record [options] -- <command> [arguments]

Runs a command with the instrumentation on in every Node process that it starts, and writes
OTLP JSON Lines to ${DEFAULT_FOLDER}/${RECORDINGS}/<run>/. Then run: ${PACKAGE_NAME} report

  --archive     Also keep the removed items and the summaries, for \`explain\`,
                \`show\` and \`search\`. They are conversation content.
  --dir FOLDER  Write there in place of ${DEFAULT_FOLDER}
  -h, --help    Show this text

  ${PACKAGE_NAME} record -- node app.js
  ${PACKAGE_NAME} record --archive -- npm start

Input, output, signals and the exit code are the command's own.
Exit codes if it does not start: 127 not found, 126 cannot be run, 2 a bad option.`;

const options = {
  archive: { type: 'boolean' },
  dir: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

/** Our options end at `--` or at the first word, since some shells swallow the `--`. */
function split(args: string[]): [own: string[], command: string[]] {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const first = tokens.find(({ kind }) => kind !== 'option');
  if (!first) return [args, []];
  return [args.slice(0, first.index), args.slice(first.index + (first.kind === 'positional' ? 0 : 1))];
}

/** `--require`, because `--import` misses some workers and changes how a CommonJS entry is loaded. */
function nodeOptions(): string {
  const root = dirname(ownRequire().resolve(`${PACKAGE_NAME}/package.json`));
  const preload = join(root, 'dist/cli/record/preload.cjs');
  if (!existsSync(preload)) throw new UserError(`${preload} is missing. Build or reinstall the package.`);
  return `${process.env.NODE_OPTIONS ?? ''} --require "${preload.replace(/["\\]/g, '\\$&')}"`.trim();
}

export async function run(args: string[]): Promise<number> {
  const [own, [command, ...commandArgs]] = split(args);
  const { archive, dir = DEFAULT_FOLDER, help } = parseArgs({ args: own, options }).values;
  if (help) {
    console.log(HELP);
    return 0;
  }
  if (!command) throw new UserError(`record needs a command to run, as in: ${PACKAGE_NAME} record -- node app.js`);
  requireFolder(dir);

  const env = { ...process.env, NODE_OPTIONS: nodeOptions(), [ENV_ARCHIVE_FOLDER]: archive ? resolve(dir) : undefined };
  const folder = makeRunFolder(newRunPath(dir));
  let exit: Exit;
  try {
    exit = await runChild(command, commandArgs, { ...env, [ENV_RUN_FOLDER]: folder });
  } catch (error) {
    rmSync(folder, { recursive: true });
    const { code } = error as NodeJS.ErrnoException;
    say(`Nothing was recorded: ${code === 'ENOENT' ? 'command not found' : `cannot run (${code})`}: ${command}`);
    // As a shell has it.
    return code === 'ENOENT' ? 127 : 126;
  }

  // Whatever goes wrong from here on, the exit code is the command's.
  process.stderr.on('error', () => {});
  try {
    await recordUnfinished(folder);
    say(await lastLine(folder, dir));
  } catch (error) {
    say(`The recording in ${folder} cannot be read: ${(error as Error).message}`);
  }
  return endLike(exit);
}
