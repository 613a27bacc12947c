import { type Endpoint, endpointOf } from '../../src/formats/wire/index.js';
import {
  type AdapterKit,
  type CallObserver,
  fieldsOf,
  guard,
  isFields,
  type Reporter,
  stringOf,
} from '../../src/observer/index.js';
import { afterNextResetsFetch } from './next-reset.js';
import { type BodyCopy, copyBody, textOf } from './request-body.js';
import { watchResponse } from './watch-response.js';
import { beginWireCall, inWatchedFetch, isInWatchedFetch, type WireCall } from './wire-call.js';

/** Wraps the global `fetch`. Call it again if something may have replaced that since: ours is not wrapped twice. */
export function watchFetch(kit: AdapterKit): void {
  wrapFetch(kit);
  afterNextResetsFetch(() => guard(() => wrapFetch(kit)));
}

function wrapFetch({ patcher, reporter }: AdapterKit): void {
  const original = globalThis.fetch;
  if (typeof original !== 'function') return;
  const wrapper = patcher.wrap(original, (_, args) => planFetch(reporter, args));
  if (wrapper === original) return;
  // Other libraries mark their wrappers, and look for the mark.
  for (const key of Reflect.ownKeys(original)) {
    if (!Object.hasOwn(wrapper, key))
      Reflect.defineProperty(wrapper, key, Reflect.getOwnPropertyDescriptor(original, key) as PropertyDescriptor);
  }
  Reflect.set(globalThis, 'fetch', wrapper);
}

/** How to watch a call of any function that has the arguments and the result of `fetch`, such as `node-fetch`. */
export function planFetch(
  reporter: Reporter,
  [input, init]: readonly unknown[],
): CallObserver<Promise<Response>> | undefined {
  const request = isFields(input) && 'clone' in input ? (input as unknown as Request) : undefined;
  const method = stringOf(fieldsOf(init).method ?? request?.method);
  if (method?.toUpperCase() !== 'POST') return undefined;
  const endpoint = endpointOf(stringOf(request ? request.url : (fieldsOf(input).href ?? input)) ?? '');
  if (!endpoint || isInWatchedFetch()) return undefined;

  const { body } = fieldsOf(init);
  if (request && (body === undefined || body === null)) {
    const copy = typeof request.body?.getReader === 'function' ? copyBody(request) : undefined;
    return copy && observeCopied(reporter, endpoint, copy);
  }
  const text = textOf(body);
  const call = text && beginWireCall(reporter, endpoint, text);
  return call && observeResponse(endpoint, call);
}

/** The request is not held up while its copy is read, so the call may begin as late as after its response. */
function observeCopied(reporter: Reporter, endpoint: Endpoint, copy: BodyCopy): CallObserver<Promise<Response>> {
  let begun: { readonly call: WireCall | undefined } | undefined;
  const beginning = copy.text.then((text) => {
    begun = { call: text ? guard(() => beginWireCall(reporter, endpoint, () => text)) : undefined };
  });
  const late: WireCall = {
    scope: { run: (work) => work() },
    ended(outcome, edits) {
      if (outcome === 'failed') copy.cancel();
      if (begun) begun.call?.ended(outcome, edits);
      else guard(() => beginning.then(() => late.ended(outcome, edits)));
    },
    refused: (error) => begun?.call?.refused(error),
  };
  return observeResponse(endpoint, late, () => !begun || begun.call !== undefined);
}

function observeResponse(
  { format }: Endpoint,
  call: WireCall,
  isWanted = (): boolean => true,
): CallObserver<Promise<Response>> {
  const entered = { isOpen: true };
  return {
    scope: { run: (work) => inWatchedFetch(entered, () => call.scope.run(work)) },
    returned(response) {
      entered.isOpen = false;
      if (isWanted()) watchResponse(response, format, call.ended, call.refused);
    },
    threw() {
      entered.isOpen = false;
      call.ended('failed');
    },
  };
}
