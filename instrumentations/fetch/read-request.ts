import type { Endpoint, WireFormat, WireRequest } from '../../src/formats/wire/index.js';
import { parseJson } from '../../src/formats/wire/wire-format.js';
import { type Fields, fieldsOf, type History, listOf } from '../../src/observer/index.js';
import { RecentLists } from './recent-lists.js';

/** A shorter body is parsed in less time than it takes to look for its beginning. */
const MIN_REMEMBERED_CHARACTERS = 8192;
const recent = new RecentLists();

export function readRequest({ format, model }: Endpoint, text: string): WireRequest | undefined {
  const start = text.length < MIN_REMEMBERED_CHARACTERS ? undefined : listStart(text, format);
  const request = start === undefined ? readWhole(format, text) : readRemembering(format, text, start);
  return request && { ...request, model: request.model ?? model };
}

const parse = (text: string): Fields => fieldsOf(parseJson(text));

function readBody(format: WireFormat, body: Fields): WireRequest | undefined {
  const request = format.readRequest(body);
  return request && { ...request, api: format.path.source, edits: format.editsAllowedIn?.(body) };
}

const readWhole = (format: WireFormat, text: string): WireRequest | undefined => readBody(format, parse(text));

/** Where the first entry begins, in a body that is laid out as `JSON.stringify` does it. */
function listStart(text: string, { listField }: WireFormat): number | undefined {
  const opening = `"${listField}":[`;
  const start = text.indexOf(opening) + opening.length;
  // The text closes like this only if the field is at the top level.
  return start >= opening.length && listField in parse(`${text.slice(0, start)}]}`) ? start : undefined;
}

/** Where the last entry ends. The body that is left without the entries proves it, by having all its other fields. */
function listEnd(text: string, start: number, body: Fields, { listField }: WireFormat): number | undefined {
  const last = JSON.stringify(listOf(body[listField]).at(-1)) ?? '';
  const end = text.lastIndexOf(`${last}]`) + last.length;
  if (end - last.length < start) return undefined;
  const rest = parse(text.slice(0, start) + text.slice(end));
  const isEmptied = Array.isArray(rest[listField]) && listOf(rest[listField]).length === 0;
  return isEmptied && Object.keys(rest).length === Object.keys(body).length ? end : undefined;
}

function readRemembering(format: WireFormat, text: string, start: number): WireRequest | undefined {
  const match = recent.match(text, start);
  // One placeholder stands for all the entries that are known.
  const parsed = match ? `${text.slice(0, start)}0${text.slice(start + match.list.characters)}` : text;
  const body = parse(parsed);
  const request = readBody(format, body);
  // After a provider's summary, the history is not the list.
  if (!request?.history || request.summary) return match && request?.history ? readWhole(format, text) : request;

  const added = request.history;
  const skipped = match ? match.list.entries - 1 : 0;
  const length = added.length + skipped;
  const end = listEnd(parsed, start, body, format);
  const key =
    end === undefined ? undefined : recent.remember(text, start, end + text.length - parsed.length, length, match);
  let whole: History | undefined;
  const history: History = {
    length,
    key,
    known: match && { key: match.list.key, length: match.list.entries },
    at(index) {
      if (!match || index > skipped) return added.at(index - skipped);
      whole ??= readWhole(format, text)?.history;
      return whole?.at(index);
    },
  };
  return { ...request, history };
}
