import { expect, test } from 'vitest';
import { claimOfLoss } from '../../src/engine/store/claims.js';

const KINDS = { s: 'summary', q: 'user', a: 'reply' } as const;
const partsOf = (names: string) =>
  names.split(' ').map((name) => ({ kind: KINDS[name[0]], hash: Number(name.slice(1)) }));
const claim = (names: string, ...lost: number[]) => claimOfLoss('trip', partsOf(names), lost);

test('rivals make the same claim, whether or not they take the summary for lost, and whatever they answered', () => {
  expect(claim('q1 q2 a3 q4 a5 q6 a8', 1, 2)).toBe(claim('s1 q2 a3 q4 a5 q6 a7', 0, 1, 2));
});

test('so do one that announces a cut before its request, and one that infers it', () => {
  expect(claim('q1 a2 q3 a4 q5', 0, 1)).toBe(claim('q1 a2 q3 a4', 0, 1));
});

test('a later cut makes another, even at a stock reply or in a history that was not stored', () => {
  const claims = [
    claim('q1 a9 q2 a9 q3 a9', 0, 1),
    claim('q2 a9 q3 a9 q4 a9', 0, 1),
    claim('q1 a9 q2 a9 q3 a9 q4 a9', 0, 1),
  ];
  expect(new Set(claims).size).toBe(3);
});
