// Seeded conversations in the shape of OpenAI's Responses API.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

export type Entry =
  | { type: 'message'; role: 'user'; content: string }
  | { type: 'message'; role: 'assistant'; id: string; status: 'completed'; content: [OutputText] }
  | { type: 'function_call'; call_id: string; name: string; arguments: string }
  | { type: 'function_call_output'; call_id: string; output: string };

interface OutputText {
  type: 'output_text';
  text: string;
  annotations: [];
}

const WORDS = (
  'the a of to and in for with on that is was will we you it flight hotel fare booking Lisbon morning refund seat ' +
  'airport transfer night price check baggage passenger itinerary confirm change available, cheaper. window station ' +
  'breakfast included. Tuesday leaves arrives minutes before after policy 14:30 240 terminal reservation would prefer'
).split(' ');
const TOOLS = ['search_flights', 'search_hotels', 'read_policy', 'get_booking'];

let seed = 1;
function random(below: number): number {
  seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
  return (seed >>> 8) % below;
}

export function prose(length: number): string {
  let text = '';
  while (text.length < length) text += `${WORDS[random(WORDS.length)]} `;
  return text.trimEnd();
}

export const question = (text: string): Entry => ({ type: 'message', role: 'user', content: text });

export const answer = (text: string): Entry => ({
  type: 'message',
  role: 'assistant',
  id: `msg_${random(1e7)}${random(1e7)}`,
  status: 'completed',
  content: [{ type: 'output_text', text, annotations: [] }],
});

/** A question, a tool call, its result as JSON, and an answer: 4 KB with the usual number of rows. */
export function turn(rows = 11): Entry[] {
  const call_id = `call_${random(1e7)}${random(1e7)}`;
  const results = Array.from({ length: rows }, () => ({ id: random(1e6), price: random(900), details: prose(170) }));
  return [
    question(prose(100 + random(300))),
    {
      type: 'function_call',
      call_id,
      name: TOOLS[random(TOOLS.length)] as string,
      arguments: JSON.stringify({ query: prose(50), limit: rows, page: random(1e4) }),
    },
    { type: 'function_call_output', call_id, output: JSON.stringify({ results }) },
    answer(prose(400 + random(900))),
  ];
}

const FOREIGN = ['Größe prüfen', '予約を確認してください', 'Проверь ещё раз', '✓ déjà réglé'];
let sources: string | undefined;

/** A stretch of a program that is not ours. */
export function sourceCode(length: number): string {
  const { resolve } = createRequire(import.meta.url);
  sources ??= ['openai/client', 'ioredis/built/utils/RedisCommander.d.ts', '@google/genai']
    .map((name) => readFileSync(resolve(name), 'utf8'))
    .join('\n');
  const start = random(sources.length - length);
  return sources.slice(start, start + length);
}

/** A question that is not all ASCII, the reading of a file, and an answer: about 4 KB. */
export function codingTurn(): Entry[] {
  const call_id = `call_${random(1e7)}${random(1e7)}`;
  const path = `src/${prose(1)}/${random(1e6)}.ts`;
  return [
    question(`${prose(100 + random(200))} ${FOREIGN[random(FOREIGN.length)]}`),
    { type: 'function_call', call_id, name: 'read_file', arguments: JSON.stringify({ path }) },
    { type: 'function_call_output', call_id, output: sourceCode(1500 + random(2400)) },
    answer(prose(200 + random(600))),
  ];
}

/** As if read from a store: new objects, and strings that are in one piece. */
export const reloaded = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

/** About 1 KB for each item. */
export const conversationOf = (items: number, turnOf: () => Entry[] = turn): Entry[] =>
  reloaded(Array.from({ length: items / 4 }, () => turnOf()).flat());

export function textOf(entry: Entry): string {
  if (entry.type === 'function_call') return `${entry.name} ${entry.arguments}`;
  if (entry.type === 'function_call_output') return entry.output;
  return entry.role === 'user' ? entry.content : entry.content[0].text;
}
