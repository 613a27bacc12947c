import { type Attributes, type MeterProvider, type MetricOptions, metrics } from '@opentelemetry/api';
import { guard } from '../guard.js';
import type { CompactionRecord } from '../record.js';
import type { Members } from '../runtime/members.js';
import * as semconv from '../semconv.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../version.js';
import { type Kind, kindAttributes } from './attributes.js';
import { tap } from './tap.js';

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

function instrumentOf(provider: MeterProvider, metric: Metric): Instrument {
  const instruments = instrumentsByProvider.get(provider) ?? new Map<Metric, Instrument>();
  const known = instruments.get(metric);
  if (known) return known;

  const meter = provider.getMeter(PACKAGE_NAME, PACKAGE_VERSION);
  const { type, name, options } = metric;
  const sum = type === 'counter' ? meter.createCounter(name, options) : undefined;
  const distribution = sum ? undefined : meter.createHistogram(name, options);
  const instrument: Instrument = (...point) => (sum ? sum.add(...point) : distribution?.record(...point));
  instrumentsByProvider.set(provider, instruments.set(metric, instrument));
  return instrument;
}

/** The provider is looked up on each use: a meter taken before the app registers one would stay a no-op for good. */
function exportMeasurements(members: Members, measurements: readonly Measurement[]): void {
  const provider = members.setting((member) => member.meterProvider) ?? metrics.getMeterProvider();
  for (const [metric, value, attributes] of measurements) instrumentOf(provider, metric)(value, attributes);
}

function measure(members: Members, measurement: Measurement): void {
  tap()?.measured([measurement]);
  guard(() => exportMeasurements(members, [measurement]));
}

export const evaluationAttributes = (kind: Kind, outcome: semconv.CompactionOutcome): Attributes => ({
  ...kindAttributes(kind),
  [semconv.ATTR_GEN_AI_COMPACTION_OUTCOME]: outcome,
});

const oneWarning = (kind: Kind, warning: semconv.CompactionWarning): Measurement => [
  WARNINGS,
  1,
  { ...kindAttributes(kind), [semconv.ATTR_GEN_AI_COMPACTION_WARNING]: warning },
];

export function countDeclined(members: Members, kind: Kind): void {
  measure(members, [EVALUATIONS, 1, evaluationAttributes(kind, semconv.GEN_AI_COMPACTION_OUTCOME_VALUE_DECLINED)]);
}

export function countWarning(members: Members, kind: Kind, warning: semconv.CompactionWarning): void {
  measure(members, oneWarning(kind, warning));
}

export function countMiss(members: Members, type: semconv.CompactionMissType): void {
  measure(members, [MISSES, 1, { [semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]: type }]);
}

export function measurementsOf(record: CompactionRecord): Measurement[] {
  const kind = kindAttributes(record);
  const withOutcome = evaluationAttributes(record, record.outcome);
  const all: Measurement[] = [
    [EVALUATIONS, 1, withOutcome],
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
  // Only in pairs, so that the difference of the two sums is what was saved.
  if (record.outcome === 'applied' && record.tokensBefore !== undefined && record.tokensAfter !== undefined)
    all.push([TOKENS_BEFORE, record.tokensBefore, kind], [TOKENS_AFTER, record.tokensAfter, kind]);
  return all;
}

/** The tap gets these with the span, so that a recording has both or neither. */
export function recordMetrics(members: Members, record: CompactionRecord): void {
  guard(() => exportMeasurements(members, measurementsOf(record)));
}
