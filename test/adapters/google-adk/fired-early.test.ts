import { expect, test } from 'vitest';
import { instrument } from '../../support/telemetry.js';
import { adk, agentOn, chatWith, startGemini } from './harness.js';

test.each([
  [20_000, ['fired_early']],
  [100, []],
])('a subclass with a test of its own is held to its limit of %i tokens', async (tokenThreshold, expected) => {
  class EveryFourthTurn extends adk.TokenBasedContextCompactor {
    shouldCompact({ session }) {
      return session.events.length === 7;
    }
  }
  const { compaction, records } = instrument();
  compaction.manuallyInstrument(adk);
  const gemini = await startGemini();
  const compactor = new EveryFourthTurn({ tokenThreshold, eventRetentionSize: 1, summarizer: gemini.summarizer() });
  const chat = await chatWith(agentOn(gemini, [compactor]));
  await chat.say(...['Rome', 'Bari', 'Turin', 'Milan'].map((city) => `Tell me about ${city}. `.repeat(8)));

  expect(records).toMatchObject([{ trigger: 'custom', tokenThreshold, warnings: expected }]);
});
