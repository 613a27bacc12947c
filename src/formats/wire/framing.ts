// The ways in which a streamed reply's bytes are cut into events.

import { parseJson } from '../../base/json.js';
import { type Fields, fieldsOf } from '../../base/values.js';

/** `done` is the mark with which Chat Completions ends a stream. */
export type StreamEvent = Fields | 'done';

/** Takes the next bytes, and gives the events that they complete. It keeps no reference to the bytes. */
export type Framing = (bytes: Uint8Array) => StreamEvent[];

/**
 * Server-sent events. An event is taken as soon as its data is whole JSON, without waiting for the blank line, since
 * that is when many hand-written readers act on it.
 */
export function serverSentEvents(): Framing {
  const decoder = new TextDecoder();
  let unfinished = '';
  let data = '';
  let endedInReturn = false;

  /** Gives the event that a line completes. */
  function read(line: string): StreamEvent | undefined {
    const json = line === '' ? data : line.startsWith('data:') ? line.slice(5) : '';
    if (json === '') return undefined;
    const event = line === '' || data === '' ? eventOf(json) : undefined;
    data = line === '' || event ? '' : `${data}${json}\n`;
    return event;
  }

  return (bytes) => {
    const decoded = decoder.decode(bytes, { stream: true });
    if (decoded === '') return [];
    const text = decoded.includes('\r') ? decoded.replace(/\r\n?/g, '\n') : decoded;
    const events: StreamEvent[] = [];
    let from = endedInReturn && decoded[0] === '\n' ? 1 : 0;
    for (let end = text.indexOf('\n', from); end >= 0; end = text.indexOf('\n', from)) {
      const event = read(unfinished + text.slice(from, end));
      if (event) events.push(event);
      unfinished = '';
      from = end + 1;
    }
    unfinished += text.slice(from);
    endedInReturn = decoded.endsWith('\r');
    return events;
  };
}

function eventOf(json: string): StreamEvent | undefined {
  if (json.trim() === '[DONE]') return 'done';
  const event = parseJson(json);
  return event === undefined ? undefined : fieldsOf(event);
}

/** JSON objects, each as soon as it is whole: the array of Gemini's stream without `alt=sse`, or Ollama's lines. */
export function jsonArray(): Framing {
  const decoder = new TextDecoder();
  let unfinished = '';
  let depth = 0;
  let isInString = false;
  let isEscaped = false;
  return (bytes) => {
    const text = decoder.decode(bytes, { stream: true });
    const events: StreamEvent[] = [];
    let start = 0;
    for (let index = 0; index < text.length; index++) {
      const character = text[index];
      if (isEscaped) isEscaped = false;
      else if (character === '"') isInString = !isInString;
      else if (isInString) isEscaped = character === '\\';
      else if (character === '{' && depth++ === 0) start = index;
      else if (character === '}' && --depth === 0) {
        events.push(fieldsOf(parseJson(unfinished + text.slice(start, index + 1))));
        unfinished = '';
      }
    }
    if (depth > 0) unfinished += text.slice(start);
    return events;
  };
}

const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
/** The size of a header's value, by its type. Those of types 6 and 7 state their own. */
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];
const utf8 = new TextDecoder();

/**
 * AWS event streams: https://smithy.io/2.0/aws/amazon-eventstream.html. An event comes as `{ [its type]: payload }`,
 * as the AWS client gives it, and an exception as `{ error }`. Checksums are left to the host.
 */
export function awsEventStream(): Framing {
  let unfinished = new Uint8Array(0);
  return (added) => {
    let bytes = new Uint8Array(unfinished.length + added.length);
    bytes.set(unfinished);
    bytes.set(added, unfinished.length);
    const events: StreamEvent[] = [];
    while (bytes.length >= PRELUDE_BYTES) {
      const view = new DataView(bytes.buffer, bytes.byteOffset);
      const length = view.getUint32(0);
      const payloadStart = PRELUDE_BYTES + view.getUint32(4);
      if (payloadStart + CHECKSUM_BYTES > length) return [...events, { error: true }];
      if (bytes.length < length) break;
      const type = eventTypeIn(bytes.subarray(PRELUDE_BYTES, payloadStart));
      const payload = parseJson(utf8.decode(bytes.subarray(payloadStart, length - CHECKSUM_BYTES)));
      events.push(type === undefined ? { error: true } : { [type]: payload });
      bytes = bytes.subarray(length);
    }
    unfinished = bytes;
    return events;
  };
}

function eventTypeIn(headers: Uint8Array): string | undefined {
  const byteAt = (index: number): number => headers[index] ?? 0;
  for (let start = 0; start < headers.length; ) {
    const nameEnd = start + 1 + byteAt(start);
    const fixed = VALUE_BYTES[byteAt(nameEnd)];
    const valueStart = nameEnd + (fixed === undefined ? 3 : 1);
    const end = valueStart + (fixed ?? byteAt(nameEnd + 1) * 256 + byteAt(nameEnd + 2));
    if (utf8.decode(headers.subarray(start + 1, nameEnd)) === ':event-type')
      return utf8.decode(headers.subarray(valueStart, end));
    start = end;
  }
  return undefined;
}
