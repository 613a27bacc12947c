import { openai } from '@ai-sdk/openai';
import { createAgentUIStreamResponse, ToolLoopAgent } from 'ai';
import { guide, lastThreeTurns } from '../../../guide.js';

const agent = new ToolLoopAgent({
  ...guide,
  model: openai.chat('gpt-4o'),
  prepareStep: ({ messages }) => ({ messages: lastThreeTurns(messages) }),
});

export async function POST(request) {
  return createAgentUIStreamResponse({ agent, uiMessages: (await request.json()).messages });
}
