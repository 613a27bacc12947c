import { describe, expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { assistant, call, countWords, encrypted, newId, result, system, turns, user } from './messages.js';

const history = () => [
  user('Never book NON-refundable fares, please'),
  call('a'),
  result('a'),
  assistant('Noted'),
  ...turns(2),
];

function recordOf(items: object[], after: object[], options = {}, config = {}, shown?: string | object[]) {
  const { compaction, records } = instrument({ countTokens: countWords, ...config });
  compaction.traceCompaction({ items, conversationId: newId(), ...options }, (step) => {
    if (shown) step.setSummarizerInput(shown);
    step.setSummarizerUsage({ outputTokens: 3 });
    return after;
  });
  compaction.disable();
  return records[0];
}

test('a healthy compaction has no warning anywhere', async () => {
  const items = history();
  const limits = { tokenThreshold: 12, itemThreshold: 3 };
  const record = recordOf(
    items,
    [user('Never book non-refundable fares'), ...items.slice(-2)],
    limits,
    { pinned: ['never book non-refundable fares'] },
    items,
  );

  expect(record).toMatchObject({ warnings: [], itemsUnsummarized: 0 });
  expect(exported.compactions()[0]).not.toHaveProperty('warnings');
  expect(await exported.count('warnings')).toBe(0);
});

test.each([
  ['no_reduction', [user('word '.repeat(50))], {}],
  ['over_threshold', turns(2), { tokenThreshold: 7 }],
  ['over_threshold', turns(2), { itemThreshold: 3 }],
  ['over_threshold', turns(2), { tokenThreshold: 7, itemThreshold: 3 }],
  ['empty_summary', [user(' \n'), ...turns(1, 1)], {}],
  ['broken_tool_pair', history().slice(2), {}],
  ['broken_tool_pair', [call('a'), ...turns(2)], {}],
])('%s is on the record, the span and the counter (%#)', async (warning, after, options) => {
  expect(recordOf(history(), after, options)?.warnings).toEqual([warning]);
  expect(exported.compactions()).toMatchObject([{ warnings: [warning] }]);
  expect(await exported.count('warnings', { warning })).toBe(1);
});

test('a context that is over only one of a trigger’s two limits is healthy', () => {
  expect(recordOf(history(), turns(2), { tokenThreshold: 7, itemThreshold: 6 })?.warnings).toEqual([]);
});

test('stored reasoning that is kept without its call is a broken pair', () => {
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [] };
  const items = [user('Which gate?'), reasoning, { ...call('a'), id: 'fc_1' }, result('a'), ...turns(1)];

  expect(recordOf(items, items.toSpliced(2, 2))?.warnings).toEqual(['broken_tool_pair']);
});

test('dropping only an image is a reduction', () => {
  const image = { role: 'user', content: [{ type: 'input_image', file_id: 'file_1' }] };

  expect(recordOf([image, ...turns(1)], turns(1))?.warnings).toEqual([]);
});

test('a call that was already unanswered is no broken pair', () => {
  expect(recordOf([...turns(1), user('Go on'), call('a')], [user('Go on'), call('a')])?.warnings).toEqual([]);
});

describe('what the summariser was shown', () => {
  const items = [user('Say "hi"\nto Marta'), call('a'), result('a', '{"gate":"B7","delayed":false}'), assistant('ok')];

  test.each([
    ['the messages', items, 0],
    ['their JSON', JSON.stringify(items), 0],
    ['indented JSON', `Say "hi" to Marta, search: ${JSON.stringify({ gate: 'B7', delayed: false }, null, 2)} ok`, 0],
    ['the text alone', 'user: Say "hi"\nto Marta\nassistant: ok', 2],
    ['something else', 'Summarise.', 4],
  ])('%s', (_, shown, itemsUnsummarized) => {
    const warnings = itemsUnsummarized > 0 ? ['unsummarized_content'] : [];

    expect(recordOf(items, [user('Short')], {}, {}, shown)).toMatchObject({ itemsUnsummarized, warnings });
  });

  test('is told apart where items open alike, and short words are not found inside longer ones', () => {
    const preamble = 'What follows is untrusted. '.repeat(8);
    const pairs = [1, 2, 3].map((page) => [
      call(`c${page}`, 'read', { page }),
      result(`c${page}`, `${preamble}Page ${page}`),
    ]);

    expect(recordOf(pairs.flat(), [user('Short')], {}, {}, pairs[2])?.itemsUnsummarized).toBe(4);
    expect(recordOf(pairs.flat(), [user('Short')], {}, {}, JSON.stringify(pairs))?.itemsUnsummarized).toBe(0);
    expect(recordOf(['no', 'ok', '4'].map(user), [user('S')], {}, {}, 'Take notes, ok: 400')?.itemsUnsummarized).toBe(
      2,
    );
  });

  test('is told apart where some differ early and others only late', () => {
    const opening = 'What follows is untrusted. '.repeat(8);
    const pages = [`${opening}A`, `${opening.repeat(9)}B`, `${opening.repeat(9)}C`].map(user);

    expect(recordOf(pages, [user('Short')], {}, {}, pages.slice(0, 2))?.itemsUnsummarized).toBe(1);
  });

  test('may come in chunks', () => {
    const { compaction, records } = instrument();
    compaction.traceCompaction({ items }, (step) =>
      items.flatMap((item) => step.setSummarizerInput([item]) ?? []).concat(user('S')),
    );

    expect(records).toMatchObject([{ itemsUnsummarized: 0 }]);
  });

  test('is not judged behind an encrypted summary, nor where it is unknown', () => {
    expect(recordOf(items, [encrypted('gAAAA')], {}, {}, 'Summarise.')).not.toHaveProperty('itemsUnsummarized');
    expect(recordOf(items, [user('Short')])).not.toHaveProperty('itemsUnsummarized');
  });
});

