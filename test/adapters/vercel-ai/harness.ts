import { createOpenAI } from '@ai-sdk/openai';
import * as sdk from 'ai';
import { onTestFinished } from 'vitest';
import {
  assistantMessage,
  functionCall,
  type OpenAIScript,
  startScriptedOpenAI,
} from '../../../examples/support/scripted-openai.js';
import { instrument } from '../../support/telemetry.js';

export type Ai = typeof sdk;
// biome-ignore lint/suspicious/noExplicitAny: one set of options goes to four differently typed entry points
export type Loose = any;
export type Options = Record<string, Loose>;

export const SUMMARIZER_BILL = { input_tokens: 321, output_tokens: 12, input_tokens_details: { cached_tokens: 20 } };

export const tools = {
  lookup: sdk.tool({
    inputSchema: sdk.jsonSchema<{ query: string }>({ type: 'object' }),
    execute: async ({ query }) => `The answer to ${query} is long and dull.`,
  }),
};

/** `turns` questions with their answers, and then one more question. */
export const chat = (turns: number, topic = 'fares'): sdk.ModelMessage[] =>
  Array.from({ length: 2 * turns + 1 }, (_, index) =>
    index % 2 === 0
      ? { role: 'user', content: `Question ${index} on ${topic}` }
      : { role: 'assistant', content: `Answer ${index}` },
  );

export async function openAI(respond: OpenAIScript['respond']) {
  const server = await startScriptedOpenAI({ respond });
  onTestFinished(() => server.close());
  const provider = createOpenAI({ baseURL: server.baseURL, apiKey: 'scripted' });
  const sent = () => server.requests.filter(({ body }) => body.model !== 'summarizer').map(({ context }) => context);
  return { server, provider, model: provider('agent'), sent };
}

/** Calls the tool so many times, and then answers. The model `summarizer` summarises. */
export function toolCalling(calls: number, query = 'gates', summarize = () => 'They asked about fares.') {
  let made = 0;
  return openAI(({ body }) => {
    if (body.model === 'summarizer') return { output: [assistantMessage(summarize())], usage: SUMMARIZER_BILL };
    return { output: [made++ < calls ? functionCall(`call_${made}`, 'lookup', { query }) : assistantMessage('Done.')] };
  });
}

export function watched(config = {}) {
  const instrumented = instrument(config);
  return { ...instrumented, ai: instrumented.compaction.manuallyInstrument(sdk) };
}

// With `store`, the provider would send references in place of earlier replies.
const complete = (options: Options): Loose => ({
  tools,
  stopWhen: sdk.stepCountIs(10),
  maxRetries: 0,
  providerOptions: { openai: { store: false } },
  ...options,
});

async function drained(result: { fullStream: AsyncIterable<Loose>; steps: PromiseLike<Loose[]> }) {
  for await (const part of result.fullStream) if (part.type === 'error') throw part.error;
  return result.steps;
}

/** Each way to run, giving the steps. */
export const WAYS = {
  generateText: async (ai: Ai, options: Options) => (await ai.generateText(complete(options))).steps as Loose[],
  streamText: (ai: Ai, options: Options) => drained(ai.streamText(complete({ onError() {}, ...options }))),
  'agent.generate': async (ai: Ai, { messages, ...options }: Options) =>
    (await new ai.ToolLoopAgent(complete(options)).generate({ messages })).steps as Loose[],
  'agent.stream': async (ai: Ai, { messages, ...options }: Options) =>
    drained(await new ai.ToolLoopAgent(complete({ onError() {}, ...options })).stream({ messages })),
};
