import { MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, summarizationMiddleware } from 'langchain';
import { questions } from './questions.mjs';

const model = new ChatOpenAI({ model: 'gpt-4o-mini' });
const agent = createAgent({
  model: new ChatOpenAI({ model: 'gpt-4o' }),
  middleware: [summarizationMiddleware({ model, trigger: { messages: 7 }, keep: { messages: 3 } })],
  checkpointer: new MemorySaver(),
});
for (const content of questions(8))
  await agent.invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id: 'tour' } });
