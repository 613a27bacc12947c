import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runCli } from './run-cli.js';

// Written by `record` of version 0.1.0. Never write it again: users keep such files.
const RECORDING = fileURLToPath(new URL('recording-0.1', import.meta.url));

test('a recording of version 0.1.0 opens whole', async () => {
  const [report, check] = await Promise.all([runCli(['report', RECORDING, '--json']), runCli(['check', RECORDING])]);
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
