import { trimMessages } from '@langchain/core/messages';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { questions } from './questions.mjs';

const model = new ChatOpenAI({ model: 'gpt-4o' });
const limits = { strategy: 'last', maxTokens: 5, tokenCounter: (list) => list.length, startOn: 'human' };
const graph = new StateGraph(MessagesAnnotation)
  .addNode('answer', async ({ messages }) => ({ messages: [await model.invoke(await trimMessages(messages, limits))] }))
  .addEdge(START, 'answer')
  .compile({ checkpointer: new MemorySaver() });

for (const content of questions(7)) {
  const options = { configurable: { thread_id: 'tour' }, streamMode: 'messages' };
  for await (const _ of await graph.stream({ messages: [{ role: 'user', content }] }, options));
}
