import { execFile } from 'node:child_process';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Archive } from '../../src/node/index.js';
import { newId, turns, user } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';
import { entryOf, scratch } from './support.js';

const storeWith = (write: Archive['write']): Archive => ({
  write,
  read: async () => undefined,
  search: async () => [],
});
const after = (ms: number) => new Promise<string>((resolve) => setTimeout(resolve, ms, 'ref'));

function useFakeTimers() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('a burst leaves half of the thread pool to the host, and no write fails for waiting its turn', async () => {
  const { archive, files } = scratch();
  const { compaction, records } = instrument({ archive, archiveTimeoutMs: 1 });
  const forget = () => compaction.traceCompaction({ items: turns(2), conversationId: newId() }, async () => []);
  const burst = Promise.all(Array.from({ length: 40 }, forget));
  let most = 0;
  while (records.length < 40) {
    await setImmediate();
    most = Math.max(most, process.getActiveResourcesInfo().filter((type) => type === 'FSReqPromise').length);
  }
  await burst;

  expect([1, 2]).toContain(most);
  expect(files()).toHaveLength(40);
  expect(records.flatMap(({ warnings }) => warnings)).not.toContain('archive_failed');
});

test.each(['write', 'view'] as const)('a %s behind a minute of other writes has not failed', async (effect) => {
  useFakeTimers();
  let queue = Promise.resolve('');
  const write = () => {
    queue = queue.then(() => after(6000));
    return queue;
  };
  const { compaction, records } = instrument({ archive: storeWith(write) });
  for (let count = 0; count < 10; count++)
    void compaction.traceCompaction({ items: turns(2), conversationId: newId(), effect }, async () => turns(1, 1));
  await vi.advanceTimersByTimeAsync(60_000);

  expect(records).toMatchObject(Array(10).fill({ archiveRef: 'ref', warnings: [] }));
});

test('listeners hear a conversation’s compactions in order, and another conversation does not wait', async () => {
  useFakeTimers();
  const delays = [900, 10];
  const { compaction, records } = instrument({ archive: storeWith(() => after(delays.shift() ?? 0)) });
  const [conversationId, items] = [newId(), turns(2)];
  compaction.traceCompaction({ items, conversationId, agentName: 'slow' }, () => items.slice(2));
  compaction.traceCompaction({ items, conversationId, agentName: 'quick' }, () => []);
  compaction.traceCompaction({ items, conversationId, agentName: 'skipped' }, (step) => step.skip());
  compaction.traceCompaction({ items, conversationId: newId(), agentName: 'other' }, () => []);
  await vi.advanceTimersByTimeAsync(1000);

  expect(records.map(({ agentName }) => agentName)).toEqual(['other', 'slow', 'quick', 'skipped']);
});

test('sdk.shutdown() exports the span and the metrics that wait for the archive', async () => {
  const program = `
    import { setTimeout } from 'node:timers/promises';
    import { NodeSDK, metrics } from '@opentelemetry/sdk-node';
    import { CompactionInstrumentation } from './src/node/index.ts';
    const printing = (namesOf) => ({
      export: (batch, done) => (console.log(namesOf(batch).join('\\n')), done({ code: 0 })),
      forceFlush: async () => {},
      shutdown: async () => {},
    });
    const exporter = printing((batch) => batch.scopeMetrics.flatMap((scope) => scope.metrics.map((each) => each.descriptor.name)));
    const compaction = new CompactionInstrumentation({ archive: { write: () => setTimeout(200, 'late-ref') } });
    const sdk = new NodeSDK({
      instrumentations: [compaction],
      autoDetectResources: false,
      logRecordProcessors: [],
      traceExporter: printing((spans) => spans.map((span) => span.attributes['gen_ai.compaction.archive_ref'])),
      metricReaders: [new metrics.PeriodicExportingMetricReader({ exporter })],
    });
    sdk.start();
    compaction.traceCompaction({ items: [{ role: 'user', content: 'hi' }] }, () => []);
    await sdk.shutdown();
    process.exit();`;
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--import=tsx',
    '--input-type=module',
    '-e',
    program,
  ]);

  expect(stdout.split('\n')).toEqual(expect.arrayContaining(['late-ref', 'gen_ai.compaction.removed_items']));
});

test.each([
  ['decomposed text', 'Crème brûlée'.normalize('NFD'), 'BRÛLÉE'],
  ['a decomposed query', '서울역 도착', '서울역'.normalize('NFD')],
  ['voiced kana', 'バスで行く'.normalize('NFD'), 'バス'],
  ['a part of a long path, which is no base64', `${'/Volumes/backup2/photos'.repeat(30)}/Lisbon`, 'lisbon'],
  ['a dotted capital I', 'İzmir', 'izmir'],
  ['a capital sharp s', 'GROẞ', 'groß'],
  ['a surrogate pair at the end of a slice', `${'. '.repeat(32_767)}.𞤀𞤁`, '𞤢𞤣'],
  ['an accent at the end of a slice', `${'. '.repeat(32_767)}.e\u0301clair`, 'éclair'],
])('search matches %s', async (_, stored, query) => {
  const { archive } = scratch();
  await archive.write(entryOf([user(stored), user('creme brulee eclair ハス')]));

  expect(await archive.search(query)).toMatchObject([{ item: user(stored) }]);
});
