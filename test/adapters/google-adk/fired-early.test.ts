import { expect, test } from 'vitest';
import { instrument } from '../../support/telemetry.js';
import { adk, agentOn, chatWith, startGemini } from './harness.js';

test.each([
  [20_000, ['fired_early']],
  [200, []],
])('a subclass with a test of its own is held to its limit of %i tokens', async (tokenThreshold, expected) => {
  class OwnTest extends adk.TokenBasedContextCompactor {
    shouldCompact({ session }) {
      return /Milan|Pisa/.test(session.events.at(-1).content.parts[0].text);
    }
  }
  const { compaction, records } = instrument();
  compaction.manuallyInstrument(adk);
  const gemini = await startGemini();
  const compactor = new OwnTest({ tokenThreshold, eventRetentionSize: 1, summarizer: gemini.summarizer() });
  const chat = await chatWith(agentOn(gemini, [compactor]));
  await chat.say(
    ...['Rome', 'Bari', 'Turin', 'Milan', 'Como', 'Lecce', 'Siena', 'Pisa'].map((city) =>
      `Tell me about ${city}. `.repeat(8),
    ),
  );

  expect(records).toMatchObject([{ warnings: [] }, { trigger: 'custom', tokenThreshold, warnings: expected }]);
});
