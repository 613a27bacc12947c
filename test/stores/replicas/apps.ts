// Apps that keep nothing in memory: each turn is given the stored history, and gives back what is to be stored.
import * as openaiProvider from '@ai-sdk/openai';
import * as anthropicSdk from '@anthropic-ai/sdk';
import * as aiSdk from 'ai';
import * as openaiSdk from 'openai';
import type { CompactionInstrumentation } from '../../../src/node/index.js';
import { type Urls, wordsFor } from './model.js';

export const PIN = 'allergic to peanuts';

export interface Message {
  role: string;
  content: unknown;
}

export interface Turn {
  app: keyof ReturnType<typeof appsOn>;
  /** Its `limit` is the most messages that it leaves alone, and `keep` the turns that it keeps. */
  limit: number;
  keep: number;
  /** Tells the conversation's files from any other's. */
  topic: string;
  conversationId?: string;
  /** With the new question at its end. */
  history: Message[];
}

const INSTRUCTIONS = 'You are a travel agent. Answer briefly, and look things up when you are asked to.';
const REMINDER = { role: 'user', content: 'Remember to keep it short.' };
const READ = { type: 'function', function: { name: 'read', parameters: { type: 'object' } } } as const;

const fileOf = (topic: string, name: string) =>
  Array.from({ length: 24 }, (_, line) => wordsFor(`${topic} ${name} ${line}`, 8)).join('\n');

const lastTurns = (history: Message[], turns: number) =>
  history.slice(history.flatMap(({ role }, index) => (role === 'user' ? [index] : [])).at(-turns) ?? 0);

