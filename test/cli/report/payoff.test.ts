import { expect, test } from 'vitest';
import { listingOf, parseRates } from '../../../src/cli/cost/prices.js';
import { describePayoff, describeWorth } from '../../../src/cli/report/payoff-words.js';
import { calls, compaction, compactionsOf, event, named, reportOf, span, T0 } from './signals.js';

const SUMMARY = {
  id: 'a',
  tokens_before: 100_000,
  tokens_after: 10_000,
  summarizer_model: 'gpt-5',
  summarizer_input_tokens: 100_000,
  summarizer_cache_read_tokens: 80_000,
  summarizer_output_tokens: 2_000,
};
const RATES = parseRates('--price', '3,15,0.3,3.75');
const FLAGS = { agent: RATES };
const ONE_PRICE = { agent: RATES, summarizer: RATES };
const nextCall = (own: object) => event('gen_ai.compaction.next_call', named({ id: 'a', ...own }));
const payoffOf = (...args: Parameters<typeof compactionsOf>) =>
  compactionsOf(...args)[0]?.payoff ?? expect.unreachable('There is no pay-off.');

test('the case that the manual works by hand', () => {
  const payoff = payoffOf(
    [
      compaction(SUMMARY),
      nextCall({ next_input_tokens: 12_000, next_cache_read_tokens: 4_000 }),
      ...calls(1, 'a', { cacheRead: 4_000 }),
      ...calls(13, 'a', { cacheRead: 12_000 }),
    ],
    FLAGS,
  );
  expect(payoff).toMatchObject({
    summarizerCost: expect.closeTo(0.114, 9),
    coldCacheCost: expect.closeTo(0.0276, 9),
    savingPerCall: expect.closeTo(0.027, 9),
    net: expect.closeTo(0.2364, 9),
    prices: 'flags',
  });
  expect(describePayoff(payoff)).toBe(
    'paid: cost $0.14, saves $0.027 a call; breaks even after 6 calls, 14 or more followed',
  );
});

test('without a prompt cache the saved tokens are at the full list price, and nothing goes cold', () => {
  // gpt-5 costs $1.25 in, $0.125 cached and $10 out: 0.025 + 0.01 + 0.02.
  expect(payoffOf([compaction(SUMMARY), ...calls(2, 'a')])).toMatchObject({
    cache: 'unused',
    prices: 'library',
    cost: expect.closeTo(0.055, 9),
    savingPerCall: expect.closeTo(0.1125, 9),
  });
});

const UNCACHED = { ...SUMMARY, summarizer_cache_read_tokens: 0 };
const chat = (attributes: object, more = {}) =>
  span('chat', { ...named({ conversation: 'trip' }), ...attributes }, more);
const flagged = (more = {}) => chat({ 'gen_ai.conversation.compacted': true }, more);

test('one cold call after each compaction does not show that there is no cache', () => {
  const signals = [compaction(UNCACHED), ...calls(1, 'a'), compaction({ ...UNCACHED, id: 'b' }), ...calls(1, 'b')];
  expect(describePayoff(payoffOf(signals))).toContain('assuming no prompt cache');
});

test.each([
  ['an unflagged read', 14, [chat({ 'gen_ai.usage.cache_read.input_tokens': 95_000 }), compaction(UNCACHED)]],
  ['an unflagged write', 14, [chat({ 'gen_ai.usage.cache_creation.input_tokens': 95_000 }), compaction(UNCACHED)]],
  ["the summariser's read", 6, [compaction(SUMMARY)]],
])('%s shows a prompt cache', (_, breakEvenCalls, signals) => {
  const payoff = payoffOf([...signals, flagged(), flagged()], ONE_PRICE);
  expect(payoff).toMatchObject({ cache: 'used', breakEvenCalls, verdict: 'not_yet' });
});

test.each([
  [2, 'unknown'],
  [14, 'paid'],
])('where no cache is only assumed, %i calls give the verdict %s', (count, verdict) => {
  const other = chat({ 'gen_ai.conversation.id': 'other', 'gen_ai.usage.cache_read.input_tokens': 9 });
  const signals = [other, compaction(UNCACHED), ...Array.from({ length: count }, () => flagged())];
  const payoff = payoffOf(signals, ONE_PRICE);
  expect(payoff).toMatchObject({ cache: 'assumed', breakEvenCalls: 2, breakEvenCallsIfCached: 14, verdict });
  expect(describePayoff(payoff)).toContain('with one it takes 14 calls');
  const [{ totals, compactions }] = reportOf(signals, ONE_PRICE).conversations;
  expect(describeWorth(totals, compactions).verdict).toContain('if there is no prompt cache');
});

