import { LAST_ENTRIES } from '../../src/engine/parts.js';
import type { Endpoint, WireFormat, WireRequest } from '../../src/formats/wire/index.js';
import { parseJson } from '../../src/formats/wire/wire-format.js';
import { type Fields, fieldsOf, type History, listOf } from '../../src/observer/index.js';
import { RecentLists, type Tail } from './recent-lists.js';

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

/** Where the last entries are. The body that is left without the list proves it, by having all its other fields. */
function tailOf(text: string, start: number, body: Fields, { listField }: WireFormat): Tail | undefined {
  const last = listOf(body[listField]).slice(-LAST_ENTRIES);
  const closing = JSON.stringify(last).slice(1);
  const from = text.lastIndexOf(closing);
  if (from < start) return undefined;
  const end = from + closing.length - 1;
  const rest = parse(text.slice(0, start) + text.slice(end));
  const isEmptied = Array.isArray(rest[listField]) && listOf(rest[listField]).length === 0;
  const isWhole = isEmptied && Object.keys(rest).length === Object.keys(body).length;
  return isWhole ? { end, entries: last.length, characters: end - from } : undefined;
}

function readRemembering(format: WireFormat, text: string, start: number): WireRequest | undefined {
  const match = recent.match(text, start);
  // One placeholder stands for the entries that are known, but for the last few, by which each layer knows a call.
  const hidden = match ? match.list.entries - match.list.tail.entries : 0;
  const shownFrom = match ? start + match.list.characters - match.list.tail.characters : start;
  const parsed = hidden > 0 ? `${text.slice(0, start)}0,${text.slice(shownFrom)}` : text;
  const body = parse(parsed);
  const request = readBody(format, body);
  // After a provider's summary, the history is not the list.
  if (!request?.history || request.summary) return hidden > 0 && request?.history ? readWhole(format, text) : request;

  const shown = request.history;
  const skipped = Math.max(0, hidden - 1);
  const length = shown.length + skipped;
  const tail = tailOf(parsed, start, body, format);
  const key =
    tail && recent.remember(text, start, { ...tail, end: tail.end + text.length - parsed.length }, length, match);
  let whole: History | undefined;
  const history: History = {
    length,
    key,
    known: match && { key: match.list.key, length: match.list.entries },
    at(index) {
      if (index >= hidden) return shown.at(index - skipped);
      whole ??= readWhole(format, text)?.history;
      return whole?.at(index);
    },
  };
  return { ...request, history };
}
