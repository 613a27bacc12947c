import { describe, expect, test } from 'vitest';
import { oneEach, REGISTER, scratchApps } from './scratch-app.js';
import { SDKS } from './sdks.js';
import { appSource, FORMATS, load } from './sources.js';

const newApp = scratchApps();

/** Each runs in a process of its own, so that no other import can have patched the SDK for it. */
const subpath = (module: string, app?: string) => {
  const root = SDKS.find((sdk) => module.startsWith(`${sdk.module}/`));
  return { ...root, root, module, app: app ?? root.app };
};
const CLIENTS = [
  subpath('openai/client'),
  subpath('openai/azure', 'openai-azure'),
  subpath('openai/bedrock', 'openai-bedrock'),
  subpath('@anthropic-ai/sdk/client'),
];
const BOTH_FORMATS = [...CLIENTS, subpath('openai/index'), subpath('langchain/browser')];
const ESM_ONLY = [subpath('@google/genai/node'), subpath('openai/client.mjs')];

describe.each(FORMATS)('the register entry in an .%s app', (format) => {
  test.each(format === 'mjs' ? [...BOTH_FORMATS, ...ESM_ONLY] : BOTH_FORMATS)('reports $module', async (sdk) => {
    const app = newApp([sdk.root]);
    expect(await app.run(...REGISTER, app.write(`app.${format}`, appSource(format, [sdk])))).toEqual(oneEach([sdk]));
  });

  test('reports each compaction once where the root is loaded too', async () => {
    const subpaths = format === 'mjs' ? [...CLIENTS, ...ESM_ONLY] : CLIENTS;
    const roots = [...new Set(subpaths.map((sdk) => sdk.root))];
    const sdks = [...subpaths, ...roots];
    const app = newApp(roots);
    expect(await app.run(...REGISTER, app.write(`app.${format}`, appSource(format, sdks)))).toEqual(oneEach(sdks));
  });
});

describe('clients from a subpath are reported', () => {
  const sdks = CLIENTS.filter(({ module }) => module !== 'openai/client');
  const roots = sdks.map((sdk) => sdk.root);
  const ours = (format) => load(format, '{ CompactionInstrumentation }', 'otel-compaction');

  test("through OpenTelemetry's loader hook", async () => {
    const app = newApp(roots).install('@opentelemetry/instrumentation');
    app.write(
      'otel.mjs',
      `${ours('mjs')}
      (await import('node:module')).register('@opentelemetry/instrumentation/hook.mjs', import.meta.url);
      new CompactionInstrumentation();`,
    );
    expect(await app.run('--import', './otel.mjs', app.write('app.mjs', appSource('mjs', sdks)))).toEqual(
      oneEach(sdks),
    );
  });

  test('when they were required before the instrumentation', async () => {
    const app = newApp(roots);
    const loaded = `telemetry.start(); ${ours('cjs')} new CompactionInstrumentation();`;
    expect(await app.run(app.write('app.cjs', appSource('cjs', sdks, { loaded })))).toEqual(oneEach(sdks));
  });

  test('when they are handed to manuallyInstrument', async () => {
    const app = newApp(roots);
    const loaded = `telemetry.start();
      const compaction = new CompactionInstrumentation();
      for (const sdk of sdks) compaction.manuallyInstrument(sdk);`;
    const main = app.write('app.mjs', appSource('mjs', sdks, { first: ours('mjs'), loaded }));
    expect(await app.run(main)).toEqual(oneEach(sdks));
  });
});
