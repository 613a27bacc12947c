import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { WARNINGS } from '../../../src/cli/report/advice.js';
import { renderText } from '../../../src/cli/report/text.js';
import { calls, compaction, compactionsOf, declined, event, named, point, reportOf, span, T0 } from './signals.js';

describe('findings', () => {
  test('have the words of the manual', () => {
    const manual = readFileSync('docs/harm.md', 'utf8').replace(/\[(.+?)\]\(.+?\)/g, '$1');
    const rows = [...manual.matchAll(/^\| `(\w+)` \| (.+?) \| (.+) \|$/gm)];
    expect(WARNINGS).toEqual(Object.fromEntries(rows.map(([, name, meaning, remedy]) => [name, { meaning, remedy }])));
  });

  test('come from spans, events and counters, each once, gravest first', () => {
    const miss = (id: string) =>
      event('gen_ai.compaction.miss', named({ id, conversation: 'trip', miss_type: 'repeated_tool_call' }));
    const { findings } = reportOf([
      miss('a'),
      miss('sampled-out'),
      event('gen_ai.compaction.next_call', named({ id: 'a', warnings: ['not_applied'] })),
      compaction({ id: 'a', warnings: ['no_reduction', 'constructor'] }),
      point('warnings', { warning: 'no_reduction' }, 1),
      point('warnings', { warning: 'history_lost' }, 2),
    ]);
    expect(findings.map(({ name, count, remedy }) => [name, count, !!remedy])).toEqual([
      ['history_lost', 2, true],
      ['not_applied', 1, true],
      ['no_reduction', 1, true],
      ['constructor', 1, false],
      ['repeated_tool_call', 2, true],
    ]);
  });

  test('thrashing is a lasting summary within two calls of another', () => {
    const links = [
      {},
      { calls_since_previous: 2 },
      { calls_since_previous: 3 },
      { calls_since_previous: 2, effect: 'transient' },
      { calls_since_previous: 1 },
      { calls_since_previous: 1, strategy: 'truncate' },
      { calls_since_previous: 1 },
      {},
    ];
    const all = compactionsOf(links.map((own, n) => compaction({ id: `c${n}`, previous_id: `c${n - 1}`, ...own })));
    expect(all.flatMap(({ id, isThrashing }) => (isThrashing ? id : []))).toEqual(['c1', 'c6']);
  });

  test('a stall lasts until a compaction is applied', () => {
    const stall = compaction({ id: 'a', outcome: 'skipped', warnings: ['stalled'] });
    expect(renderText(reportOf([stall]), false)).toContain('Stalled: trip.');
    expect(reportOf([stall, compaction({ id: 'b' })]).conversations[0]?.isStalled).toBe(false);
  });
});

describe('decisions', () => {
  const metric = () => [
    point('evaluations', { outcome: 'declined' }, 4),
    point('evaluations', { outcome: 'declined' }, 7),
    point('evaluations', { outcome: 'declined' }, 2, { start: T0 + 1 }),
    point('evaluations', { outcome: 'applied' }, 1, { isCumulative: false }),
    point('evaluations', { outcome: 'applied' }, 1, { isCumulative: false }),
  ];

  test('take the last cumulative point of each series, and every delta', () => {
    expect(reportOf(metric()).overall.decisions).toEqual({ total: 11, applied: 2, source: 'metric' });
  });

  test('come from events alone where there are both', () => {
    const { overall, conversations } = reportOf([...metric(), compaction({ id: 'a' }), declined(), declined('other')]);
    expect([overall, ...conversations.map(({ totals }) => totals)].map((t) => t.decisions?.total)).toEqual([3, 2, 1]);
  });

  test('are said to be unknown where there are neither', () => {
    expect(renderText(reportOf([compaction({ id: 'a' })]), false)).toContain('checked whether to compact is unknown');
  });
});

