import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { MANIFEST, oneEach, REGISTER, ROOT, ScratchApp } from '../package/scratch-app.js';
import { SDKS } from '../package/sdks.js';
import { appSource, FORMATS } from '../package/sources.js';
import { exec, installedApp } from './installed-app.js';
import { OLDEST } from './versions.js';

const PROJECT = ['src', 'instrumentations', 'examples', 'test', 'tsconfig.json', 'vitest.config.ts'];

// Where the oldest is also the newest, `npm test` has run it.
const older = OLDEST.filter(({ module, version }) => version !== MANIFEST.devDependencies[module]);

describe.each(older)('$module $version', ({ module, version, beside }) => {
  // The tests borrow the checkout's OpenTelemetry SDK, so the API is the one that goes with that.
  const api = { '@opentelemetry/api': MANIFEST.devDependencies['@opentelemetry/api'] };
  const app = installedApp({ [module]: version, ...beside, ...api }, { borrows: true });
  const [sdk] = SDKS.filter((each) => each.module === module);

  test("passes its adapter's conformance tests", async () => {
    for (const path of PROJECT) cpSync(join(ROOT, path), join(app.folder, path), { recursive: true });
    const vitest = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', `test/adapters/${sdk.app}/conformance`];
    await exec(process.execPath, vitest, { cwd: app.folder }).catch(({ stdout, stderr }) => {
      throw new Error(stdout + stderr);
    });
  });

  describe('beside the newest, which a library of the app has for itself', () => {
    beforeAll(() => {
      const library = new ScratchApp(join(app.folder, 'library')).install(module);
      library.write('index.mjs', `export * from '${module}';`);
      library.write('index.cjs', `module.exports = require('${module}');`);
    });

    test.each(FORMATS)('both are reached by the register entry in an .%s app', async (format) => {
      const copies = [sdk, { ...sdk, module: `./library/index.${format}` }];
      const main = app.write(`app.${format}`, appSource(format, copies));
      expect(await app.run(...REGISTER, main)).toEqual(oneEach(copies));
    });
  });
});
