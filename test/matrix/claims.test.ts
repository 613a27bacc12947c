import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { adapters } from '../../instrumentations/index.js';
import { packageOf } from '../../src/node/loading/packages.js';
import { entryOf } from '../../src/observer/adapter.js';
import { MANIFEST, ROOT } from '../package/scratch-app.js';
import { OLDEST } from './versions.js';

const manual = readFileSync(join(ROOT, 'docs/compatibility.md'), 'utf8');

test.each(adapters)('$name and the manual claim the versions that are run', (adapter) => {
  const name = packageOf(entryOf(adapter));
  const oldest = OLDEST.find(({ module }) => module === name)?.version;
  const newest = MANIFEST.devDependencies[name];

  expect(adapter.oldestVersion).toBe(oldest);
  expect(manual).toContain(`| \`${name}\` | ${oldest === newest ? newest : `${oldest} to ${newest}`} |`);
});
