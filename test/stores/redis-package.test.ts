// The built package in an app.
import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLI, NODE } from '../cli/record-support.js';
import { ROOT, scratchApps } from '../package/scratch-app.js';
import { startModels, wordsFor } from './replicas/model.js';
import { lacksValkey, startValkey } from './valkey.js';

describe.skipIf(lacksValkey)('in an app', () => {
  const newApp = scratchApps();

  test('the manual’s function, run for each turn, has its losses recorded', async () => {
    const [valkey, models] = await Promise.all([startValkey(), startModels()]);
    onTestFinished(async () => void (await Promise.all([valkey.stop(), models.close()])));
    const app = newApp().install('redis', 'openai');
    cpSync(join(ROOT, 'examples/replicas/function.ts'), join(app.folder, 'app.mjs'));
    const env = {
      REDIS_URL: `redis://127.0.0.1:${valkey.port}`,
      OPENAI_BASE_URL: models.urls.openai,
      OPENAI_API_KEY: 'dummy',
    };
    const cli = async (...args: string[]) =>
      (await promisify(execFile)(NODE, [CLI, ...args], { cwd: app.folder, env })).stdout;

    let history = [];
    for (let turn = 0; turn < 5; turn++) {
      const asked = JSON.stringify([...history, { role: 'user', content: wordsFor(`${turn}`, 8) }]);
      history = JSON.parse(await cli('record', '--', NODE, 'app.mjs', asked));
    }
    expect(await cli('report', '.compaction/recordings')).not.toContain('state');
    const { compactions } = JSON.parse(await cli('report', '--json')).conversations[0];
    expect(compactions).toMatchObject([{ itemsRemoved: 2 }, { itemsRemoved: 2, callsSincePrevious: 1 }]);
  });

  test('its types take each of the app’s clients, in ESM and CommonJS', async () => {
    const app = newApp().install('redis', 'ioredis', '@types/node');
    const source = `
      import { Cluster, Redis } from 'ioredis';
      import { CompactionInstrumentation } from 'otel-compaction';
      import { redisState } from 'otel-compaction/redis';
      import { createClient, createClientPool, createCluster, createSentinel } from 'redis';
      const sentinel = createSentinel({ name: 'main', sentinelRootNodes: [] });
      for (const client of [new Redis(), new Cluster([]), createClient(), createClientPool(), createCluster({ rootNodes: [] }), sentinel])
        new CompactionInstrumentation({ state: redisState(client, { ttlSeconds: 60 }) });
      // @ts-expect-error
      redisState(createClient().connect());`;
    const files = [app.write('app.mts', source), app.write('app.cts', source)];
    const compilerOptions = { module: 'node16', strict: true, noEmit: true, skipLibCheck: true };
    app.write('tsconfig.json', JSON.stringify({ compilerOptions, files }));

    expect((await app.node(join(ROOT, 'node_modules/typescript/bin/tsc'))).stdout).toBe('');
  });
});