function appsOn(compaction: CompactionInstrumentation, urls: Urls) {
  const { OpenAI } = compaction.manuallyInstrument(openaiSdk);
  const { Anthropic } = compaction.manuallyInstrument(anthropicSdk);
  const ai = compaction.manuallyInstrument(aiSdk);
  const openai = new OpenAI({ baseURL: urls.openai, apiKey: 'dummy', maxRetries: 0 });

  /** Runs the tool loop. `view` gives what is sent of the history. */
  async function answer({ topic }: Turn, history: Message[], view = (list: Message[]) => list) {
    const list = [...history];
    for (;;) {
      const messages = [{ role: 'system', content: INSTRUCTIONS }, ...view(list)] as never;
      const { message } = (await openai.chat.completions.create({ model: 'main', messages, tools: [READ] })).choices[0];
      list.push(message);
      const [call] = (message.tool_calls ?? []) as openaiSdk.OpenAI.ChatCompletionMessageFunctionToolCall[];
      if (!call) return list;
      const content = fileOf(topic, JSON.parse(call.function.arguments).name);
      list.push({ role: 'tool', tool_call_id: call.id, content } as Message);
    }
  }

  async function summarized({ history, keep }: Turn) {
    const tail = lastTurns(history, keep);
    const ask = { role: 'user', content: 'Summarise the conversation so far.' };
    const messages = [...history.slice(0, -tail.length), ask] as never;
    const { choices } = await openai.chat.completions.create({ model: 'summarizer', messages });
    return [{ role: 'user', content: `Earlier: ${choices[0].message.content}` }, ...tail];
  }

  const isLong = ({ history, limit, keep }: Turn) =>
    history.length > limit && lastTurns(history, keep).length < history.length;

  const announced = (turn: Turn) =>
    isLong(turn)
      ? compaction.traceCompaction({ items: turn.history, effect: 'write' }, () => summarized(turn))
      : turn.history;

  return {
    /** Stores everything, and sends the last turns. */
    window: (turn: Turn) => answer(turn, turn.history, (list) => lastTurns(list, turn.keep)),

    /** Cuts what it stores, now and then. */
    trim: (turn: Turn) => answer(turn, isLong(turn) ? lastTurns(turn.history, turn.keep) : turn.history),

    summarize: async (turn: Turn) => answer(turn, isLong(turn) ? await summarized(turn) : turn.history),

    announcedSummary: async (turn: Turn) => answer(turn, await announced(turn)),

    announcedWindow: (turn: Turn) =>
      answer(turn, turn.history, (items) =>
        isLong({ ...turn, history: items })
          ? compaction.traceCompaction({ items, effect: 'transient' }, () => lastTurns(items, turn.keep))
          : items,
      ),

    /** Stores everything, and summarises it anew for each turn. */
    async transientSummary(turn: Turn) {
      const sent = isLong(turn)
        ? await compaction.traceCompaction({ items: turn.history, effect: 'transient' }, () => summarized(turn))
        : turn.history;
      return [...turn.history, ...(await answer(turn, sent)).slice(sent.length)];
    },

    /** Stores everything, and sends old tool results as a placeholder. */
    clearResults: (turn: Turn) =>
      answer(turn, turn.history, (list) =>
        list.map((each, index) =>
          each.role === 'tool' && index < list.length - 2 * turn.keep ? { ...each, content: '[cleared]' } : each,
        ),
      ),

    /** Forgets nothing. Each request ends in a reminder that is not stored. */
    reminder: (turn: Turn) =>
      answer(turn, turn.history, (list) =>
        list.at(-1).role === 'user' ? [...list.slice(0, -1), REMINDER, list.at(-1)] : list,
      ),

    /** A compactor that is busy on two turns in three. */
    skipping(turn: Turn) {
      const { history } = turn;
      const questions = history.filter(({ role }) => role === 'user').length;
      if (questions % 3 === 0) compaction.recordDeclined({ items: history });
      else compaction.traceCompaction({ items: history }, (step) => step.skip('session_changed'));
      return answer(turn, history);
    },

    /** Compacts, and then sends and stores the old history all the same. */
    async notApplied(turn: Turn) {
      await announced(turn);
      return answer(turn, turn.history);
    },

    /** Sends the compacted history, but stores the old one. */
    async notStored(turn: Turn) {
      const sent = await announced(turn);
      return [...turn.history, ...(await answer(turn, sent)).slice(sent.length)];
    },

    /** Compacts after its answer, so that whoever serves the next turn sends the result. */
    summaryAfterTurn: async (turn: Turn) => announced({ ...turn, history: await answer(turn, turn.history) }),

    async prepareStep({ history, keep, topic }: Turn) {
      const inputSchema = ai.jsonSchema<{ name: string }>({ type: 'object' });
      const { responseMessages } = await ai.generateText({
        model: openaiProvider.createOpenAI({ baseURL: urls.openai, apiKey: 'dummy' }).chat('main'),
        instructions: INSTRUCTIONS,
        messages: history as never,
        tools: { read: ai.tool({ inputSchema, execute: async ({ name }) => fileOf(topic, name) }) },
        stopWhen: ai.stepCountIs(5),
        prepareStep: ({ messages }) => ({ messages: lastTurns(messages, keep) as never }),
      });
      return [...history, ...responseMessages];
    },

    async provider({ history }: Turn) {
      const client = new Anthropic({ baseURL: urls.anthropic, apiKey: 'dummy', maxRetries: 0 });
      const { content } = await client.beta.messages.create({
        model: 'main',
        max_tokens: 100,
        system: INSTRUCTIONS,
        messages: history as never,
        betas: ['compact-2026-01-12'],
        context_management: { edits: [{ type: 'compact_20260112' }] },
      });
      return [...history, { role: 'assistant', content }];
    },
  };
}

/** Gives the function that serves a turn, and that gives the history to store. */
export function serverOn(compaction: CompactionInstrumentation, urls: Urls): (turn: Turn) => Promise<Message[]> {
  const apps = appsOn(compaction, urls);
  return async (turn) => {
    const serve = () => apps[turn.app](turn);
    const stored = await (turn.conversationId ? compaction.withConversation(turn.conversationId, serve) : serve());
    return JSON.parse(JSON.stringify(stored));
  };
}
