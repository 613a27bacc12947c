// Where no module hook reaches the SDK, or another tool loads the app's code.

import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { NODE } from '../cli/record-support.js';
import { ROOT } from '../package/scratch-app.js';
import { expectRecorded } from './forgetting.js';
import { installedApp } from './installed-app.js';

const app = installedApp({ '@opentelemetry/api': '1.9.1' }, { borrows: true });
const recipe = (name: string) => join(ROOT, `examples/recipes/${name}.ts`);

test.for(['plain-loop', 'langgraph'])('a minified esbuild bundle of %s', async (name) => {
  const outfile = join(app.folder, `${name}.bundle.mjs`);
  buildSync({ entryPoints: [recipe(name)], outfile, bundle: true, minify: true, platform: 'node', format: 'esm' });
  expect(await expectRecorded(app, [NODE, outfile])).toHaveLength(2);
});

test.for(['forks', 'threads'])('a vitest run, in %s', async (pool) => {
  cpSync(recipe('langgraph'), join(app.folder, 'langgraph.ts'));
  app.write(
    'meals.test.js',
    `import { test } from 'vitest'; test('plans meals', () => import('./langgraph.ts'), 100_000);`,
  );
  // Or vitest would look for one further up.
  app.write('vitest.config.js', `export default { test: { include: ['meals.test.js'], pool: '${pool}' } };`);
  const vitest = join(ROOT, 'node_modules/vitest/vitest.mjs');
  expect(await expectRecorded(app, [NODE, vitest, 'run'])).toHaveLength(2);
});
