import { MODEL_FAULTS } from './script.js';
import type { World } from './world.js';

/** Nothing can listen on port 0, so a request that missed the scripted `fetch` goes nowhere. */
export const BASE_URL = 'http://127.0.0.1:0';

export type Model = (world: World, url: string, body) => { json: object } | { events: { type?: string }[] };

const FAILURE = { type: 'error', error: { type: 'overloaded_error', code: 'server_error', message: 'Overloaded' } };
const frame = (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;

/** A trace's ids are random. */
const shown = (headers) =>
  [...new Headers(headers)].map(([name, value]) => (name === 'traceparent' ? name : [name, value]));

/** A `fetch` that plays a model, with the script's faults. */
export const fetchOf =
  (world: World, model: Model) =>
  async (url, { body, headers, signal }: RequestInit = {}) => {
    const stop = world.stopButton;
    await world.gate();
    const request = JSON.parse(String(body));
    world.see('request', { url, headers: shown(headers), request });
    const fault = world.fault('request', MODEL_FAULTS);
    const reply = model(world, String(url), request);
    const chunks = 'json' in reply ? JSON.stringify(reply.json).match(/.{1,400}/g) : reply.events.map(frame);
    const breaksAt = world.choose('break', [-1, ...chunks.keys()]);

    if (fault === 'abort' && breaksAt < 0) stop();
    signal?.throwIfAborted();
    if (fault === '429' || fault === '500') return Response.json(FAILURE, { status: Number(fault) });
    if (fault === 'timeout') {
      await new Promise((_, reject) => {
        signal?.addEventListener('abort', () => reject(signal.reason));
        setTimeout(() => reject(new TypeError('fetch failed')), 300_000);
      });
    }

    const pausesAt = world.choose('pause', [...chunks.keys()]);
    let at = 0;
    const source: UnderlyingDefaultSource = {
      async pull(controller) {
        if (at === pausesAt || (fault && at === breaksAt)) await world.gate();
        const breaks = at === Math.max(0, breaksAt) ? fault : undefined;
        if (breaks === 'abort') stop();
        signal?.throwIfAborted();
        if (breaks === 'cut') throw new TypeError('terminated');
        if (breaks === 'error event') controller.enqueue(Buffer.from(frame(FAILURE)));
        if (at === chunks.length || breaks === 'ended early' || breaks === 'error event') controller.close();
        else controller.enqueue(Buffer.from(chunks[at++]));
      },
      // A real body has ended once its request is aborted.
      cancel: () => void (signal?.aborted || world.see('body cancelled')),
    };
    const type = 'json' in reply ? 'application/json' : 'text/event-stream';
    // A summary on request is read on arrival, so it comes unasked, as from a socket. Any other body shows who reads it.
    const comesUnasked = 'json' in reply && (request.compaction || String(url).endsWith('/compact'));
    const highWaterMark = comesUnasked ? Number.POSITIVE_INFINITY : 0;
    return new Response(new ReadableStream(source, { highWaterMark }), { headers: { 'content-type': type } });
  };

export const clientOptions = (world: World, model: Model) => ({
  baseURL: BASE_URL,
  apiKey: 'scripted',
  fetch: fetchOf(world, model),
  timeout: 60_000,
  maxRetries: world.script.pick('retries', [0, 1]),
});
