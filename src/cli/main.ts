#!/usr/bin/env node
import { plain } from '../base/terminal-text.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../base/version.js';
import { type Command, Help, UserError } from './command.js';
import { say } from './terminal.js';

// Each is loaded only when it runs.
const COMMANDS: readonly [name: string, summary: string, load: () => Promise<Command>][] = [
  ['record', 'Run a command and write its compactions to a local file', () => import('./record/command.js')],
  ['proxy', 'Stand in front of a model API, and record any agent that calls it', () => import('./proxy/command.js')],
  ['import', 'Make a recording from the sessions that coding agents left on disk', () => import('./import/command.js')],
  ['report', 'Say what was forgotten, what went wrong and what it cost', () => import('./report/command.js')],
  ['lost', 'List what the user said that the agent no longer has', () => import('./lost/command.js')],
  ['tune', 'Replay your conversations at other thresholds, and recommend one', () => import('./tune/command.js')],
  ['explain', 'Follow a fact to the compaction that lost it', () => import('./explain/command.js')],
  ['show', 'Print what a compaction kept and dropped, and its summary', () => import('./show/command.js')],
  ['search', 'Find the compaction that removed some text', () => import('./search/command.js')],
  ['check', 'Validate telemetry against the convention', () => import('./check/command.js')],
];

const HELP = `Usage: ${PACKAGE_NAME} <command> [options]

${COMMANDS.map(([name, summary]) => `  ${name.padEnd(9)}${summary}`).join('\n')}

Each command has --help. Exit codes: 0 fine, 1 a finding, 2 it could not do its job.`;

async function main([name, ...args]: string[]): Promise<number> {
  if (name === '--help' || name === '-h' || name === '--version') {
    console.log(name === '--version' ? PACKAGE_VERSION : HELP);
    return 0;
  }
  for (const [known, , load] of COMMANDS) if (known === name) return (await load()).run(args);
  console.error(name === undefined ? HELP : `There is no command "${plain(name)}".\n\n${HELP}`);
  return 2;
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** Gives the exit code. */
function explain(error: unknown): number {
  if (error instanceof Help) console.log(error.message);
  else if (error instanceof UserError) say(error.message);
  // Node's own errors, from `parseArgs` or the file system, name their cause as well.
  else if (error instanceof Error && 'code' in error) say(error.message.replaceAll('\n', ' '));
  else console.error(error);
  return error instanceof Help ? 0 : 2;
}

process.exitCode = await main(process.argv.slice(2)).catch(explain);
