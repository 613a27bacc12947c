// No test can store enough entries to reach this through `prune`.
import { expect, test } from 'vitest';
import { SizeLimit } from '../../src/node/archive/size-limit.js';

test('of 60,000 entries in any order, the newest that fit stay, to within seconds', () => {
  const count = 60_000;
  const entries = Array.from({ length: count }, (_, index) => (index * 7919) % count).map((second) => ({
    path: String(second),
    size: 10,
    writtenAt: 1.7e12 + second * 1000,
  }));
  const limit = new SizeLimit(200_000);
  for (const entry of entries) limit.count(entry);
  const isOver = limit.excess();
  const left = entries.filter((entry) => !isOver?.(entry)).map(({ path }) => Number(path));

  expect(left).toHaveLength(20_000);
  expect(Math.min(...left)).toBeGreaterThan(40_000 - 5);
});
