// A chat loop that sends only its last five messages. It knows nothing of otel-compaction.
import OpenAI from 'openai';

const client = new OpenAI();
const history: OpenAI.ChatCompletionMessageParam[] = [];

for (const content of ['I am allergic to peanuts.', 'Plan Monday.', 'Plan Tuesday.', 'Plan Friday.', 'Any dessert?']) {
  history.push({ role: 'user', content });
  const { choices } = await client.chat.completions.create({ model: 'gpt-4o', messages: history.slice(-5) });
  history.push({ role: 'assistant', content: choices[0]?.message.content });
}
