// A thread, and so the tool runner, answers some refusals by sending the request again at once: under a new thread, or
// without one. To the app that is one compaction.

import { type Compaction, type Fields, fieldsOf, listOf } from '../../src/observer/index.js';
import { nextTurn } from '../shared/next-turn.js';

/** After these a thread always replays its history. */
const THREAD_LOST = new Set<unknown>(['thread_not_found', 'thread_already_continued', 'thread_continue_in_flight']);

const refusals = new Set<{ readonly body: Fields; readonly compaction: Compaction }>();

export function mayBeResent(body: Fields, error: unknown): boolean {
  const code = fieldsOf(fieldsOf(fieldsOf(fieldsOf(error).error).error).details).error_code;
  if (THREAD_LOST.has(code)) return fieldsOf(body.thread).type === 'continue';
  // This one is resent only if the thread is set to, so it takes messages to tell that from somebody else's request.
  return code === 'thread_unsupported_request' && listOf(body.messages).length > 0;
}

/** Keeps the compaction open for the rest of this turn of the event loop. */
export function awaitResending(body: Fields, compaction: Compaction, otherwise: () => void): void {
  const refusal = { body, compaction };
  refusals.add(refusal);
  nextTurn(() => refusals.delete(refusal) && otherwise());
}

/** The compaction that this request takes up again, if that is certain. */
export function resumedBy(body: Fields): Compaction | undefined {
  const [refusal, another] = [...refusals].filter((each) => repeats(body, each.body));
  if (!refusal || another) return undefined;
  refusals.delete(refusal);
  return refusal.compaction;
}

function repeats(body: Fields, refused: Fields): boolean {
  const [messages, earlier] = [listOf(body.messages), listOf(refused.messages)];
  return (
    body.compaction === refused.compaction &&
    fieldsOf(body.thread).type !== 'continue' &&
    JSON.stringify(messages.slice(messages.length - earlier.length)) === JSON.stringify(earlier)
  );
}
