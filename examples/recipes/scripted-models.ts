import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { assistantMessage, compacted, startScriptedOpenAI } from '../support/scripted-openai.js';

interface ScriptedModel {
  readonly baseURL: string;
  close(): unknown;
}

const answer = (call: number): string => `Try the dish on page ${call} of the cookery book.`;
const summary = (answers: number): string => `The user has had ${answers} answers about meals.`;

/** Plays Chat Completions. */
export async function startChatModel(): Promise<ScriptedModel> {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const { model, messages } = (await json(request)) as { model: string; messages: { content: string }[] };
    calls++;
    const content = messages.at(-1)?.content.includes('summary') ? summary(calls - 1) : answer(calls);
    const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ model, choices }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, close: () => server.close() };
}

/** Plays the Responses API, with `responses.compact`. */
export function startCompactingModel(): Promise<ScriptedModel> {
  let calls = 0;
  return startScriptedOpenAI({
    respond: () => ({ output: [assistantMessage(answer(++calls))] }),
    compact: (request) => compacted(request, summary(calls)),
  });
}
