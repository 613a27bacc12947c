import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { estimateTokens } from '../../src/engine/tokens/estimate.js';
import { bestEffort, errorOf, promised } from './corpus.js';
import { written } from './written.js';

describe('against o200k_base', () => {
  it.each(promised)('is within 20% on $kind', ({ parts }) => {
    expect(Math.abs(errorOf(parts, estimateTokens))).toBeLessThanOrEqual(0.2);
  });

  it.each(bestEffort)('is within 30% on $kind', ({ parts }) => {
    expect(Math.abs(errorOf(parts, estimateTokens))).toBeLessThanOrEqual(0.3);
  });

  it.each(promised)('is within 20% on a history of short parts of $kind', ({ parts }) => {
    const pieces = parts.flatMap((part) => part.match(/[\s\S]{1,500}/g));
    expect(Math.abs(errorOf(pieces, estimateTokens))).toBeLessThanOrEqual(0.2);
  });
});

describe('any string', () => {
  it('is 0 when empty', () => {
    expect(estimateTokens('')).toBe(0);
  });

  it.each([' ', '\n', '\0', '\ud83d', '\udc00'])('is at least 1 for %j', (text) => {
    expect(estimateTokens(text)).toBeGreaterThanOrEqual(1);
  });

  it('gives the same positive integer each time, lone surrogates included', () => {
    const unit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code));
    const texts = fc.string({ unit, minLength: 1, maxLength: 2000, size: 'max' });
    fc.assert(
      fc.property(texts, (text) => {
        const tokens = estimateTokens(text);
        expect(Number.isInteger(tokens)).toBe(true);
        expect(tokens).toBeGreaterThanOrEqual(1);
        expect(estimateTokens(text)).toBe(tokens);
      }),
      { seed: 1 },
    );
  });
});

describe('sampling', () => {
  const cheap = written.English;
  const dear = written['Chinese, simplified'];
  const fill = (text, length) => ''.padEnd(length, text);
  const deviation = (text, expected) => Math.abs(estimateTokens(text) / expected - 1);

  it('weighs the end of a text like its start', () => {
    const [head, tail] = [fill(cheap, 900_000), fill(dear, 100_000)];
    expect(deviation(head + tail, estimateTokens(head) + estimateTokens(tail))).toBeLessThan(0.05);
  });

  it.each([64, 128, 256, 1000])('does not alias with a period of %i characters', (period) => {
    const row = fill(cheap, period / 2) + fill(dear, period / 2);
    const perRow = row.match(/.{1,250}/g).reduce((sum, piece) => sum + estimateTokens(piece), 0);
    for (const count of [512, 1024, 5120]) expect(deviation(row.repeat(count), perRow * count)).toBeLessThan(0.1);
  });

  it('reads a bounded part of 100 MB', () => {
    const text = fill(cheap, 100_000_000);
    const charCodeAt = vi.spyOn(String.prototype, 'charCodeAt');
    const tokens = estimateTokens(text);
    const reads = charCodeAt.mock.calls.length;
    charCodeAt.mockRestore();
    expect(reads).toBeGreaterThan(0);
    expect(reads).toBeLessThan(10_000);
    expect(Math.abs(tokens / (estimateTokens(fill(cheap, 10_000)) * 10_000) - 1)).toBeLessThan(0.1);
  });
});
