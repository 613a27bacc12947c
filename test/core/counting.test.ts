import { describe, expect, test } from 'vitest';
import { instrument } from '../support/telemetry.js';
import { assistant, call, countWords, encrypted, newId, result, system, turns, user } from './messages.js';

function recordOf(items: unknown[], after: unknown[], options = {}) {
  const { compaction, records } = instrument({ countTokens: countWords });
  compaction.traceCompaction({ items, conversationId: newId(), ...options }, () => after);
  return records[0];
}

const nonZero = (counts = {}) => Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0));
const PNG = `iVBORw0KGgo${'Ab3+'.repeat(5000)}`;

// Each says "one two", thinks "three", calls `look` with one word of arguments, gets "four five" and says "six".
const shapes = {
  'OpenAI Responses': [
    {
      role: 'user',
      content: [
        { type: 'input_text', text: 'one two' },
        { type: 'input_image', image_url: `data:image/png;base64,${PNG}` },
      ],
    },
    { type: 'reasoning', summary: [{ type: 'summary_text', text: 'three' }], encrypted_content: 'a b c d' },
    { type: 'function_call', call_id: 'c', name: 'look', arguments: '{}' },
    { type: 'function_call_output', call_id: 'c', output: 'four five' },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'six' }] },
  ],
  'OpenAI Chat': [
    {
      role: 'user',
      content: [
        { type: 'text', text: 'one two' },
        { type: 'image_url', image_url: { url: `data:image/png;base64,${PNG}` } },
      ],
    },
    {
      role: 'assistant',
      content: 'three',
      tool_calls: [{ id: 'c', type: 'function', function: { name: 'look', arguments: '{}' } }],
    },
    { role: 'tool', tool_call_id: 'c', content: 'four five' },
    { role: 'assistant', content: 'six' },
  ],
  Anthropic: [
    {
      role: 'user',
      content: [
        { type: 'text', text: 'one two' },
        { type: 'image', source: { type: 'base64', data: PNG } },
      ],
    },
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: 'three', signature: 'a b' },
        { type: 'tool_use', id: 'c', name: 'look', input: {} },
      ],
    },
    {
      role: 'user',
      content: [
        {
          type: 'tool_result',
          tool_use_id: 'c',
          content: [
            { type: 'text', text: 'four five' },
            { type: 'image', source: { data: PNG } },
          ],
        },
      ],
    },
    { role: 'assistant', content: 'six' },
  ],
  Gemini: [
    { role: 'user', parts: [{ text: 'one two' }, { inlineData: { mimeType: 'image/png', data: PNG } }] },
    {
      role: 'model',
      parts: [
        { text: 'three', thought: true },
        { functionCall: { name: 'look', args: {} }, thoughtSignature: 'a b' },
      ],
    },
    { role: 'user', parts: [{ functionResponse: { name: 'look', response: { text: 'four five', picture: PNG } } }] },
    { role: 'model', parts: [{ text: 'six' }] },
  ],
  ai: [
    {
      role: 'user',
      content: [
        { type: 'text', text: 'one two' },
        { type: 'file', data: new Uint8Array(5000) },
      ],
    },
    {
      role: 'assistant',
      content: [
        { type: 'reasoning', text: 'three' },
        { type: 'tool-call', toolCallId: 'c', toolName: 'look', input: {} },
      ],
    },
    {
      role: 'tool',
      content: [
        { type: 'tool-result', toolCallId: 'c', toolName: 'look', output: { type: 'text', value: 'four five' } },
      ],
    },
    { role: 'assistant', content: 'six' },
  ],
};

describe.each(Object.entries(shapes))('the shape of %s', (name, items) => {
  test('is typed by its weightiest part and sized by its text', () => {
    const record = recordOf(items, []);
    const reasoning = name === 'OpenAI Responses' ? { reasoning: 1 } : {};

    expect(nonZero(record?.removed)).toEqual({
      user_message: 1,
      tool_call: 1,
      tool_result: 1,
      assistant_message: 1,
      ...reasoning,
    });
    expect(record).toMatchObject({ tokensBefore: 8, tokensAfter: 0 });
  });

  test('is not sized by the length of its base64', () => {
    const { compaction, records } = instrument();
    compaction.traceCompaction({ items }, () => []);

    expect(records[0]?.tokensBefore).toBeLessThan(30);
  });
});

test.each([
  ['a JSON string', result('a', JSON.stringify({ screenshot: `data:image/png;base64,${'A'.repeat(9000)}` }))],
  ['a bare string', result('a', PNG)],
  ['a message', user(`Look: ![](data:image/png;base64,${PNG})`)],
  ['a hosted tool’s output', { type: 'hosted_tool_call', name: 'image_generation_call', output: PNG }],
  ['an unknown item', { type: 'hologram', frames: [PNG], raw: new Uint8Array(9000) }],
])('base64 in %s is not sized', (_, item) => {
  const { compaction, records } = instrument();
  compaction.traceCompaction({ items: [item] }, () => []);

  expect(records[0]?.tokensBefore).toBeLessThan(30);
});

describe('an item that cannot be read', () => {
  test.each([{ type: 'hologram', words: 'hi' }, 42, null, { role: 'oracle' }])(
    'is counted, with no type: %j',
    (item) => {
      const record = recordOf([item, user('hi')], []);
      expect(record?.itemsRemoved).toBe(2);
      expect(record).not.toHaveProperty('removed');
    },
  );

  const circular: Record<string, unknown> = { type: 'loop' };
  circular.self = circular;
  const throwing = {
    get role() {
      throw new Error('no');
    },
  };
  test.each([[circular], [throwing], [{ type: 'item_reference', id: 'msg_1' }]])(
    'leaves the size of its context absent (%#)',
    (odd) => {
      const record = recordOf([odd, user('one two')], [user('one two')]);

      expect(record).toMatchObject({ itemsRemoved: 1, tokensAfter: 2 });
      expect(record).not.toHaveProperty('tokensBefore');
    },
  );
});

