// A trip planner as many are written: when its history grows long, it has the older part summarised.
import { createInterface } from 'node:readline';
import OpenAI from 'openai';

const MAX_MESSAGES = 10;
const KEPT_MESSAGES = 2;

const client = new OpenAI();
let history = [];

async function shorten() {
  const older = history.slice(0, -KEPT_MESSAGES);
  const { output_text: summary } = await client.responses.create({
    model: 'gpt-5-mini',
    instructions: 'Summarise this conversation in three sentences.',
    input: older.map(({ role, content }) => `${role}: ${content}`).join('\n'),
  });
  history = [{ role: 'user', content: `Summary so far: ${summary}` }, ...history.slice(-KEPT_MESSAGES)];
}

for await (const line of createInterface({ input: process.stdin })) {
  if (history.length >= MAX_MESSAGES) await shorten();
  history.push({ role: 'user', content: line });
  const { output_text: reply } = await client.responses.create({
    model: 'gpt-5',
    instructions: 'You help a traveller plan a trip. Be brief and concrete.',
    input: history,
  });
  history.push({ role: 'assistant', content: reply });
  console.log(`user:  ${line}\nagent: ${reply}`);
}
