// Replays a run of the real SDK, which test/matrix/claude.matrix.ts records and checks against the model's requests.
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { trace } from '@opentelemetry/api';
import { expect, onTestFinished, test } from 'vitest';
import { type Archive, fileArchive } from '../../../src/node/index.js';
import { runCli, scratchFolder } from '../../cli/run-cli.js';
import { exported, instrument } from '../../support/telemetry.js';

const linesOf = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8').split(/(?<=\n)/);
const MESSAGES = linesOf('messages.jsonl').map((line) => JSON.parse(line));
const TRANSCRIPT = linesOf('transcript.jsonl').join('');
const SESSION = MESSAGES[0].session_id;
const BOUNDARIES = MESSAGES.flatMap((message) => message.compact_metadata ?? []);
const STARTS = MESSAGES.filter(({ status }) => status === 'compacting');
const COUNTS = [
  { items_before: 8, items_after: 2, items_removed: 7 },
  { items_before: 9, items_after: 2, items_removed: 7, calls_since_previous: 2 },
];

const PIN = 'Never refund order A-7731';

function replay({
  messages = MESSAGES,
  persistSession = true,
  error = undefined as Error | undefined,
  systemPrompt = undefined as unknown,
  archive = undefined as Archive | undefined,
  session = SESSION as string,
} = {}) {
  const config = mkdtempSync(join(tmpdir(), 'otel-compaction-'));
  onTestFinished(() => rmSync(config, { recursive: true }));
  mkdirSync(join(config, 'projects/-project'), { recursive: true });
  const write = (text: string) => appendFileSync(join(config, `projects/-project/${session}.jsonl`), text);

  const stream = (async function* () {
    yield* messages;
    if (error) throw error;
  })();
  const own = { next: () => stream.next(), close() {}, [Symbol.asyncIterator]: () => stream };
  const { compaction, records } = instrument({ pinned: [PIN], archive });
  const sdk = compaction.manuallyInstrument({ query: (_: object) => own, createSdkMcpServer() {} });
  const query = sdk.query({ options: { persistSession, systemPrompt, env: { CLAUDE_CONFIG_DIR: config } } });
  /** Leaves the query open. */
  async function read(count = messages.length) {
    const seen = [];
    while (seen.length < count) seen.push((await query.next()).value);
    return seen;
  }
  return { compaction, records, own, query, read, write };
}

test('each compaction is a span with its own times, under the span in which the query was made', async () => {
  const { compaction, records, read, write } = trace.getTracer('app').startActiveSpan('job', (span) => {
    span.end();
    return replay();
  });
  write(TRANSCRIPT);
  await read();
  await compaction.flush();

  expect(exported.compactions()).toMatchObject(COUNTS);
  expect(records).toMatchObject([
    { framework: 'claude_agent_sdk', conversationId: SESSION, trigger: 'manual', warnings: ['pinned_text_lost'] },
    { previousId: records[0].id, warnings: [] },
  ]);
  expect(exported.events('miss')).toMatchObject([{ miss_type: 'repeated_by_user', id: records[0].id }]);
  const milliseconds = ([seconds, nanoseconds]: number[]) => Math.round(seconds * 1000 + nanoseconds / 1e6);
  for (const [at, span] of exported.spans().entries()) {
    expect(milliseconds(span.startTime)).toBe(Date.parse(STARTS[at].written_at));
    expect(milliseconds(span.duration)).toBe(BOUNDARIES[at].duration_ms);
    expect(span.parentSpanContext?.spanId).toBe(exported.allSpans()[0].spanContext().spanId);
  }
});

test('the app has its own query and messages at once, and flush waits for a transcript that is written late', async () => {
  const { compaction, records, own, query, read, write } = replay();
  const seen = await read();

  expect(query).toBe(own);
  expect(seen.every((message, at) => message === MESSAGES[at])).toBe(true);
  expect(records).toEqual([]);
  const flushed = compaction.flush();
  const middle = TRANSCRIPT.indexOf('They asked');
  write(`{"parentUuid": damaged\n${TRANSCRIPT.slice(0, middle)}`);
  await sleep(80);
  write(TRANSCRIPT.slice(middle));
  await flushed;
  expect(exported.compactions()).toMatchObject(COUNTS);
});

test('a resumed query reports nothing that came before it', async () => {
  const { compaction, read, write } = replay({ messages: MESSAGES.slice(MESSAGES.indexOf(STARTS[1])) });
  write(TRANSCRIPT);
  await read();
  await compaction.flush();

  expect(exported.compactions()).toMatchObject([{ items_before: COUNTS[1].items_before }]);
});

