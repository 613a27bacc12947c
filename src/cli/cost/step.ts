// One model call, and what it would have been billed with a larger or a smaller context.

import type { Compaction } from '../report/model.js';
import type { Call } from './call-log.js';
import type { Served, Usage } from './prices.js';

/** The providers cache no shorter prompt, or hardly any. */
export const MIN_CACHED_TOKENS = 1024;

/** What a bill needs to know of a call. */
export interface Billed {
  readonly call: Served & Pick<Call, keyof Usage>;
  /**
   * The tokens at its end that the prompt cache lacked, had nothing been compacted. Absent where the cache had expired
   * or failed, so that it would have given no more than it did.
   */
  readonly fresh: number | undefined;
  /** Its conversation uses a prompt cache. */
  readonly isCaching: boolean;
}

export interface Step extends Billed {
  readonly call: Call;
  /** How much the context has grown since the last call, whatever was compacted. */
  readonly added: number;
  /** The compactions since the last call, and how much smaller they made this one. */
  readonly cuts: readonly Compaction[];
  readonly freed: number;
}

/** `intact` is how much of the context's start is as the last request had it. */
export function usageAt(step: Billed, input: number, intact = Infinity): Usage {
  const { fresh, call } = step;
  return withRead(step, input, Math.max(0, Math.min(fresh === undefined ? call.read : input - fresh, intact, input)));
}

export const realUsage = (step: Billed): Usage => withRead(step, step.call.input, step.call.read);

/** What was not read is written to the cache in the same shares as it really was. */
function withRead({ call, isCaching }: Billed, input: number, read: number): Usage {
  const unread = call.input - call.read;
  const share = call.written === undefined || unread === 0 ? Number(isCaching) : call.written / unread;
  const written = (input - read) * share;
  const writtenForHour = call.written ? (written * call.writtenForHour) / call.written : 0;
  return { input, output: call.output, read, written, writtenForHour };
}
