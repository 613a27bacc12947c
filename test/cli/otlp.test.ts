import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { beforeEach, expect, test, vi } from 'vitest';
import { judge } from '../../src/cli/check/judge.js';
import { UserError } from '../../src/cli/command.js';
import { MAX_DOCUMENT_LENGTH } from '../../src/cli/otlp/documents.js';
import { readSignals } from '../../src/cli/otlp/read.js';
import { readRequest } from '../../src/cli/otlp/request.js';
import { fileArchive } from '../../src/node/index.js';
import { entryOf } from '../archive/support.js';
import { scaled } from '../faults/scale.js';
import { compaction, evaluations, keyValues, lines, logs, metrics, span, traces } from './otlp-samples.js';
import { runCli, scratchFolder } from './run-cli.js';

let said: string[];
beforeEach(() => {
  said = [];
  const write = vi.spyOn(process.stderr, 'write').mockImplementation((text) => said.push(String(text)) > 0);
  return () => write.mockRestore();
});

async function readPaths(...paths) {
  const signals = [];
  const summary = await readSignals(paths, ({ source, ...signal }) => signals.push(signal));
  return { signals, ...summary };
}
const read = (content) => readPaths(join(scratchFolder({ 'trace.json': content }), 'trace.json'));

const requests = [
  traces(
    span('GET /', { 'url.path': '/"}]\\' }),
    compaction({ '.items_removed': 3, other: 'x' }, { status: { code: 2 } }),
  ),
  logs({
    eventName: 'gen_ai.compaction.miss',
    observedTimeUnixNano: '1767225602000000000',
    attributes: keyValues({ '.id': 'c1' }),
  }),
  metrics(evaluations('declined'), { ...evaluations('applied'), name: 'http.requests' }),
];
const sample = lines(...requests);
const pretty = (value) => JSON.stringify(value, undefined, 2);
const resource = { 'service.name': 'café' };
const expected = [
  {
    kind: 'span',
    name: 'compact_context',
    resource,
    attributes: {
      'gen_ai.operation.name': 'compact_context',
      'gen_ai.compaction.id': 'c1',
      'gen_ai.compaction.outcome': 'applied',
      'gen_ai.compaction.items_removed': 3,
    },
    traceId: '0af7651916cd43dd8448eb211c80319c',
    spanId: 'b7ad6b7169203331',
    start: 1767225600250,
    end: 1767225601000,
    spanKind: 1,
    isError: true,
  },
  {
    kind: 'event',
    name: 'gen_ai.compaction.miss',
    resource,
    attributes: { 'gen_ai.compaction.id': 'c1' },
    time: 1767225602000,
  },
  {
    kind: 'point',
    name: 'gen_ai.compaction.evaluations',
    resource,
    attributes: { 'gen_ai.compaction.outcome': 'declined' },
    unit: '{evaluation}',
    instrument: 'sum',
    isCumulative: true,
    value: 7,
  },
];

test.each([
  ['lines', sample],
  ['no final line break', sample.trim()],
  ['one pretty document', pretty(Object.assign({}, ...requests))],
  ['several pretty documents', requests.map(pretty).join('\n')],
  ['documents with nothing between them', sample.replaceAll('\n', '')],
  ['a list', pretty(requests)],
  ['a list with a request to a line', `[\n${sample.trim().replaceAll('\n', ',\n')}\n]`],
  ['empty requests', `{}\n${sample}{"resourceSpans":[]}`],
  ["Jaeger's v3 answer", lines({ result: requests[0] }, ...requests.slice(1))],
  ["Tempo's answer", sample.replace('resourceSpans', 'batches')],
  ['gzip', gzipSync(sample)],
  ['joined gzips', Buffer.concat(requests.map((request) => gzipSync(lines(request))))],
  ['byte order marks and CRLF', requests.map((request) => `\uFEFF${JSON.stringify(request)}\r\n\r\n`).join('')],
  ['UTF-16', Buffer.from(`\uFEFF${sample}`, 'utf16le')],
  ['integers as numbers', sample.replace(/"(\d+)"/g, '$1')],
  [
    'enums as names',
    sample
      .replaceAll('"kind":1', '"kind":"SPAN_KIND_INTERNAL"')
      .replace('"code":2', '"code":"STATUS_CODE_ERROR"')
      .replace('Temporality":2', 'Temporality":"AGGREGATION_TEMPORALITY_CUMULATIVE"'),
  ],
  ['base64 ids', sample.replace(/(?<=Id":")\w+/g, (id) => Buffer.from(id, 'hex').toString('base64'))],
  ['upper-case ids', sample.replace(/(?<=Id":")\w+/g, (id) => id.toUpperCase())],
  [
    'the event name as an attribute',
    lines(
      requests[0],
      logs({
        timeUnixNano: '1767225602000000000',
        attributes: keyValues({ 'event.name': 'gen_ai.compaction.miss', '.id': 'c1' }),
      }),
      requests[2],
    ),
  ],
])('reads %s', async (_form, content) => {
  const { signals, spans, skippedLines } = await read(content);
  expect({ signals, spans, skippedLines, said }).toEqual({ signals: expected, spans: 2, skippedLines: 0, said: [] });
});

