// Prints the token estimate's error against o200k_base, and its speed: npx tsx scripts/token-accuracy.ts
import { estimateTokenCount } from 'tokenx';
import { estimateTokens } from '../src/engine/tokens/estimate.js';
import { bestEffort, errorOf, promised, trueTokens } from '../test/tokens/corpus.js';

const percent = (error: number): string => `${error < 0 ? '-' : '+'}${Math.abs(error * 100).toFixed(0)}%`;
const kilobytes = (text: string): string[] => text.match(/[\s\S]{1000}/g) ?? [];

console.log('| text | tokens | error | worst 1,000-character piece | tokenx |\n|---|--:|--:|--:|--:|');
for (const { kind, parts } of [...promised, ...bestEffort]) {
  const [worst] = parts
    .flatMap(kilobytes)
    .map((piece) => errorOf([piece], estimateTokens))
    .sort((a, b) => Math.abs(b) - Math.abs(a));
  const cells = [
    kind,
    parts.reduce((sum, part) => sum + trueTokens(part), 0),
    percent(errorOf(parts, estimateTokens)),
    worst === undefined ? '' : percent(worst),
    percent(errorOf(parts, estimateTokenCount)),
  ];
  console.log(`| ${cells.join(' | ')} |`);
}

const pieces = promised.flatMap(({ parts }) => parts.flatMap(kilobytes));
const errors = pieces.map((piece) => Math.abs(errorOf([piece], estimateTokens)));
console.log(`\n${errors.filter((error) => error <= 0.2).length} of ${pieces.length} promised pieces are within 20%.`);

function time(label: string, run: () => unknown): void {
  let best = Number.POSITIVE_INFINITY;
  for (let i = 0; i < 30; i++) {
    const start = performance.now();
    run();
    best = Math.min(best, performance.now() - start);
  }
  console.log(`| ${label} | ${best.toFixed(2)} |`);
}

// Parsed, so that the strings are laid out in memory as a provider's reply would be.
const history: string[] = JSON.parse(JSON.stringify(Array.from({ length: 1000 }, (_, i) => pieces[i % pieces.length])));
const huge = history.join('').repeat(100);
console.log('\n| best of 30 | ms |\n|---|--:|');
time('1,000 texts of 1 KB: estimateTokens', () => history.map((text) => estimateTokens(text)));
time('1,000 texts of 1 KB: JSON.stringify', () => JSON.stringify(history));
time('1,000 texts of 1 KB: tokenx', () => history.map((text) => estimateTokenCount(text)));
time('one text of 100 MB: estimateTokens', () => estimateTokens(huge));
