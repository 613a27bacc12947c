import { expect, test } from 'vitest';
import { runOpenAIAgent } from '../../../examples/two-sdks/openai-agents.js';
import { exported, instrument } from '../../support/telemetry.js';

test('the demo’s agent compacts, and then stalls', async () => {
  const { compaction } = instrument();
  await runOpenAIAgent((module) => compaction.manuallyInstrument(module));

  expect(exported.compactions()).toMatchObject([
    { 'gen_ai.conversation.id': 'trip-lisbon-openai', effect: 'write', items_before: 16, 'removed.tool_result': 4 },
    { skip_reason: 'history_not_covered' },
  ]);
});
