import vocabulary from 'gpt-tokenizer/bpeRanks/o200k_base';
import { expect, test } from 'vitest';
import { SINGLE_TOKEN_HAN, WORD_FORMING_HAN } from '../../src/engine/tokens/han.js';

test('the lists of Han characters are those of the vocabulary', () => {
  const tokens = vocabulary.flatMap((token) => (typeof token === 'string' ? [token.trim()] : []));
  const pairs = new Map<string, number>();
  for (const character of tokens.filter((token) => /^[\u4e00-\u9fff]{2}$/.test(token)).join(''))
    pairs.set(character, (pairs.get(character) ?? 0) + 1);
  const wordForming = [...pairs].filter(([, count]) => count >= 3).map(([character]) => character);
  const single = tokens.filter((token) => /^[\u4e00-\u9fff]$/.test(token) && !wordForming.includes(token));

  expect(WORD_FORMING_HAN).toBe(wordForming.sort().join(''));
  expect(SINGLE_TOKEN_HAN).toBe([...new Set(single)].sort().join(''));
});
