import { expect, onTestFinished } from 'vitest';
import { lossBetween, type Message } from '../../inference/app.js';
import { type Entry, type Received, type Script, startModelServer } from '../../support/model-server.js';

/** Taken before it is watched. */
export const ownFetch = globalThis.fetch;
export const SYSTEM = 'You are a travel agent. Keep your answers short.';
export const question = (turn: number) => `Question ${turn} on the trip?`;
export const found = (query: unknown) => `Found for ${query}: ${'a long and dull row, '.repeat(20)}`;

const answering: Script = ({ number }) => `Answer ${number}, with a few more words.`;
/** Answers each question after one call of the tool. */
export const lookingUp: Script = (request) =>
  request.entries.at(-1).kind === 'user'
    ? { tool: 'look_up', args: { query: `fare ${request.number}` } }
    : answering(request);

export async function startModel(script = answering) {
  const replies: Message[] = [];
  const server = await startModelServer(async (request) => {
    const answer = await script(request);
    replies.push(
      typeof answer === 'object' && 'tool' in answer
        ? { kind: 'tool_call', id: `call_${request.number}`, text: JSON.stringify(answer.args) }
        : { kind: 'assistant', text: answer as string },
    );
    return answer;
  });
  onTestFinished(server.close);

  /** The model reads the item that a reference names, whose id ends in the number of its reply. */
  const resolve = (entry: Entry) =>
    entry.text.includes('item_reference')
      ? { ...entry, ...replies[JSON.parse(entry.text).id.split('_')[1] - 1] }
      : entry;
  const asRead = (request: Received) => ({ ...request, entries: request.entries.map(resolve) });

  /** What each request lacked of the one before it and its reply. */
  function losses() {
    const all = server.requests.map(asRead);
    const lost = all
      .slice(1)
      .flatMap((next, index) => lossBetween({ received: all[index], reply: replies[index] }, next) ?? []);
    expect(lost.length).toBeGreaterThan(1);
    return lost;
  }

  /** One inferred compaction for each loss, in one chain. */
  function expectInferred(records) {
    expect(records).toMatchObject(
      losses().map(({ itemsRemoved, removed }) => ({ itemsRemoved, removed, inferred: true })),
    );
    expect(records.slice(1).map(({ previousId }) => previousId)).toEqual(records.slice(0, -1).map(({ id }) => id));
  }
  return { requests: server.requests, options: { baseURL: server.url, apiKey: 'scripted' }, losses, expectInferred };
}
