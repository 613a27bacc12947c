// The texts that accuracy is reported on. The estimator was fitted on others.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { chat, written } from './written.js';

export interface Sample {
  kind: string;
  /** Each is estimated separately, like the parts of a history. */
  parts: string[];
}

export const trueTokens = (text: string): number => countTokens(text, { disallowedSpecial: new Set() });

/** The signed relative error of the parts' total. */
export function errorOf(parts: string[], estimate: (text: string) => number): number {
  const total = (count: (text: string) => number): number => parts.reduce((sum, part) => sum + count(part), 0);
  return total(estimate) / total(trueTokens) - 1;
}

const installed = (path: string): string =>
  readFileSync(new URL(`../../node_modules/${path}`, import.meta.url), 'utf8').slice(0, 60_000);

/** Without its markup, which would otherwise outweigh the language. */
const biomeReadme = (language: string): string =>
  installed(`@biomejs/biome/README.${language}.md`)
    .replace(/```[\s\S]*?```|<[^>]*>|\(http[^)]*\)|^\s*\[.*\]: .*$/gm, '')
    .replace(/\n\s+/g, '\n');

const digest = (i: number, encoding: 'hex' | 'base64' = 'hex'): string =>
  createHash('sha256').update(String(i)).digest(encoding);
const number = (i: number, below: number): number => Number.parseInt(digest(i).slice(0, 8), 16) % below;
const uuid = (i: number): string => digest(i).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
const time = (i: number): string => new Date(1_750_000_000_000 + number(i, 1e9)).toISOString();
const rows = <T>(row: (i: number) => T): T[] => Array.from({ length: 100 }, (_, i) => row(i));
const one = (kind: string, text: string): Sample => ({ kind, parts: [text] });
const json = (kind: string, value: unknown): Sample[] => [
  one(`JSON, ${kind}, compact`, JSON.stringify(value)),
  one(`JSON, ${kind}, pretty`, JSON.stringify(value, null, 2)),
];
const prose = (...kinds: (keyof typeof written)[]): Sample[] => kinds.map((kind) => one(kind, written[kind]));

const flights = rows((i) => ({
  flight: `LH${number(i, 9000)}`,
  destination: ['Lisbon', 'New York', 'Singapore'][i % 3],
  departs_at: time(i),
  fare: { amount: number(i, 90_000) / 100, currency: 'EUR', refundable: i % 2 === 0 },
}));
const log = rows(
  (i) =>
    `${time(i)} ${i % 7 ? 'INFO' : 'WARN'} [http] GET /api/orders/${number(i, 1e6)} from 10.0.${i}.${number(i, 255)} status=200 took=${number(i, 900)}ms`,
);

/** The kinds for which 20% is promised. */
export const promised: Sample[] = [
  ...prose('English'),
  one('English, Markdown', installed('openai/README.md')),
  one('English, licence', installed('openai/LICENSE')),
  ...json('manifest', JSON.parse(installed('vitest/package.json'))),
  ...json('records', flights),
  ...json(
    'numbers',
    rows((i) => [i, number(i, 1000), number(i, 1e7) / 1e4]),
  ),
  ...json('UUIDs', rows(uuid)),
  ...json(
    'hashes',
    rows((i) => ({ sha256: digest(i), integrity: digest(i, 'base64') })),
  ),
  one('TypeScript, openai', installed('openai/src/core/streaming.ts')),
  one('TypeScript, zod', installed('zod/src/v4/core/schemas.ts')),
  one('Python', installed('gpt-tokenizer/src/codegen/generateUnicodeProperties.py')),
  ...prose('Chinese, simplified', 'Chinese, traditional', 'Japanese', 'Korean'),
  ...prose('Chinese, business', 'Chinese, traditional, business', 'Japanese, business', 'Chinese, story'),
  ...prose('Chinese and Japanese, business', 'Chinese and Japanese, minutes'),
  one('Chinese, simplified, README', biomeReadme('zh-CN')),
  one('Chinese, traditional, README', biomeReadme('zh-TW')),
  one('Japanese, README', biomeReadme('ja')),
  one('Korean, README', biomeReadme('kr')),
];

export const bestEffort: Sample[] = [
  ...prose('Russian', 'Arabic', 'Hindi', 'German', 'Spanish', 'Finnish', 'Indonesian', 'emoji'),
  one('Russian, README', biomeReadme('ru')),
  one('Hindi, README', biomeReadme('hi')),
  one('French, README', biomeReadme('fr')),
  one('Polish, README', biomeReadme('pl')),
  one('logs', log.join('\n')),
  { kind: 'short chat messages', parts: chat },
];
