import { numberOf } from '../../../base/values.js';
import { REGISTRY } from '../../../model/registry.js';
import * as semconv from '../../../semconv.js';
import type { Attributes } from '../../otlp/signals.js';
import type { Rule, Violation } from './violation.js';

type Numbers = ReadonlyMap<string, number>;

/** As seconds this is the year 5138, and as milliseconds 1973. */
export const MAX_EPOCH_SECONDS = 1e11;

const REMOVED_BY_TYPE_PREFIX = `${REGISTRY.namespace}removed.`;

const NUMERIC_KEYS = Object.entries(REGISTRY.attributes)
  .filter(([, { type }]) => type === 'int' || type === 'double')
  .map(([key]) => key);

/** Each part is counted within its whole. */
const SHARES: readonly [rule: Rule, part: string, whole: string][] = [
  ['item-counts', semconv.ATTR_GEN_AI_COMPACTION_ITEMS_NEWLY_REMOVED, semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED],
  ['item-counts', semconv.ATTR_GEN_AI_COMPACTION_ITEMS_UNSUMMARIZED, semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED],
  [
    'identifier-counts',
    semconv.ATTR_GEN_AI_COMPACTION_IDENTIFIERS_LOST,
    semconv.ATTR_GEN_AI_COMPACTION_IDENTIFIERS_REMOVED,
  ],
  [
    'cached-tokens',
    semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_CACHE_READ_TOKENS,
    semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_INPUT_TOKENS,
  ],
  [
    'cached-tokens',
    semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_CACHE_WRITE_TOKENS,
    semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_INPUT_TOKENS,
  ],
  [
    'cached-tokens',
    semconv.ATTR_GEN_AI_COMPACTION_NEXT_CACHE_READ_TOKENS,
    semconv.ATTR_GEN_AI_COMPACTION_NEXT_INPUT_TOKENS,
  ],
];

/** Finds numbers that cannot be right. An absent number is unknown, so a rule that needs it does not apply. */
export function* checkNumbers(attributes: Attributes): Iterable<Violation> {
  const numbers = new Map<string, number>();
  for (const key of NUMERIC_KEYS) {
    const value = numberOf(attributes[key]);
    if (value === undefined) continue;
    if (value < 0) yield { rule: 'negative-value', message: `${key} is ${value}` };
    else numbers.set(key, value);
  }
  yield* checkTimeRange(numbers);
  yield* checkRemovedSum(numbers);
  yield* checkItemCounts(numbers);
  yield* checkShares(numbers);
}

function* checkTimeRange(numbers: Numbers): Iterable<Violation> {
  for (const key of [semconv.ATTR_GEN_AI_COMPACTION_START_TIMESTAMP, semconv.ATTR_GEN_AI_COMPACTION_END_TIMESTAMP]) {
    const time = numbers.get(key);
    if (time !== undefined && time > MAX_EPOCH_SECONDS) {
      yield { rule: 'timestamp-unit', message: `${key} is ${time}: it must be in seconds, not milliseconds` };
    }
  }
  const start = numbers.get(semconv.ATTR_GEN_AI_COMPACTION_START_TIMESTAMP);
  const end = numbers.get(semconv.ATTR_GEN_AI_COMPACTION_END_TIMESTAMP);
  if (start !== undefined && end !== undefined && start > end) {
    yield { rule: 'time-range', message: `the removed range starts at ${start}, after its end at ${end}` };
  }
}

function* checkRemovedSum(numbers: Numbers): Iterable<Violation> {
  const removed = numbers.get(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED);
  const byType = [...numbers].filter(([key]) => key.startsWith(REMOVED_BY_TYPE_PREFIX));
  const sum = byType.reduce((total, [, count]) => total + count, 0);
  if (removed !== undefined && byType.length > 0 && sum !== removed) {
    const message = `${REMOVED_BY_TYPE_PREFIX}* sum to ${sum}, but ${semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED} is ${removed}`;
    yield { rule: 'removed-sum', message };
  }
}

function* checkItemCounts(numbers: Numbers): Iterable<Violation> {
  const before = numbers.get(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_BEFORE);
  if (before === undefined) return;
  const after = numbers.get(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_AFTER);
  const removed = numbers.get(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED);
  const touched = (removed ?? 0) + (numbers.get(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_MODIFIED) ?? 0);

  if (touched > before) {
    yield { rule: 'item-counts', message: `${touched} items were removed or modified, of only ${before} before` };
  }
  // Those that stay may have been merged into one.
  if (removed !== undefined && after === 0 && before > removed) {
    yield { rule: 'item-counts', message: `${before - removed} items were not removed, but none is left` };
  }
}

function* checkShares(numbers: Numbers): Iterable<Violation> {
  for (const [rule, partKey, wholeKey] of SHARES) {
    const part = numbers.get(partKey);
    const whole = numbers.get(wholeKey);
    if (part !== undefined && whole !== undefined && part > whole) {
      yield { rule, message: `${partKey} is ${part}, but ${wholeKey}, which includes it, is ${whole}` };
    }
  }
}
