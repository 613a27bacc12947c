import { expect, test } from 'vitest';
import { judge } from '../../../src/cli/report/gate.js';
import { renderText } from '../../../src/cli/report/text.js';
import { calls, compaction, event, reportOf } from './signals.js';

const from = (pid: number) => ({ resource: { 'process.pid': pid } });
const sized = { tokens_source: 'estimate', items_before: 12, items_after: 4 };

test('processes that name each other’s compactions share their state, and may give an all-clear', () => {
  const report = reportOf([
    compaction({ ...sized, id: 'a' }, from(1)),
    compaction({ ...sized, id: 'b', previous_id: 'a', calls_since_previous: 4 }, from(2)),
  ]);

  expect(report.overall).toMatchObject({ warnings: 0, misses: 0, thrashing: 0 });
  expect(judge(report, ['warning', 'miss', 'thrashing'])).toBe(0);
});

test('processes that each keep to their own conversations have no gap', () => {
  const own = (pid: number) =>
    compaction({ ...sized, id: `${pid}`, conversation: `c${pid}`, start_timestamp: 1e9 }, from(pid));

  expect(reportOf([own(1), own(2)]).overall.gap).toBeUndefined();
});

test('a broken chain shows a gap even where the resource names no process', () => {
  const report = reportOf([compaction({ ...sized, id: 'a' }), compaction({ ...sized, id: 'b' })]);

  expect(report.overall.gap).toBe('partial');
  expect(report.conversations[0].compactions[1].isThrashing).toBeUndefined();
  expect(() => judge(report, ['thrashing'])).toThrow('`state`');
  expect(judge(report, ['warning', 'overflow'])).toBe(0);
});

test('a recording in which each call has a process of its own does not say that all is well', () => {
  const named = calls(2, undefined).map((call, index) => ({ ...call, ...from(index) }));
  const unnamed = [1, 2].map((pid) => {
    const history = { 'otel_compaction.history': `${pid}`, 'otel_compaction.context_tokens.assistant_message': 9 };
    return event('otel_compaction.model_call', history, from(pid));
  });

  expect([named, unnamed].map((signals) => reportOf(signals).overall.gap)).toEqual(['split', 'partial']);
  expect(renderText(reportOf(named), false)).toContain('`state`');
});

test('a window whose earlier request went unseen was not checked, and passes no gate for warnings', () => {
  const report = reportOf([compaction({ id: 'a', effect: 'transient', items_removed: 8 })]);

  expect(renderText(report, false)).toContain('Unknown');
  expect(() => judge(report, ['warning'])).toThrow('not checked');
});
