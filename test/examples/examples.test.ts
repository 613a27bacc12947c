import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { traceLostFact } from '../../examples/two-sdks/lost-fact.js';
import { runExample } from './run-example.js';

test('two SDKs print a write beside a view, and follow a lost fact', async () => {
  mkdirSync('.compaction/two-sdks', { recursive: true });
  writeFileSync('.compaction/two-sdks/stale', '');
  const output = await runExample('two-sdks/main.ts');

  expect(output).toMatch(/^framework +openai_agents +google_adk$/m);
  expect(output).toMatch(/^effect +write +view$/m);
  expect(output).toMatch(/^items_removed +\d+ +\d+$/m);
  expect(output).toMatch(
    /Compaction (\S+) took.*\n.*unsummarized_content.*\n.*get_fare_rules.*\n.*compaction \1\.\n.*FLX-7Q4/,
  );
  expect(existsSync('.compaction/two-sdks/stale')).toBe(false);
});

test('following it fails if a step did not happen', async () => {
  await expect(traceLostFact({ spans: [], events: [] })).rejects.toThrow('the agent repeats a tool call');
});

test('the history tool runs on both SDKs from the command line', async () => {
  expect(await runExample('history-tool/main.ts')).toMatch(/^OpenAI Agents found .*4711.*\n\nADK found .*4711/);
});

test('a loop of one’s own reports its compaction', async () => {
  expect(await runExample('own-loop/minimal.ts')).toBe('Forgot 8 of 13 items\n');
});

test('each loop in own-loop runs from the command line', async () => {
  const output = await runExample('own-loop/main.ts');

  for (const mode of ['reset', 'tiered', 'tool', 'lazy', 'eager', 'background'])
    expect(output).toMatch(new RegExp(`^${mode}: summarize, \\d+ to \\d+ items, \\d+ to \\d+ tokens$`, 'm'));
});
