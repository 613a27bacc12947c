import { expect, test } from 'vitest';
import { runExample } from './run-example.js';

// The matrix runs the recipes under `record`, and compares their spans with what the model received.
test.each([
  ['plain-loop', 'truncate: forgot 2 of 7 items\n'.repeat(2)],
  // The second summary also replaces the first.
  ['langgraph', 'summarize: forgot 6 of 9 items\nsummarize: forgot 7 of 10 items\n'],
])('the %s recipe runs against a scripted model, and forgets twice', async (recipe, output) => {
  expect(await runExample('recipes/main.ts', recipe)).toBe(output);
});

test('the agent SDK recipe has its compaction announced, with the trigger', async () => {
  expect(await runExample('recipes/main.ts', 'agent-sdk')).toBe('summarize: forgot 6 of 6 items (trigger: custom)\n');
});
