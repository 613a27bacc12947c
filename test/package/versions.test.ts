import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { adapters } from '../../instrumentations/index.js';
import { oneEach, REGISTER, ROOT, scratchApps } from './scratch-app.js';
import { SDKS } from './sdks.js';
import { appSource, FORMATS, load } from './sources.js';

const newApp = scratchApps();
const OPENAI = SDKS.filter((sdk) => sdk.module === 'openai');

describe.each(FORMATS)('in an .%s app', (format) => {
  test('the real SDK is reported under a newer version than we have tested, and an older is named only if inference is off', async () => {
    const app = newApp();
    const filter = (path: string) => !/\.(map|m?ts)$/.test(path);
    cpSync(join(ROOT, 'node_modules/openai'), join(app.folder, 'node_modules/openai'), { recursive: true, filter });
    const manifest = JSON.parse(readFileSync(join(ROOT, 'node_modules/openai/package.json'), 'utf8'));
    const runAs = (version: string, ...preloads: string[]) => {
      app.write('node_modules/openai/package.json', JSON.stringify({ ...manifest, version }));
      return app.run(...REGISTER, ...preloads, app.write(`app.${format}`, appSource(format, OPENAI)));
    };

    expect(await runAs('10.0.0-beta.1')).toEqual(oneEach(OPENAI));
    expect((await runAs('4.104.0')).stderr).toBe('');
    app.write('off.cjs', "require('otel-compaction/register').compaction.setConfig({ infer: false });");
    const { spans, stderr } = await runAs('4.104.0', '--import', './off.cjs');
    expect(spans).toEqual([]);
    expect(stderr.match(/OpenAI 4\.104\.0 is not instrumented\. Upgrade it to 6\.10\.0/g)).toHaveLength(1);
  });

  test('a newer version of another shape is named once, and the app runs on', async () => {
    const app = newApp();
    const modules = adapters.flatMap((adapter) => adapter.modules);
    for (const name of modules) {
      app.write(`node_modules/${name}/package.json`, JSON.stringify({ name, version: '99.0.0' }));
      app.write(`node_modules/${name}/index.js`, 'exports.answer = 42;');
    }
    app.write('opt-in.cjs', "require('otel-compaction/register').compaction.setConfig({ inferGeminiLive: true });");
    const source = modules.map(
      (name, n) => `${load(format, `* as sdk${n}`, name)} console.log(String(sdk${n}.answer));`,
    );
    const main = app.write(`app.${format}`, source.join('\n'));

    const { stdout, stderr } = await app.node(...REGISTER, '--import', './opt-in.cjs', main);
    expect(stdout).toBe('42\n'.repeat(modules.length));
    const named = [...stderr.matchAll(/otel-compaction: (.*) is not shaped as expected/g)].map(([, name]) => name);
    expect(named.sort()).toEqual(adapters.map((adapter) => adapter.name).sort());
  });
});

test('the user of a Claude Agent SDK that is too old is told of import', async () => {
  const [app, name] = [newApp(), '@anthropic-ai/claude-agent-sdk'];
  app.write(`node_modules/${name}/package.json`, JSON.stringify({ name, version: '0.1.0', type: 'module' }));
  app.write(`node_modules/${name}/index.js`, 'export const answer = 42;');

  const { stderr } = await app.node(...REGISTER, app.write('app.mjs', `import '${name}';`));

  expect(stderr).toMatch(/SDK 0\.1\.0 is not instrumented\. Upgrade .* "otel-compaction import"/);
});
