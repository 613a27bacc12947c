import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runCli } from './run-cli.js';

// Written by `record` of each version. Never write them again: users keep such files.
const recordingOf = (version: string) => fileURLToPath(new URL(`recording-${version}`, import.meta.url));
const readBoth = (folder: string) => Promise.all([runCli(['report', folder, '--json']), runCli(['check', folder])]);

test('a recording of version 0.1.0 opens whole', async () => {
  const [report, check] = await readBoth(recordingOf('0.1'));
  const { input, overall, findings, conversations } = JSON.parse(report.stdout);
  expect(input).toEqual({ files: 1, spans: 3, skippedLines: 0 });
  expect(overall).toMatchObject({ applied: 1, skipped: 1, failed: 1, decisions: { total: 4 }, compactedCalls: 1 });
  expect(findings.map(({ name }) => name)).toEqual(['pinned_text_lost', 'repeated_tool_call', 'RangeError']);
  expect(conversations.map(({ id }) => id)).toEqual(['trip', 'hotel']);
  expect(conversations[0].series.map(({ tokens }) => tokens)).toEqual([8100, 8849, 10, 40]);
  expect(conversations[0].compactions).toMatchObject([
    {
      removed: { user_message: 1, assistant_message: 1, tool_call: 1, tool_result: 1 },
      summarizer: { model: 'claude-sonnet-4-5', inputTokens: 8100, outputTokens: 20, cacheReadTokens: 8000 },
      misses: [{ tool: 'rules', count: 1 }],
      payoff: { summarizerCost: expect.closeTo(0.003, 9), breakEvenCalls: 2 },
    },
  ]);
  expect(check.code).toBe(0);
  expect(check.stdout).toMatch(/15 metric points.*3 events.*3 compaction spans/s);
});

test('a recording of version 0.2.0 opens whole', async () => {
  const [report, check] = await readBoth(recordingOf('0.2'));
  const { input, overall } = JSON.parse(report.stdout);
  expect(input).toEqual({ files: 1, spans: 2, skippedLines: 0 });
  expect(overall).toMatchObject({ inferred: 2, itemsRemoved: 17, modelCalls: 13, compactedCalls: 6, warnings: 0 });
  expect(overall).toMatchObject({ identifiers: { removed: 3, lost: 2 }, payoff: { verdicts: { paid: 2 } } });
  expect(check.code).toBe(0);
});