test("flagged calls with no id go to the conversation's latest compaction, but not its summariser's", () => {
  const at = (start: number, end: number) => ({ start: T0 + start, end: T0 + end });
  const all = compactionsOf([
    ...[at(41, 45), at(1, 5), at(21, 22), at(23, 24), at(31, 39)].map(flagged),
    chat({ 'gen_ai.conversation.compacted': true, 'gen_ai.conversation.id': 'other' }, at(25, 26)),
    compaction(SUMMARY, at(10, 20)),
    compaction({ ...SUMMARY, id: 'b' }, at(30, 40)),
  ]);
  expect(all.map(({ payoff }) => payoff?.callsAfter)).toEqual([2, 1]);
});

test('list prices follow tiers and cache writes, under a gateway prefix too', () => {
  expect(listingOf({ model: 'anthropic/claude-sonnet-4-5', time: T0 }).prices(300_000)).toEqual({
    input: expect.closeTo(6e-6, 12),
    output: expect.closeTo(22.5e-6, 12),
    cacheRead: expect.closeTo(0.6e-6, 12),
    hourCacheWrite: expect.closeTo(12e-6, 12),
    cacheWrite: expect.closeTo(7.5e-6, 12),
  });
});

test.each([
  ['agent', 'home-made', 'gpt-5'],
  ['summariser', 'gpt-5', 'home-made'],
])('it is in tokens where the %s has no price', (_, model, summarizer_model) => {
  const payoff = payoffOf([compaction({ ...SUMMARY, summarizer_model }), ...calls(1, 'a', { model })]);
  expect(payoff).toMatchObject({ unit: 'tokens', cost: 102_000, breakEvenCalls: 2, verdict: 'not_yet' });
  expect(payoff).not.toHaveProperty('coldCacheCost');
});

test("a summariser's bill that is not reported is estimated from the sizes, and marked", () => {
  const sizes = { id: 'a', tokens_before: 90_000, tokens_after: 1000 };
  const payoff = payoffOf([compaction(sizes), ...calls(3, 'a')], FLAGS);
  expect(payoff).toMatchObject({
    summarizerCost: expect.closeTo(0.09 * 3 + 0.001 * 15, 9),
    isSummarizerEstimated: true,
  });
  expect(describePayoff(payoff)).toContain('(summariser estimated)');
});

test('where a summariser may have run, an unknown bill is not a free one', () => {
  const payoff = payoffOf([
    compaction({ id: 'a', strategy: undefined, tokens_before: 900, tokens_after: 100 }),
    ...calls(3, 'a'),
  ]);
  expect(payoff.verdict).toBe('unknown');
  for (const key of ['cost', 'net', 'breakEvenCalls']) expect(payoff).not.toHaveProperty(key);
});

test('a later call that misses the cache saves the write of what was removed, and not only its read', () => {
  const [warm, cold] = [{ cacheRead: 12_000 }, { cacheRead: 0 }];
  const next = nextCall({ next_input_tokens: 12_000, next_uncompacted_tokens: 102_000 });
  const signals = [
    ...calls(1, undefined, warm),
    compaction(SUMMARY),
    next,
    ...calls(2, 'a', warm),
    ...calls(1, 'a', cold),
    ...calls(1, 'a', warm),
  ];
  const { savingPerCall, callsAfter } = payoffOf(signals, FLAGS);
  expect(savingPerCall * callsAfter).toBeGreaterThan(0.09 * (3.75 + 2 * 0.3));
});

test.each([
  ['llama-3.3-70b-versatile', 'api.groq.com', 0.59],
  ['openai/gpt-oss-120b', 'groq', 0.15],
  ['anthropic/claude-sonnet-4.5', 'openrouter.ai', 3],
  ['claude-sonnet-4-5', 'localhost', 3],
  ['deepseek-chat', 'localhost', undefined],
  ['mistral-large-latest', 'ollama', undefined],
  ['deepseek/deepseek-chat:free', 'openrouter.ai', undefined],
  ['deepseek/deepseek-chat:free', undefined, undefined],
])('%s at %s costs %s dollars', (model, provider, dollars) => {
  const rates = listingOf({ model, provider, time: T0 }).prices?.(1000);
  expect(rates && rates.input * 1e6).toEqual(dollars && expect.closeTo(dollars, 9));
});

test('one that was not applied saved nothing', () => {
  const payoff = payoffOf([compaction(SUMMARY), nextCall({ warnings: ['not_applied'] }), ...calls(9, 'a')]);
  expect(payoff).toMatchObject({ tokensSavedPerCall: 0, verdict: 'did_not_pay' });
});

test("the next span's count is exact, and nothing else is", () => {
  const [first, last] = compactionsOf([
    compaction(SUMMARY),
    compaction({ ...SUMMARY, id: 'b', previous_id: 'a', calls_since_previous: 1 }),
  ]);
  expect(first?.payoff).toMatchObject({ callsAfter: 1, isLowerBound: false, verdict: 'did_not_pay' });
  expect(last?.payoff?.verdict).toBe('unknown');
  expect(last?.payoff).not.toHaveProperty('callsAfter');
});

