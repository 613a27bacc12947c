import * as agents from '@openai/agents';
import { z } from 'zod';
import {
  assistantMessage,
  compacted,
  functionCall,
  type ReceivedRequest,
  type ScriptedReply,
  startScriptedOpenAI,
} from '../support/scripted-openai.js';
import { AGENT_NAME, INSTRUCTIONS, type StoryTool, type StoryTurn, SUMMARY, TOOLS, TURNS } from './story.js';

/** Plays the story until the session has compacted, and for one turn more. */
export async function runOpenAIAgent(instrument: <M extends object>(module: M) => M): Promise<void> {
  const { Agent, MemorySession, OpenAIResponsesCompactionSession, OpenAIResponsesModel, run, setTracingDisabled } =
    instrument(agents);
  // The SDK would send its own traces to OpenAI.
  setTracingDisabled(true);

  let hasCompacted = false;
  const server = await startScriptedOpenAI({
    respond,
    compact(request) {
      hasCompacted = true;
      return compacted(request, SUMMARY);
    },
  });
  try {
    const { client } = server;
    const agent = new Agent({
      name: AGENT_NAME,
      instructions: INSTRUCTIONS,
      model: new OpenAIResponsesModel(client, 'gpt-5'),
      tools: TOOLS.map(toolOf),
    });
    const underlyingSession = new MemorySession({ sessionId: 'trip-lisbon-openai' });
    const session = new OpenAIResponsesCompactionSession({ client, underlyingSession });
    for (const turn of TURNS) {
      const isLastTurn = hasCompacted;
      await run(agent, turn.user, { session });
      if (isLastTurn) break;
    }
  } finally {
    await server.close();
  }
}

function toolOf({ name, description, parameters }: StoryTool): agents.Tool {
  return agents.tool({
    name,
    description,
    parameters: z.object(Object.fromEntries(parameters.map((parameter) => [parameter, z.string()]))),
    execute: () => TURNS.find((turn) => turn.call?.tool === name)?.call?.result,
  });
}

/** The model's part: the turn's tool call, and once that is answered, its reply. */
function respond({ context }: ReceivedRequest): ScriptedReply {
  const question = context.findLast((item) => item.role === 'user');
  const { call, reply } = TURNS.find((turn) => turn.user === question?.content) as StoryTurn;
  const isCalling = call && context.at(-1) === question;
  return {
    output: [isCalling ? functionCall(`call_${call.tool}`, call.tool, call.arguments) : assistantMessage(reply)],
  };
}
