import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { adapters } from '../../instrumentations/index.js';
import { oneEach, REGISTER, ROOT, scratchApps, TSX } from './scratch-app.js';
import { SDKS } from './sdks.js';
import { appSource, FORMATS, load } from './sources.js';

const newApp = scratchApps();
/** Where the SDK is beside the point, the quickest to import stands for all. */
const ONE = SDKS.slice(0, 1);
const HAND_WRITTEN = [{ framework: 'hand-written' }];
const instrumentation = (format) => load(format, '{ CompactionInstrumentation }', 'otel-compaction');
const BY_HAND = `
  telemetry.start();
  const compaction = new CompactionInstrumentation();
  sdks.forEach((sdk, index) => { sdks[index] = compaction.manuallyInstrument(sdk); });`;

describe('the register entry', () => {
  test.each([
    ['--import', 'mjs'],
    ['--require', 'cjs'],
  ])('with %s reports every SDK of an .%s app that starts OpenTelemetry later', async (flag, format) => {
    const app = newApp(SDKS);
    const main = app.write(`app.${format}`, appSource(format, SDKS));
    expect(await app.run(flag, 'otel-compaction/register', main)).toEqual(oneEach(SDKS));
  });

  test.each(SDKS)('reports $module installed alone, with OpenTelemetry started first', async (sdk) => {
    const app = newApp([sdk]);
    app.write('otel.cjs', "require('./telemetry.cjs').start();");
    const main = app.write('app.mjs', appSource('mjs', [sdk], { loaded: '' }));
    const preloads = ['--require', './otel.cjs', '--require', 'otel-compaction/register'];
    expect(await app.run(...preloads, main)).toEqual(oneEach([sdk]));
  });

  test("names a lost pin with the manual's own preload", async () => {
    const app = newApp();
    const [, preload] = /```js\n(\/\/ pins\.mjs.*?)```/s.exec(readFileSync(join(ROOT, 'docs/harm.md'), 'utf8'));
    app.write('pins.mjs', preload);
    const main = app.write(
      'app.mjs',
      `import { once } from 'node:events';
      import { createServer } from 'node:http';
      let replies = 0;
      const server = createServer((request, response) => {
        const message = { role: 'assistant', content: 'Here is dish number ' + ++replies + ', with rice.' };
        response.setHeader('content-type', 'application/json');
        request.resume().on('end', () => response.end(JSON.stringify({ choices: [{ message, finish_reason: 'stop' }] })));
      }).listen(0, '127.0.0.1');
      await once(server, 'listening');
      const url = 'http://127.0.0.1:' + server.address().port + '/v1/chat/completions';
      const messages = [];
      for (const content of ['I am allergic to peanuts.', 'What is for lunch?', 'And for dinner?', 'And tomorrow?']) {
        messages.push({ role: 'user', content });
        const response = await fetch(url, { method: 'POST', body: JSON.stringify({ model: 'main', messages: messages.slice(-5) }) });
        messages.push((await response.json()).choices[0].message);
      }
      server.close().closeAllConnections();`,
    );
    const { stderr } = await app.node(...REGISTER, '--import', './pins.mjs', main);
    expect(stderr).toBe("Lost: [ 'allergic to peanuts' ]\n");
  });

  test('with no SDK installed, exports one instance to ESM and CommonJS', async () => {
    const app = newApp();
    const main = app.write(
      'app.mjs',
      `import { createRequire } from 'node:module';
      import { CompactionInstrumentation } from 'otel-compaction';
      import { compaction } from 'otel-compaction/register';
      import compactOnce from './hand-written.cjs';
      import telemetry from './telemetry.cjs';
      telemetry.start();
      await compactOnce(compaction);
      await telemetry.report({
        same: createRequire(import.meta.url)('otel-compaction/register').compaction === compaction,
        ofTheClass: compaction instanceof CompactionInstrumentation,
      });`,
    );
    expect(await app.run(...REGISTER, main)).toEqual({ ...oneEach(HAND_WRITTEN), same: true, ofTheClass: true });
  });

  test.each(['--import', '--require'])('with %s reaches a worker thread', async (flag) => {
    const app = newApp(ONE);
    app.write('worker.mjs', appSource('mjs', ONE));
    const main = app.write('app.mjs', "import { Worker } from 'node:worker_threads'; new Worker('./worker.mjs');");
    expect(await app.run(flag, 'otel-compaction/register', main)).toEqual(oneEach(ONE));
  });

  // With no package.json beside it, a .ts file is CommonJS.
  test.each(['mts', 'ts'])('works under tsx in an .%s app', async (extension) => {
    const app = newApp(ONE);
    const main = app.write(`app.${extension}`, appSource('mjs', ONE));
    expect(await app.run(TSX, ...REGISTER, main)).toEqual(oneEach(ONE));
  });

  test.each([
    ['before', ['--import', './hook.mjs', ...REGISTER]],
    ['after', [...REGISTER, '--import', './hook.mjs']],
  ])("leaves working the app's own loader hook, registered %s it", async (_, preloads) => {
    const app = newApp(ONE).install('@opentelemetry/instrumentation');
    const [hookedByUs] = adapters[0].modules;
    app.write('node_modules/other/index.js', 'exports.other = true;');
    app.write(
      'hook.mjs',
      `import { register } from 'node:module';
      import { Hook } from 'import-in-the-middle';
      register('@opentelemetry/instrumentation/hook.mjs', import.meta.url);
      globalThis.hooked = [];
      new Hook(['other', '${ONE[0].module}', '${hookedByUs}'], (_, name) => { hooked.push(name); });`,
    );
    const main = app.write('app.mjs', `import 'other'; ${appSource('mjs', ONE)} extra.hooked = hooked;`);
    expect(await app.run(...preloads, main)).toEqual({ ...oneEach(ONE), hooked: ['other', hookedByUs, ONE[0].module] });
  });

  test.each(FORMATS)("and the user's own instance from .%s emit once, and both listen", async (format) => {
    const app = newApp(ONE);
    const first = `${instrumentation(format)} ${load(format, '{ compaction }', 'otel-compaction/register')}`;
    const loaded = `
      telemetry.start();
      extra.heard = [];
      compaction.setConfig({ onCompaction: () => extra.heard.push('register') });
      new CompactionInstrumentation({ onCompaction: () => extra.heard.push('own') });`;
    const main = app.write(`app.${format}`, appSource(format, ONE, { first, loaded }));
    expect(await app.run(...REGISTER, main)).toEqual({ ...oneEach(ONE), heard: ['register', 'own'] });
  });
});

