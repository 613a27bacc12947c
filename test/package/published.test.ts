import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bedrock } from '../../instrumentations/bedrock/index.js';
import { adapters } from '../../instrumentations/index.js';
import { PACKAGE_VERSION } from '../../src/base/version.js';
import { packageOf } from '../../src/node/loading/packages.js';
import { entryOf } from '../../src/observer/adapter.js';
import { MANIFEST, ROOT, scratchApps } from './scratch-app.js';
import { SDKS } from './sdks.js';

const newApp = scratchApps();

test("the version in the telemetry is the package's", () => {
  expect(PACKAGE_VERSION).toBe(MANIFEST.version);
});

test("only OpenTelemetry's API is a peer, so that no SDK's version can stop an install or be moved by it", () => {
  expect(Object.keys(MANIFEST.peerDependencies)).toEqual(['@opentelemetry/api']);
});

test.each(adapters)('$name is no dependency', (adapter) => {
  expect(MANIFEST.dependencies).not.toHaveProperty([packageOf(entryOf(adapter))]);
});

// Bedrock's client is too heavy to install here, and is run from the matrix alone.
test.each(adapters.filter((adapter) => adapter !== bedrock))('$name has a test app', (adapter) => {
  expect(SDKS.map((sdk) => packageOf(sdk.module))).toContain(packageOf(entryOf(adapter)));
});

test.each(['js', 'cjs'])('semconv.%s imports nothing', (extension) => {
  const source = readFileSync(join(newApp().folder, `node_modules/otel-compaction/dist/semconv.${extension}`), 'utf8');
  expect(source).toContain('gen_ai.compaction.items_removed');
  expect(source).not.toMatch(/^import |require\(| from ["']/m);
});

async function typeCheck(app, source) {
  const files = [app.write('app.mts', source), app.write('app.cts', source)];
  const compilerOptions = { module: 'node16', strict: true, noEmit: true, skipLibCheck: false, types: [] };
  app.write('tsconfig.json', JSON.stringify({ compilerOptions, files }));
  const { stdout } = await app.node(join(ROOT, 'node_modules/typescript/bin/tsc')).catch((failure) => failure);
  return stdout;
}

test('the types of every entry stand without any SDK, in ESM and CommonJS', async () => {
  const source = `
    import { CompactionInstrumentation } from 'otel-compaction';
    import { compaction } from 'otel-compaction/register';
    import { ATTR_GEN_AI_COMPACTION_ID } from 'otel-compaction/semconv';
    export const instance: CompactionInstrumentation = compaction;
    export const name: 'gen_ai.compaction.id' = ATTR_GEN_AI_COMPACTION_ID;
    // @ts-expect-error
    new CompactionInstrumentation({ countTokens: 4 });`;
  expect(await typeCheck(newApp(), source)).toBe('');
});

test("the class has the type of OpenTelemetry's instrumentations", async () => {
  const source = `
    /// <reference types="node" />
    import type { Instrumentation } from '@opentelemetry/instrumentation';
    import { CompactionInstrumentation } from 'otel-compaction';
    export const instrumentation: Instrumentation = new CompactionInstrumentation();`;
  expect(await typeCheck(newApp().install('@opentelemetry/instrumentation', '@types/node'), source)).toBe('');
});