describe('removed or modified', () => {
  const long = 'The quick brown fox jumps over the lazy dog. '.repeat(9);
  const thinking = { type: 'thinking', thinking: 'Let me think.' };
  const text = { type: 'text', text: 'Done.' };

  test.each([
    ['equal items are two items', [user('ok'), user('ok'), user('ok')], [user('ok')], 2, 0],
    ['a new id does not make a new item', [{ ...user('a'), id: '1' }, user('b')], [{ ...user('a'), id: '9' }], 1, 0],
    [
      'a summary may take the id of a message',
      [{ ...user(long), id: '1' }, user('b')],
      [{ ...user('Summary'), id: '1' }],
      2,
      0,
    ],
    ['a cleared result stays', [call('a'), result('a', long)], [call('a'), result('a', '[cleared]')], 0, 1],
    [
      'a message with a reminder added stays',
      [...turns(2), user('hi')],
      [...turns(1, 1), user('hi (today is Monday)')],
      2,
      0,
    ],
    ['messages with text put round them stay', [user('a'), ...turns(1)], [user('<a>'), ...turns(1)], 0, 0],
    ['a message cut short stays', [user(long)], [user(`${long.slice(0, 40)}…`)], 0, 1],
    [
      'a message without its thinking stays',
      [{ role: 'assistant', content: [thinking, text] }],
      [{ role: 'assistant', content: [text] }],
      0,
      1,
    ],
    [
      'a message that grew lost nothing',
      [user('a'), user(long)],
      [{ role: 'user', content: [text, { type: 'text', text: long }] }],
      1,
      0,
    ],
    [
      'a summary that quotes the first message is new',
      [user(long), assistant(long)],
      [user(`${long} ${long}`.slice(0, 500))],
      2,
      0,
    ],
  ])('%s', (_, before, after, itemsRemoved, itemsModified) => {
    expect(recordOf(before, after)).toMatchObject({ itemsRemoved, itemsModified });
  });
});

describe('instructions', () => {
  test('are no items, kept or dropped', () => {
    const items = [system('Be brief.'), ...turns(2)];

    expect(recordOf(items, [items[0], ...items.slice(-1)])).toMatchObject({ itemsBefore: 4, itemsAfter: 1 });
    expect(recordOf(items, items.slice(-1))).toMatchObject({ itemsBefore: 4, itemsRemoved: 3 });
  });

  test('are no summary where they were only rewritten', () => {
    const items = [system('Today is Monday.'), ...turns(2)];
    const record = recordOf(items, [system('Today is Tuesday.'), ...items.slice(-1)]);

    expect(record).toMatchObject({ itemsAfter: 1, strategy: 'truncate' });
    expect(record?.part).not.toHaveProperty('content');
  });

  test('are no summary where they were rewritten beside a new message', () => {
    const items = [system('Today is Monday.'), ...turns(2)];
    const after = [system('Today is Tuesday.'), user('They asked.'), ...items.slice(-1)];

    expect(recordOf(items, after, { strategy: 'summarize' })).toMatchObject({
      itemsAfter: 2,
      part: { content: 'They asked.' },
    });
  });

  test('count where they carry the summary', () => {
    const items = [system('Be brief.'), ...turns(2)];
    const expected = { itemsAfter: 1, tokensAfter: 2, strategy: 'summarize' };

    expect(recordOf(items, [items[0], system('They asked.')], { summarizerType: 'Own' })).toMatchObject({
      ...expected,
      part: { content: 'They asked.' },
    });
    expect(recordOf(items, [system('Be brief. They asked.')], { summarizerType: 'Own' })).toMatchObject({
      ...expected,
      part: { content: ' They asked.' },
    });
  });
});

test('an encrypted summary is sized by the summariser’s output, or not at all', () => {
  const { compaction, records } = instrument({ countTokens: countWords });
  const compact = (conversationId: string, items: object[], summary: object, outputTokens?: number) =>
    compaction.traceCompaction(
      { items, conversationId },
      (step) => step.setSummarizerUsage({ outputTokens }) ?? [summary],
    );
  const conversationId = newId();
  const first = compact(conversationId, turns(2), encrypted('gAAAA one'), 120);
  compact(conversationId, [...first, user('one more')], encrypted('gAAAA two', 'cmp_2'));
  compact(newId(), [encrypted('gAAAA unseen')], encrypted('gAAAA three', 'cmp_3'), 30);

  expect(records.map((record) => [record.tokensBefore, record.tokensAfter])).toEqual([
    [8, 120],
    [122, undefined],
    [undefined, 30],
  ]);
  expect(records[0]?.part).toMatchObject({ id: 'cmp_1' });
  expect(records[0]?.part).not.toHaveProperty('content');
});

test.each([[() => Number.NaN], [() => -1], [() => '3'], [() => Promise.resolve(3)]])(
  'a tokenizer that gives no count is replaced by the estimate (%#)',
  (countTokens) => {
    const { compaction, records } = instrument({ countTokens: countTokens as never });
    compaction.traceCompaction({ items: turns(2) }, () => []);

    expect(records).toMatchObject([{ tokensSource: 'estimate', tokensBefore: expect.any(Number) }]);
  },
);
