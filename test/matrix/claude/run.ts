import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { beforeAll } from 'vitest';
import { REGISTER, ROOT } from '../../package/scratch-app.js';
import { exec, installedApp } from '../installed-app.js';

const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const NODE = process.env.OTEL_COMPACTION_TEST_NODE ?? process.execPath;
export const CLI = 'node_modules/otel-compaction/dist/cli/main.js';

/** The app of `app.mjs`. Its scenarios are run through `sealed.sh`, and fail where that does. */
export function sealedApp(version: string) {
  const app = installedApp({ '@anthropic-ai/claude-agent-sdk': version, '@opentelemetry/api': '1.9.1' });
  beforeAll(async () => {
    app.write('app.mjs', readFileSync(here('app.mjs'), 'utf8'));
    const entryPoints = [join(ROOT, 'test/support/model-server.ts')];
    const outfile = join(app.folder, 'model-server.mjs');
    await build({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  });

  async function run(scenario: string, way: 'register' | 'record' | 'unwatched' | 'proxy' = 'register') {
    const name = `${scenario}-${way}`;
    const before = {
      register: REGISTER,
      record: [CLI, 'record', '--archive', '--dir', `out/${name}`, '--', 'node'],
      unwatched: [],
      proxy: [],
    };
    const { stderr } = await exec(here('sealed.sh'), [app.folder, NODE, ...before[way], 'app.mjs', scenario, name]);
    const folder = join(app.folder, 'out', name);
    return { ...JSON.parse(readFileSync(`${folder}.json`, 'utf8')), stderr, folder };
  }
  return { app, run };
}
