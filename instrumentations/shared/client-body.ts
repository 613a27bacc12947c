// A client's request is read after the send, when the app may have edited its messages. So a short list is copied, as JSON
// would have it. A long one is read from the JSON that the client makes, most of which an earlier request has had.

import { jsonCopy } from '../../src/base/json-copy.js';
import { once } from '../../src/base/once.js';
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

interface Waiting {
  /** Whether this body has the request's own list. */
  isOf(body: Fields): boolean;
  take(json: string): void;
}

/** The requests that have no JSON yet, for no longer than their reading is put off. */
const waiting = new Set<Waiting>();

function copyOf(message: unknown): unknown {
  try {
    return jsonCopy(message);
  } catch {
    // The client will fail on it too.
    return message;
  }
}

/** The endpoint vouches for the API, so the body need not name a model. */
const withList = ({ listField }: WireFormat, body: Fields, list: unknown): Fields => ({
  ...body,
  model: '',
  [listField]: list,
});

export function readBody(format: WireFormat, body: Fields, copy = copyOf): WireRequest | undefined {
  const list = body[format.listField];
  const request = format.readRequest(withList(format, body, Array.isArray(list) ? list.map(copy) : list));
  return request && { ...request, model: stringOf(body.model), api: format.path.source };
}

export function readTurn(reporter: Reporter, format: WireFormat, body: Fields): WireRequest | undefined {
  const list = listOf(body[format.listField]);
  if (list.length < LONG_LIST) return readBody(format, body);
  const request = readBody(format, body, (message) => message);
  const given = request?.history;
  if (!given) return request;

  let current = (): History | undefined => given;
  const fields = withList(format, body, []);
  const own: Waiting = {
    isOf: (sent) => sent[format.listField] === list,
    take(json) {
      current = once(() => readRequest({ format, model: undefined }, sentText(json), fields)?.history);
    },
  };
  waiting.add(own);
  // The client may first have to wait for something, such as a token.
  reporter.afterSend(() => {
    if (!waiting.delete(own)) return;
    const copied = readBody(format, { ...fields, [format.listField]: list })?.history;
    current = () => copied;
  })();
  return { ...request, history: standIn(() => current() ?? given) };
}

const standIn = (history: () => History): History => ({
  get length() {
    return history().length;
  },
  get stretches() {
    return history().stretches;
  },
  at: (index) => history().at(index),
});

/** The `openai` and Anthropic clients make a request's JSON in `buildBody`. */
export function watchBodies(client: object, { patcher, reporter }: AdapterKit): void {
  patcher.method<unknown, [{ options: Fields }], Fields>(client, 'buildBody', (_, [{ options }]) => {
    const body = fieldsOf(options.body);
    for (const each of waiting)
      if (each.isOf(body))
        return { returned: ({ body: json }) => typeof json === 'string' && waiting.delete(each) && each.take(json) };
    // A wrapper may have put a copy in a list's place. The list is then copied now, before the app can edit it.
    if (waiting.size > 0 && listOf(body.messages ?? body.input).length >= LONG_LIST) reporter.catchUp();
    return undefined;
  });
}
