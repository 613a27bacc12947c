import { Agent } from '@mastra/core/agent';
import { TokenLimiterProcessor, ToolCallFilter } from '@mastra/core/processors';
import { InMemoryStore } from '@mastra/core/storage';
import { createTool } from '@mastra/core/tools';
import { Memory } from '@mastra/memory';
import { z } from 'zod';
import { questions, timetable } from './questions.mjs';

const { inputProcessors, asked } = {
  default: { asked: questions(10, { lookUpEvery: 3 }) },
  'token-limiter': { inputProcessors: [new TokenLimiterProcessor(400)], asked: questions(6, { padding: 20 }) },
  'tool-call-filter': { inputProcessors: [new ToolCallFilter()], asked: questions(5, { lookUpEvery: 2 }) },
}[process.argv[2]];

const memory = new Memory({ storage: new InMemoryStore() });
const inputSchema = z.object({ query: z.string() });
const agent = new Agent({
  id: 'guide',
  name: 'Guide',
  instructions: 'You are a tour guide.',
  model: { id: 'scripted/guide', url: process.env.OPENAI_BASE_URL, apiKey: 'scripted' },
  tools: { look_up: createTool({ id: 'look_up', description: 'Finds trains', inputSchema, execute: timetable }) },
  memory,
  inputProcessors,
});
for (const question of asked) {
  const { textStream } = await agent.stream(question, { memory: { thread: 'tour', resource: 'ada' } });
  for await (const _ of textStream);
  await memory.settled();
}
