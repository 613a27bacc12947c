// Each agent framework's turn.
import type * as Adk from '@google/adk';
import type * as Agents from '@openai/agents';
import type * as Ai from 'ai';
import type * as OpenAIModule from 'openai';
import { CLIENT, type Load, type Open } from './client-turns.js';
import { codingTurn, conversationOf, type Entry, prose, textOf } from './conversation.js';
import { UNUSED_ADDRESS } from './models.js';

const NEVER_REACHED = 900_000;

/** A coding agent at its thousandth turn, which stores everything and sends the last 21 messages. */
export async function trimmedTurns({ generateText }: typeof Ai): Promise<Open> {
  const { createOpenAI } = await import('@ai-sdk/openai');
  const model = createOpenAI(CLIENT)('gpt-5');
  const work = (turn: number): Ai.ModelMessage[] => {
    const [toolCallId, toolName] = [`call_${crypto.randomUUID()}`, 'read'];
    const output = { type: 'json', value: { text: `const x${turn} = 1;\n`.repeat(300) } } as const;
    return [
      { role: 'user', content: prose(100) },
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName, input: { path: toolCallId } }] },
      { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] },
      { role: 'assistant', content: prose(100) },
    ];
  };
  return async () => {
    const messages = Array.from({ length: 1000 }, (_, turn) => work(turn)).flat();
    return () => async () => {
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
  };
}

const isWindowStart =
  ({ length }: readonly Ai.ModelMessage[]) =>
  ({ role }: Ai.ModelMessage, index: number): boolean =>
    role === 'user' && index <= length - 21;

export function agentsTurns(load: Load): Open {
  const agents = load('@openai/agents') as typeof Agents;
  const { OpenAI } = load('openai') as typeof OpenAIModule;
  agents.setTracingDisabled(true);
  const client = new OpenAI(CLIENT);
  const agent = new agents.Agent({ name: 'travel', model: new agents.OpenAIResponsesModel(client, 'gpt-5') });
  const itemOf = (entry: Entry): Agents.AgentInputItem => {
    if (entry.type === 'message') return entry;
    const { call_id: callId } = entry;
    return entry.type === 'function_call'
      ? { type: entry.type, callId, name: entry.name, arguments: entry.arguments }
      : { type: 'function_call_result', callId, name: 'tool', status: 'completed', output: entry.output };
  };
  return async (sessionId) => {
    const initialItems = conversationOf(400, codingTurn).map(itemOf);
    const session = new agents.OpenAIResponsesCompactionSession({
      client,
      underlyingSession: new agents.MemorySession({ sessionId, initialItems }),
      shouldTriggerCompaction: () => false,
    });
    return () => async () => void (await agents.run(agent, prose(100), { session }));
  };
}

export function adkTurns(load: Load): Open {
  process.env.GOOGLE_GEMINI_BASE_URL = UNUSED_ADDRESS;
  const adk = load('@google/adk') as typeof Adk;
  adk.setLogLevel(adk.LogLevel.ERROR);
  const model = new adk.Gemini({ model: 'gemini-2.5-pro', apiKey: 'none' });
  const compactor = new adk.TokenBasedContextCompactor({
    tokenThreshold: NEVER_REACHED,
    eventRetentionSize: 4,
    summarizer: new adk.LlmSummarizer({ llm: model }),
  });
  const agent = new adk.LlmAgent({ name: 'travel', model, contextCompactors: [compactor] });
  return async (sessionId) => {
    const key = { appName: 'travel', userId: 'marta', sessionId };
    const runner = new adk.InMemoryRunner({ agent, appName: key.appName });
    const session = await runner.sessionService.createSession(key);
    // Gemini's JSON is terser, so it takes more items to fill 400 KB.
    for (const entry of conversationOf(424)) {
      const author = entry.type === 'message' && entry.role === 'user' ? 'user' : agent.name;
      await runner.sessionService.appendEvent({
        session,
        event: adk.createEvent({ author, content: contentOf(entry) }),
      });
    }
    return () => async () => {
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
