// Runs a recipe against a scripted model, and prints what it forgot: npx tsx examples/recipes/main.ts langgraph
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { CompactionInstrumentation } from 'otel-compaction';

let calls = 0;
const server = createServer(async (request, response) => {
  const { model, messages } = (await json(request)) as { model: string; messages: { content: string }[] };
  calls++;
  const content = messages.at(-1)?.content.includes('summary')
    ? `The user has had ${calls - 1} answers about meals.`
    : `Try the dish on page ${calls} of the cookery book.`;
  const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ model, choices }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
process.env.OPENAI_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
process.env.OPENAI_API_KEY = 'scripted';

new CompactionInstrumentation({
  onCompaction: ({ strategy, itemsRemoved, itemsBefore }) =>
    console.log(`${strategy}: forgot ${itemsRemoved} of ${itemsBefore} items`),
});
await import(`./${process.argv[2] ?? 'plain-loop'}.js`);
server.close();