describe('as an ordinary instrumentation', () => {
  test('NodeSDK turns it on in CommonJS, also for SDKs that were required first', async () => {
    const sdks = SDKS.filter((sdk) => !sdk.hasReadOnlyExports);
    const app = newApp(sdks).install('@opentelemetry/sdk-node');
    const loaded = `
      const { NodeSDK } = require('@opentelemetry/sdk-node');
      ${instrumentation('cjs')}
      const { spanProcessors, metricReaders } = telemetry;
      const instrumentations = [new CompactionInstrumentation()];
      new NodeSDK({ spanProcessors, metricReaders, logRecordProcessors: [], autoDetectResources: false, instrumentations }).start();`;
    expect(await app.run(app.write('app.cjs', appSource('cjs', sdks, { loaded })))).toEqual(oneEach(sdks));
  });

  test.each(FORMATS)('registerInstrumentations turns it on in .%s, before the providers exist', async (format) => {
    const app = newApp(ONE).install('@opentelemetry/instrumentation');
    app.write(
      'otel.mjs',
      `import { register } from 'node:module';
      import { registerInstrumentations } from '@opentelemetry/instrumentation';
      ${instrumentation('mjs')}
      ${format === 'mjs' ? "register('@opentelemetry/instrumentation/hook.mjs', import.meta.url);" : ''}
      registerInstrumentations({ instrumentations: [new CompactionInstrumentation()] });`,
    );
    const main = app.write(`app.${format}`, appSource(format, ONE));
    expect(await app.run('--import', './otel.mjs', main)).toEqual(oneEach(ONE));
  });
});

