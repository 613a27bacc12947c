import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

test.each([
  ['what the app holds itself', [], ['APP']],
  ['with an archive, also each history’s last request', ['archive'], ['APP', 'CREATE', 'STORE', 'TOOL']],
])('once its calls have ended or hung, the only content on the heap is %s', (_, args, texts) => {
  const app = fileURLToPath(new URL('forgetful-app.ts', import.meta.url));
  const printed = execFileSync(process.execPath, ['--expose-gc', '--import', 'tsx', app, ...args], {
    encoding: 'utf8',
  });
  expect(JSON.parse(printed)).toEqual({ applied: 5, isGivenBack: true, objects: 0, texts });
});
