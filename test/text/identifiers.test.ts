import { expect, it } from 'vitest';
import { identifierHash, identifiersIn, identifiersMissingFrom } from '../../src/engine/text/identifiers.js';
import { readItems } from '../../src/formats/history.js';
import { asPassages } from '../../src/model/item.js';

const isHeld = (identifier, ...texts) =>
  identifiersMissingFrom(asPassages(readItems(texts)), [identifierHash(identifier)]).size === 0;

const IDENTIFIERS = `ORD-48213 INV-204 X7K9QP BA2490 84120377 112-4471902-5530218 cus_N4f8Tq2 9fceb02 10.2.0.14
  3f2b8c1e-7d4a-4e9b-a1c2-5b6d7e8f9a0b dana.ruiz+bills@example.org https://example.org/a/b?id=7&x=y
  /var/log/depot ~/notes ./run.sh src/fares/zones.ts timetable.csv DE89370400440532013000`.split(/\s+/);

it.each(IDENTIFIERS)('finds %s in prose, in Markdown, in Chinese and in JSON', (identifier) => {
  const texts = [`It is ${identifier}.`, `(\`${identifier}\`), then`, `**${identifier}**`, `编号是${identifier}。`];
  const json = JSON.stringify({ note: `see\n${identifier}\n"now"` });
  for (const text of [...texts, json, JSON.stringify(json), json.replaceAll('/', '\\/')]) {
    expect(identifiersIn(text)).toEqual([identifier]);
    expect(isHeld(identifier, text)).toBe(true);
  }
});

it('passes over words, small numbers, dates, prices and code', () => {
  const text = `and/or well-known e.g. 42 2024 12345 1000000 3.14159 1,250,000 $1299.99 USD1200 2025-03-14 14/03/2025
    2025-03-14T09:30:00Z 10:45 1990s 1500ms 2020-2024 v1.22.3 base64 sha256 Int32Array utf-8 Node.js this.state.value
    console.log #f0c674 km/h 24-hour defaced`;
  expect(identifiersIn(text)).toEqual([]);
});

it('finds a short number after a number sign, and a Windows path', () => {
  expect(identifiersIn('order #48213, ticket #4471')).toEqual(['48213', '4471']);
  expect(identifiersIn('booking #X7K9QP')).toEqual(['X7K9QP']);
  expect(isHeld('4471', 'Ticket 4471 is open.')).toBe(true);
  const path = String.raw`C:\temp\new\report.txt`;
  for (const text of [path, JSON.stringify({ path })]) expect(identifiersIn(text)).toEqual(['/temp/new/report.txt']);
});

it('gives a bounded number, and gets through long runs of anything', () => {
  expect(identifiersIn(Array.from({ length: 500 }, (_, at) => `ORD-${1000 + at}`).join(' '))).toHaveLength(64);
  for (const unit of ['a', '\\', '1.', 'a/', 'a@', '-', 'a://'])
    expect(identifiersIn(unit.repeat(200_000))).toEqual([]);
});

it('tells which are still held', () => {
  const given = ['/home/dev/depot/src/fares.ts', 'zones.ts', 'ORD-48213', 'ORD-4821', 'lib/other/fares.ts'];
  const texts = ['Edited `src/fares.ts:12` and lib/zones.ts.', 'See https://example.org/orders?id=ord-48213'];
  expect(given.filter((identifier) => isHeld(identifier, ...texts))).toEqual(given.slice(0, 3));
});

it("a shell's devices are no identifiers, and a disk is one", () => {
  expect(identifiersIn('dd if=/dev/zero of=/dev/sda1 2>/dev/null')).toEqual(['/dev/sda1']);
});
