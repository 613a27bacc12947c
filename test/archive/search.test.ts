import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folded, sieveFor } from '../../src/node/archive/words.js';
import { call, result, user } from '../core/messages.js';
import { entryOf, scratch } from './support.js';

const image = { image_url: `data:image/png;base64,${'Ab1/fare'.repeat(200)}` };

test.each([
  ['NON-refundable   fare', user('a non-refundable\n\tFare'), true],
  ['say "hi" c:\\new', user('say "hi" C:\\new'), true],
  ['strasse οδος', user('Straße ΟΔΟΣΑ'), true],
  ['café "one" two', result('1', '{"note":"caf\\u00e9 \\"one\\"\\ntwo"}'), true],
  ['one two', result('1', JSON.stringify({ body: JSON.stringify(['one\ntwo']) })), true],
  ['one two', result('1', 'Got {"note":"one\\ntwo'), true],
  ['onetwo', result('1', JSON.stringify({ body: JSON.stringify(['one\r\n\f\vtwo']) })), true],
  ['iki', user('i\u0307ki'), true],
  ['lisbon', call('1', 'search', { city: 'Lisbon' }), true],
  ['4417', { response: { booking: 4417 } }, true],
  ['19.50', result('1', '{"price":19.50}'), true],
  ['$19.50', result('1', '{"price":"$19.50"}'), true],
  ['12345678901234567891', result('1', '{"id":12345678901234567891}'), true],
  ['"seat": "12A"', result('1', '{"seat":"12A"}'), true],
  ['suite', { response: { type: 'suite' } }, true],
  ['(a+', user('so (a+b)'), true],
  ['needle', user(`${' '.repeat(65_533)}needle`), true],
  ['city', call('1', 'search', { city: 'Lisbon' }), true],
  ['waiverCode', result('1', '{"waiverCode":"FLX-7Q4"}'), true],
  ['waiverCode', { parts: [{ functionResponse: { response: { fares: [{ waiverCode: null }] } } }] }, true],
  ['waiverCode', { content: [{ type: 'tool_use', input: { waiverCode: 1 } }] }, true],
  ['waiverCode', { tool_calls: [{ args: { waiverCode: 1 } }] }, true],
  ['waiverCode', { output: { type: 'json', value: { waiverCode: 1 } } }, true],
  ['a.c', user('abc'), false],
  ['content', user('hello'), false],
  ['user', user('hello'), false],
  ['call_id', call('1', 'search', { city: 'Lisbon' }), false],
  ['value', { output: { type: 'json', value: { code: 'FLX' } } }, false],
  ['text', { output: { type: 'text', text: 'FLX' } }, false],
  ['0', result('x', '["FLX"]'), false],
  ['ntwo', result('1', JSON.stringify({ note: 'one\ntwo' })), false],
  ['fare', image, false],
  [' ', user('a b'), false],
])('looking for %j (case %#)', async (text, item, isFound) => {
  const { archive } = scratch();
  await archive.write(entryOf([item]));

  expect((await archive.search(text)).map((hit) => hit.item)).toEqual(isFound ? [item] : []);
});

test('no character that folds into ASCII is ruled out before it is folded', () => {
  const ruledOut = [];
  for (let code = 0x80; code < 0x20000; code++) {
    const text = `a${String.fromCodePoint(code)}b`;
    const needle = folded(text);
    if (!sieveFor(needle)(JSON.stringify(text))) ruledOut.push(code);
  }
  expect(ruledOut).toEqual([]);
});

test('hits name their compaction, newest first, within the scope and the limit', async () => {
  const { archive } = scratch();
  const ref = await archive.write(
    entryOf(['fact 1', 'other'], { compactionId: 'newest', archivedAt: 9, userId: 'ada' }),
  );
  await archive.write(entryOf(['fact 2', 'fact 3'], { archivedAt: 1 }));
  await archive.write(entryOf(['fact 4'], { archivedAt: 5, userId: 'ada', conversationId: 'other', appName: 'app' }));
  const found = async (where: object) =>
    (await archive.search('fact', where)).map((hit) => String(hit.item).at(-1)).join('');

  expect(await archive.search('fact', { limit: 1 })).toEqual([
    {
      ref,
      compactionId: 'newest',
      archivedAt: 9,
      conversationId: 'chat',
      userId: 'ada',
      fate: 'removed',
      type: 'other',
      item: 'fact 1',
    },
  ]);
  expect(await found({})).toBe('1423');
  expect(await found({ limit: 3 })).toBe('142');
  expect(await found({ limit: 0 })).toBe('');
  expect(await found({ conversationId: 'chat' })).toBe('123');
  expect(await found({ conversationId: 'chat', exact: true })).toBe('23');
  expect(await found({ userId: 'ada' })).toBe('14');
  expect(await found({ appName: 'app' })).toBe('4');
  await expect(found({ limit: -1 })).rejects.toThrow('limit');
});

test('a damaged file hides no other and is warned of, but another conversation’s search never opens it', async () => {
  const { archive, pathOf } = scratch();
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await archive.write(entryOf(['fact']));
  const damaged = pathOf(await archive.write(entryOf(['fact'], { conversationId: 'other' })));
  writeFileSync(damaged, 'oops');

  expect(await archive.search('fact', { conversationId: 'chat' })).toHaveLength(1);
  expect(warn).not.toHaveBeenCalled();
  expect(await archive.search('fact')).toHaveLength(1);
  expect(warn.mock.calls).toEqual([[expect.stringContaining(damaged), expect.anything()]]);
});

test('an item nested 20,000 deep is searched', async () => {
  const { archive } = scratch();
  await archive.write(entryOf([`${'['.repeat(20_000)}"one\\ntwo"${']'.repeat(20_000)}`]));

  expect(await archive.search('one two')).toHaveLength(1);
});
