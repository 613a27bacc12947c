import { describe, expect, test } from 'vitest';
import { judge } from '../../../src/cli/report/gate.js';
import { calls, compaction, compactionsOf, event, named, point, reportOf } from './signals.js';

/** A dollar for an uncached token, and a tenth for a cached one. */
const PRICES = { agent: { input: 1, output: 1, cacheRead: 0.1, cacheWrite: 1 } };
const CUT = { id: 'a', strategy: 'truncate', tokens_before: 9000, tokens_after: 3000 };

const later = (name: string, own: object, more = {}) =>
  event(`gen_ai.compaction.${name}`, { ...named({ conversation: 'trip', id: 'a', ...own }), ...more });
const payoffOf = (...signals) => compactionsOf([compaction(CUT), ...calls(10, 'a'), ...signals], PRICES)[0]?.payoff;
const findingOf = (name: string, signals) =>
  reportOf(signals, PRICES).findings.find((finding) => finding.name === name);

describe('the pay-off', () => {
  test("goes by the provider's counts either side", () => {
    const next = later('next_call', { next_input_tokens: 4000, next_uncompacted_tokens: 12_000 });
    expect(payoffOf()).toMatchObject({ tokensSavedPerCall: 6000, net: 60_000 });
    expect(payoffOf(next)).toMatchObject({ tokensSavedPerCall: 8000, net: 80_000, isMeasured: true });
  });

  test('is less the tokens that were fetched again', () => {
    const miss = () => later('miss', { miss_type: 'repeated_tool_call', refetched_tokens: 2500 });
    expect(payoffOf(miss(), miss())).toMatchObject({ refetchCost: 5000, net: 55_000 });
  });

  test.each(['next_call_refused', 'no_reduction', 'not_applied'])('has no saving after %s', (warning) => {
    const signals = [later('next_call', { warnings: [warning] }), later('next_call', { next_input_tokens: 4000 })];
    expect(payoffOf(...signals)).toMatchObject({ savingPerCall: 0, verdict: 'did_not_pay' });
  });

  test('ends where the old history comes back', () => {
    const undone = later('next_call', { warnings: ['not_applied'], calls_served: 2, next_input_tokens: 50_000 });
    const first = later('next_call', { next_input_tokens: 4000, next_uncompacted_tokens: 12_000 });
    expect(payoffOf(first, undone)).toMatchObject({ callsAfter: 2, isLowerBound: false, net: 16_000 });
  });
});

describe('a window', () => {
  const steps = (callsApart: number, own: object, cacheRead = 0) =>
    [1, 2, 3, 4].flatMap((n) => [
      compaction({ ...CUT, ...own, id: `w${n}`, previous_id: `w${n - 1}`, calls_since_previous: callsApart }),
      later('next_call', { id: `w${n}`, next_input_tokens: 3000, next_cache_read_tokens: cacheRead }),
      ...calls(callsApart, `w${n}`, { input: 3000 }),
    ]);
  const cached = () => calls(3, undefined, { cacheRead: 2000, input: 3000 });
  const TRANSIENT = { effect: 'transient', items_newly_removed: 2 };

  test.each([TRANSIENT, { inferred: true }])('that moves on every call busts the cache: %o', (own) => {
    const finding = findingOf('cache_busted', [...cached(), ...steps(1, own)]);
    expect(finding?.count).toBe(4);
    expect(finding?.remedy).toMatch(
      /^~12,000 tokens missed the cache, which cost about \$10,800.00 more\. Trim in steps/,
    );
  });

  test('that moves in steps, stays put, still hits or never had a cache does not', () => {
    for (const signals of [
      [...cached(), ...steps(10, { inferred: true })],
      [...cached(), ...steps(1, { ...TRANSIENT, items_newly_removed: 0 })],
      [...cached(), ...steps(1, TRANSIENT, 2500)],
      steps(1, TRANSIENT),
    ])
      expect(reportOf(signals, PRICES).findings).toEqual([]);
  });

  test('that is inferred goes on saving what its earlier steps cut', () => {
    const all = compactionsOf([...calls(3, undefined), ...steps(1, { inferred: true })], PRICES);
    expect(all.map(({ payoff }) => payoff?.tokensSavedPerCall)).toEqual([6000, 12_000, 18_000, 24_000]);
    expect(all.map(({ payoff }) => payoff?.verdict)).toEqual(Array(4).fill('paid'));
  });
});

test('summaries that free almost nothing thrash from the second on, however far apart', () => {
  const summaries = (...after: number[]) =>
    compactionsOf(
      after.map((tokens_after) => compaction({ tokens_before: 1000, tokens_after, calls_since_previous: 9 })),
    );
  expect(summaries(900, 900, 300, 900).map(({ isThrashing }) => isThrashing)).toEqual([false, true, false, false]);
});

test('an overflow is a finding that fails the gate, from its event or its counter', () => {
  const refused = later('overflow', {
    id: undefined,
    framework: 'langchain',
    overflow_tokens: 17_000,
    context_limit: 16_000,
  });
  const report = reportOf([refused, point('overflows', {}, 3)]);
  expect(report.findings).toMatchObject([{ kind: 'overflow', count: 3, conversations: 1 }]);
  expect(report.findings[0]?.meaning).toContain('the trigger came too late');
  expect(report.findings[0]?.remedy).toMatch(/17,000 tokens.+16,000 tokens.+LangChain/);
  expect(judge(report, ['warning'])).toBe(1);
});

test('a remedy names the tool, the number and only the framework at hand', () => {
  const signals = [
    compaction({
      id: 'a',
      framework: 'google_adk',
      warnings: ['fired_early', 'unsummarized_content'],
      token_threshold: 20_000,
      previous_input_tokens: 6500,
    }),
    later('miss', { miss_type: 'repeated_tool_call', refetched_tokens: 1200 }, { 'gen_ai.tool.name': 'read_file' }),
  ];
  expect(findingOf('fired_early', signals)?.remedy).toMatch(
    /6,500 tokens, against a limit of 20,000.+`tokenThreshold`/,
  );
  expect(findingOf('repeated_tool_call', signals)?.remedy).toMatch(/`read_file`.+1,200 tokens/);
  expect(findingOf('unsummarized_content', signals)?.remedy).toContain('LlmSummarizer');
  expect(findingOf('unsummarized_content', signals)?.remedy).not.toContain('LangChain');
});

test('identifiers are summed only where it is known how many were lost', () => {
  const counts = [{ identifiers_removed: 8, identifiers_lost: 6 }, { identifiers_removed: 50 }];
  const { overall, findings } = reportOf(counts.map((own) => compaction(own)));
  expect(overall.identifiers).toEqual({ removed: 8, lost: 6 });
  expect(findings).toEqual([]);
});
