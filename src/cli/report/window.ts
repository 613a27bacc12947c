// What the steps of a sliding window come to together. Each function takes one conversation's applied compactions, in order.

import { isTransient } from './chain.js';
import type { Compaction } from './model.js';

/** Moves this many calls apart leave the cache hardly any call to serve. */
const MAX_CALLS_BETWEEN_MOVES = 3;
const MIN_MOVES = 3;
/** The providers cache no shorter prompt, or hardly any. */
const MIN_CACHED_TOKENS = 1024;

export const hasNoSummarizer = ({ strategy, summarizer }: Compaction): boolean =>
  !summarizer && (strategy === 'truncate' || strategy === 'prune');

/** The same cut as in the last request leaves the cached prefix as it was. */
export const movesPrefix = (compaction: Compaction): boolean =>
  !isTransient(compaction) || compaction.itemsNewlyRemoved !== 0 || !!compaction.itemsModified;

/**
 * For a conversation that uses the prompt cache. `uncachedAfter` gives the tokens of a compaction's context that the
 * next call did not read from it, where the provider said.
 */
export function markCacheBusting(
  applied: readonly Compaction[],
  uncachedAfter: (compaction: Compaction) => number | undefined,
): void {
  let run: [move: Compaction, tokens: number][] = [];
  const endRun = (): void => {
    if (run.length >= MIN_MOVES) for (const [move, tokens] of run) move.cacheBustedTokens = tokens;
    run = [];
  };
  let calls = 0;
  for (const compaction of applied) {
    calls += compaction.callsSincePrevious ?? (isTransient(compaction) ? 1 : Infinity);
    const tokens = (hasNoSummarizer(compaction) && movesPrefix(compaction) && uncachedAfter(compaction)) || 0;
    if (tokens < Math.max(MIN_CACHED_TOKENS, (compaction.tokensAfter ?? 0) / 2)) continue;
    if (calls > MAX_CALLS_BETWEEN_MOVES) endRun();
    run.push([compaction, tokens]);
    calls = 0;
  }
  endRun();
}

/**
 * An inferred step is sized against the last request, which already lacked what the earlier steps had cut. Without the
 * window, each call would hold all of that too.
 */
export const carriesSaving = (compaction: Compaction): boolean => !!compaction.inferred && hasNoSummarizer(compaction);

export function countNewlyModified(applied: readonly Compaction[]): void {
  let before = 0;
  for (const compaction of applied) {
    const modified = (isTransient(compaction) && compaction.itemsModified) || 0;
    if (modified) compaction.itemsNewlyModified = Math.max(0, modified - before);
    before = modified;
  }
}
