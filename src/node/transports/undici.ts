// Every copy of undici, bundled or not, publishes its requests on the same channels:
// https://github.com/nodejs/undici/blob/main/docs/docs/api/DiagnosticsChannel.md

import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { WireKit } from '../../../instrumentations/fetch/upload.js';
import { hook } from '../../../instrumentations/fetch/watch-body.js';
import { guard } from '../../base/guard.js';
import { fieldsOf, listOf } from '../../base/values.js';
import { Exchange } from './exchange.js';

interface Message {
  readonly request: {
    readonly method: string;
    readonly origin: unknown;
    readonly path: string;
    readonly headers: unknown;
  };
  readonly response: { readonly statusCode: number; readonly headers: unknown };
  readonly chunk: Uint8Array;
  readonly error: unknown;
}

/** They come as names and values in turn. Version 5 has a request's as one text, and version 8 a response's as an object. */
function headerIn(headers: unknown, name: string): string | undefined {
  const given = typeof headers === 'string' ? headers.split(/: |\r\n/) : headers;
  const list = Array.isArray(given) ? given : Object.entries(fieldsOf(given)).flat();
  const at = listOf(list).findIndex((each, index) => index % 2 === 0 && String(each).toLowerCase() === name);
  return at < 0 ? undefined : String(list[at + 1]);
}

/** Gives the function that stops it. */
export function watchUndici(kit: WireKit): () => void {
  const exchanges = new WeakMap<object, Exchange>();
  let chunksPublished = 0;

  /** Before 7.11 no channel has the chunks, so they are taken from the method that would publish them. */
  function takeUnpublished(request: object, method: string, take: (chunk: Uint8Array) => void): void {
    hook(request, method, (call, [chunk]) => {
      const before = chunksPublished;
      const result = call();
      if (chunksPublished === before) take(chunk as Uint8Array);
      return result;
    });
  }

  const handlers: Record<string, (message: Message, exchange: Exchange | undefined) => void> = {
    create({ request }) {
      const exchange = Exchange.of(kit, request.method, `${request.origin}${request.path}`, (name) =>
        headerIn(request.headers, name),
      );
      if (!exchange) return;
      exchanges.set(request, exchange);
      takeUnpublished(request, 'onBodySent', (chunk) => exchange.sent(chunk));
      takeUnpublished(request, 'onData', (chunk) => exchange.received(chunk));
    },
    bodyChunkSent({ chunk }, exchange) {
      chunksPublished++;
      exchange?.sent(chunk);
    },
    bodySent: (_, exchange) => exchange?.sentAll(),
    headers: ({ response }, exchange) =>
      exchange?.responded(response.statusCode, headerIn(response.headers, 'content-encoding')),
    bodyChunkReceived({ chunk }, exchange) {
      chunksPublished++;
      exchange?.received(chunk);
    },
    trailers: (_, exchange) => exchange?.end('ended'),
    error: ({ error }, exchange) => exchange?.end(fieldsOf(error).name === 'AbortError' ? 'left' : 'failed'),
  };

  const listeners = Object.entries(handlers).map(([name, handle]): [string, (message: unknown) => void] => [
    `undici:request:${name}`,
    // A subscriber that throws would end the process.
    (message) => guard(() => handle(message as Message, exchanges.get((message as Message).request))),
  ]);
  for (const listener of listeners) subscribe(...listener);
  return () => {
    for (const listener of listeners) unsubscribe(...listener);
  };
}
