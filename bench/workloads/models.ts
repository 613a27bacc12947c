// Stand-ins for `fetch` that answer at once, with bytes made beforehand, so that the model costs next to nothing.
import { cpuTime } from '../figures.js';
import { answer, prose } from './conversation.js';

export const UNUSED_ADDRESS = 'http://127.0.0.1:9';
const MARK = '%%%%%%';
const REPLY = `${MARK} ${prose(400)}`;
const WORDS = REPLY.split(/(?<= )/);

/** The CPU time at which a stand-in was last called. */
export const lastSend = { at: 0 };
let replies = 100_000;

/** A body is consumed as the real `fetch` consumes it. Each reply has a number of its own in place of `%%%%%%`. */
function replying(type: string, chunks: readonly string[]): typeof fetch {
  const encoder = new TextEncoder();
  const encoded = chunks.map((chunk) => (chunk.includes(MARK) ? chunk : encoder.encode(chunk)));
  return async (input, init) => {
    lastSend.at = cpuTime();
    await new Request(input, init).arrayBuffer();
    const number = String(++replies);
    const body = new ReadableStream({
      start(controller) {
        for (const chunk of encoded)
          controller.enqueue(typeof chunk === 'string' ? encoder.encode(chunk.replaceAll(MARK, number)) : chunk);
        controller.close();
      },
    });
    return new Response(body, { headers: { 'content-type': type } });
  };
}

const whole = (reply: object): typeof fetch => replying('application/json', [JSON.stringify(reply)]);
const streamed = (events: readonly object[]): typeof fetch =>
  replying(
    'text/event-stream',
    events.map((event) => `data: ${JSON.stringify(event)}\n\n`),
  );

export const otherService = (): typeof fetch => replying('application/json', ['{"ok":true}']);

/** It streams if it is given a number of `events`. */
export function responsesModel(events = 0): typeof fetch {
  const deltas = Array.from({ length: events }, (_, at) => WORDS[at % WORDS.length] as string);
  const item = { ...answer(deltas.join('') || REPLY), id: `msg_${MARK}` };
  const usage = { input_tokens: 100_000, output_tokens: 80, total_tokens: 100_080 };
  const response = {
    id: `resp_${MARK}`,
    object: 'response',
    model: 'gpt-5',
    status: 'completed',
    created_at: 1,
    output: [item],
    usage,
  };
  if (events === 0) return whole(response);
  return streamed([
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    { type: 'response.output_item.added', output_index: 0, item: { ...item, content: [] } },
    ...deltas.map((delta) => ({ type: 'response.output_text.delta', output_index: 0, content_index: 0, delta })),
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response },
  ]);
}

export const geminiModel = (): typeof fetch =>
  whole({
    candidates: [{ content: { role: 'model', parts: [{ text: REPLY }] }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 100_000, candidatesTokenCount: 80, totalTokenCount: 100_080 },
  });
