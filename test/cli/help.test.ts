import { expect, test } from 'vitest';
import { runCli } from './run-cli.js';

test("each command's --help lists its exit codes", async () => {
  const commands = (await runCli(['--help'])).stdout.match(/(?<=^ {2})\w+/gm);
  for (const command of commands) expect((await runCli([command, '--help'])).stdout, command).toMatch(/^Exit codes/m);
});
