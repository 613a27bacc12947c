import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from './run-cli.js';

test.each([
  ['record', '--archive', 'true'],
  ['import', '--archive', 'session.jsonl'],
])('%s refuses a bucket, and makes no folder called s3:', async (command, ...args) => {
  const cwd = scratchFolder();
  const { code, stderr } = await runCli([command, '--dir', 's3://bucket/agents', ...args], { cwd });

  expect([code, readdirSync(cwd)]).toEqual([2, []]);
  expect(stderr).toContain('--dir needs a local folder');
});
