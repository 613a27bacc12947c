import { trace } from '@opentelemetry/api';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { assistant, newId, system, turns, user } from '../../core/messages.js';
import { exported, instrument } from '../../support/telemetry.js';

describe('startCompaction', () => {
  test('is the parent only of what it runs, and ends once', () => {
    const { compaction } = instrument();
    const items = turns(3);
    const { run, end, fail } = compaction.startCompaction({ items });
    run(() => trace.getTracer('app').startSpan('inside').end());
    trace.getTracer('app').startSpan('beside').end();
    end(items.slice(-2));
    fail(new Error('too late'));

    const [inside, beside, span] = exported.allSpans();
    expect([inside.parentSpanContext?.spanId, beside.parentSpanContext]).toEqual([
      span.spanContext().spanId,
      undefined,
    ]);
    expect(exported.compactions()).toMatchObject([{ outcome: 'applied', items_removed: 4 }]);
  });

  test('skip and fail end it too', () => {
    const { compaction } = instrument();
    compaction.startCompaction({ items: turns(1) }).skip('locked');
    compaction.startCompaction({ items: turns(1) }).fail(new RangeError());

    expect(exported.compactions()).toMatchObject([{ skip_reason: 'locked' }, { 'error.type': 'RangeError' }]);
  });

  test('still runs the work when disabled or given nonsense', () => {
    const { compaction } = instrument();
    expect(compaction.startCompaction(undefined as never).run(() => 1)).toBe(1);
    compaction.disable();
    const step = compaction.startCompaction({ items: turns(1) });
    expect(step.run(() => 2)).toBe(2);
    step.end([]);

    expect(exported.spans()).toEqual([]);
  });
});

describe('items appended meanwhile', () => {
  const late = [user('A question that is much longer than the summary'), assistant('And its answer')];
  const summary = user('In short');
  const summarized = { itemsBefore: 6, itemsAfter: 3, itemsRemoved: 4, part: { content: 'In short' } };

  test('are found in a list that has only grown', () => {
    const { compaction, records } = instrument();
    const items = turns(3);
    const step = compaction.startCompaction({ items, strategy: 'summarize' });
    items.push(...late);
    step.end([summary, ...items.slice(4)]);

    expect(records).toMatchObject([summarized]);
  });

  test('do not make a truncation a summary', () => {
    const { compaction, records } = instrument();
    const items = turns(3);
    const step = compaction.startCompaction({ items });
    items.push(...late);
    step.end(items.slice(4));

    expect(records).toMatchObject([{ strategy: 'truncate', itemsAfter: 2, itemsRemoved: 4 }]);
  });

  test('are named with setAppended where the list is edited in place', async () => {
    const { compaction, records } = instrument();
    const items = turns(3);
    await compaction.traceCompaction({ items, strategy: 'summarize' }, async (step) => {
      items.push(...late);
      step.setAppended(items.slice(6));
      items.splice(0, 4, summary);
    });

    expect(records).toMatchObject([summarized]);
  });

  test.each([
    ['a view', { effect: 'view', strategy: 'summarize' }, 2],
    ['a named summariser', { summarizerModel: 'mini' }, 2],
    ['a reset', { strategy: 'summarize' }, 0],
  ] as const)('do not include the summary that %s pushes', (_, options, kept) => {
    const { compaction, records } = instrument();
    const items = [system('Be brief.'), ...turns(3)];
    compaction.traceCompaction({ items, ...options }, () => {
      items.push(summary);
      return [items[0], ...items.slice(-1 - kept)];
    });

    expect(records).toMatchObject([{ itemsAfter: kept + 1, part: { content: 'In short' } }]);
  });

  test.each(['in the result', 'added back by the caller', 'left by a failure'])('keep their times when %s', (fate) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { compaction, records } = instrument();
    const conversationId = newId();
    let items: object[] = [];
    const takeTurns = (...seconds: number[]) => {
      for (const second of seconds) {
        vi.setSystemTime(second * 1000);
        for (const item of turns(1, second)) {
          items.push(item);
          compaction.recordDeclined({ items, conversationId });
        }
      }
    };

    takeTurns(1, 2, 3);
    const step = compaction.startCompaction({ items, conversationId, strategy: 'summarize' });
    takeTurns(4, 5, 6);
    if (fate === 'left by a failure') step.fail(new Error());
    else {
      step.end([summary, ...items.slice(4, fate === 'in the result' ? undefined : 6)]);
      items = [summary, ...items.slice(4)];
    }
    takeTurns(7);
    compaction.traceCompaction({ items, conversationId }, () => [user('Shorter'), ...items.slice(-4)]);

    const hasFailed = fate === 'left by a failure';
    expect(records[0]).toMatchObject(hasFailed ? { itemsRemoved: 0 } : { startTimestamp: 1, endTimestamp: 2 });
    expect(records[1]).toMatchObject({ startTimestamp: 1, endTimestamp: 5 });
    expect(records[1].previousId).toBe(hasFailed ? undefined : records[0].id);
  });
});
