import { sum } from '../../src/base/lists.js';
import { once } from '../../src/base/once.js';
import { hashOf } from '../../src/engine/text/hash.js';
import type { Endpoint, WireFormat, WireRequest } from '../../src/formats/wire/index.js';
import { parseJson } from '../../src/formats/wire/wire-format.js';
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

/** Gives nothing where the history is not just the list, as after a provider's summary. */
function readWhatIsNew(format: WireFormat, body: SentBody, fields?: Fields): WireRequest | undefined {
  const { listField } = format;
  const start = startOfList(body, listField);
  if (start === undefined) return undefined;
  const { placed, end, remember } = cutList(body, start, hashOf(format.path.source));
  const rest = fields ?? parse(body.text(0, start) + body.text(end));
  const entriesIn = ({ from, to }: Placed): readonly unknown[] => listOf(parseJson(`[${body.text(from, to)}]`));

  const added = placed.filter(({ isNew }) => isNew);
  const request = readBody(format, { ...rest, [listField]: ([] as unknown[]).concat(...added.map(entriesIn)) });
  const shown = request?.history;
  const isPlain = Array.isArray(rest[listField]) && listOf(rest[listField]).length === 0 && !request?.summary;
  if (!isPlain || shown?.length !== sum(added.map(({ stretch }) => stretch.length))) return undefined;
  remember();

  const readers: History['at'][] = [];
  let shownAt = 0;
  for (const each of placed) {
    const first = readers.length;
    const offset = (each.isNew ? shownAt : 0) - first;
    const history = each.isNew
      ? () => shown
      : once(() => format.readRequest({ ...rest, [listField]: entriesIn(each) })?.history);
    const read = (index: number): Item | undefined => history()?.at(index + offset);
    while (readers.length < first + each.stretch.length) readers.push(read);
    if (each.isNew) shownAt += each.stretch.length;
  }
  const stretches = placed.map(({ stretch }) => stretch);
  return { ...request, history: { length: readers.length, stretches, at: (index) => readers[index]?.(index) } };
}
