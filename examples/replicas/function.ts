// One turn of a chat that sends its last five messages, as a function would serve it: the stored history is the first
// argument, and what is to be stored is printed. REDIS_URL names the store.
import OpenAI from 'openai';
import { CompactionInstrumentation } from 'otel-compaction';
import { redisState } from 'otel-compaction/redis';
import { createClient } from 'redis';

const client = createClient({ url: process.env.REDIS_URL }).on('error', console.error);
await client.connect();
const compaction = new CompactionInstrumentation({ state: redisState(client) });

const history = JSON.parse(process.argv[2] ?? '[]');
try {
  const { choices } = await new OpenAI().chat.completions.create({ model: 'gpt-4o', messages: history.slice(-5) });
  console.log(JSON.stringify([...history, { role: 'assistant', content: choices[0]?.message.content }]));
} finally {
  await compaction.flush();
}
await client.close();
