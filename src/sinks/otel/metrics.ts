import type { Attributes, MeterProvider, MetricOptions } from '@opentelemetry/api';
import { entryOf } from '../../base/lists.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { CompactionRecord } from '../../model/record.js';
import * as semconv from '../../semconv.js';
import type { Kind } from '../sink.js';
import { kindAttributes } from './attributes.js';

export interface Metric {
  readonly type: 'counter' | 'histogram';
  readonly name: string;
  readonly options: MetricOptions;
}

export type Measurement = readonly [metric: Metric, value: number, attributes: Attributes];

const counter = (name: string, options: MetricOptions): Metric => ({ type: 'counter', name, options });
const histogram = (name: string, options: MetricOptions): Metric => ({ type: 'histogram', name, options });

const EVALUATIONS = counter(
  semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS,
  semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS_OPTIONS,
);
const REMOVED_ITEMS = counter(
  semconv.METRIC_GEN_AI_COMPACTION_REMOVED_ITEMS,
  semconv.METRIC_GEN_AI_COMPACTION_REMOVED_ITEMS_OPTIONS,
);
const WARNINGS = counter(semconv.METRIC_GEN_AI_COMPACTION_WARNINGS, semconv.METRIC_GEN_AI_COMPACTION_WARNINGS_OPTIONS);
const MISSES = counter(semconv.METRIC_GEN_AI_COMPACTION_MISSES, semconv.METRIC_GEN_AI_COMPACTION_MISSES_OPTIONS);
const OVERFLOWS = counter(
  semconv.METRIC_GEN_AI_COMPACTION_OVERFLOWS,
  semconv.METRIC_GEN_AI_COMPACTION_OVERFLOWS_OPTIONS,
);
const IDENTIFIERS_REMOVED = counter(
  semconv.METRIC_GEN_AI_COMPACTION_IDENTIFIERS_REMOVED,
  semconv.METRIC_GEN_AI_COMPACTION_IDENTIFIERS_REMOVED_OPTIONS,
);
const IDENTIFIERS_LOST = counter(
  semconv.METRIC_GEN_AI_COMPACTION_IDENTIFIERS_LOST,
  semconv.METRIC_GEN_AI_COMPACTION_IDENTIFIERS_LOST_OPTIONS,
);
const DURATION = histogram(
  semconv.METRIC_GEN_AI_COMPACTION_DURATION,
  semconv.METRIC_GEN_AI_COMPACTION_DURATION_OPTIONS,
);
const TOKENS_BEFORE = histogram(
  semconv.METRIC_GEN_AI_COMPACTION_TOKENS_BEFORE,
  semconv.METRIC_GEN_AI_COMPACTION_TOKENS_BEFORE_OPTIONS,
);
const TOKENS_AFTER = histogram(
  semconv.METRIC_GEN_AI_COMPACTION_TOKENS_AFTER,
  semconv.METRIC_GEN_AI_COMPACTION_TOKENS_AFTER_OPTIONS,
);

type Instrument = (value: number, attributes: Attributes) => void;

const instrumentsByProvider = new WeakMap<MeterProvider, Map<Metric, Instrument>>();

function createInstrument(provider: MeterProvider, { type, name, options }: Metric): Instrument {
  const meter = provider.getMeter(PACKAGE_NAME, PACKAGE_VERSION);
  const sum = type === 'counter' ? meter.createCounter(name, options) : undefined;
  const distribution = sum ? undefined : meter.createHistogram(name, options);
  return (...point) => (sum ? sum.add(...point) : distribution?.record(...point));
}

export function exportMeasurements(provider: MeterProvider, measurements: readonly Measurement[]): void {
  const instruments = instrumentsByProvider.get(provider) ?? new Map<Metric, Instrument>();
  instrumentsByProvider.set(provider, instruments);
  for (const [metric, value, attributes] of measurements)
    entryOf(instruments, metric, () => createInstrument(provider, metric))(value, attributes);
}

export const evaluationAttributes = (kind: Kind, outcome: semconv.CompactionOutcome): Attributes => ({
  ...kindAttributes(kind),
  [semconv.ATTR_GEN_AI_COMPACTION_OUTCOME]: outcome,
});

export const oneWarning = (kind: Kind, warning: semconv.CompactionWarning): Measurement => [
  WARNINGS,
  1,
  { ...kindAttributes(kind), [semconv.ATTR_GEN_AI_COMPACTION_WARNING]: warning },
];

export const oneDeclined = (kind: Kind): Measurement => [
  EVALUATIONS,
  1,
  evaluationAttributes(kind, semconv.GEN_AI_COMPACTION_OUTCOME_VALUE_DECLINED),
];

export const oneMiss = (type: semconv.CompactionMissType): Measurement => [
  MISSES,
  1,
  { [semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]: type },
];

export const oneOverflow = ({ framework }: Kind): Measurement => [OVERFLOWS, 1, kindAttributes({ framework })];

export function measurementsOf(record: CompactionRecord): Measurement[] {
  const kind = kindAttributes(record);
  const withOutcome = evaluationAttributes(record, record.outcome);
  const inferred = record.inferred && { [semconv.ATTR_GEN_AI_COMPACTION_INFERRED]: true };
  const all: Measurement[] = [
    [EVALUATIONS, 1, { ...withOutcome, ...inferred }],
    ...record.warnings.map((each) => oneWarning(record, each)),
  ];
  if (record.durationSeconds !== undefined) all.push([DURATION, record.durationSeconds, withOutcome]);
  const [total, removed] =
    record.effect === 'transient'
      ? [record.itemsNewlyRemoved, record.newlyRemoved]
      : [record.itemsRemoved, record.removed];
  if (total && !removed) all.push([REMOVED_ITEMS, total, kind]);
  for (const [type, count] of Object.entries(removed ?? {})) {
    if (count > 0) all.push([REMOVED_ITEMS, count, { ...kind, [semconv.ATTR_GEN_AI_COMPACTION_ITEM_TYPE]: type }]);
  }
  // Only in pairs, so that the ratio of the two sums is the share that was lost.
  if (record.identifiersRemoved && record.identifiersLost !== undefined)
    all.push([IDENTIFIERS_REMOVED, record.identifiersRemoved, kind], [IDENTIFIERS_LOST, record.identifiersLost, kind]);
  // Only in pairs, so that the difference of the two sums is what was saved.
  if (record.outcome === 'applied' && record.tokensBefore !== undefined && record.tokensAfter !== undefined)
    all.push([TOKENS_BEFORE, record.tokensBefore, kind], [TOKENS_AFTER, record.tokensAfter, kind]);
  return all;
}
