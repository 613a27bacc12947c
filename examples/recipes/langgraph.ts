// A graph that summarises its messages and removes all but two. It knows nothing of otel-compaction.
import { HumanMessage, RemoveMessage, SystemMessage } from '@langchain/core/messages';
import { Annotation, END, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';

const model = new ChatOpenAI({ model: 'gpt-4o' });
const State = Annotation.Root({ ...MessagesAnnotation.spec, summary: Annotation<string> });

async function answer({ messages, summary }: typeof State.State) {
  const earlier = summary ? [new SystemMessage(`Summary of the conversation so far: ${summary}`)] : [];
  return { messages: [await model.invoke([...earlier, ...messages])] };
}

async function summarize({ messages, summary }: typeof State.State) {
  const task = summary ? `Extend this summary with the messages above: ${summary}` : 'Write a summary of the above.';
  const { text } = await model.invoke([...messages, new HumanMessage(task)]);
  return { summary: text, messages: messages.slice(0, -2).map(({ id = '' }) => new RemoveMessage({ id })) };
}

const graph = new StateGraph(State)
  .addNode('answer', answer)
  .addNode('summarize', summarize)
  .addEdge(START, 'answer')
  .addConditionalEdges('answer', ({ messages }) => (messages.length > 6 ? 'summarize' : END))
  .compile({ checkpointer: new MemorySaver() });

const days = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
for (const question of ['I am allergic to peanuts.', ...days.map((day) => `Plan ${day}.`)])
  await graph.invoke({ messages: [new HumanMessage(question)] }, { configurable: { thread_id: 'meals' } });
