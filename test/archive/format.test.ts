import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scaled } from '../faults/scale.js';
import { entryOf, scratch } from './support.js';

// Users have such files on disk. Never change the sample: a new version gets one of its own.
const REF = 'c42bc160edcaa443-79ccc23ea615320a44e0629da672f558/f9ec1f62391b310ccad32458b32a2896';
const SCOPE = { conversationId: 'trip-to-lisbon', userId: 'ada', appName: 'travel' };
const ENTRY = {
  compactionId: '5f0c6f0e-8a53-4c57-9d0b-2f6d1c7e4a11',
  ...SCOPE,
  archivedAt: 1767225600.25,
  truncated: true,
  items: [
    {
      fate: 'removed',
      type: 'user_message',
      item: { role: 'user', content: 'Find a café near the hotel ☕\nNo stairs, please.' },
    },
    {
      fate: 'modified',
      type: 'tool_result',
      item: { type: 'function_call_output', call_id: 'call_1', output: '{"booking":"QX-4417"}' },
    },
    { fate: 'removed', type: 'assistant_message', item: { role: 'assistant', content: 'Half an emoji: \ud83d' } },
    { fate: 'removed', type: 'tool_result', item: 'The first words of a long page', truncated: true },
  ],
};

function sample(edit: (text: string) => string | Buffer = (text) => text) {
  const errors: Error[] = [];
  const { dir, archive, pathOf } = scratch({ onUnreadable: (error) => void errors.push(error) });
  cpSync(new URL('version-1', import.meta.url), dir, { recursive: true });
  const path = pathOf(REF);
  writeFileSync(path, edit(readFileSync(path, 'utf8')));
  return { archive, path, errors };
}

test.each<[string, (text: string) => string]>([
  ['as it was written', (text) => text],
  ['with a byte order mark', (text) => `\ufeff${text}`],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['with no final newline', (text) => text.trimEnd()],
  ['with blank lines', (text) => `\n${text.replaceAll('\n', '\n \n')}`],
])('version 1 opens whole %s', async (_, edit) => {
  const { archive } = sample(edit);

  expect(await archive.read(REF)).toStrictEqual(ENTRY);
  expect(await archive.search('qx-4417', { ...SCOPE, exact: true })).toMatchObject([{ ref: REF, ...ENTRY.items[1] }]);
});

test.each<[string, (text: string) => string | Buffer]>([
  ['format version 3 and this release reads 2: upgrade', (text) => text.replace('"version":1', '"version":3')],
  ['it is empty', () => ''],
  ['does not begin with a header', () => '{"resourceSpans":[]}'],
  ['a field of its header', (text) => text.replace('"ada"', '7')],
  ['line 5 is not one whole JSON value', (text) => text.slice(0, -30)],
  ['line 2 is not one whole JSON value in UTF-8', (text) => Buffer.from(text, 'latin1')],
  ['line 3 is not an archived item', (text) => text.replace('modified', 'kept')],
  ['it has 2 of 4 items', (text) => text.split('\n').slice(0, 3).join('\n')],
])('a file is named, with the cause: %s', async (cause, edit) => {
  const { archive, path, errors } = sample(edit);
  const error = await archive.read(REF).catch((error) => error);

  expect(error.message).toContain(path);
  expect(error.message).toContain(cause);
  expect(await archive.search('café')).toEqual([]);
  expect(errors.map(({ message }) => message)).toEqual([error.message]);
});

test('any JSON comes back as it went in', async () => {
  const { archive } = scratch();
  const codeUnits = fc.array(fc.oneof(fc.nat(0xffff), fc.constantFrom(10, 13, 0x2028, 0xfeff, 0xd800, 0xdc00)));
  const item = fc.oneof(
    fc.jsonValue(),
    codeUnits.map((codes) => String.fromCharCode(...codes)),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(item), async (items) => {
      const entry = entryOf(items);
      expect(JSON.stringify((await archive.read(await archive.write(entry)))?.items)).toBe(JSON.stringify(entry.items));
    }),
    { seed: 1, numRuns: scaled(60) },
  );
});

test('a mangled file is either read with all its items, or named', async () => {
  const { archive, path, errors } = sample();
  const clean = readFileSync(path);
  await archive.write(entryOf(['the healthy one']));
  const inserted = fc.oneof(
    fc.uint8Array({ maxLength: 3 }),
    fc.json().map((json) => Buffer.from(`\n${json}\n`)),
  );
  const splice = fc.tuple(fc.nat(clean.length), fc.oneof(fc.nat(2), fc.nat(300)), inserted);
  const outcomes = new Set<boolean>();
  await fc.assert(
    fc.asyncProperty(fc.array(splice, { minLength: 1, maxLength: 3 }), async (splices) => {
      writeFileSync(
        path,
        splices.reduce(
          (bytes, [at, cut, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]),
          clean,
        ),
      );
      errors.length = 0;
      const read = await archive.read(REF).catch((error) => error);
      const isRefused = read instanceof Error;
      outcomes.add(isRefused);

      if (isRefused) expect(read.message).toContain(`${path}: it `);
      else expect(read.items).toHaveLength(4);
      expect(await archive.search('healthy')).toHaveLength(1);
      expect(errors).toHaveLength(isRefused ? 1 : 0);
    }),
    { seed: 1, numRuns: scaled(400) },
  );
  expect(outcomes.size).toBe(2);
});
