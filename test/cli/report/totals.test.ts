import { expect, test } from 'vitest';
import { renderPage } from '../../../src/cli/report/html/page.js';
import { renderText } from '../../../src/cli/report/text.js';
import { calls, compaction, event, named, reportOf, T0 } from './signals.js';

const read = (signals) => renderText(reportOf(signals), true).replace(/\s+/g, ' ');
const nextCall = (own: object) => event('gen_ai.compaction.next_call', named({ conversation: 'trip', ...own }));
const overflow = (own: Record<string, unknown>, more = {}) => event('gen_ai.compaction.overflow', named(own), more);
const CUT = { strategy: 'truncate', tokens_before: 3000, tokens_after: 2400 };
const CAUSED = { ...CUT, conversation: undefined, trigger: 'context_overflow', inferred: true };

test('an overflow with no conversation id goes to the compaction that it caused, and counts once', () => {
  const signals = [
    overflow({ overflow_tokens: 111 }),
    overflow({ overflow_tokens: 222 }),
    compaction({ ...CAUSED, id: 'a' }),
    overflow({ id: 'a' }),
    compaction({ ...CAUSED, id: 'b', previous_id: 'a' }),
    compaction({ ...CAUSED, id: 'other', trigger: undefined }),
  ];
  const { overall, conversations } = reportOf(signals);
  expect(overall.overflows).toBe(3);
  expect(conversations.map(({ label, totals }) => [label, totals.overflows])).toEqual([
    ['no-id:a', 2],
    ['no-id:other', undefined],
  ]);
  expect(conversations[0]?.findings[0]?.remedy).not.toContain('111');
  expect(read(signals)).toMatch(/caused by an overflow[^)]*; inferred/);
});

test("a provider's own compaction takes no overflow from long before it, or after it", () => {
  const own = compaction({ ...CAUSED, id: 'a', inferred: undefined });
  const { overall, conversations } = reportOf([overflow({}, { time: T0 - 3_600_000 }), own, overflow({})]);
  expect(overall.overflows).toBe(2);
  expect(conversations[0]?.findings).toEqual([]);
});

test.each([
  [{ inferred: true }, [1, 1, 1]],
  [{ effect: 'transient' }, [1, 2, 3]],
])('cleared items are counted once each, and are no sliding window: %o', (own, counts) => {
  const signals = counts.map((items_modified, at) =>
    compaction({ ...own, id: `p${at}`, strategy: 'prune', items_removed: 0, items_modified }),
  );
  expect(read(signals)).toMatch(/Shortened or cleared 3 items\..*pruning, applied 3 times: shortened or cleared 3/);
  expect(read(signals) + read(signals.slice(0, 1))).not.toMatch(/removed 0|sliding window/i);
  expect(renderPage(reportOf(signals))).toContain('Shortened or cleared 3 items.');
});

test("what missed the cache is the provider's count less each new turn", () => {
  const steps = ['a', 'b', 'c'].flatMap((id) => [
    compaction({ ...CUT, id, inferred: true, calls_since_previous: 1, previous_input_tokens: 3800 }),
    nextCall({ id, next_input_tokens: 3800, next_cache_read_tokens: 0, next_uncompacted_tokens: 4500 }),
  ]);
  expect(read([...calls(3, undefined, { cacheRead: 2000 }), ...steps])).toContain('~9,300 tokens missed the cache');
});

test('the net says that it is a saving, and accounts for the compactions that it leaves out', () => {
  const text = read([
    compaction({ ...CUT, id: 'a' }),
    ...calls(2, 'a', { model: 'own' }),
    compaction({ ...CUT, id: 'b', conversation: 'refused', warnings: ['next_call_refused'] }),
  ]);
  expect(text).toContain('Net: saved 1,200 tokens so far, for 1 of 2 compactions');
  expect(text).toContain('leaves out 1 compaction that saved nothing, since the provider refused the next request.');
  expect(text).not.toContain('cost 0 tokens');
});
