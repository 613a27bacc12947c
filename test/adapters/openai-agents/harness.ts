import * as agents from '@openai/agents';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import {
  assistantMessage,
  compacted,
  functionCall,
  type OpenAIScript,
  type ReceivedRequest,
  startScriptedOpenAI,
} from '../../../examples/support/scripted-openai.js';
import { instrument } from '../../support/telemetry.js';

agents.setTracingDisabled(true);

export const INLINE = { contextManagement: [{ type: 'compaction', compactThreshold: 1000 }] };

/** A turn of four items: the question, a call with the question in it, its result, and the answer. */
export function lookUpThenAnswer({ context }: ReceivedRequest) {
  const last = context.at(-1);
  return last?.role === 'user'
    ? [functionCall(`call ${last.content}`, 'look_up', { query: last.content })]
    : [assistantMessage('Here is what I found.')];
}

export async function startAgent(script: Partial<OpenAIScript> = {}, modelSettings = {}) {
  const server = await startScriptedOpenAI({
    respond: (request) => ({ output: lookUpThenAnswer(request) }),
    compact: (request) => compacted(request, 'The user asked a few things.'),
    ...script,
  });
  onTestFinished(() => server.close());
  const lookUp = agents.tool({
    name: 'look_up',
    description: 'Looks something up.',
    parameters: z.object({ query: z.string() }),
    execute: ({ query }) => `All about ${query}, as the handbook has it.`,
  });
  const model = new agents.OpenAIResponsesModel(server.client, 'gpt-5');
  const agent = new agents.Agent({
    name: 'librarian',
    instructions: 'Be brief.',
    model,
    modelSettings,
    tools: [lookUp],
  });

  let asked = 0;
  async function turns(count: number, session?: agents.Session | (() => agents.Session), options = {}) {
    for (let turn = 0; turn < count; turn++) {
      const own = typeof session === 'function' ? session() : session;
      await agents.run(agent, `question ${++asked}`, { session: own, ...options });
    }
  }

  return {
    agent,
    model,
    server,
    turns,
    compactionSession: (options: agents.OpenAIResponsesCompactionSessionOptions = {}) =>
      new agents.OpenAIResponsesCompactionSession({ client: server.client, underlyingSession: memory(), ...options }),
    compactRequests: () => server.requests.filter((request) => request.path.endsWith('/compact')),
    /** Runs one more turn, and gives the history that the model was sent with its question. */
    async historySentNext(session: agents.Session) {
      const next = server.requests.length;
      await turns(1, session);
      return server.requests[next].context.slice(0, -1);
    },
  };
}

/** The same, with the SDK instrumented. */
export async function watchAgent(script: Partial<OpenAIScript> = {}, modelSettings = {}, config = {}) {
  const { compaction, records } = instrument(config);
  compaction.manuallyInstrument(agents);
  return { ...(await startAgent(script, modelSettings)), records };
}

export const memory = (sessionId = 'chat') => new agents.MemorySession({ sessionId });

/** A store that owes nothing to the SDK. It logs its calls, and fails the next ones named in `failing`. */
export class ListStore {
  items = [];
  calls = [];
  failing = [];

  #note(method: string) {
    this.calls.push(method);
    if (this.failing[0] !== method) return;
    this.failing.shift();
    throw new RangeError('The disk is full.');
  }
  async getSessionId() {
    this.#note('getSessionId');
    return 'chat';
  }
  async getItems(limit?: number) {
    this.#note('getItems');
    return limit === undefined ? [...this.items] : this.items.slice(-limit);
  }
  async addItems(items) {
    this.#note('addItems');
    this.items.push(...items);
  }
  async popItem() {
    this.#note('popItem');
    return this.items.pop();
  }
  async clearSession() {
    this.#note('clearSession');
    this.items = [];
  }
}
