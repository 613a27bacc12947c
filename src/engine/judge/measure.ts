// The counts, sizes and times of one cut.

import { sum } from '../../base/lists.js';
import type { TimeRange } from '../../model/item.js';
import type { KnownSummary, PartDigest } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import type { CompactionItemType, CompactionStrategy, CompactionTokensSource } from '../../semconv.js';
import type { HiddenItems } from '../observation.js';
import {
  type Cut,
  countItems,
  type ItemOfParts,
  isLost,
  itemsIn,
  type LostItem,
  lostItemsIn,
  type Past,
  typeOfItem,
} from './cut.js';

export interface Measures {
  readonly itemsBefore: number | undefined;
  readonly itemsAfter: number | undefined;
  readonly tokensBefore: number | undefined;
  readonly tokensAfter: number | undefined;
  readonly tokensSource: CompactionTokensSource | undefined;
  readonly strategy: CompactionStrategy | undefined;
  readonly range: TimeRange;
  /** Absent, as the diff is, where it is unknown. */
  readonly lost: readonly LostItem[] | undefined;
  /** Those of them that the last request still had; absent where that is unknown. */
  readonly newlyLost: readonly LostItem[] | undefined;
  /** The parts of after that have no origin. */
  readonly added: readonly PartDigest[];
}

/** A limit or a token count comes from the user or the wire, and may be anything. */
export const count = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : undefined;

export const totalOf = (hidden: HiddenItems | undefined): number => sum(Object.values(hidden?.types ?? {}));

export const removedAmong = (lost: readonly LostItem[]): LostItem[] => lost.filter(({ fate }) => fate === 'removed');

export function measure(cut: Cut, { summaries }: Past, ownSource: CompactionTokensSource): Measures {
  const { before, after, diff, facts, hidden, summary, outcome } = cut;
  const counts = (index: number): boolean => diff?.fates[index] !== 'passing';
  const lost = before && after && diff && lostItemsIn(before, after, diff, summary?.at);
  const isNew = ({ at, parts, fate }: LostItem): boolean =>
    parts.some(
      (part, index) => isLost(diff?.fates[at + index]) && !part.isUnsent && (fate === 'removed' || !part.isShortened),
    );

  const own = {
    before: before && sum(before.map(({ tokens }, index) => (counts(index) ? tokens : 0))) + (hidden?.tokens ?? 0),
    after: after && sum(after.map(({ tokens }) => tokens)),
  };
  // A stalled session skips on every turn, and nothing was freed.
  const sizes = outcome === 'skipped' ? {} : (facts.providerTokens ?? own);
  const [tokensBefore, tokensAfter] = [count(sizes.before), count(sizes.after)];
  const source = facts.providerTokens ? 'provider' : ownSource;
  const isAllPassing = ({ at, parts }: ItemOfParts<PartDigest>): boolean =>
    !parts.some((_, index) => counts(at + index));
  const passing = itemsIn(before ?? [], (index) => !counts(index)).filter(isAllPassing);
  return {
    itemsBefore: before && countItems(before) - passing.length + totalOf(hidden),
    itemsAfter: after && countItems(after),
    tokensBefore,
    tokensAfter,
    tokensSource: (tokensBefore ?? tokensAfter) === undefined ? undefined : source,
    strategy: facts.strategy ?? (lost && strategyOf(cut, lost)),
    range: rangeOf(cut, lost ?? [], summaries),
    lost,
    newlyLost: facts.effect !== 'transient' ? lost : cut.isNewnessKnown ? lost?.filter(isNew) : undefined,
    added: after?.filter((_, index) => diff?.origins[index] === -1) ?? [],
  };
}

function strategyOf({ summary, diff, after = [] }: Cut, lost: readonly LostItem[]): CompactionStrategy | undefined {
  if (summary) return 'summarize';
  if (removedAmong(lost).length === 0) return lost.length > 0 ? 'prune' : undefined;
  // A message that we did not see being written may or may not be a summary.
  const origins = diff?.origins ?? [];
  const lastKept = origins.findLastIndex((origin) => origin >= 0);
  const addsMessage = after.some((_, index) => origins[index] === -1 && (index < lastKept || lastKept < 0));
  return addsMessage ? undefined : 'truncate';
}

/** A bound is known only if the item at that end has one, and a summary with no known start may reach back before any other. */
function rangeOf(cut: Cut, lost: readonly LostItem[], summaries: readonly KnownSummary[]): TimeRange {
  const spans = lost.map(({ at, parts }) => {
    const own = cut.ownTimeAt?.(at);
    const summary = parts.find(({ kind }) => kind === 'summary');
    const seenAt = summary || Number.isNaN(parts[0]?.seenAt) ? undefined : parts[0]?.seenAt;
    const known = summary && summaries.findLast(({ hash }) => hash === summary.hash)?.range;
    return { summary, start: known?.start ?? own?.start ?? seenAt, end: known?.end ?? own?.end ?? seenAt };
  });
  let [start, end] = [spans[0]?.start, spans.at(-1)?.end];
  for (const span of spans) {
    if (span.summary && span.start === undefined) start = undefined;
    if (start !== undefined) start = Math.min(start, span.start ?? start);
    if (end !== undefined) end = Math.max(end, span.end ?? end);
  }
  return { start, end };
}

/** Absent if any type is unknown, since the others would then read as all that there was. */
export function countByType(items: readonly LostItem[], hidden?: HiddenItems): CompactionRecord['removed'] {
  const types = items.map(typeOfItem);
  const { unknown, ...more } = hidden?.types ?? {};
  if (unknown || types.includes(undefined)) return undefined;
  const none = {
    user_message: 0,
    assistant_message: 0,
    tool_call: 0,
    tool_result: 0,
    reasoning: 0,
    summary: 0,
    other: 0,
  };
  const counts = { ...none, ...more };
  for (const type of types) counts[type as CompactionItemType]++;
  return counts;
}
