import { type Endpoint, endpointOf } from '../../src/formats/wire/index.js';
import { type AdapterKit, type CallObserver, fieldsOf, guard, isFields, stringOf } from '../../src/observer/index.js';
import { afterNextResetsFetch } from './next-reset.js';
import { Upload, type WireKit } from './upload.js';
import { watchBody } from './watch-body.js';
import { watchResponse } from './watch-response.js';
import { inWatchedFetch, isWanted, type WireCall } from './wire-call.js';

/** Wraps the global `fetch`. Call it again if something may have replaced that since: ours is not wrapped twice. */
export function watchFetch(kit: AdapterKit & WireKit): void {
  wrapFetch(kit);
  afterNextResetsFetch(() => guard(() => wrapFetch(kit)));
}

function wrapFetch(kit: AdapterKit & WireKit): void {
  const original = globalThis.fetch;
  if (typeof original !== 'function') return;
  const wrapper = kit.patcher.wrap(original, (_, args) => planFetch(kit, args));
  if (wrapper === original) return;
  // Other libraries mark their wrappers, and look for the mark.
  for (const key of Reflect.ownKeys(original)) {
    if (!Object.hasOwn(wrapper, key))
      Reflect.defineProperty(wrapper, key, Reflect.getOwnPropertyDescriptor(original, key) as PropertyDescriptor);
  }
  Reflect.set(globalThis, 'fetch', wrapper);
}

function planFetch(kit: WireKit, [input, init]: readonly unknown[]): CallObserver<Promise<Response>> | undefined {
  const request = isFields(input) && 'clone' in input ? (input as unknown as Request) : undefined;
  const { method = request?.method, headers = request?.headers, body } = fieldsOf(init);
  if (stringOf(method)?.toUpperCase() !== 'POST') return undefined;
  const url = stringOf(request ? request.url : (fieldsOf(input).href ?? input)) ?? '';
  const endpoint = endpointOf(url, (name) => headerIn(headers, name));
  if (!endpoint || !isWanted(kit.reporter, 'wire', endpoint.provider)) return undefined;

  const encoding = typeof body === 'string' ? undefined : headerIn(headers, 'content-encoding');
  const whole = stringOf(body) ?? bytesOf(body);
  // A stream is seen as `fetch` reads it, which keeps its back-pressure. Any other body is left to the transport below.
  const stream = body ?? request?.body;
  if (whole === undefined && typeof fieldsOf(stream).getReader !== 'function') return undefined;
  const upload = new Upload(kit, { endpoint, layer: 'wire', encoding });
  if (whole === undefined) {
    watchBody(stream, { read: (chunk) => upload.add(chunk), ended: () => upload.end(), left() {}, failed() {} });
  } else {
    upload.add(whole);
    upload.end();
  }
  return observeResponse(endpoint, upload);
}

/** It reads only the kinds of headers that reading leaves as they were, and so no iterator. */
function headerIn(headers: unknown, name: string): string | undefined {
  if (typeof fieldsOf(headers).get === 'function') return (headers as Headers).get(name) ?? undefined;
  const pairs: unknown[][] = Array.isArray(headers) ? headers : Object.entries(fieldsOf(headers));
  return stringOf(pairs.find(([key]) => String(key).toLowerCase() === name)?.[1]);
}

function bytesOf(body: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
  return fieldsOf(body).constructor?.name === 'ArrayBuffer' ? new Uint8Array(body as ArrayBuffer) : undefined;
}

function observeResponse({ format }: Endpoint, upload: Upload): CallObserver<Promise<Response>> {
  const entered = { isOpen: true };
  const close = (): WireCall | undefined => {
    entered.isOpen = false;
    return upload.close();
  };
  return {
    scope: { run: (work) => inWatchedFetch(entered, () => upload.scope.run(work)) },
    returned(response) {
      const call = close();
      if (call) watchResponse(response, format, call);
    },
    threw: () => close()?.ended('failed'),
  };
}
