// An agent whose session compacts itself. It knows nothing of otel-compaction.
import { Agent, MemorySession, OpenAIResponsesCompactionSession, run } from '@openai/agents';

const agent = new Agent({ name: 'Cook', instructions: 'You plan meals.', model: 'gpt-4o' });
const session = new OpenAIResponsesCompactionSession({
  underlyingSession: new MemorySession({ sessionId: 'meals' }),
  shouldTriggerCompaction: ({ compactionCandidateItems }) => compactionCandidateItems.length >= 3,
});

for (const question of ['I am allergic to peanuts.', 'Plan Monday.', 'Plan Tuesday.'])
  await run(agent, question, { session });
