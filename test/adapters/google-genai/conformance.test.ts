import { CompactionInstrumentation } from '../../../src/node/index.js';
import { conformanceSuite } from '../../conformance/suite.js';
import { connect, MAJORS, turn } from './harness.js';

// Live has no id of its own. Naming a conversation turns nothing on.
const naming = new CompactionInstrumentation({ enabled: false });

for (const [major, sdk] of Object.entries(MAJORS)) {
  conformanceSuite({
    name: `Gemini Live on @google/genai ${major}`,
    config: { inferGeminiLive: true },
    countsTokensOnly: true,
    canFail: false,
    expected: {
      'gen_ai.compaction.framework': 'google_genai',
      'gen_ai.compaction.inferred': true,
      'gen_ai.compaction.tokens_source': 'provider',
    },
    async converse({ instrument, conversationId, size, secret }) {
      const live = await naming.withConversation(conversationId, () => connect(instrument(sdk)));
      const toolCall = { functionCalls: [{ id: 'call', name: 'look_up', args: { secret } }] };
      await live.play([turn(400, { toolCall }), turn(900 + size), turn(480), turn(560)], secret);
      return { hostView: { received: live.received, heard: live.heard }, itemsSentAfter: [480] };
    },
  });
}
