import { describe, expect, test } from 'vitest';
import { parseRates } from '../../../src/cli/cost/prices.js';
import { renderPage } from '../../../src/cli/report/html/page.js';
import type { Report } from '../../../src/cli/report/model.js';
import { renderText } from '../../../src/cli/report/text.js';
import { calls, compaction, event, named, reportOf, span } from './signals.js';

const PRICED = { agent: parseRates('--price', '3,15,3,3') };

const wordsOf = (page: string) =>
  page
    .replace(/<style>.*<\/style>/s, '')
    .replace(/<[^>]*>/g, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));

const VIEWS = {
  terminal: (report: Report) => renderText(report, false),
  page: (report: Report) => wordsOf(renderPage(report)),
};

const summary = (id: string, tokens: number, read: number, more = {}) =>
  compaction({
    id,
    tokens_before: 1000 + tokens,
    tokens_after: 1000,
    summarizer_input_tokens: read,
    summarizer_output_tokens: 0,
    ...more,
  });

/** Each request leaves out one more question and its answer. */
const windowSteps = (count: number, warnedAt = 0) =>
  Array.from({ length: count }, (_, at) =>
    compaction({
      id: `w${at + 1}`,
      previous_id: `w${at}`,
      strategy: 'truncate',
      effect: 'transient',
      items_removed: 2 * (at + 1),
      items_newly_removed: 2,
      'removed.user_message': at + 1,
      'removed.assistant_message': at + 1,
      tokens_before: 1000 + 100 * (at + 1),
      tokens_after: 1000,
      warnings: at + 1 === warnedAt ? ['pinned_text_lost'] : [],
    }),
  );

describe.each(Object.entries(VIEWS))('the %s', (_, render) => {
  const read = (report: Report) => render(report).replace(/\s+/g, ' ');

  test.each([
    ["ADK's own spans", span('compact_events', { 'gen_ai.compaction.result_event_id': 'e' })],
    ['flags alone', span('chat', { 'gen_ai.conversation.compacted': true })],
  ])('gives no all-clear from %s', (_, signal) => {
    const text = read(reportOf([signal]));
    expect(text).toContain('Unknown: this telemetry cannot carry warnings');
    expect(text).not.toMatch(/\b0 compactions|Nothing was compacted/);
  });

  test.each([[[]], [[compaction({ id: 'a' })]]])('says that a damaged input is incomplete', (signals) => {
    const report = reportOf(signals);
    const text = read({ ...report, input: { ...report.input, isIncomplete: true } });
    expect(text).toContain('incomplete');
    expect(text).not.toMatch(/\b0 compactions|Nothing was compacted|or failures\./);
  });

  test('leads with the net where three paid and a large one did not', () => {
    const linked = (id: number) => ({ previous_id: `c${id - 1}`, calls_since_previous: 10 });
    const small = [1, 2, 3].map((id) => summary(`c${id}`, 1000, 0, linked(id)));
    const signals = [...small, summary('c4', 1000, 220_000, linked(4)), summary('c5', 0, 0, linked(5))];
    // Four times ten calls save 1,000 tokens each, and one summariser reads 220,000, all at $3 for a million.
    expect(read(reportOf(signals, PRICED))).toMatch(/Net: cost \$0\.54 extra.* One by one: 3 paid/);
  });

  test.each([
    [
      'has no size',
      [compaction({ id: 'a' })],
      'The pay-off is unknown, since the size before or after was not reported.',
    ],
    [
      'has no cost',
      [compaction({ id: 'a', strategy: undefined, tokens_before: 9, tokens_after: 1 })],
      'since the input does not show whether a summariser ran.',
    ],
    ['has no later calls', [summary('a', 5000, 100)], 'since the input does not show how many calls followed.'],
    [
      'is negative',
      [summary('a', -500, 100), ...calls(2, 'a', { model: 'own' })],
      'left the context larger, which added 1,000 tokens',
    ],
    ['has no price', [summary('a', 500, 100), ...calls(2, 'a', { model: 'own' })], 'The model has no list price'],
  ])('gives the reason for a pay-off that %s', (_, signals, reason) => {
    expect(read(reportOf(signals))).toContain(reason);
  });

  test('has a sliding window as one row, with what it lost by type, and no bare "paid" for a lost pin', () => {
    const text = read(reportOf(windowSteps(300, 7)));
    expect(text.match(/a sliding window, applied 300 times/g)).toHaveLength(1);
    expect(text).toContain('600 items (300 user messages, 300 assistant messages)');
    expect(text).toContain('1 user message, 1 assistant message');
    expect(text).toContain('but 1 compaction had a warning');
    expect(text).not.toMatch(/unknown type|\bpaid\b/i);
    expect(text).not.toContain('w300');
  });

  test("says the convention's values in plain words", () => {
    const own = { id: 'a', effect: 'view', trigger: 'token_threshold', token_threshold: 2000 };
    const text = read(reportOf([compaction(own), event('otel_compaction.declined', named({ conversation: 'trip' }))]));
    expect(text).toMatch(/at a limit of 2,000 tokens.*still stored, but hidden from the model/);
    expect(text).not.toMatch(/\bview\b|decision|token_threshold/);
  });
});

describe('a finding on the page', () => {
  const warned = { warnings: ['empty_summary'] };
  const many = (count: number, own: (at: number) => object) =>
    Array.from({ length: count }, (_, at) => compaction({ id: `c${at}`, ...own(at) }, { traceId: `trace-${at}` }));

  test.each([
    ['61 compactions', [...many(61, () => warned), compaction({ id: 'x', conversation: 'other' })], 61],
    ['60 conversations', many(60, (at) => ({ conversation: `trip-${at}`, ...warned })), 60],
    ['a window', windowSteps(100, 7), 1],
    [
      'a window that has it at each step',
      many(100, () => ({ strategy: 'truncate', effect: 'transient', ...warned })),
      5,
    ],
  ])('links to its row, with the trace id, among %s', (_, signals, count) => {
    const page = renderPage(reportOf(signals));
    const links = [...page.matchAll(/<a href="#([^"]+)">.*?<code>(trace[^<]*)/gs)];
    expect(links).toHaveLength(count);
    for (const [, anchor, traceId] of links)
      expect(page.split(`id="${anchor}"`)[1]?.split('</tbody>')[0]).toContain(`<code>${traceId}</code>`);
  });
});

test.each([
  [Date.UTC(2026, 4, 13, 23, 50), /2026-05-13 23:50:00 .*2026-05-14 00:10:00/s],
  [Date.UTC(2026, 4, 13, 9, 50), /2026-05-13 09:50:00 +10:00:00 +10:10:00/],
])('a plot has a date for each day that it covers', (start, ticks) => {
  const signals = [0, 20].map((minutes) =>
    compaction({ tokens_before: 900, tokens_after: 90 }, { start: start + minutes * 60_000 }),
  );
  expect(wordsOf(/<figure.*<\/figure>/s.exec(renderPage(reportOf(signals)))?.[0] ?? '')).toMatch(ticks);
});
