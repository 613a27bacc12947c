import { mayBeRefusal } from '../../src/formats/wire/errors.js';
import type { Outcome, WireFormat } from '../../src/formats/wire/index.js';
import { type ReplyDecoder, replyDecoder } from '../../src/formats/wire/reply-decoder.js';
import { fieldsOf, numberOf } from '../../src/observer/index.js';
import { MAX_BODY_BYTES } from './body-bytes.js';
import { type BodyObserver, watchBodyOf } from './watch-body.js';
import type { WireCall } from './wire-call.js';

type Listener = Pick<WireCall, 'ended' | 'refused'>;

/** Tells once what the response held, before the host has the end of it. One that is never read is never told. */
export function watchResponse(response: unknown, format: WireFormat, call: Listener): void {
  const { ok, status, body } = fieldsOf(response);
  const reader = readerOf(ok === false ? (numberOf(status) ?? 500) : 200, format, call);
  if (reader && body) watchBodyOf(response as Response, reader);
  else reader?.ended();
}

/** What reads the body of a response with this status, if that has more to tell. */
export function readerOf(status: number, format: WireFormat, call: Listener): BodyObserver | undefined {
  if (status >= 200 && status < 300) return replyReader({ decoder: replyDecoder(format), call });
  call.ended('failed');
  return mayBeRefusal(status) ? errorReader((message) => call.refused({ status, message })) : undefined;
}

/** An error says what is wrong in its first words. */
const MAX_ERROR_LENGTH = 4096;

/** Tells the beginning of an error's body, if the host reads it. */
function errorReader(tell: (text: string) => void): BodyObserver {
  const decoder = new TextDecoder();
  let text = '';
  const ended = (): unknown => text && tell(text);
  return {
    read(bytes) {
      if (text.length < MAX_ERROR_LENGTH) text += decoder.decode(bytes.subarray(0, MAX_ERROR_LENGTH), { stream: true });
    },
    ended,
    left: ended,
    failed() {},
  };
}

/** The host may keep its response for long, so the hooks let go of `reading` when they are done. */
function replyReader(reading: { readonly decoder: ReplyDecoder; readonly call: Listener } | undefined): BodyObserver {
  let length = 0;
  const finish = (outcomeOf: (decoder: ReplyDecoder) => Outcome): void => {
    if (!reading) return;
    const { decoder, call } = reading;
    reading = undefined;
    const outcome = outcomeOf(decoder);
    call.ended(outcome, decoder.edits);
    // A provider that has begun to answer can refuse only inside its body.
    if (outcome === 'failed') call.refused(decoder.error());
  };
  const leave = (): void => finish((decoder) => decoder.outcome(false));
  return {
    read(bytes) {
      length += bytes.length;
      if (length > MAX_BODY_BYTES) finish(() => ({}));
      else if (reading?.decoder.add(bytes)) leave();
    },
    ended: () => finish((decoder) => decoder.outcome(true)),
    left: leave,
    failed: () => finish(() => 'failed'),
  };
}