test('hands over only what concerns compaction, and no messages of an inference', async () => {
  const inference = { 'gen_ai.usage.input_tokens': 9, 'gen_ai.output.messages': 'secret' };
  const { signals } = await read(
    lines(
      traces(
        span('anonymous', inference),
        span('sized', { ...inference, 'gen_ai.conversation.id': 'trip' }),
        span('flagged', { 'gen_ai.conversation.compacted': true }),
        span('compact_events sliding_window'),
        span('parent', {}, { events: [{ name: 'exception' }, { name: 'otel_compaction.call' }] }),
      ),
    ),
  );
  expect(signals.map(({ name }) => name)).toEqual([
    'sized',
    'flagged',
    'compact_events sliding_window',
    'otel_compaction.call',
  ]);
  expect(JSON.stringify(signals)).not.toContain('secret');
});

test('a line torn at any byte costs only itself, at the end or in the middle', async () => {
  const line = JSON.stringify(logs({ eventName: 'a"b' }));
  for (let length = 1; length < line.length; length += 3) {
    const torn = line.slice(0, length);
    expect(await read(sample + torn)).toMatchObject({ signals: expected, skippedLines: 1, isIncomplete: false });
    expect(await read(`${sample}${torn}\n${sample}`)).toMatchObject({ spans: 4, skippedLines: 1, isIncomplete: true });
  }
  expect(said[0]).toContain('trace.json: skipped line 4');
});

test('a truncated gzip gives what it holds', async () => {
  const cut = gzipSync(sample + sample, { level: 0 }).subarray(0, sample.length + 100);
  expect(await read(cut)).toMatchObject({ signals: expected, skippedLines: 1, isIncomplete: true });
  expect(said.at(-1)).toContain('its gzip is cut short');
});

test.each([
  ['a gzip cut between two lines', gzipSync(sample + sample, { level: 0 }).subarray(0, Buffer.byteLength(sample) + 15)],
  ['a torn line in a whole gzip', gzipSync(`${sample}{"resourceSpans":[`)],
  ['a torn line with a whole one after it', `${sample}{"resourceSp${lines(requests[0])}`],
  ['a last line that is whole but invalid', `${sample}{"resourceSpans":[oops]}`],
  ['a last line of text', `${sample}log`],
  ['a last document of several lines that is cut short', sample + pretty(requests[0]).slice(0, -9)],
])('%s is not excused', async (_damage, content) => {
  expect(await read(content)).toMatchObject({ signals: expected, isIncomplete: true });
});

test('in a folder, JSON of another kind is passed over, unless it may hold telemetry', async () => {
  const report = lines({ version: 1, findings: [] });
  const beside = (content) => readPaths(scratchFolder({ 'a.jsonl': sample, 'b.json': content }));
  expect(await beside(report)).toMatchObject({ files: { length: 1 }, skippedLines: 0, isIncomplete: false });
  expect(said).toEqual([expect.stringMatching(/passed over .*b\.json: it is JSON, but not OTLP/)]);
  expect(await beside(report + sample)).toMatchObject({ spans: 4, isIncomplete: true });
  expect(await beside(lines({ resource_spans: [] }))).toMatchObject({ isIncomplete: true });
  await expect(beside(pretty(requests[0]).slice(0, -9))).rejects.toThrow('cut short');
  await expect(readPaths(scratchFolder({ 'b.json': report }))).rejects.toThrow('no file in it is OTLP');
});