describe('counting', () => {
  test('a second copy of a file changes nothing, but two events in one millisecond are two', () => {
    const twin = declined();
    const signals = [compaction({ id: 'a', items_removed: 3 }), twin, twin, ...calls(2, 'a')];
    const { overall } = reportOf([...signals, ...signals.map((signal) => ({ ...signal, source: 'b.jsonl:1' }))]);
    expect(overall).toMatchObject({ applied: 1, itemsRemoved: 3, compactedCalls: 2, decisions: { total: 3 } });
  });

  test('an id that another conversation also uses erases nothing, and each keeps its own events', () => {
    const { conversations } = reportOf([
      compaction({ id: '1', conversation: 'A', warnings: ['history_lost'] }),
      compaction({ id: '1', conversation: 'B' }),
      event('gen_ai.compaction.miss', named({ id: '1', conversation: 'A', miss_type: 'archive_read' })),
      event('gen_ai.compaction.next_call', named({ id: '1', conversation: 'B', warnings: ['not_applied'] })),
    ]);
    expect(conversations.map(({ id, totals, findings }) => [id, totals.applied, findings.map((f) => f.name)])).toEqual([
      ['A', 1, ['history_lost', 'archive_read']],
      ['B', 1, ['not_applied']],
    ]);
  });

  test('two spans of one conversation with one id are two, and their event counts once', () => {
    const miss = event('gen_ai.compaction.miss', named({ id: '1', conversation: 'trip' }));
    const { overall } = reportOf([compaction({ id: '1' }), compaction({ id: '1' }), miss]);
    expect(overall).toMatchObject({ applied: 2, misses: 1 });
  });

  test("the app's export of a recorded conversation adds no second one", () => {
    const exported = compaction({ id: 'a' });
    const recorded = { ...exported, attributes: { ...exported.attributes, 'otel_compaction.owner': 'ab12' } };
    const call = span('chat', { ...named({ conversation: 'trip', id: 'a' }), 'gen_ai.conversation.compacted': true });
    expect(reportOf([recorded, exported, call]).conversations).toMatchObject([
      { label: 'trip', totals: { applied: 1 } },
    ]);
  });

  test('transient compactions add only their new loss', () => {
    const cut = (id: string, items_removed: number, items_newly_removed?: number) =>
      compaction({ id, effect: 'transient', items_removed, items_newly_removed, 'removed.tool_call': items_removed });
    const { overall } = reportOf([cut('a', 4, 4), cut('b', 6, 2), cut('c', 9)]);
    expect(overall).toMatchObject({ itemsRemoved: 6, removed: { tool_call: 6 }, uncounted: 1 });
  });

  test('spans without a conversation id are together only as previous_id chains them', () => {
    const nameless = (id: string, previous_id?: string) => compaction({ id, previous_id, conversation: undefined });
    const { conversations } = reportOf([
      nameless('c', 'b'),
      nameless('x'),
      nameless('a'),
      nameless('b', 'a'),
      nameless('y', 'y'),
    ]);
    expect(conversations.map(({ compactions }) => compactions.map(({ id }) => id))).toEqual([
      ['a', 'b', 'c'],
      ['x'],
      ['y'],
    ]);
  });

  test('the series is bounded, spans the conversation and tells its kinds apart', () => {
    const first = compaction({ id: 'a', tokens_before: 90, tokens_after: 9, tokens_source: 'estimate' });
    const series = reportOf([first, ...calls(5000, 'a')]).conversations.flatMap(({ series }) => series);
    expect(series.length).toBeLessThanOrEqual(202);
    expect(Number(series.at(-1)?.time) - Number(series[0]?.time)).toBeGreaterThan(4_900_000);
    expect(series.slice(0, 3).map(({ kind, source }) => `${kind} ${source}`)).toEqual([
      'before estimate',
      'after estimate',
      'call provider',
    ]);
  });

  test('a value of the wrong type or unit is unknown', () => {
    const [read] = compactionsOf([compaction({ items_removed: 'many', tokens_before: -1, start_timestamp: T0 })]);
    for (const key of ['itemsRemoved', 'tokensBefore', 'removedFrom']) expect(read).not.toHaveProperty(key);
  });
});

describe('other emitters', () => {
  const adk = (own: object, more = {}) =>
    span(
      'compact_events sliding_window',
      {
        'gen_ai.operation.name': 'compact_events',
        ...named({ conversation: 'trip', trigger: 'sliding_window', event_count: 12, ...own }),
      },
      more,
    );

  test("ADK's spans show what they have", () => {
    const kept = { result_event_id: 'e' };
    const report = reportOf([adk(kept), adk({}), adk({ ...kept, declined: 'stale' }), adk({}, { isError: true })]);
    expect(report.overall).toMatchObject({ applied: 1, skipped: 2, failed: 1, uncounted: 1 });
    expect(report.overall).not.toHaveProperty('itemsRemoved');
    expect(renderText(report, true)).toContain('summarised 12 events (aged out of a window)');
    expect(renderText(report, true)).toContain('skipped: stale');
  });

  test("ADK's span inside one of the convention's is the same compaction", () => {
    const inner = adk({ result_event_id: 'e' }, { parentSpanId: 'own' });
    expect(reportOf([inner, compaction({ id: 'a' }, { spanId: 'own' })]).overall.applied).toBe(1);
  });

  test("ADK's span beside one of the convention's is the same compaction if they overlap, and its times may be milliseconds", () => {
    const at = (start) => ({ start: T0 + start, end: T0 + start + 900 });
    const theirs = (start) => adk({ result_event_id: 'e', start_timestamp: T0 - 60_000 }, at(start));
    const { overall, conversations } = reportOf([
      theirs(10),
      compaction({ id: 'a', conversation: 'trip' }, at(0)),
      theirs(5000),
    ]);
    expect(overall.applied).toBe(2);
    expect(conversations[0].compactions[1].removedFrom).toBe(T0 - 60_000);
  });

  test("upstream's flag counts calls, and shows nothing about safety", () => {
    const text = renderText(reportOf([span('chat', { 'gen_ai.conversation.compacted': true })]), false);
    expect(text).toContain('1 model call ran on a compacted context');
    expect(text).toContain('Unknown: this telemetry cannot carry warnings');
  });
});

describe('the text', () => {
  test('stays short and narrow for 5,000 compactions, worst first', () => {
    const signals = Array.from({ length: 5000 }, (_, n) =>
      compaction({
        id: `c${n}`,
        conversation: `user-${n % 1000}`,
        items_removed: 20,
        tokens_before: 9000,
        tokens_after: 900,
        warnings: n === 4321 ? ['history_lost'] : n % 7 ? [] : ['over_threshold'],
      }),
    );
    const lines = renderText(reportOf(signals), false).split('\n');
    expect(lines.length).toBeLessThan(100);
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
    expect(lines.find((line) => line.startsWith('CONVERSATION'))).toBe('CONVERSATION user-321');
    expect(lines.join(' ')).toContain('995 more conversations with 4,975 compactions');
  });

  test('shows control characters as text, and keeps each id and ref on one line', () => {
    const [conversation, id, archive_ref] = ['my trip ', 'é', 'ref/'].map((text) => `${text.repeat(90)}.`);
    const own = {
      conversation: `\u001b[2J\n${conversation}`,
      id,
      archive_ref,
      outcome: 'skipped',
      warnings: ['stalled'],
    };
    const text = renderText(reportOf([compaction(own)]), true);
    expect(text.split(`\\u001b[2J\\u000a${conversation}`)).toHaveLength(3);
    expect(text).toContain(`id ${id}\n    archive ${archive_ref}\n`);
  });
});
