import type { EditsMade } from '../../src/formats/provider-edits.js';
import { mayBeRefusal } from '../../src/formats/wire/errors.js';
import type { Outcome, WireFormat } from '../../src/formats/wire/index.js';
import { type ReplyDecoder, replyDecoder } from '../../src/formats/wire/reply-decoder.js';
import { fieldsOf, numberOf } from '../../src/observer/index.js';
import { watchBody } from './watch-body.js';

/** Of a longer body, in either direction, nothing is kept. */
export const MAX_BODY_BYTES = 32 * 2 ** 20;

/** Tells once what the response held, before the host has the end of it. One that is never read is never told. */
export function watchResponse(
  response: unknown,
  format: WireFormat,
  tell: Reading['tell'],
  refused: (error: unknown) => void,
): void {
  const { ok, status, body } = fieldsOf(response);
  if (ok === false) {
    tell('failed');
    if (body && mayBeRefusal(numberOf(status))) watchError(body, (message) => refused({ status, message }));
  } else if (!body) tell(undefined);
  else watchReply(body, { decoder: replyDecoder(format), tell });
}

/** An error says what is wrong in its first words. */
const MAX_ERROR_LENGTH = 4096;

/** Tells the beginning of an error's body, if the host reads it. */
function watchError(body: unknown, tell: (text: string) => void): void {
  const decoder = new TextDecoder();
  let text = '';
  const ended = (): unknown => text && tell(text);
  watchBody(body, {
    read(bytes) {
      if (text.length < MAX_ERROR_LENGTH) text += decoder.decode(bytes.subarray(0, MAX_ERROR_LENGTH), { stream: true });
    },
    ended,
    left: ended,
    failed() {},
  });
}

interface Reading {
  readonly decoder: ReplyDecoder;
  tell(outcome: Outcome, edits?: () => EditsMade): void;
}

/** The host may keep its response for long, so the hooks let go of `reading` when they are done. */
function watchReply(body: unknown, reading: Reading | undefined): void {
  let length = 0;
  const finish = (outcomeOf: (decoder: ReplyDecoder) => Outcome): void => {
    const finished = reading;
    reading = undefined;
    finished?.tell(outcomeOf(finished.decoder), finished.decoder.edits);
  };
  const leave = (): void => finish((decoder) => decoder.outcome(false));
  watchBody(body, {
    read(bytes) {
      length += bytes.length;
      if (length > MAX_BODY_BYTES) finish(() => ({}));
      else if (reading?.decoder.add(bytes)) leave();
    },
    ended: () => finish((decoder) => decoder.outcome(true)),
    left: leave,
    failed: () => finish(() => 'failed'),
  });
}
