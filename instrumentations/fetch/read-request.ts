import { parseJson } from '../../src/base/json.js';
import { sum } from '../../src/base/lists.js';
import { once } from '../../src/base/once.js';
import { hashOf } from '../../src/engine/text/hash.js';
import type { Endpoint, WireFormat, WireRequest } from '../../src/formats/wire/index.js';
import type { Stretch } from '../../src/model/item.js';
import { type Fields, fieldsOf, type History, type Item, listOf } from '../../src/observer/index.js';
import { type SentBody, startOfList } from './sent-body.js';
import { cutList, MIN_STRETCH, type Placed } from './stretches.js';

/** `fields` are the body's, with its list empty, where they are at hand. */
export function readRequest({ format, model }: Endpoint, body: SentBody, fields?: Fields): WireRequest | undefined {
  const request =
    (body.length > 2 * MIN_STRETCH && readWhatIsNew(format, body, fields)) || readBody(format, parse(body.text()));
  return request && { ...request, model: request.model ?? model };
}

const parse = (text: string): Fields => fieldsOf(parseJson(text));

function readBody(format: WireFormat, body: Fields): WireRequest | undefined {
  const request = format.readRequest(body);
  return request && { ...request, api: format.path.source, edits: format.editsAllowedIn?.(body) };
}

/** Some of a request's entries, which are parsed only if they are looked at. */
interface Run {
  readonly stretch: Stretch;
  request(): WireRequest | undefined;
}

/** Gives nothing where the history is not the list, or the end of it from a provider's summary on. */
function readWhatIsNew(format: WireFormat, body: SentBody, fields?: Fields): WireRequest | undefined {
  const { listField } = format;
  const start = startOfList(body, listField);
  if (start === undefined) return undefined;
  const { placed, end } = cutList(body, start, hashOf(format.path.source));
  const rest = fields ?? parse(body.text(0, start) + body.text(end));
  if (!Array.isArray(rest[listField]) || listOf(rest[listField]).length > 0) return undefined;
  const readBetween = (from: number, to: number): WireRequest | undefined =>
    readBody(format, { ...rest, [listField]: listOf(parseJson(`[${body.text(from, to)}]`)) });

  const runs: Run[] = [];
  let summaryAt = -1;
  for (const { stretch, from, to, remember } of placed) {
    const request = once(() => readBetween(from, to));
    if (remember && request()?.summary) summaryAt = runs.length;
    else if (remember && request()?.history?.length !== stretch.length) return undefined;
    else remember?.();
    runs.push({ stretch, request });
  }
  const last = runs.at(-1)?.request();
  if (summaryAt < 0) return { ...last, history: historyOfRuns(runs) };

  // The model may also read some entries in front of a summary. If it reads all that were tried, there may be more.
  const tried = placed.slice(Math.max(0, summaryAt - 1), summaryAt + 1);
  const { to } = placed[summaryAt] as Placed;
  const near = readBetween((tried[0] as Placed).from, to);
  const mayBeMore = summaryAt > 1 && near?.history?.length === sum(tried.map(({ stretch }) => stretch.length));
  const head = mayBeMore ? readBetween(start, to) : near;
  if (!head?.history) return undefined;
  const first = { stretch: { length: head.history.length }, request: () => head };
  return { ...last, summary: head.summary, history: historyOfRuns([first, ...runs.slice(summaryAt + 1)]) };
}

function historyOfRuns(runs: readonly Run[]): History {
  const readers: History['at'][] = [];
  for (const { stretch, request } of runs) {
    const first = readers.length;
    const read = (index: number): Item | undefined => request()?.history?.at(index - first);
    while (readers.length < first + stretch.length) readers.push(read);
  }
  return { length: readers.length, stretches: runs.map(({ stretch }) => stretch), at: (at) => readers[at]?.(at) };
}
