import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { expect, test, vi } from 'vitest';
import schema from '../../conventions/compaction-part.schema.json' with { type: 'json' };
import { judge } from '../../src/cli/check/judge.js';
import { readRequest } from '../../src/cli/otlp/request.js';
import { user } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';
import { compaction, evaluations, keyValues, lines, logs, metrics, span, traces } from './otlp-samples.js';
import { runCli } from './run-cli.js';

vi.setConfig({ testTimeout: 30_000 });

const check = (...requests) => runCli(['check', '-'], { input: lines(...requests) });
const messages = (part) => ({
  'gen_ai.output.messages': [{ role: 'assistant', parts: [{ type: 'compaction', ...part }] }],
});
const adk = (attributes) =>
  span('compact_events sliding_window', { '.trigger': 'its_own', '.event_count': 4, ...attributes });
const nextCall = (attributes) =>
  logs({ eventName: 'gen_ai.compaction.next_call', attributes: keyValues({ '.id': 'c1', ...attributes }) });

function rulesBrokenBy(request) {
  const rules = [];
  readRequest(request, 'file', (signal) => rules.push(...(judge(signal)?.[1] ?? []).map(({ rule }) => rule)));
  return rules;
}

test.each([
  [[], traces(compaction({ '.warnings': ['stalled'], ...messages(schema.examples[0]) }, { kind: 0 }))],
  [
    [],
    traces(
      adk({ 'gen_ai.usage.input_tokens': 5, '.declined': 'nothing to summarise' }),
      span('chat', { 'gen_ai.conversation.compacted': true, '.id': 'c1' }),
    ),
  ],
  [[], logs({ eventName: 'otel_compaction.call', attributes: keyValues({ '.id': 'c1' }) })],
  [['required-attribute'], traces(compaction({ '.tokens_after': 5 }))],
  [['enum-value'], traces(compaction({ '.warnings': ['stalled', 'oops'] }))],
  [['span-kind'], traces(compaction({}, { kind: 'SPAN_KIND_CLIENT' }))],
  [['item-counts'], traces(compaction({ '.items_removed': 2, '.items_newly_removed': 3 }))],
  [['item-counts'], traces(compaction({ '.items_removed': 2, '.items_unsummarized': 3 }))],
  [['cached-tokens'], nextCall({ '.next_input_tokens': 2, '.next_cache_read_tokens': 3 })],
  [['compaction-part'], traces(compaction({ 'gen_ai.output.messages': '[{"role":' }))],
  [['compaction-part'], traces(compaction(messages({ start_timestamp: 1767225600000 })))],
  [['compaction-part'], traces(compaction(messages({ effect: 'delete' })))],
  [['metric-instrument'], metrics(evaluations('applied', { sum: undefined, gauge: evaluations('applied').sum }))],
  [['metric-unit'], metrics(evaluations('applied', { unit: undefined }))],
  [['compacted-false'], traces(span('chat', { 'gen_ai.conversation.compacted': false }))],
  [['attribute-type'], traces(span('chat', { 'gen_ai.conversation.compacted': 'true' }))],
  [['undefined-name'], traces(adk({ '.lost': 1, '.end_timestamp': 1767225600000 }))],
  [['span-name', 'required-attribute'], traces(span('summarize', { '.id': 'c1', '.outcome': 'applied' }))],
])('breaks %j (case %#)', (rules, request) => {
  expect(rulesBrokenBy(request)).toEqual(rules);
});

test.each(Object.keys(schema.properties))("the type of the part's %s is checked", (field) => {
  expect(rulesBrokenBy(traces(compaction(messages({ [field]: true }))))).toEqual(['compaction-part']);
});

test("the library's own span passes, as OpenTelemetry's exporter writes it", async () => {
  const items = [user('one '.repeat(50)), user('two')];
  instrument({ captureContent: 'SPAN_ONLY' }).compaction.traceCompaction({ items, conversationId: 'check' }, () =>
    items.slice(1),
  );

  expect(
    await runCli(['check', '-'], { input: Buffer.from(JsonTraceSerializer.serializeRequest(exported.spans())) }),
  ).toEqual({
    code: 0,
    stderr: '',
    stdout: 'Read 1 span in 1 file.\nChecked 1 compaction span.\nPassed.\n',
  });
});

test('it names span and rule, groups repeats, and keeps text as text', async () => {
  const repeats = Array.from({ length: 500 }, (_, index) => compaction({ '.items_after': -1 - index }));
  const { code, stdout } = await check(traces(...repeats), traces(adk({ '.\x1b[2J': 1 })));

  expect(code).toBe(1);
  expect(stdout.split('\n')).toEqual([
    'negative-value: gen_ai.compaction.items_after is -1',
    ...Array(3).fill('  span "compact_context" (span id b7ad6b7169203331) at standard input:1'),
    '  and 497 more like it',
    '',
    'undefined-name: gen_ai.compaction.\\u001b[2J is not a defined attribute',
    '  span "compact_events sliding_window" (span id b7ad6b7169203331) at standard input:2',
    '',
    'Read 501 spans in 1 file.',
    'Checked 500 compaction spans.',
    'Checked 1 ADK compact_events span, only for types, undefined names and impossible numbers.',
    'Failed: 501 violations.',
    '',
  ]);
});

test('telemetry with no compaction span is not a pass', async () => {
  const chat = span('chat', { 'gen_ai.conversation.id': 'trip', 'gen_ai.usage.input_tokens': 9 });
  const flagged = span('chat', { 'gen_ai.conversation.compacted': true, '.id': 'c1' });
  expect(await check(traces(chat, flagged), nextCall({}), metrics(evaluations('applied')))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no compaction'),
  });
});

test.each([
  [2, compaction()],
  [1, compaction({ '.items_after': -1 })],
])('with an unreadable line it exits with %i', async (code, span) => {
  expect(await runCli(['check', '-'], { input: `${lines(traces(span))}log\n` })).toMatchObject({ code });
});

test('--help', async () => {
  expect(await runCli(['check', '--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Usage:') });
});
