import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll } from 'vitest';
import { ROOT, ScratchApp, TARBALL } from '../package/scratch-app.js';

export const exec = promisify(execFile);
export const NPM_INSTALL = [
  'install',
  '--no-audit',
  '--no-fund',
  '--ignore-scripts',
  '--prefer-offline',
  '--loglevel=error',
];

interface Options {
  /** Installs packages whose peer ranges disagree. */
  isForced?: boolean;
  /** What the app lacks is found among the checkout's own packages. */
  borrows?: boolean;
}

/** An app for the enclosing suite, in which npm installs the packed package and exactly these versions. */
export function installedApp(versions: Record<string, string>, { isForced, borrows }: Options = {}) {
  if (!TARBALL) throw new Error('Run these tests through .ci/matrix.');
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'otel-compaction-')));
  const app = new ScratchApp(join(parent, 'app'));
  beforeAll(async () => {
    const dependencies = { 'otel-compaction': `file:${TARBALL}`, ...versions };
    app.write('package.json', JSON.stringify({ private: true, type: 'module', dependencies }));
    await exec('npm', [...NPM_INSTALL, `--legacy-peer-deps=${isForced === true}`], { cwd: app.folder });
    for (const apps of ['test/package/apps', 'test/matrix/apps'])
      cpSync(join(ROOT, apps), app.folder, { recursive: true });
    if (borrows) symlinkSync(join(ROOT, 'node_modules'), join(parent, 'node_modules'), 'junction');
  });
  afterAll(() => rmSync(parent, { recursive: true }));
  return app;
}
