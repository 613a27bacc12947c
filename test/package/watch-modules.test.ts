import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { ROOT, scratchApps } from './scratch-app.js';

const newApp = scratchApps();

/** An app with a made-up SDK whose subpath exports a function, and `watch.cjs`, whose adapter replaces that. */
function appWithFunctionExport() {
  const app = newApp();
  const exports = { './chat': { import: './chat.mjs', require: './chat.cjs' } };
  app.write('node_modules/@acme/sdk/package.json', JSON.stringify({ name: '@acme/sdk', version: '1.10.0', exports }));
  app.write('node_modules/@acme/sdk/chat.mjs', "export const reply = () => 'original'; export const kept = 1;");
  app.write(
    'node_modules/@acme/sdk/chat.cjs',
    "Object.defineProperty(exports, 'reply', { enumerable: true, get: () => () => 'original' }); exports.kept = 1;",
  );
  const contents = `
    import { watchModules } from './src/node/loading/watch-modules.ts';
    const adapter = { name: 'Acme', modules: ['@acme/sdk/chat'], oldestVersion: '1.9.0' };
    watchModules([adapter], { isEnabled: true, infers: true, isWanted: () => true, patch: () => ({ reply: () => 'replaced' }), cannotInstrument: console.error });`;
  const outfile = join(app.folder, 'watch.cjs');
  buildSync({ stdin: { contents, resolveDir: ROOT }, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  return app;
}

describe("a subpath's exported function is replaced", () => {
  const print = 'console.log(JSON.stringify({ reply: chat.reply(), kept: chat.kept }));';
  const replaced = { reply: 'replaced', kept: 1, stderr: '' };

  test.each([
    ['required later', ''],
    ['already in the require cache', "require('@acme/sdk/chat');"],
  ])('behind a CommonJS getter, %s', async (_, first) => {
    const app = appWithFunctionExport();
    const main = app.write(
      'app.cjs',
      `${first} require('./watch.cjs'); const chat = require('@acme/sdk/chat'); ${print}`,
    );
    expect(await app.run(main)).toEqual(replaced);
  });

  test('as a read-only ESM export', async () => {
    const app = appWithFunctionExport();
    app.write('hook.mjs', "(await import('node:module')).register('import-in-the-middle/hook.mjs', import.meta.url);");
    const main = app.write('app.mjs', `import * as chat from '@acme/sdk/chat'; ${print}`);
    expect(await app.run('--import', './hook.mjs', '--import', './watch.cjs', main)).toEqual(replaced);
  });
});