test('a summary goes on saving beneath transient compactions, which each serve one call', () => {
  const transient = { strategy: 'prune', effect: 'transient', tokens_before: 50, tokens_after: 40 };
  const all = compactionsOf([
    compaction(SUMMARY),
    compaction({ ...transient, id: 'b', previous_id: 'a', calls_since_previous: 2 }),
    compaction({ ...transient, id: 'c', previous_id: 'b', calls_since_previous: 1 }),
    compaction({ id: 'd', previous_id: 'c', calls_since_previous: 1 }),
  ]);
  expect(all.map(({ payoff }) => payoff?.callsAfter)).toEqual([4, 1, 1, undefined]);
});

test('a call counts once, whether told by nested spans, a copy or an event', () => {
  const flag = { 'gen_ai.conversation.compacted': true, ...named({ id: 'a' }) };
  const inner = span('chat', flag, { parentSpanId: 'outer' });
  const signals = [compaction(SUMMARY), inner, span('call_llm', flag, { spanId: 'outer' }), inner, span('chat', flag)];
  expect(payoffOf(signals)).toMatchObject({ callsAfter: 2, isLowerBound: true });
  expect(payoffOf([...signals, ...calls(3, 'a')]).callsAfter).toBe(3);
});

// Claude Sonnet 4.5 costs $3 in, $0.30 read, $3.75 written and $15 out; above 200,000 tokens, its input costs double.
const SONNET = 'claude-sonnet-4-5';

test.each([
  ['its own sizes', 240_000, 160_000],
  ['the instructions and tools', 190_000, 110_000],
])('where %s take a request across a price tier, each side has its own price', (_, tokens_before, tokens_after) => {
  const payoff = payoffOf([
    compaction({ id: 'a', strategy: 'truncate', tokens_before, tokens_after }),
    nextCall({ next_input_tokens: 160_000, next_cache_read_tokens: 60_000 }),
    ...calls(1, 'a', { model: SONNET, cacheRead: 60_000 }),
  ]);
  expect(payoff).toMatchObject({
    savingPerCall: expect.closeTo(0.24 * 0.6 - 0.16 * 0.3, 9),
    coldCacheCost: expect.closeTo(0.1 * (3.75 - 0.3), 9),
    breakEvenCalls: 4,
  });
});

test('a write that lasts an hour costs more', () => {
  const written = { summarizer_cache_write_tokens: 60_000, summarizer_hour_cache_write_tokens: 50_000 };
  const writer = { ...UNCACHED, summarizer_model: SONNET, ...written };
  expect(payoffOf([compaction(writer), ...calls(1, 'a', { model: SONNET })])).toMatchObject({
    summarizerCost: expect.closeTo(0.04 * 3 + 0.01 * 3.75 + 0.05 * 6 + 0.002 * 15, 9),
  });
});

test("the summariser's cache writes have their own price, and show a cache", () => {
  const writer = { ...UNCACHED, summarizer_model: SONNET, summarizer_cache_write_tokens: 60_000 };
  expect(payoffOf([compaction(writer), ...calls(1, 'a', { model: SONNET })])).toMatchObject({
    summarizerCost: expect.closeTo(0.04 * 3 + 0.06 * 3.75 + 0.002 * 15, 9),
    cache: 'used',
  });
});

test.each([
  ['global.anthropic.claude-sonnet-4-5-20250929-v1:0', 3],
  ['eu.anthropic.claude-sonnet-4-5-20250929-v1:0', 3.3],
  ['arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.amazon.nova-pro-v1:0', 0.8],
])("%s has Bedrock's price", (model, dollars) => {
  expect(payoffOf([compaction({ ...SUMMARY, summarizer_model: model }), ...calls(2, 'a', { model })])).toMatchObject({
    unit: 'usd',
    savingPerCall: expect.closeTo(0.09 * dollars, 9),
  });
});

test('what took pictures, which have no size, may be known to have paid, and never that it has not', () => {
  const pruned = { id: 'a', strategy: 'prune', tokens_before: 900, tokens_after: 910, media_removed: 1 };
  const verdictOf = (own: object) => compactionsOf([compaction(own), ...calls(14, 'a')], FLAGS)[0].payoff?.verdict;

  expect(verdictOf({ ...pruned, tokens_source: 'estimate' })).toBeUndefined();
  expect(verdictOf({ ...pruned, tokens_source: 'provider' })).toBe('did_not_pay');
  expect(verdictOf({ ...SUMMARY, tokens_source: 'estimate', media_removed: 1 })).toBe('paid');
});
