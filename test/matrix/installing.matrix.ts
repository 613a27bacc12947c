import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { NODE, record, recording } from '../cli/record-support.js';
import { ROOT, ScratchApp, TARBALL } from '../package/scratch-app.js';
import { SDKS } from '../package/sdks.js';
import { appSource } from '../package/sources.js';
import { exec, NPM_INSTALL } from './installed-app.js';
import { EXISTING_APPS, PNPM } from './versions.js';

const parent = realpathSync(mkdtempSync(join(tmpdir(), 'otel-compaction-')));
const tools = new ScratchApp(join(parent, 'tools'));
const read = (cwd: string, file: string) => parse(readFileSync(join(cwd, file), 'utf8'));

beforeAll(async () => {
  tools.write('package.json', '{}');
  await exec('npm', [...NPM_INSTALL, `pnpm@${PNPM}`], { cwd: tools.folder });
});
afterAll(() => rmSync(parent, { recursive: true }));

/** `locked` lists every package in the app, direct or not, as `name@version`. */
const MANAGERS = [
  {
    manager: 'npm',
    add: (cwd: string, packages: string[]) => exec('npm', [...NPM_INSTALL, ...packages], { cwd }),
    locked: (cwd: string) =>
      Object.entries(read(cwd, 'package-lock.json').packages)
        .filter(([path]) => path !== '')
        .map(([path, { version }]) => `${path.split('node_modules/').at(-1)}@${version}`),
  },
  {
    manager: 'pnpm',
    add(cwd: string, packages: string[]) {
      const flags = ['--ignore-scripts', '--prefer-offline', '--config.update-notifier=false'];
      const pnpm = join(tools.folder, 'node_modules/.bin/pnpm');
      return exec(pnpm, ['add', ...flags, '--store-dir', join(parent, 'store'), ...packages], { cwd });
    },
    locked: (cwd: string) => Object.keys(read(cwd, 'pnpm-lock.yaml').packages),
  },
];

describe.each(MANAGERS)('$manager', ({ add, locked }) => {
  test.each(EXISTING_APPS)('adds us to an app with $name, and moves nothing', async ({ versions, patched, tooOld }) => {
    const app = new ScratchApp(mkdtempSync(join(parent, 'app-')));
    const wanted = Object.entries(versions).map(([name, version]) => `${name}@${version}`);
    const installed = () =>
      Object.keys(versions).map((name) => `${name}@${read(app.folder, `node_modules/${name}/package.json`).version}`);
    app.write('package.json', '{ "private": true }');
    // npm saves these as ranges, so only the lock file holds them where they are.
    await add(app.folder, wanted);
    const before = locked(app.folder);
    expect(before).toEqual(expect.arrayContaining(wanted));

    await add(app.folder, [TARBALL]);

    expect(installed()).toEqual(wanted);
    const after = locked(app.folder);
    expect(before.filter((each) => !after.includes(each))).toEqual([]);

    const sdk = SDKS.find(({ module }) => module === patched);
    cpSync(join(ROOT, 'test/package/apps'), app.folder, { recursive: true });
    app.write('telemetry.cjs', 'exports.start = exports.report = () => {};');
    const first = tooOld.map((name) => `import '${name}';`).join('');
    const { code, stderr } = await record(app, [NODE, app.write('app.mjs', appSource('mjs', [sdk], { first }))]);
    expect(code, stderr).toBe(0);
    const { spans } = await recording(app);
    expect(spans.map((span) => span.attributes['gen_ai.compaction.framework'])).toEqual([sdk.framework]);
    // Their requests are still seen.
    expect(stderr).not.toContain('is not instrumented');
  });
});
