// `node:http` and `node:https`, under `node-fetch`, axios and got. No diagnostics channel has their bodies.

import type { ClientRequest, IncomingMessage } from 'node:http';
import type { WireKit } from '../../../instrumentations/fetch/upload.js';
import { hook } from '../../../instrumentations/fetch/watch-body.js';
import { guard } from '../../base/guard.js';
import { stringOf } from '../../base/values.js';
import type { AdapterKit } from '../../observer/adapter.js';
import { Exchange } from './exchange.js';

/** `null` for a request that is none of ours. */
const exchanges = new WeakMap<ClientRequest, Exchange | null>();

export function watchHttp(kit: AdapterKit & WireKit): void {
  // An `import` of the module would load Node's own undici too.
  const { prototype } = process.getBuiltinModule('node:http').ClientRequest;
  for (const name of ['write', 'end'])
    kit.patcher.method<ClientRequest>(prototype, name, (request, [chunk, encoding]) => {
      const exchange = request.method === 'POST' && !request.writableEnded && exchangeOf(request, kit);
      if (!exchange) return undefined;
      const isUtf8 = typeof chunk === 'string' && /^(?:utf-?8)?$/i.test(stringOf(encoding) ?? '');
      if (isUtf8 || chunk instanceof Uint8Array) exchange.sent(chunk);
      else if (typeof chunk === 'string') exchange.sent(Buffer.from(chunk, stringOf(encoding) as BufferEncoding));
      return undefined;
    });
}

function exchangeOf(request: ClientRequest, kit: WireKit): Exchange | null {
  let exchange = exchanges.get(request);
  if (exchange !== undefined) return exchange;
  exchange =
    Exchange.of(kit, request.method, `//${request.host}${request.path}`, (name) => stringOf(request.getHeader(name))) ??
    null;
  exchanges.set(request, exchange);
  if (exchange) watchEvents(request, exchange);
  return exchange;
}

/** By hooks, since a listener for `response` or `error` would change what Node does without one. */
function watchEvents(request: ClientRequest, exchange: Exchange): void {
  hook(request, 'emit', (emit, [event, response]) => {
    // An answer may overtake the news that the last byte has left.
    if (event === 'finish' || (event === 'response' && request.writableEnded)) exchange.sentAll();
    if (event === 'response') guard(() => watchResponse(response as IncomingMessage, exchange));
    else if (event === 'error') exchange.end('failed');
    else if (event === 'close') exchange.end('left');
    return emit();
  });
}

function watchResponse(response: IncomingMessage, exchange: Exchange): void {
  exchange.responded(response.statusCode ?? 0, response.headers['content-encoding']);
  hook(response, 'push', (push, [chunk]) => {
    if (chunk === null) exchange.end(response.complete ? 'ended' : 'left');
    else exchange.received(chunk as Uint8Array);
    return push();
  });
}
