import { expect, test } from 'vitest';
import { readSignals } from '../../src/cli/otlp/read.js';
import { compaction, evaluations, keyValues, lines, traces } from './otlp-samples.js';
import { runCli, scratchFolder } from './run-cli.js';

const warned = compaction({ '.id': 'c2', '.warnings': ['empty_summary'] }, { spanId: 'c7ad6b7169203331' });
const folderWith = (other: unknown) =>
  scratchFolder({ 'healthy.json': lines(traces(compaction())), 'other.json': JSON.stringify(other) });
const gate = (other: unknown) => runCli(['report', folderWith(other), '--fail-on', 'warning']);

async function read(other: unknown) {
  const kinds: string[] = [];
  const summary = await readSignals([folderWith(other)], ({ kind }) => kinds.push(kind));
  return { kinds, ...summary };
}

test('a warning in Grafana’s export fails the gate', async () => {
  const instrumentationLibrarySpans = [{ instrumentationLibrary: { name: 'otel-compaction' }, spans: [warned] }];
  expect(await gate({ batches: [{ resource: {}, instrumentationLibrarySpans }] })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('empty_summary'),
  });
});

test('the older names are read for each signal, and a list under both names is read once', async () => {
  const miss = { attributes: keyValues({ 'event.name': 'gen_ai.compaction.miss' }) };
  expect(
    await read({
      resourceSpans: [{ scopeSpans: [{ spans: [warned] }], instrumentationLibrarySpans: [{ spans: [warned] }] }],
      resourceLogs: [{ instrumentationLibraryLogs: [{ logs: [miss] }] }],
      resourceMetrics: [{ instrumentationLibraryMetrics: [{ metrics: [evaluations('applied')] }] }],
    }),
  ).toMatchObject({ kinds: ['span', 'span', 'event', 'point'], isIncomplete: false });
});

test('spans under an unknown name do not pass the gate beside a healthy file', async () => {
  expect(await gate({ batches: [{ resource: {}, librarySpans: [{ spans: [warned] }] }] })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('other.json'),
  });
});

test.each(
  Object.entries({
    'snake case inside': { resourceSpans: [{ scope_spans: [{ spans: [warned] }] }] },
    'no scope': { resourceSpans: [{ spans: [warned] }] },
    'an object for a list': { resourceSpans: [{ scopeSpans: { spans: [warned] } }] },
    'spans as text': traces(JSON.stringify(warned)),
    'attributes as a map': traces({ ...warned, attributes: { 'gen_ai.compaction.id': 'c2' } }),
    'bare values': traces({ ...warned, attributes: [{ key: 'gen_ai.compaction.id', value: 'c2' }] }),
    'logs under an unknown name': { resourceLogs: [{ scopeLogs: [{ records: [{}] }] }] },
    'a stranger among requests': [traces(), { spans: [warned] }],
  }),
)('%s is damage', async (_, other) => {
  expect(await read(other)).toMatchObject({ isIncomplete: true, skippedLines: 1 });
});

test.each(
  Object.entries({
    'no resources': { resourceSpans: [] },
    'a resource alone': { resourceSpans: [{ resource: { attributes: keyValues({ a: 1 }) }, schemaUrl: '' }] },
    'a scope alone': { resourceLogs: [{ scopeLogs: [{ scope: { name: 'app' } }] }] },
    'a new field beside the spans': { resourceSpans: [{ novelty: [1], scopeSpans: [{ spans: [warned] }] }] },
  }),
)('%s is no damage', async (_, other) => {
  expect(await read(other)).toMatchObject({ isIncomplete: false, skippedLines: 0 });
});
