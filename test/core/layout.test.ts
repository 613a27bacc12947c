import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

function check(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'layout-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [file, source] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), source);
  }
  return spawnSync(process.execPath, ['--import', 'tsx', 'scripts/check-imports.ts', root], { encoding: 'utf8' });
}

const RIGHT = {
  'src/base/other.ts': "import { a } from './one.js';",
  'src/observer/right.ts': "import { a } from '../sinks/a.js';\nimport { b } from 'node:async_hooks';",
  'src/node/right.ts': "import { a } from '../../instrumentations/index.js';\nimport { b } from 'node:fs';",
  'instrumentations/openai/right.ts': "import { a } from '../shared/a.js';\nimport { b } from './b.js';",
};

const WRONG = {
  'src/observer/down.ts': "import {\n  a,\n} from '../node/a.js';",
  'src/model/type.ts': "import type { A } from '../cli/a.js';",
  'src/sinks/export.ts': "export * from '../observer/a.js';",
  'src/base/late.ts': "await import('../model/a.js');",
  'src/engine/builtin.ts': "import { createHash } from 'crypto';",
  'src/elsewhere/new.ts': '',
  'src/base/one.ts': "import type { A } from './other.js';",
  'instrumentations/openai/sibling.ts': "import '../anthropic/a.js';",
  'instrumentations/fetch/builtin.ts': "import { a } from 'node:util';",
};

test('imports that follow the layout pass', () => {
  expect(check(RIGHT)).toMatchObject({ status: 0, stderr: '' });
});

test('each import against the layout is named, and fails the lint', () => {
  const { status, stderr } = check({ ...RIGHT, ...WRONG });
  expect(status).toBe(1);
  expect(stderr.match(/^\S+\.ts(?= )/gm)?.sort()).toEqual(Object.keys(WRONG).sort());
});
