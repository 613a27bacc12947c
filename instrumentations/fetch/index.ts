import { type Endpoint, endpointOf, type Outcome } from '../../src/formats/wire/index.js';
import {
  type AdapterKit,
  AsyncSlot,
  type CallObserver,
  fieldsOf,
  guard,
  isFields,
  type ModelCall,
  type Reporter,
  stringOf,
} from '../../src/observer/index.js';
import { afterNextResetsFetch } from './next-reset.js';
import { readRequest } from './read-request.js';
import { type BodyCopy, copyBody, textOf } from './request-body.js';
import { watchResponse } from './watch-response.js';
import { beginCall, endCall } from './wire-call.js';

/** Set below our wrapper. Another library's may lead a request back to ours before the response is there. */
const passage = new AsyncSlot<{ isOpen: boolean }>();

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
  if (!endpoint || passage.getStore()?.isOpen) return undefined;

  const { body } = fieldsOf(init);
  if (request && (body === undefined || body === null)) {
    const copy = typeof request.body?.getReader === 'function' ? copyBody(request) : undefined;
    return copy && observeCopied(reporter, endpoint, copy);
  }
  const text = textOf(body);
  const call = text && beginCall(reporter, () => readRequest(endpoint, text()));
  return call && observe(endpoint, call);
}

function observe(endpoint: Endpoint, call: ModelCall): CallObserver<Promise<Response>> {
  return observeResponse(
    endpoint,
    (outcome) => endCall(call, outcome),
    (error) => call.refused(error),
    call,
  );
}

/** The request is not held up while its copy is read, so the call may begin as late as after its response. */
function observeCopied(reporter: Reporter, endpoint: Endpoint, copy: BodyCopy): CallObserver<Promise<Response>> {
  let begun: { readonly call: ModelCall | undefined } | undefined;
  const beginning = copy.text.then((text) => {
    begun = { call: text ? guard(() => beginCall(reporter, () => readRequest(endpoint, text))) : undefined };
  });
  const tell = (outcome: Outcome): void => {
    if (outcome === 'failed') copy.cancel();
    if (!begun) guard(() => beginning.then(() => tell(outcome)));
    else if (begun.call) endCall(begun.call, outcome);
  };
  return observeResponse(
    endpoint,
    tell,
    (error) => begun?.call?.refused(error),
    undefined,
    () => !begun || begun.call !== undefined,
  );
}

function observeResponse(
  { format }: Endpoint,
  tell: (outcome: Outcome) => void,
  refused: (error: unknown) => void,
  call: ModelCall | undefined,
  isWanted = (): boolean => true,
): CallObserver<Promise<Response>> {
  const entered = { isOpen: true };
  return {
    scope: { run: (work) => passage.run(entered, call ? () => call.run(work) : work) },
    returned(response) {
      entered.isOpen = false;
      if (isWanted()) watchResponse(response, format, tell, refused);
    },
    threw() {
      entered.isOpen = false;
      tell('failed');
    },
  };
}
