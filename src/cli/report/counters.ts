import * as semconv from '../../semconv.js';
import type { PointSignal } from '../otlp/signals.js';
import { asCount, asText } from './values.js';

/** The counters that a report reads, each with the attribute that it is split by, if any. */
const SPLIT_BY = new Map<string, string | undefined>([
  [semconv.METRIC_GEN_AI_COMPACTION_OVERFLOWS, undefined],
  [semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS, semconv.ATTR_GEN_AI_COMPACTION_OUTCOME],
  [semconv.METRIC_GEN_AI_COMPACTION_WARNINGS, semconv.ATTR_GEN_AI_COMPACTION_WARNING],
  [semconv.METRIC_GEN_AI_COMPACTION_MISSES, semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE],
]);

export const isCounter = (point: PointSignal): boolean => SPLIT_BY.has(point.name);

const inOrder = (attributes: object): unknown => Object.entries(attributes).sort(([a], [b]) => (a < b ? -1 : 1));

export class Counters {
  readonly #series = new Map<string, { metric: string; label: string; value: number }>();

  add({ name, attributes, resource, isCumulative, start, value }: PointSignal): void {
    const splitBy = SPLIT_BY.get(name);
    const label = splitBy ? asText(attributes[splitBy]) : '';
    // The counters are read for decisions, and an inferred compaction is none.
    if (label === undefined || attributes[semconv.ATTR_GEN_AI_COMPACTION_INFERRED] === true) return;
    const key = JSON.stringify(isCumulative ? [name, start, inOrder(attributes), inOrder(resource)] : [name, label]);
    const [earlier, added] = [this.#series.get(key)?.value ?? 0, asCount(value) ?? 0];
    // A cumulative point includes the earlier ones of its series.
    this.#series.set(key, { metric: name, label, value: isCumulative ? Math.max(earlier, added) : earlier + added });
  }

  /** One counter's totals, by the attribute that it is split by. */
  totals(name: string): Map<string, number> {
    const totals = new Map<string, number>();
    for (const { metric, label, value } of this.#series.values()) {
      if (metric === name && value > 0) totals.set(label, (totals.get(label) ?? 0) + value);
    }
    return totals;
  }
}