test('a fork goes on from the compaction that its session had made', async () => {
  const forkAt = MESSAGES.indexOf(STARTS[1]);
  const first = replay({ messages: MESSAGES.slice(0, forkAt) });
  first.write(TRANSCRIPT);
  await first.read();
  await first.compaction.flush();

  const session = '0b5c7a52-6d0e-4f1b-8a43-2f9e6c1d7b30';
  const forked = (text: string) => text.replaceAll(SESSION, session);
  const fork = replay({ messages: JSON.parse(forked(JSON.stringify(MESSAGES.slice(forkAt)))), session });
  fork.write(forked(TRANSCRIPT));
  await fork.read();
  await fork.compaction.flush();

  expect(fork.records).toMatchObject([{ conversationId: session, previousId: first.records[0].id }]);
});

test.each([true, false])('with no transcript the items are absent (persistSession: %s)', async (persistSession) => {
  const { compaction, records, query } = replay({ persistSession });
  for await (const _ of query);
  await compaction.flush();

  expect(records).toMatchObject(BOUNDARIES.map(({ pre_tokens }) => ({ outcome: 'applied', tokensBefore: pre_tokens })));
  expect(records[0].part.content).toBe('They asked about an order.');
  expect(records[1]).toMatchObject({ previousId: records[0].id, callsSincePrevious: 2 });
  expect(records.flatMap(Object.keys).filter((name) => name.startsWith('items'))).toEqual([]);
});

test('a compaction fails with its query, and the app has the same error', async () => {
  const error = new Error('Claude Code process exited with code 1');
  const messages = MESSAGES.slice(0, MESSAGES.indexOf(STARTS[0]) + 1);
  const { compaction, records, read } = replay({ messages, error });

  await expect(read(messages.length + 1)).rejects.toBe(error);
  await compaction.flush();
  expect(records).toMatchObject([{ outcome: 'failed', itemsRemoved: 0 }]);
});

test('a compaction ends when its query is closed, and no exit listener stays', async () => {
  const { compaction, records, query, read } = replay({ persistSession: false });
  const before = process.listenerCount('exit');
  await read(MESSAGES.indexOf(STARTS[0]) + 1);
  query.close();
  await compaction.flush();

  expect(records).toMatchObject([{ outcome: 'failed', errorType: 'AbortError' }]);
  expect(process.listenerCount('exit')).toBe(before);
});

test.each([true, false])('a summary is judged without its wrapper (persistSession: %s)', async (persistSession) => {
  const emptied = (text: string) => text.replaceAll('They asked about an order.', '');
  const messages = JSON.parse(emptied(JSON.stringify(MESSAGES)));
  const { compaction, records, read, write } = replay({ messages, persistSession });
  write(emptied(TRANSCRIPT));
  await read();
  await compaction.flush();

  expect(records[1].warnings).toEqual(['empty_summary']);
});

test.each([[PIN], [['You are a clerk.', PIN]], [{ type: 'custom', prompt: PIN }], [{ type: 'preset', append: PIN }]])(
  'what the system prompt holds is neither lost nor missed: %j',
  async (systemPrompt) => {
    const { compaction, records, read, write } = replay({ systemPrompt });
    write(TRANSCRIPT);
    await read();
    await compaction.flush();

    expect(exported.compactions()).toMatchObject(COUNTS);
    expect(records[0]).toMatchObject({ warnings: [], identifiersRemoved: 1, identifiersLost: 0 });
    expect(exported.events('miss')).toEqual([]);
  },
);

test.each([
  ['both', 0],
  ['the second', MESSAGES.indexOf(STARTS[1])],
])('an import into the archive of a query that saw %s has each compaction once', async (_, from) => {
  const cwd = scratchFolder({ 'session.jsonl': TRANSCRIPT });
  const archive = fileArchive(join(cwd, '.compaction'));
  const { compaction, records, read, write } = replay({ messages: MESSAGES.slice(from), archive });
  write(TRANSCRIPT);
  await read();
  await compaction.flush();
  expect(await runCli(['import', '--archive', 'session.jsonl'], { cwd })).toMatchObject({ code: 0 });
  const printed = async (...args: string[]) => (await runCli(args, { cwd })).stdout;

  expect((await printed('show')).match(/7 items, a summary/g)).toHaveLength(2);
  for (const { id } of records) expect(await printed('show', id)).toContain(`Compaction ${id}`);
  const { conversations } = JSON.parse(await printed('explain', '--json', 'A-7731'));
  expect(conversations).toMatchObject([{ steps: [{ fate: 'lost' }, { fate: 'lost', cameBack: true }] }]);
  expect(await archive.search('Is it paid?')).toHaveLength(1);
});
