// The built package in an app: the entry in each module format, and the commands.

import { execFile } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { FORGETFUL, planDinners } from '../archive/incident.js';
import { entryOf } from '../archive/support.js';
import { freeAddresses } from '../backends/programs.js';
import { CLI, NODE } from '../cli/record-support.js';
import { startApp } from '../inference/app.js';
import { ROOT, type ScratchApp, scratchApps } from '../package/scratch-app.js';
import { instrument } from '../support/telemetry.js';
import { hasNoMinio, useMinio } from './minio.js';

const SDK = '@aws-sdk/client-s3';

describe.skipIf(hasNoMinio)('in an app', () => {
  const newApp = scratchApps();
  const minio = useMinio();

  const node = ({ folder: cwd }: ScratchApp, args: string[], env: NodeJS.ProcessEnv = {}) =>
    new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
      execFile(NODE, args, { cwd, env: { ...minio.envOf(), ...env } }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      ),
    );

  test('the manual’s sample runs as ESM, is recorded, and has its content on the page', async () => {
    const app = newApp().install(SDK);
    const { bucket } = await minio.newBucket();
    cpSync(join(ROOT, 'examples/s3/archive.ts'), join(app.folder, 'app.mjs'));
    const recorded = await node(app, [CLI, 'record', '--', NODE, 'app.mjs'], { ARCHIVE_BUCKET: bucket });
    expect(recorded.stdout).toBe('{"role":"user","content":"The door code is 4711."}\n');

    const dir = `s3://${bucket}/agents/support`;
    expect(await node(app, [CLI, 'report', '--html', 'page.html', '--with-content', '--dir', dir])).toMatchObject({
      code: 0,
    });
    expect(readFileSync(join(app.folder, 'page.html'), 'utf8')).toContain('The door code is');
  });

  test('it works in CommonJS, and in a bundle with nothing installed beside it', async () => {
    const app = newApp().install(SDK);
    const { bucket, open } = await minio.newBucket();
    app.write(
      'app.cjs',
      `const client = new (require('${SDK}').S3Client)();
      require('otel-compaction/s3').s3Archive({ client, bucket: '${bucket}' })
        .write({ compactionId: process.argv[2], archivedAt: 1, items: [{ fate: 'removed', type: 'other', item: 'fact' }] });`,
    );
    expect(await node(app, ['app.cjs', 'plain'])).toMatchObject({ code: 0 });
    await build({
      absWorkingDir: app.folder,
      entryPoints: ['app.cjs'],
      outfile: 'bundle.cjs',
      bundle: true,
      platform: 'node',
    });
    app.uninstall(SDK, 'otel-compaction');
    expect(await node(app, ['bundle.cjs', 'bundled'])).toMatchObject({ code: 0 });

    expect((await open().search('fact')).map(({ compactionId }) => compactionId).sort()).toEqual(['bundled', 'plain']);
  });

  test('its types take the app’s client, in ESM and CommonJS', async () => {
    const app = newApp().install(SDK, '@types/node');
    const source = `
      import { S3Client } from '${SDK}';
      import { CompactionInstrumentation } from 'otel-compaction';
      import { s3Archive } from 'otel-compaction/s3';
      new CompactionInstrumentation({ archive: s3Archive({ client: new S3Client(), bucket: 'b', maxAgeMs: 1 }) });
      // @ts-expect-error
      s3Archive({ client: {}, bucket: 'b' });`;
    const files = [app.write('app.mts', source), app.write('app.cts', source)];
    const compilerOptions = { module: 'node16', strict: true, noEmit: true, skipLibCheck: true };
    app.write('tsconfig.json', JSON.stringify({ compilerOptions, files }));

    expect(await node(app, [join(ROOT, 'node_modules/typescript/bin/tsc')])).toMatchObject({ code: 0, stdout: '' });
  });

  test('explain, show and search read a bucket, on a server with a host name and no region', async () => {
    const { bucket, open } = await minio.newBucket();
    const { compaction, records } = instrument({ archive: open({ prefix: 'my agents' }) });
    const agent = await startApp();
    await compaction.withConversation('dinner', () => planDinners(agent, { summaries: FORGETFUL }));
    await compaction.flush();
    const app = newApp().install(SDK);
    const env = {
      AWS_REGION: undefined,
      AWS_ENDPOINT_URL_S3: minio.envOf().AWS_ENDPOINT_URL_S3.replace('127.0.0.1', 'localhost'),
    };
    const run = (...args: string[]) => node(app, [CLI, ...args, '--dir', `s3://${bucket}/my agents/`], env);
    const [explain, show, search, none] = await Promise.all([
      run('explain', 'allergy', '--json'),
      run('show', '--conversation', 'dinner'),
      run('search', 'peanuts', '--json'),
      run('search', 'Lisbon'),
    ]);

    expect(JSON.parse(explain.stdout).conversations).toMatchObject([
      { conversationId: 'dinner', lostIn: records[0].id },
    ]);
    for (const summary of FORGETFUL) expect(show.stdout).toContain(summary);
    expect(JSON.parse(search.stdout)).toMatchObject([{ ref: records[0].archiveRef }]);
    expect(none.code).toBe(1);
  });

  test('a command that cannot read the bucket names the cause, in one line', async () => {
    const { bucket, open, allowing } = await minio.newBucket();
    await open().write(entryOf(['fact']));
    const { address } = await allowing(['s3:ListBucket']);
    const [closed] = await freeAddresses(1);
    const app = newApp().install(SDK);
    const cases: [string, ScratchApp, string, NodeJS.ProcessEnv?][] = [
      [`needs ${SDK}, which is not installed`, newApp(), bucket],
      ['needs the name of a bucket', app, ''],
      ['there is no such bucket', app, 'no-such'],
      [`nothing is under s3://${bucket}/other/archive/`, app, `${bucket}/other`],
      ['access denied. It needs s3:GetObject', app, bucket, minio.envOf(address)],
      ['SignatureDoesNotMatch', app, bucket, { AWS_SECRET_ACCESS_KEY: 'wrong' }],
      ['ECONNREFUSED', app, bucket, minio.envOf(closed)],
    ];

    await Promise.all(
      cases.map(async ([cause, app, place, env]) => {
        const { code, stdout, stderr } = await node(app, [CLI, 'search', 'fact', '--dir', `s3://${place}`], env);
        expect([code, stdout, stderr.trim().split('\n')]).toEqual([2, '', [expect.stringContaining(cause)]]);
      }),
    );
  });
});
