import { expect, test } from 'vitest';
import { compaction, compactionsOf, event, named, reportOf } from './signals.js';

const miss = (conversation: string, id = 'a', more = {}) =>
  event('gen_ai.compaction.miss', named({ id, conversation, miss_type: 'repeated_tool_call', ...more }));

test("a fork's miss joins the parent's own on the row of the compaction that it names", () => {
  const { overall, findings, conversations } = reportOf([
    compaction({ id: 'a', conversation: 'parent' }),
    compaction({ id: 'b', conversation: 'fork' }),
    miss('parent', 'a', { refetched_tokens: 10 }),
    miss('fork', 'a', { refetched_tokens: 5 }),
  ]);
  expect([overall.misses, findings]).toMatchObject([2, [{ count: 2, conversations: 1 }]]);
  expect(conversations.map(({ id, totals, compactions }) => [id, totals.misses, compactions[0].misses])).toEqual([
    ['parent', 2, [{ type: 'repeated_tool_call', count: 2, refetchedTokens: 15 }]],
    ['fork', 0, []],
  ]);
});

test("what a fork fetched again is not in its parent's pay-off", () => {
  const parent = compaction({ id: 'a', strategy: 'truncate', tokens_before: 50_000, tokens_after: 1000 });
  const costWith = (conversation: string) =>
    compactionsOf([parent, miss(conversation, 'a', { refetched_tokens: 900 })])[0].payoff.cost;
  expect(costWith('fork')).toBe(compactionsOf([parent])[0].payoff.cost);
  expect(costWith('trip')).toBeGreaterThan(costWith('fork'));
});

test('where two other conversations have that id, the miss is on neither row', () => {
  const signals = [compaction({ id: 'a', conversation: 'A' }), compaction({ id: 'a', conversation: 'B' }), miss('C')];
  expect(reportOf(signals).overall.misses).toBe(1);
  expect(compactionsOf(signals).flatMap(({ misses }) => misses)).toEqual([]);
});
