// What the steps of a sliding window come to together. Each function takes one conversation's applied compactions, in order.

import { sum } from '../../base/lists.js';
import { MIN_CACHED_TOKENS } from '../cost/step.js';
import { sharedValue } from './lean.js';
import type { Compaction } from './model.js';
import type { CompactionSpan } from './read-compaction.js';
import { hasNoSummarizer, isTransient } from './traits.js';

/** Moves this many calls apart leave the cache hardly any call to serve. */
const MAX_CALLS_BETWEEN_MOVES = 3;
const MIN_MOVES = 3;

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

/** Where a window's process had not seen the last request, its new loss is what no earlier step had reached. */
export function countNewLoss(applied: readonly CompactionSpan[]): void {
  const reached = new Map<string | undefined, number>();
  for (const { compaction, agent } of applied) {
    const [removed, most] = [compaction.itemsRemoved, reached.get(agent)];
    if (!isTransient(compaction)) reached.delete(agent);
    else if (removed !== undefined && removed > (most ?? 0)) {
      if (most !== undefined) compaction.itemsNewlyRemoved ??= removed - most;
      reached.set(agent, removed);
    }
  }
}

/** A window counts all that it leaves out each time, so its new loss is what it has beyond the one before it. */
export function typeNewLoss(applied: readonly Compaction[]): void {
  let earlier: Compaction['removed'] = {};
  for (const compaction of applied) {
    const { removed, itemsRemoved, itemsNewlyRemoved } = compaction;
    if (isTransient(compaction) && itemsNewlyRemoved && itemsNewlyRemoved !== itemsRemoved) {
      const gains = Object.keys({ ...earlier, ...removed }).map(
        (type) => [type, (removed[type] ?? 0) - (earlier[type] ?? 0)] as const,
      );
      const counts = gains.map(([, count]) => count);
      if (sum(counts) === itemsNewlyRemoved && counts.every((count) => count >= 0))
        compaction.newlyRemoved = sharedValue(Object.fromEntries(gains.filter(([, count]) => count > 0)));
    }
    if (isTransient(compaction)) earlier = removed;
  }
}

export function countNewlyModified(applied: readonly Compaction[]): void {
  let before = 0;
  for (const compaction of applied) {
    const modified = (isTransient(compaction) && compaction.itemsModified) || 0;
    if (modified) compaction.itemsNewlyModified = Math.max(0, modified - before);
    before = modified;
  }
}
