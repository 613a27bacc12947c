import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findAll } from '../../src/analysis/harm/find-all.js';
import { isWholeAt } from '../../src/analysis/harm/words.js';

const text = (maxLength: number) => fc.string({ unit: fc.constantFrom('-', '.', '語'), maxLength, size: 'max' });

test('one pass finds what a search for each needle finds', () => {
  fc.assert(
    fc.property(text(300), fc.array(fc.tuple(fc.nat(200), fc.nat(120), text(2))), (haystack, cuts) => {
      const needles = cuts.map(([start, length, tail]) => haystack.slice(start, start + length) + tail);

      expect(findAll(needles, haystack)).toEqual(new Set(needles.filter((needle) => haystack.includes(needle))));
    }),
    { seed: 20261231, numRuns: 500 },
  );
});

test('among very many short needles, it finds those that stand as whole words', () => {
  const needles = Array.from({ length: 1000 }, (_, number) => String(number));
  expect([...findAll(needles, '7, 5000 and 42 or 999', isWholeAt)].sort()).toEqual(['42', '7', '999']);
});
