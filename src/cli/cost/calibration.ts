// How our own count of a history relates to the provider's count of the request.

import { median } from '../../base/lists.js';

export interface Calibration {
  /** The provider's tokens for one of ours. */
  readonly scale: number;
  /** What each request has beside the history: instructions and tools. */
  readonly base: number;
}

/** Where the two counts of what was added differ by more, something else has changed too. */
const MAX_RATIO = 3;
/** The base is taken from the first calls, whose short histories leave little room for our error. */
const FIRST_CALLS = 5;

/** `calls` are in order. `own` is 0 where the history was not seen. */
export function calibrationOf(calls: readonly { readonly input: number; readonly own: number }[]): Calibration {
  let [theirs, ours] = [0, 0];
  for (const [at, { input, own }] of calls.entries()) {
    const last = calls[at - 1] ?? { input, own };
    const ratio = (input - last.input) / (own - last.own);
    if (own > last.own && ratio < MAX_RATIO && ratio > 1 / MAX_RATIO) {
      theirs += input - last.input;
      ours += own - last.own;
    }
  }
  const scale = ours > 0 ? theirs / ours : 1;
  const first = calls.slice(0, calls[0]?.own ? FIRST_CALLS : 1);
  return { scale, base: Math.max(0, median(first.map(({ input, own }) => input - scale * own)) ?? 0) };
}