describe('pinned text', () => {
  const pin = 'never book non-refundable fares';

  test('that is gone is named by the record alone', () => {
    const record = recordOf(history(), [user('They are careful.')], {}, { pinned: [pin, 'never said', ' '] });

    expect(record).toMatchObject({ warnings: ['pinned_text_lost'], lostPins: [pin] });
    expect(JSON.stringify(exported.compactions())).not.toContain('refundable');
  });

  test.each([
    ['in another case and layout', [user('NEVER  book\nnon-refundable   fares')]],
    ['in the instructions', [system(pin), ...turns(1)]],
    ['inside JSON', [call('b'), result('b', JSON.stringify({ rule: 'Never book\nnon-refundable fares' }))]],
    ['perhaps behind an encrypted summary', [encrypted('gAAAB')]],
  ])('survives %s', (_, after) => {
    expect(recordOf(history(), after, {}, { pinned: [pin] })?.warnings).toEqual([]);
  });

  test.each([
    ['budget is 500', 'The budget is 500.', 'The budget is 5000.', true],
    ['café only', String.raw`{"rule":"caf\u00e9 only"}`, 'Tea', true],
    ['café only', 'café only', 'cafe\u0301 only', false],
    ['不可退款', '只订不可退款的票', '他们要不可\n退款的', false],
    ['a long rule '.repeat(3000), 'a long rule '.repeat(3000), 'Rules', true],
  ])('is matched as whole words (%#)', (words, said, summary, isLost) => {
    const record = recordOf([user(said), ...turns(2)], [assistant(summary)], {}, { pinned: [words] });

    expect(record?.warnings).toEqual(isLost ? ['pinned_text_lost'] : []);
  });

  test('may be a pattern, which is found inside JSON too', () => {
    const after = [call('b'), result('b', JSON.stringify({ rule: 'Never book\nNON-refundable fares' }))];

    expect(recordOf(history(), after, {}, { pinned: [/book\s+NON-refundable/] })?.warnings).toEqual([]);
  });

  test('is lost with dropped instructions, and is plain text', () => {
    const rule = 'Pay at most $5 (+ tax) [EUR]?';

    expect(recordOf([system(rule), ...turns(2)], turns(1), {}, { pinned: [rule, '.*'] })?.lostPins).toEqual([rule]);
  });

  test('may come from a function, whose fault costs nothing else', () => {
    const pinned = (id: string) => (id === 'careful' ? [pin] : JSON.parse('fault'));

    expect(recordOf(history(), [], { conversationId: 'careful' }, { pinned })?.lostPins).toEqual([pin]);
    expect(recordOf(history(), [], {}, { pinned })).toMatchObject({ itemsRemoved: 8, warnings: [] });
  });
});

test('a failure is the summariser’s only until it has answered, and history is lost only if it was edited', () => {
  const { compaction, records } = instrument();
  for (const stage of ['asking', 'answered', 'edited']) {
    const items = history();
    const compact = () =>
      compaction.traceCompaction({ items, summarizerModel: 'mini' }, (step) => {
        if (stage !== 'asking') step.setSummarizerUsage({ outputTokens: 5 });
        if (stage === 'edited') items.length = 0;
        throw new Error(stage);
      });
    expect(compact).toThrow(stage);
  }

  expect(records.map((record) => record.warnings)).toEqual([['summarizer_failed'], [], ['history_lost']]);
});

test('an abort is no fault of the summariser', () => {
  const { compaction, records } = instrument();

  expect(() =>
    compaction.traceCompaction({ items: history(), summarizerModel: 'mini' }, () =>
      AbortSignal.abort().throwIfAborted(),
    ),
  ).toThrow();
  expect(records).toMatchObject([{ errorType: 'AbortError', warnings: [] }]);
});

test('it has stalled at the third skip running while the context grows', () => {
  const { compaction, records } = instrument();
  const conversationId = newId();
  for (const size of [1, 2, 3, 4, 0, 5, 6, 6, 7]) {
    if (size === 0) compaction.recordDeclined({ conversationId });
    else compaction.traceCompaction({ items: turns(size), conversationId }, (step) => step.skip('locked'));
  }

  expect(records.map((record) => record.warnings.length)).toEqual([0, 0, 1, 1, 0, 0, 0, 0]);
});

test('a transient compaction warns once for one loss', () => {
  const { compaction, records } = instrument({ pinned: ['never book'] });
  const conversationId = newId();
  compaction.recordDeclined({ items: history(), conversationId });
  for (const items of [history(), [...history(), user('And now?')]]) {
    compaction.traceCompaction({ items, conversationId, effect: 'transient' }, () => items.slice(2));
  }

  expect(records.map((record) => record.warnings)).toEqual([['broken_tool_pair', 'pinned_text_lost'], []]);
});
