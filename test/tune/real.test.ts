import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from '../cli/run-cli.js';

const REFERENCE = process.env.OTEL_COMPACTION_REFERENCE ?? '';
const PRICE = { input: 5, output: 25, read: 0.5, written: 6.25 };

/** Straight from the file's rows, at one price. */
function billOf(file) {
  const usages = new Map();
  for (const [at, line] of readFileSync(file, 'utf8').trim().split('\n').entries()) {
    const { role, id = at, usage } = JSON.parse(line).message ?? {};
    if (role === 'assistant') usages.set(id, usage);
  }
  const costOf = (usage) =>
    (usage.input_tokens ?? usage.input) * PRICE.input +
    (usage.output_tokens ?? usage.output) * PRICE.output +
    (usage.cache_read_input_tokens ?? usage.cacheRead ?? 0) * PRICE.read +
    (usage.cache_creation_input_tokens ?? usage.cacheWrite ?? 0) * PRICE.written;
  return [...usages.values()].reduce((sum, usage) => sum + costOf(usage), 0) / 1e6;
}

test
  .skipIf(!REFERENCE)
  .each([
    'sessions/claude-code-cleared-results',
    'sessions/claude-code-short-summary',
    'sessions/claude-code-three-summaries',
    'sessions/codex',
    'transcripts/claude-code-1',
    'transcripts/claude-code-2',
    'transcripts/pi',
  ])('the replay of %s is within 10%% of its own usage', async (name) => {
  const [cwd, file] = [scratchFolder(), join(REFERENCE, `${name}.jsonl`)];
  await runCli(['import', file], { cwd });
  const { stdout } = await runCli(['tune', '--json', '--price', Object.values(PRICE).join()], { cwd });
  const { actual, replayed } = JSON.parse(stdout);

  console.log(name, replayed.cost / actual.cost - 1, (replayed.cost - replayed.estimatedCost) / actual.cost - 1);
  if (!name.endsWith('codex')) expect(actual.cost).toBeCloseTo(billOf(file), 6);
  expect(Math.abs(replayed.cost / actual.cost - 1)).toBeLessThan(0.1);
});
