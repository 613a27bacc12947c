// Forwards from loopback to one address, and shows a witness the bytes after they have been passed on.

import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { PACKAGE_NAME } from '../../base/version.js';
import type { Exchange } from '../../node/transports/exchange.js';

export interface Witness {
  /** Nothing for a request that it does not read. It must not throw. */
  exchangeOf(request: http.IncomingMessage, path: string): Exchange | undefined;
  passedWebSocket(): void;
  /** The upstream gave an error, or was not reached. */
  failed(cause: string): void;
}

export interface Proxy {
  readonly port: number;
  close(): void;
}

const LOOPBACK = '127.0.0.1';
export const OWN_NAME = /^(?:127\.0\.0\.1|localhost)$/i;
/** These are about one connection (RFC 9110, section 7.6.1). Node has answered `Expect` already. */
const HOP_BY_HOP = /^(?:host|connection|keep-alive|proxy-connection|proxy-authorization|te|upgrade|expect)$/i;

const without = (pattern: RegExp, headers: readonly string[]): string[] =>
  headers.filter((_, index) => !pattern.test(headers[index - (index % 2)] as string));

/** A web page can reach loopback too, under a name of its own or from its own origin. */
function refusalOf({ headers: { host = '', origin }, url = '', socket }: http.IncomingMessage): string | undefined {
  const [name = '', port = '80', ...rest] = host.split(':');
  if (!OWN_NAME.test(name) || Number(port) !== socket.localPort || rest.length > 0) return 'the Host is not its own';
  if (origin === 'null' || (origin?.startsWith('http') && !OWN_NAME.test(URL.parse(origin)?.hostname ?? '')))
    return 'it serves no web page';
  return url.startsWith('/') ? undefined : 'it is a base URL, and forwards to its one upstream only';
}

function answer(response: http.ServerResponse, status: number, cause: string): void {
  const error = { type: 'proxy_error', message: `${PACKAGE_NAME} proxy: ${cause}` };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
}

const unreached = ({ host }: URL, code = 'unknown cause'): string => `${host} cannot be reached (${code})`;

const pathOf = (upstream: URL, { url }: http.IncomingMessage): string => upstream.pathname.replace(/\/$/, '') + url;

function send(upstream: URL, incoming: http.IncomingMessage, dropped: RegExp): http.ClientRequest {
  const headers = ['Host', upstream.host, ...without(dropped, incoming.rawHeaders)];
  if (upstream.username && !incoming.headers.authorization) {
    const credentials = decodeURIComponent(`${upstream.username}:${upstream.password}`);
    headers.push('Authorization', `Basic ${Buffer.from(credentials).toString('base64')}`);
  }
  const options = { method: incoming.method, path: pathOf(upstream, incoming), headers };
  return (upstream.protocol === 'https:' ? https : http).request(upstream.origin, options);
}

function forward(upstream: URL, witness: Witness, incoming: http.IncomingMessage, outgoing: http.ServerResponse): void {
  const request = send(upstream, incoming, HOP_BY_HOP);
  const exchange = witness.exchangeOf(incoming, upstream.origin + request.path);
  incoming.pipe(request);
  if (exchange) incoming.on('data', (chunk) => exchange.sent(chunk));
  // The request is read while the model works.
  request.on('finish', () => exchange?.sentAll());
  request.on('response', (response) => {
    const { statusCode = 502, statusMessage, rawHeaders, headers } = response;
    outgoing.sendDate = false;
    outgoing.writeHead(statusCode, statusMessage, without(HOP_BY_HOP, rawHeaders)).flushHeaders();
    response.pipe(outgoing);
    if (incoming.readableEnded) exchange?.sentAll();
    if (statusCode >= 400 && incoming.method === 'POST') witness.failed(`${upstream.host} answered ${statusCode}`);
    exchange?.responded(statusCode, headers['content-encoding']);
    // Node holds a write back until the next tick, and the reply must not wait for its reading.
    if (exchange) {
      response.on('data', (chunk) => process.nextTick(() => exchange.received(chunk)));
      response.on('end', () => process.nextTick(() => exchange.end('ended')));
    }
    response.on('error', () => {
      exchange?.end('failed');
      outgoing.destroy();
    });
  });
  request.on('error', ({ code }: NodeJS.ErrnoException) => {
    // An upstream may answer an upload early and hang up. What it said is then passed on, as far as it came.
    if (outgoing.headersSent) return void incoming.resume();
    exchange?.end('failed');
    // It closed an idle connection just then. Clients know what to do about that.
    if (request.reusedSocket && code === 'ECONNRESET') return void outgoing.destroy();
    incoming.resume();
    if (outgoing.destroyed) return;
    witness.failed(unreached(upstream, code));
    answer(outgoing, 502, unreached(upstream, code));
  });
  outgoing.on('close', () => {
    if (outgoing.writableFinished) return;
    exchange?.end('left');
    request.destroy();
  });
}

/** Whatever the upstream answers is written as it came, and the two sockets are joined if it agrees. */
function tunnel(upstream: URL, witness: Witness, incoming: http.IncomingMessage, client: Duplex, early: Buffer): void {
  const request = send(upstream, incoming, /^(?:host|proxy-connection|proxy-authorization)$/i);
  const writeHead = ({ statusCode, statusMessage }: http.IncomingMessage, headers: readonly string[]): void => {
    const lines = headers.map((each, index) => each + (index % 2 === 0 ? ': ' : '\r\n')).join('');
    client.write(`HTTP/1.1 ${statusCode} ${statusMessage}\r\n${lines}\r\n`, 'latin1');
  };
  client.on('close', () => request.destroy());
  request.on('upgrade', (response, server, first) => {
    witness.passedWebSocket();
    writeHead(response, response.rawHeaders);
    client.write(first);
    server.write(early);
    server.on('error', () => client.destroy()).pipe(client);
    client.on('close', () => server.destroy()).pipe(server);
  });
  request.on('response', (response) => {
    const headers = without(/^(?:transfer-encoding|connection)$/i, response.rawHeaders);
    writeHead(response, [...headers, 'Connection', 'close']);
    response.on('error', () => client.destroy()).pipe(client);
  });
  request.on('error', ({ code }: NodeJS.ErrnoException) =>
    hangUp(client, '502 Bad Gateway', unreached(upstream, code)),
  );
  request.end();
}

const hangUp = (client: Duplex, status: string, cause: string): void =>
  void client.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n${PACKAGE_NAME} proxy: ${cause}`);

/** Port 0 takes a free one. */
export async function startProxy(upstream: URL, port: number, witness: Witness): Promise<Proxy> {
  // No limit of ours may end a slow upload or an idle connection.
  const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (incoming, outgoing) => {
    const refusal = refusalOf(incoming);
    if (refusal) return answer(outgoing, 403, refusal);
    try {
      forward(upstream, witness, incoming, outgoing);
    } catch (error) {
      answer(outgoing, 400, `the request cannot be sent on (${(error as NodeJS.ErrnoException).code})`);
    }
  });
  const tunnels = new Set<Duplex>();
  server.on('upgrade', (incoming, client, early) => {
    tunnels.add(client);
    client.on('error', () => {}).on('close', () => tunnels.delete(client));
    const refusal = refusalOf(incoming);
    try {
      if (refusal) hangUp(client, '403 Forbidden', refusal);
      else tunnel(upstream, witness, incoming, client, early);
    } catch {
      client.destroy();
    }
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close().closeAllConnections();
      for (const client of tunnels) client.destroy();
    },
  };
}
