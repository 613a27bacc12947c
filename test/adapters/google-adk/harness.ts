// First, so that the providers are there when ADK takes its tracer.
import '../../support/telemetry.js';
import * as adk from '@google/adk';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import {
  type GeminiReply,
  type GeminiRequest,
  startScriptedGemini,
} from '../../../examples/support/scripted-gemini.js';

export { adk };

adk.setLogLevel(adk.LogLevel.ERROR);

export const MODEL = 'gemini-agent';
export const SUMMARIZER = 'gemini-summarizer';
export const BILL = {
  promptTokenCount: 700,
  candidatesTokenCount: 30,
  thoughtsTokenCount: 12,
  cachedContentTokenCount: 200,
};
export const NEVER = Number.MAX_SAFE_INTEGER;

/** ADK hides events by timestamp, so by default no two are alike. With `step` 0 the clock stands still. */
export const clock = { now: 0, step: 1 };

// The instrumentation remembers conversations for the life of the process, so each test is an app of its own.
let testNumber = 0;

beforeEach(() => {
  testNumber += 1;
  Object.assign(clock, { now: Date.UTC(2027, 0, 1), step: 1 });
  const tick = () => (clock.now += clock.step);
  vi.stubGlobal(
    'Date',
    new Proxy(Date, {
      get: (real, name) => (name === 'now' ? tick : Reflect.get(real, name)),
      construct: (real, args) => Reflect.construct(real, args.length > 0 ? args : [tick()]),
    }),
  );
  // The agent-controlled compactor prints the errors that it swallows.
  vi.spyOn(console, 'error').mockImplementation(() => {});
});

afterEach(() => {
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

/** "look up X" and "consolidate" are answered with a tool call, "think" with a thought first, the rest with text. */
function agentReply({ body }: GeminiRequest): GeminiReply {
  const said = body.contents.at(-1)?.parts?.[0]?.text ?? '';
  const parts = said.includes('think') ? [{ text: 'Let me weigh the options here.', thought: true }] : [];
  const query = /look up (.*)/.exec(said)?.[1];
  if (query) return { parts: [...parts, { functionCall: { name: 'look_up', args: { query } } }] };
  if (said === 'consolidate')
    return { parts: [{ functionCall: { name: 'consolidate_context', args: { detail: 'dates' } } }] };
  return { parts: [...parts, { text: 'Noted.' }] };
}

export async function startGemini(
  summarize: () => GeminiReply = () => ({ parts: [{ text: 'They talked.' }], usage: BILL }),
) {
  const server = await startScriptedGemini((request) => (request.model === MODEL ? agentReply(request) : summarize()));
  onTestFinished(() => server.close());
  const llm = (name = SUMMARIZER) => server.model(adk.Gemini, name);
  return {
    server,
    llm,
    summarizer: () => new adk.LlmSummarizer({ llm: llm() }),
    /** The contents of each request of the agent's. */
    sent: () => server.requests.filter((request) => request.model === MODEL).map((request) => request.body.contents),
  };
}

export type Gemini = Awaited<ReturnType<typeof startGemini>>;

export function agentOn(gemini: Gemini, contextCompactors: adk.BaseContextCompactor[], config = {}) {
  const lookUp = new adk.FunctionTool({
    name: 'look_up',
    description: 'Looks up.',
    execute: (args) => ({ found: `a fact about ${JSON.stringify(args)}` }),
  });
  const tools = [lookUp, new adk.ConsolidateContextTool()];
  return new adk.LlmAgent({ name: 'planner', model: gemini.llm(MODEL), tools, contextCompactors, ...config });
}

export async function chatWith(
  agent: adk.BaseAgent,
  { userId = 'ana', sessionId = 'trip', appName = `travel_${testNumber}`, plugins = [] } = {},
) {
  const runner = new adk.InMemoryRunner({ agent, appName, plugins });
  const key = { appName, userId, sessionId };
  await runner.sessionService.createSession(key);
  const session = async () => (await runner.sessionService.getSession(key)) as adk.Session;

  async function run(text: string, options = {}) {
    const events: adk.Event[] = [];
    const newMessage = { role: 'user', parts: [{ text }] };
    for await (const event of runner.runAsync({ ...key, newMessage, ...options })) events.push(event);
    return events;
  }
  return {
    run,
    session,
    runner,
    key,
    stored: async () => (await session()).events,
    async say(...texts: string[]) {
      for (const text of texts) await run(text);
    },
    /** Puts events in the store, as earlier runs would have. */
    async seed(...events: Partial<adk.Event>[]) {
      for (const event of events)
        await runner.sessionService.appendEvent({ session: await session(), event: adk.createEvent(event) });
    },
  };
}

/** Due as soon as there are more events than it retains. */
export const tokenBased = (summarizer: adk.BaseSummarizer, eventRetentionSize = 2) =>
  new adk.TokenBasedContextCompactor({ tokenThreshold: 1, eventRetentionSize, summarizer });

export const summaryOf = (events: adk.Event[], text = 'They talked.') =>
  ({
    ...adk.createEvent({ author: 'system', content: { role: 'model', parts: [{ text }] } }),
    isCompacted: true,
    startTime: events[0].timestamp,
    endTime: events.at(-1).timestamp,
    compactedContent: text,
  }) as adk.CompactedEvent;

/** A user's own compactor, due when the user says "compact". */
export const onRequest = (compact: adk.BaseContextCompactor['compact']) => ({
  shouldCompact: ({ session }: adk.InvocationContext) => session.events.at(-1)?.content?.parts?.[0]?.text === 'compact',
  compact,
});
