// A client's request, which is read after the send, when the app may have edited its messages. A short list is copied.
// A long one is read from the JSON that the client makes of it, most of which an earlier request has had.

import { once } from '../../src/base/once.js';
import { asItIsNow } from '../../src/formats/snapshot.js';
import type { WireFormat, WireRequest } from '../../src/formats/wire/index.js';
import {
  type AdapterKit,
  type Fields,
  fieldsOf,
  type History,
  listOf,
  type Reporter,
  stringOf,
} from '../../src/observer/index.js';
import { readRequest } from '../fetch/read-request.js';
import { sentText } from '../fetch/sent-body.js';

/** In entries. */
const LONG_LIST = 64;

/** By the app's list: what takes the JSON of the request that has it. */
const takers = new WeakMap<object, (json: string) => void>();

/** The endpoint vouches for the API, so the body need not name a model. */
export function readBody(
  format: WireFormat,
  body: Fields,
  copy: (list: unknown) => unknown = asItIsNow,
): WireRequest | undefined {
  const request = format.readRequest({ ...body, model: '', [format.listField]: copy(body[format.listField]) });
  return request && { ...request, model: stringOf(body.model), api: format.path.source };
}

export function readTurn(reporter: Reporter, format: WireFormat, body: Fields): WireRequest | undefined {
  const list = listOf(body[format.listField]);
  if (list.length < LONG_LIST) return readBody(format, body);
  // An earlier call with this list is still waiting for its JSON.
  if (takers.has(list)) reporter.catchUp();
  const request = readBody(format, body, () => [...list]);
  const given = request?.history;
  if (!given) return request;
  const fields = { ...body, model: '', [format.listField]: [] };
  let current = (): History => given;
  takers.set(list, (json) => {
    current = once(() => readRequest({ format, model: undefined }, sentText(json), fields)?.history ?? given);
  });
  const history: History = {
    get length() {
      return current().length;
    },
    get stretches() {
      return current().stretches;
    },
    at: (index) => current().at(index),
  };
  return { ...request, history };
}

/** The `openai` and Anthropic clients make a request's JSON in `buildBody`. */
export function watchBodies(client: object, { patcher, reporter }: AdapterKit): void {
  patcher.method<unknown, [{ options: Fields }], Fields>(client, 'buildBody', (_, [{ options }]) => {
    const { messages, input } = fieldsOf(options.body);
    const list = listOf(messages ?? input);
    const take = takers.get(list);
    takers.delete(list);
    // A wrapper may have put a copy in the list's place. The list is then read now, before the app can edit it.
    if (!take && list.length >= LONG_LIST) reporter.catchUp();
    return take && { returned: ({ body }) => typeof body === 'string' && take(body) };
  });
}
