import { AsyncResource } from 'node:async_hooks';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { duplexPair } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Client } from 'undici';
import type { Driver } from '../compare.js';
import { chatModel } from '../models.js';
import { BASE_URL, fetchOf } from '../network.js';

const PATH = '/chat/completions';

/** A connection to the script's model. It is in memory, so that only the script decides what happens when. */
function connect(world, signal: AbortSignal) {
  const [near, far] = duplexPair();
  const answer = AsyncResource.bind(async (incoming, outgoing) => {
    const response = await fetchOf(world, chatModel)(PATH, { body: await text(incoming), signal });
    outgoing.writeHead(response.status).flushHeaders();
    for await (const chunk of response.body) outgoing.write(chunk);
    outgoing.end();
  });
  const server = createServer((incoming, outgoing) => answer(incoming, outgoing).catch(() => far.end()));
  server.emit(
    'connection',
    far.on('error', () => {}),
  );
  return Object.assign(near, { ref() {}, unref() {} });
}

/** `send` gives the status and a Node stream. */
const loopOn =
  (send: (socket, body: string, signal: AbortSignal) => Promise<[number, AsyncIterable<Buffer>]>): Driver =>
  (world, _, compaction) => {
    const histories = {};
    return async (turn) => {
      const { conversationId, signal, streamed } = turn;
      const items = [...(histories[conversationId] ?? []), { role: 'user', content: turn.text }];
      const messages = compaction.traceCompaction({ conversationId, items }, () => items.slice(-1));
      histories[conversationId] = messages;
      const body = JSON.stringify({ model: 'small', stream: streamed, messages });
      const [status, stream] = await send(connect(world, signal), body, signal);
      world.see('status', status);
      return world.choose('taken', [() => text(stream), () => world.read(stream, turn, String)])();
    };
  };

export const nodeHttp = loopOn(async (socket, body, signal) => {
  const sent = request(`http://127.0.0.1${PATH}`, { method: 'POST', signal, createConnection: () => socket });
  sent.on('error', () => {}).write(body.slice(0, 9));
  const [response] = await once(sent.end(body.slice(9)), 'response');
  return [response.statusCode, response];
});

export const undiciRequest = loopOn(async (socket, body, signal) => {
  const connected = (_, done) => queueMicrotask(() => done(null, socket));
  const client = new Client(BASE_URL, { connect: connected, headersTimeout: 0, bodyTimeout: 0, pipelining: 0 });
  const response = await client.request({ path: PATH, method: 'POST', body, signal });
  return [response.statusCode, response.body];
});