test.each([
  ['protobuf', Buffer.from('0a8f010a1c0a1a0a0c736572766963652e6e616d65', 'hex')],
  ['Jaeger', pretty({ data: [{ traceID: 'a', spans: [], processes: {} }] })],
  ['Zipkin', lines([{ traceId: 'a', id: 'b' }])],
  ['archive entry', lines({ format: 'otel-compaction-archive', compactionId: 'c' })],
  ['snake_case', lines({ resource_spans: [] })],
  ['not OTLP', lines({ level: 'info' })],
  ['plain text', '[INFO] started\n'],
  ['plain text', '2026-01-01 started\n'],
  ['invalid or cut short', pretty(requests[0]).slice(0, -9)],
  ['empty', ' \n'],
  ['gzip is cut short', gzipSync(pretty(requests)).subarray(0, -40)],
  ['gzip is damaged', Buffer.from('1f8b0800000000000003ffffffff', 'hex')],
])('refuses a file and says: %s', async (cause, content) => {
  await expect(read(content)).rejects.toThrow(new RegExp(`trace\\.json: .*${cause}`));
});

test.each([
  ['line', `{"resourceSpans":"${'x'.repeat(MAX_DOCUMENT_LENGTH)}`],
  ['document', `{\n${`"a":"${'x'.repeat(1024)}",\n`.repeat(MAX_DOCUMENT_LENGTH / 1024)}`],
])('refuses a %s past the limit, with the remedy', async (_what, content) => {
  await expect(read(content)).rejects.toThrow(/line 1 is over the limit of 16 MiB.*jq/);
});

test('a folder is read recursively, each file once, without the archive', async () => {
  const folder = scratchFolder({
    'a.jsonl': sample,
    'archive/old/b.json.gz': gzipSync(sample),
    'c.jsonl': '',
    'report.html': '<p>',
  });
  await fileArchive(folder).write(entryOf(['fact']));
  expect(await readPaths(folder, `${folder}/./a.jsonl`)).toMatchObject({ files: { length: 2 }, spans: 4 });
  await expect(readPaths(scratchFolder())).rejects.toThrow('holds no telemetry');
  await expect(readPaths(join(folder, 'gone'))).rejects.toThrow('gone: there is no such file');
});

test('no paths means the newest recording, and - means standard input', async () => {
  const cwd = scratchFolder({ '.compaction/recordings/1/a.jsonl': 'old', '.compaction/recordings/2/a.jsonl': sample });
  const [newest, piped, none] = await Promise.all([
    runCli(['check'], { cwd }),
    runCli(['check', '-'], { input: gzipSync(sample) }),
    runCli(['check'], { cwd: scratchFolder() }),
  ]);
  expect(newest.stdout).toContain('Read 2 spans in 1 file');
  expect(piped.stdout).toContain('Read 2 spans in 1 file');
  expect(none).toMatchObject({ code: 2, stderr: expect.stringContaining('There is no recording') });
}, 30_000);

test('a value nested 50,000 deep does not overflow the stack', async () => {
  const deep = `${'{"arrayValue":{"values":['.repeat(50_000)}${']}}'.repeat(50_000)}`;
  expect((await read(sample.replace('{"intValue":"3"}', deep))).signals).toHaveLength(3);
});

test('damaged bytes are read or refused, never a crash', async () => {
  const forms = [Buffer.from(sample), Buffer.from(pretty(requests)), gzipSync(sample)];
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(40),
    fc.oneof(
      fc.uint8Array({ maxLength: 4 }),
      fc.constantFrom(...'{}[]"\\\n').map((text) => Buffer.from(text)),
    ),
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...forms), fc.array(edit, { maxLength: 4 }), async (form, edits) => {
      let bytes = form;
      for (const [place, cut, added] of edits) {
        const at = place % bytes.length;
        bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]);
      }
      await read(bytes).catch((error) => expect(error).toBeInstanceOf(UserError));
    }),
    { seed: 5, numRuns: scaled(200) },
  );
});

test('any JSON in any place of a request is read and judged without a crash', () => {
  const whole = JSON.stringify(
    Object.assign(
      {},
      ...requests,
      traces(
        compaction({
          '.warnings': ['stalled'],
          'gen_ai.output.messages': [{ parts: [{ type: 'compaction', id: 'a' }] }],
        }),
      ),
    ),
  );
  let places = 0;
  JSON.parse(whole, (_key, value) => (places++ >= 0 ? value : undefined));
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(null, { toString: 1 }, [null], '1e999'));
  fc.assert(
    fc.property(fc.integer({ min: 0, max: places - 2 }), odd, (place, replacement) => {
      let at = 0;
      const request = JSON.parse(whole, (_key, value) => (at++ === place ? replacement : value));
      expect(() => readRequest(request, 'file', judge)).not.toThrow();
    }),
    { seed: 5, numRuns: scaled(2000) },
  );
});
