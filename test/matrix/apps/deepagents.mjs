import { MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createDeepAgent } from 'deepagents';
import { tool } from 'langchain';
import { z } from 'zod';
import { questions, timetable } from './questions.mjs';

const agent = createDeepAgent({
  // It summarises at 85% of this model's 8,192 tokens.
  model: new ChatOpenAI({ model: 'gpt-4' }),
  tools: [tool(timetable, { name: 'look_up', description: 'Finds trains', schema: z.object({ query: z.string() }) })],
  checkpointer: new MemorySaver(),
});
for (const content of questions(16, { lookUpEvery: 4, padding: 120 }))
  await agent.invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id: 'tour' } });
