// An app on the real `openai` client, which compacts either under `traceCompaction` or without a word.
import OpenAI from 'openai';
import { onTestFinished } from 'vitest';
import type { CompactionInstrumentationConfig } from '../../src/node/index.js';
import { type Scripted, startModelServer } from '../support/model-server.js';
import { exported, instrument } from '../support/telemetry.js';

export const WAYS = ['announced', 'inferred'] as const;

/** Prose in which no stretch repeats. */
export function prose(seed: number, words: number): string {
  let state = seed * 104_729 + 7;
  const letter = () => {
    state = (state * 48_271) % 2_147_483_647;
    return String.fromCharCode(97 + (state % 26));
  };
  return Array.from({ length: words }, () => Array.from({ length: 5 }, letter).join('')).join(' ');
}

export const user = (content) => ({ role: 'user', content });
export const laterWarnings = () => exported.events('next_call').flatMap(({ warnings = [] }) => warnings as string[]);

export async function startChat(way: (typeof WAYS)[number], config?: CompactionInstrumentationConfig) {
  const { compaction, records } = instrument(config);
  const answers: Scripted[] = [];
  const server = await startModelServer(({ number }) => answers.shift() ?? prose(number, 150));
  onTestFinished(server.close);
  const client = new OpenAI({ apiKey: 'scripted', baseURL: `${server.url}/v1`, maxRetries: 0 });
  async function send(messages, answer?: Scripted, model = 'main') {
    if (answer !== undefined) answers.push(answer);
    return (await client.chat.completions.create({ model, messages })).choices[0].message;
  }

  const chat = {
    records,
    requests: server.requests,
    history: [],
    send,
    flush: () => compaction.flush(),
    warnings: () => records.flatMap(({ warnings }) => warnings),
    async answer(answer?: Scripted) {
      const reply = await send(chat.history, answer);
      chat.history = [...chat.history, reply];
      return reply;
    },
    async say(content, answer?: Scripted) {
      chat.history = [...chat.history, user(content)];
      return chat.answer(answer);
    },
    async talk(turns: number) {
      for (let turn = 0; turn < turns; turn++) await chat.say(prose(1000 + server.requests.length, 12));
    },
    /** The model calls a tool, and its result is appended but not sent yet. */
    async use(tool: string, args: object, content: string) {
      const { tool_calls: calls } = await chat.answer({ tool, args });
      chat.history = [...chat.history, { role: 'tool', tool_call_id: calls[0].id, content }];
    },
    async edit(edit: (history) => unknown[] | Promise<unknown[]>, options = {}) {
      const items = chat.history;
      chat.history = await (way === 'inferred'
        ? edit(items)
        : compaction.traceCompaction({ items, effect: 'write', ...options }, async () => edit(items)));
    },
    /** Replaces all but the last turn with what the summariser answers. */
    summarize: (answer: Scripted = prose(500 + server.requests.length, 30), options = {}, show = (text) => text) =>
      chat.edit(async (history) => {
        const lines = history
          .slice(0, -2)
          .map(({ role, content, tool_calls: calls }) => `${role}: ${calls ? JSON.stringify(calls) : show(content)}`);
        const { content } = await send([user(`Summarise this.\n${lines.join('\n')}`)], answer, 'small');
        return [user(`Earlier in this conversation:\n${content ?? ''}`), ...history.slice(-2)];
      }, options),
  };
  return chat;
}
