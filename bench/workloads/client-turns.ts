// A turn of an app that keeps its own list of items, through each client and transport.
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import type * as OpenAIModule from 'openai';
import type * as Undici from 'undici';
import { codingTurn, conversationOf, type Entry, prose, question, reloaded, sourceCode } from './conversation.js';
import { UNUSED_ADDRESS } from './models.js';

/** Only the function that it gives is timed. */
export type PrepareTurn = () => () => Promise<void>;
/** Opens a conversation that already has its history. */
export type Open = (id: string) => Promise<PrepareTurn>;
/** Gives the lane's own copy of a package. */
export type Load = (name: string) => unknown;
/** Gives the model's output. */
export type Send = (input: Entry[]) => Promise<Entry[]>;

/** Each lane has a global `fetch` of its own. */
export const CLIENT = {
  apiKey: 'none',
  baseURL: `${UNUSED_ADDRESS}/v1`,
  maxRetries: 0,
  fetch: ((...args) => fetch(...args)) as typeof fetch,
};
const POST = { method: 'POST', headers: { 'content-type': 'application/json' } } as const;

const bodyOf = (input: Entry[], more = {}): string => JSON.stringify({ model: 'gpt-5', input, ...more });
const outputOf = (reply: unknown): Entry[] => (reply as { output: Entry[] }).output;

/** The list is read from a store for each turn. A window drops about as much as each turn adds. */
export const listTurns =
  (send: Send, items: number, isWindow = false): Open =>
  async () => {
    const stored = JSON.stringify(conversationOf(items, codingTurn));
    const added: Entry[] = [];
    return () => {
      const dropped = isWindow ? 2 * added.length : 0;
      added.push(question(`${prose(100)}${isWindow ? sourceCode(3400) : ''}`));
      const input = [...JSON.parse(stored), ...reloaded(added)].slice(dropped);
      return async () => void added.push(...(await send(input)));
    };
  };

/** Each call stands alone, with new passages of about 1 KB each. Any such call may turn out to be a summariser's. */
export const singlePrompts =
  (send: Send, passages: number): Open =>
  async () =>
  () => {
    const texts = Array.from({ length: passages }, (_, at) => `Source: ${at % 2 ? prose(1000) : sourceCode(1000)}`);
    const input = reloaded([question(`${texts.join('\n')}\nQuestion: ${prose(100)}`)]);
    return async () => void (await send(input));
  };

const SUMMARY = { type: 'compaction', id: 'cmp_1', encrypted_content: 'gAAAA'.repeat(1000) } as unknown as Entry;

export const behindSummary =
  (send: Send): Send =>
  (input) =>
    send([SUMMARY, ...input]);

export function withOpenAI(load: Load, isStreamed: boolean): Send {
  const { responses } = new (load('openai') as typeof OpenAIModule).OpenAI(CLIENT);
  return async (input) => {
    if (!isStreamed) return outputOf(await responses.create({ model: 'gpt-5', input }));
    const output: Entry[] = [];
    for await (const event of await responses.create({ model: 'gpt-5', input, stream: true }))
      if (event.type === 'response.output_item.done') output.push(event.item as Entry);
    return output;
  };
}

export const withFetch =
  (isStreamed: boolean): Send =>
  async (input) => {
    const response = await fetch(`${CLIENT.baseURL}/responses`, {
      ...POST,
      body: bodyOf(input, { stream: isStreamed }),
    });
    if (!isStreamed) return outputOf(await response.json());
    const decoder = new TextDecoder();
    let [rest, last] = ['', { response: undefined }];
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      const events = (rest + decoder.decode(chunk, { stream: true })).split('\n\n');
      rest = events.pop() ?? '';
      for (const event of events) last = JSON.parse(event.slice('data: '.length));
    }
    return outputOf(last.response);
  };

export const withHttp =
  (url: string): Send =>
  async (input) =>
    outputOf(await new Promise((resolve) => request(url, POST, (reply) => resolve(json(reply))).end(bodyOf(input))));

export function withUndici(load: Load, url: string): Send {
  const undici = load('undici') as typeof Undici;
  return async (input) => outputOf(await (await undici.request(url, { ...POST, body: bodyOf(input) })).body.json());
}

export const otherTurns: Open = async () => () => async () => {
  await (await fetch(`${UNUSED_ADDRESS}/orders`, { method: 'POST', body: '{"order":4711}' })).json();
};
