import { type Agent, type RunContext, run, type Session, type Tool, tool } from '@openai/agents';
import type { CompactionInstrumentation } from 'otel-compaction';
import { SEARCH_HISTORY, searchHistory } from './search.js';

export interface Owner {
  readonly conversationId: string;
  readonly userId: string;
}

export function historyTool(compaction: CompactionInstrumentation): Tool<Owner> {
  return tool({
    ...SEARCH_HISTORY,
    execute({ text }, runContext?: RunContext<Owner>) {
      if (!runContext?.context?.userId) throw new Error('This run has no user.');
      const { conversationId, userId } = runContext.context;
      return searchHistory(compaction, text, { conversationId, userId });
    },
  });
}

/** This SDK knows no users, so the archive and the tool are both told whose run it is. */
export async function runAs(
  compaction: CompactionInstrumentation,
  { agent, session, userId }: { agent: Agent<Owner>; session: Session; userId: string },
  input: string,
): Promise<string | undefined> {
  const conversationId = await session.getSessionId();
  compaction.setOwner(session, { id: conversationId, userId });
  const result = await run(agent, input, { session, context: { conversationId, userId } });
  return result.finalOutput;
}
