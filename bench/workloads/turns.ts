// Each SDK's turn on a 400 KB history that is under its limit.
import { createRequire } from 'node:module';
import type { AgentInputItem } from '@openai/agents';
import type { ModelMessage } from 'ai';
import type * as OpenAIModule from 'openai';
import { conversationOf, type Entry, prose, question, textOf } from './conversation.js';
import { responsesModel, UNUSED_ADDRESS } from './models.js';

/** A turn on a list of the app's own first drops this many items. */
export type Turn = (forgets?: number) => Promise<void>;
/** Opens a conversation that already has its history. */
export type Open = (id: string) => Promise<Turn>;

export const HISTORY: readonly Entry[] = conversationOf(400);
const NEVER_REACHED = 900_000;
const CLIENT = { apiKey: 'none', baseURL: UNUSED_ADDRESS, maxRetries: 0 };

export interface ClientOptions {
  readonly isStreamed?: boolean;
  readonly asksForCompaction?: boolean;
}

/** It is required, since that is the one way of loading that every instrumentation hooks unaided. */
export function openaiTurns(sdkFolder: string, { isStreamed = false, asksForCompaction }: ClientOptions): Open {
  const { OpenAI }: typeof OpenAIModule = createRequire(sdkFolder)('openai');
  const client = new OpenAI({ ...CLIENT, fetch: responsesModel(isStreamed) });
  const limit = asksForCompaction && { context_management: [{ type: 'compaction', compact_threshold: NEVER_REACHED }] };
  return async () => {
    const input: Entry[] = [...HISTORY];
    return async (forgets = 0) => {
      input.splice(4, 2 * forgets);
      input.push(question(prose(100)));
      const body = { model: 'gpt-5', input, ...limit };
      if (!isStreamed) return void input.push(...((await client.responses.create(body)).output as Entry[]));
      for await (const event of await client.responses.create({ ...body, stream: true }))
        if (event.type === 'response.output_item.done') input.push(event.item as Entry);
    };
  };
}

export function fetchTurns(): Open {
  return async () => {
    const input: Entry[] = [...HISTORY];
    return async (forgets = 0) => {
      input.splice(4, 2 * forgets);
      input.push(question(prose(100)));
      const body = JSON.stringify({ model: 'gpt-5', input });
      const response = await fetch(`${UNUSED_ADDRESS}/v1/responses`, { method: 'POST', body });
      input.push(...((await response.json()) as { output: Entry[] }).output);
    };
  };
}

export const otherTurns = (): Open => async () => async () => {
  await (await fetch(`${UNUSED_ADDRESS}/orders`, { method: 'POST', body: '{"order":4711}' })).json();
};

/** A coding agent at its thousandth turn, which stores everything and sends the last 21 messages. */
export async function trimmedTurns(): Promise<Open> {
  const { generateText } = await import('ai');
  const { createOpenAI } = await import('@ai-sdk/openai');
  const model = createOpenAI({ ...CLIENT, fetch: responsesModel(false, 0) })('gpt-5');
  const messages: ModelMessage[] = [];
  const work = (): void => {
    const [toolCallId, toolName] = [`call_${messages.length}`, 'read'];
    const output = { type: 'json', value: { text: `const x${messages.length} = 1;\n`.repeat(300) } } as const;
    messages.push(
      { role: 'user', content: prose(100) },
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName, input: { path: toolCallId } }] },
      { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] },
    );
  };
  for (let turn = 0; turn < 1000; turn++) {
    work();
    messages.push({ role: 'assistant', content: prose(100) });
  }
  return async () => async () => {
    messages.push({ role: 'user', content: prose(100) });
    const { text } = await generateText({
      model,
      messages,
      prepareStep: (step) => ({
        messages: step.messages.slice(step.messages.findLastIndex(isWindowStart(step.messages))),
      }),
    });
    messages.push({ role: 'assistant', content: text });
  };
}

const isWindowStart =
  ({ length }: readonly ModelMessage[]) =>
  ({ role }: ModelMessage, index: number): boolean =>
    role === 'user' && index <= length - 21;

export async function agentsTurns(): Promise<Open> {
  const agents = await import('@openai/agents');
  const { OpenAI } = await import('openai');
  agents.setTracingDisabled(true);
  const client = new OpenAI({ ...CLIENT, fetch: responsesModel(false) });
  const agent = new agents.Agent({ name: 'travel', model: new agents.OpenAIResponsesModel(client, 'gpt-5') });
  const initialItems = HISTORY.map((entry): AgentInputItem => {
    if (entry.type === 'message') return entry;
    const { call_id: callId } = entry;
    return entry.type === 'function_call'
      ? { type: entry.type, callId, name: entry.name, arguments: entry.arguments }
      : { type: 'function_call_result', callId, name: 'tool', status: 'completed', output: entry.output };
  });
  return async (sessionId) => {
    const session = new agents.OpenAIResponsesCompactionSession({
      client,
      underlyingSession: new agents.MemorySession({ sessionId, initialItems }),
      shouldTriggerCompaction: () => false,
    });
    return async () => void (await agents.run(agent, prose(100), { session }));
  };
}

export async function adkTurns(): Promise<Open> {
  process.env.GOOGLE_GEMINI_BASE_URL = UNUSED_ADDRESS;
  const adk = await import('@google/adk');
  adk.setLogLevel(adk.LogLevel.ERROR);
  const model = new adk.Gemini({ model: 'gemini-2.5-pro', apiKey: 'none' });
  const compactor = new adk.TokenBasedContextCompactor({
    tokenThreshold: NEVER_REACHED,
    eventRetentionSize: 4,
    summarizer: new adk.LlmSummarizer({ llm: model }),
  });
  const agent = new adk.LlmAgent({ name: 'travel', model, contextCompactors: [compactor] });
  // Gemini's JSON is terser, so it takes more items to fill 400 KB.
  const history = conversationOf(424);
  return async (sessionId) => {
    const key = { appName: 'travel', userId: 'marta', sessionId };
    const runner = new adk.InMemoryRunner({ agent, appName: key.appName });
    const session = await runner.sessionService.createSession(key);
    for (const entry of history) {
      const author = entry.type === 'message' && entry.role === 'user' ? 'user' : agent.name;
      await runner.sessionService.appendEvent({
        session,
        event: adk.createEvent({ author, content: contentOf(entry) }),
      });
    }
    return async () => {
      const newMessage = { role: 'user', parts: [{ text: prose(100) }] };
      for await (const event of runner.runAsync({ ...key, newMessage }))
        if (event.errorCode) throw new Error(event.errorMessage);
    };
  };
}

export function contentOf(entry: Entry): { role: string; parts: object[] } {
  if (entry.type === 'message')
    return { role: entry.role === 'user' ? 'user' : 'model', parts: [{ text: textOf(entry) }] };
  const call = { id: entry.call_id, name: 'search' };
  return entry.type === 'function_call'
    ? { role: 'model', parts: [{ functionCall: { ...call, args: JSON.parse(entry.arguments) } }] }
    : { role: 'user', parts: [{ functionResponse: { ...call, response: JSON.parse(entry.output) } }] };
}
