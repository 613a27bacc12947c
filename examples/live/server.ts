import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Streams } from './notices.js';
import { Stream } from './stream.js';

const MAX_MESSAGE_BYTES = 16_384;
const WAIT_FOR_PAGE_MS = 5 * 60_000;

/** Runs the agent for one message, and gives its reply. */
export type Chat = (conversationId: string, message: string) => Promise<string>;

export interface ChatServer {
  readonly url: string;
  close(): Promise<void>;
}

export async function startChatServer(streams: Streams, chat: Chat): Promise<ChatServer> {
  const page = await readFile(new URL('page.html', import.meta.url));
  const lastRuns = new WeakMap<Stream, { key: string; running: Promise<void> }>();

  /**
   * A browser that lost its connection comes back with the id of its last event. Any other gets a new conversation,
   * named here, so a client cannot guess its way to another's events.
   */
  function openStream(response: ServerResponse, lastEventId: string): void {
    const [claimedId = '', lastSeen] = lastEventId.split('/');
    const known = streams.get(claimedId);
    const conversationId = known ? claimedId : randomUUID();
    const stream = known ?? new Stream(conversationId);
    streams.set(conversationId, stream);
    stream.open(response, known ? Number(lastSeen) : 0);
    if (!known) stream.send('conversation', conversationId);
    response.on('close', () =>
      setTimeout(() => stream.isOpen || streams.delete(conversationId), WAIT_FOR_PAGE_MS).unref(),
    );
  }

  /** When a connection drops, a browser sends the request again by itself. That one waits for the run that is under way. */
  function runOnce(stream: Stream, key: string, run: () => Promise<void>): Promise<void> {
    const last = lastRuns.get(stream);
    const running = last?.key === key ? last.running : run();
    lastRuns.set(stream, { key, running });
    return running;
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { method, url = '', headers } = request;
    if (method === 'GET' && url === '/') return response.setHeader('content-type', 'text/html').end(page);
    if (method === 'GET' && url === '/events') return openStream(response, String(headers['last-event-id']));

    const conversationId = url.replace('/messages/', '');
    const stream = streams.get(conversationId);
    if (method !== 'POST' || !stream) return response.writeHead(404).end();
    if (!headers['content-length']) return response.writeHead(411).end();
    if (Number(headers['content-length']) > MAX_MESSAGE_BYTES) return response.writeHead(413).end();
    const message = await text(request);
    await runOnce(stream, String(headers['idempotency-key'] ?? randomUUID()), async () =>
      stream.send('reply', await chat(conversationId, message)),
    );
    return response.writeHead(204).end();
  }

  const server = createServer((request, response) => {
    route(request, response).catch((error: unknown) => {
      // Not for the page, since an error may quote the prompt, and with it the summary.
      console.error(error);
      response.writeHead(500).end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { address, port } = server.address() as AddressInfo;
  return {
    url: `http://${address}:${port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