describe('manuallyInstrument', () => {
  test('needs no hook, and draws no warning', async () => {
    const app = newApp(SDKS);
    const main = app.write('app.mjs', appSource('mjs', SDKS, { first: instrumentation('mjs'), loaded: BY_HAND }));
    expect(await app.run(main)).toEqual(oneEach(SDKS));
  });

  /** Bundles the package and the SDK, then runs the bundle in a folder that has neither. */
  function runBundled(format, loaded) {
    const app = newApp(ONE);
    const main = app.write('app.mjs', appSource('mjs', ONE, { first: instrumentation('mjs'), loaded }));
    const deployed = newApp();
    // The test's own CommonJS files stay outside, so that an ESM bundle needs no shim for `require`.
    buildSync({
      absWorkingDir: app.folder,
      entryPoints: [main],
      outfile: join(deployed.folder, `bundle.${format}`),
      format: format === 'mjs' ? 'esm' : 'cjs',
      external: ['./*.cjs', '@opentelemetry/api', 'debug', 'ws'],
      bundle: true,
      platform: 'node',
      logLevel: 'error',
    });
    deployed.uninstall('otel-compaction', 'import-in-the-middle', 'require-in-the-middle');
    return deployed.install(...ONE[0].needs, 'debug', 'ws').run(`bundle.${format}`);
  }

  test.each(FORMATS)('works inside an .%s bundle', async (format) => {
    expect(await runBundled(format, BY_HAND)).toEqual(oneEach(ONE));
  });
});

describe('an SDK that no hook saw', () => {
  const run = (turnOn: string) => {
    const app = newApp(ONE);
    return app.node(app.write('app.mjs', `import '${ONE[0].module}'; ${instrumentation('mjs')} ${turnOn}`));
  };

  test('draws one warning, with the remedy, if inference is off', async () => {
    const { stderr } = await run('new CompactionInstrumentation({ infer: false });');
    expect(stderr.match(/they went unseen.*--import otel-compaction\/register.*manuallyInstrument/g)).toHaveLength(1);
  });

  test.each([
    ['while fetch is watched', 'new CompactionInstrumentation();'],
    ['once the instrumentation is off', 'new CompactionInstrumentation({ infer: false }).disable();'],
    ['to an app that reports by hand', 'new CompactionInstrumentation({ infer: false }).recordDeclined();'],
  ])('is not mentioned %s', async (_, turnOn) => {
    expect((await run(turnOn)).stderr).toBe('');
  });
});

describe('docs/setup.md', () => {
  const manual = readFileSync(join(ROOT, 'docs/setup.md'), 'utf8');
  const examples = [...manual.matchAll(/```js\n\/\/ (\S+)\n(.*?)```/gs)];
  const commands = manual.match(/^node .*$/gm) ?? [];

  test.each(commands)('%s', async (command) => {
    const app = newApp(ONE).install('@opentelemetry/instrumentation');
    for (const [, file, source] of examples) app.write(file, source);
    const args = command.split(' ').slice(1);
    const main = args.at(-1);
    const format = main.slice(-3);
    const example = examples.find(([, file]) => file === main)?.[2] ?? '';
    app.write(main, example + appSource(format, ONE));
    expect(await app.run(...args)).toMatchObject(oneEach(ONE));
  });

  test('has no example that these commands leave out', () => {
    expect(examples).toHaveLength(manual.split('```js').length - 1);
    for (const [, file] of examples) expect(commands.join('\n')).toContain(file);
  });
});

test.each(['--import', '--require'])('node -e keeps its built-in modules under %s', async (flag) => {
  const { stdout } = await newApp().node(flag, 'otel-compaction/register', '-e', 'console.log(typeof zlib.gzip)');
  expect(stdout).toBe('function\n');
});
