// How compactions follow one another: which are one conversation, and how many calls lie between them.

import { byTime, entryOf, groupBy } from '../../base/lists.js';
import { predecessorsFirst } from '../../node/facts/conversations.js';
import type { FindSpan } from './attribution.js';
import { type Compaction, THRASHING_CALLS, THRASHING_SHARE_LEFT } from './model.js';
import type { CompactionSpan } from './read-compaction.js';
import { isLastingSummary, isTransient } from './traits.js';
import { conversationKeyOf } from './values.js';

/** By conversation id and owner. Spans without an id are together only as `previous_id` chains them, under an object. */
export function groupByConversation(
  spans: readonly CompactionSpan[],
  find: FindSpan,
): Map<string | object, CompactionSpan[]> {
  const keyOfCompaction = new Map<string, string | object>();
  const hasUnnamed = spans.some(({ conversationId }) => !conversationId);
  const oldestFirst = spans.toSorted((a, b) => byTime(a.compaction, b.compaction));
  const inOrder = predecessorsFirst(oldestFirst, ({ conversationId, previousId }) => find(conversationId, previousId));
  return groupBy(inOrder, (span) => {
    const { previousId, compaction } = span;
    const key = conversationKeyOf(span) ?? (previousId ? entryOf(keyOfCompaction, previousId, () => ({})) : {});
    if (compaction.id && hasUnnamed) keyOfCompaction.set(compaction.id, key);
    return key;
  });
}

const freesLittle = ({ tokensBefore, tokensAfter }: Compaction): boolean =>
  !!tokensBefore && tokensAfter !== undefined && tokensAfter > THRASHING_SHARE_LEFT * tokensBefore;

/** The most calls that can lie between two compactions: each adds a reply, and something must come before the next. */
function mostCallsBetween(earlier: CompactionSpan | undefined, { compaction, agent }: CompactionSpan): number {
  if (!earlier || earlier.agent !== agent || !isLastingSummary(earlier.compaction)) return Infinity;
  const added = (compaction.itemsBefore ?? Number.NaN) - (earlier.compaction.itemsAfter ?? Number.NaN);
  return added >= 0 ? Math.ceil(added / 2) : Infinity;
}

/** Takes one conversation's applied compactions, in order. With `hasGap`, no process may have counted the calls. */
export function markThrashing(applied: readonly CompactionSpan[], hasGap: boolean): void {
  /** At each compaction, the calls since the last summary, where every link in between counted them. */
  const sinceSummary = new Map<string | undefined, number>();
  let lastSummary: Compaction | undefined;
  for (const [index, span] of applied.entries()) {
    const { compaction, previousId } = span;
    const calls = (sinceSummary.get(previousId) ?? Infinity) + (compaction.callsSincePrevious ?? Infinity);
    if (isLastingSummary(compaction)) {
      const isFutileAgain = !!lastSummary && freesLittle(lastSummary) && freesLittle(compaction);
      const isUncounted = hasGap && calls === Infinity;
      const most = isUncounted ? mostCallsBetween(applied[index - 1], span) : calls;
      compaction.isThrashing = most <= THRASHING_CALLS || isFutileAgain;
      if (isUncounted && !compaction.isThrashing) compaction.isThrashing = undefined;
      lastSummary = compaction;
    }
    if (compaction.id) sinceSummary.set(compaction.id, isLastingSummary(compaction) ? 0 : calls);
  }
}

export interface CallsAfter {
  readonly callsAfter?: number;
  readonly isLowerBound: boolean;
}

/** The calls that each one's saving was good for. `seen` gives those that the input shows under its id. */
export function countCallsAfter(
  applied: readonly CompactionSpan[],
  seen: (compaction: Compaction) => number | undefined,
): Map<Compaction, CallsAfter> {
  const counts = new Map<Compaction, CallsAfter>();
  const successors = new Map<string | undefined, { compaction: Compaction } & CallsAfter>();
  for (const { compaction, previousId } of [...applied].reverse()) {
    const next = successors.get(compaction.id);
    const exact = next?.compaction.callsSincePrevious;
    const own = exact ?? seen(compaction);
    // A transient compaction works on top of a lasting one, whose saving goes on beneath it.
    const beneath = next && isTransient(next.compaction) ? next : undefined;
    const count = {
      callsAfter: beneath?.callsAfter === undefined ? own : (own ?? 0) + beneath.callsAfter,
      isLowerBound: exact === undefined || !!beneath?.isLowerBound,
    };
    counts.set(compaction, isTransient(compaction) ? { callsAfter: 1, isLowerBound: false } : count);
    if (previousId) successors.set(previousId, { compaction, ...count });
  }
  return counts;
}
