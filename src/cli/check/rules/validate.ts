import { REGISTRY } from '../../../model/registry.js';
import {
  ATTR_GEN_AI_COMPACTION_TOKENS_AFTER,
  ATTR_GEN_AI_COMPACTION_TOKENS_BEFORE,
  ATTR_GEN_AI_COMPACTION_TOKENS_SOURCE,
} from '../../../semconv.js';
import type { Attributes, Named } from '../../otlp/signals.js';
import { checkAttributes, checkPresent, isIdentifier, presentKeys } from './attribute-rules.js';
import { checkNumbers } from './number-rules.js';
import { checkPart } from './part-rules.js';
import type { Violation } from './violation.js';

export interface Span extends Named {
  /** As OTLP names it, such as `INTERNAL`. */
  readonly kind?: string;
}

export interface MetricPoint extends Named {
  readonly unit?: string;
  /** How OTLP carries it. */
  readonly instrument?: 'sum' | 'histogram' | 'other';
}

const CARRIED_AS = { counter: 'sum', updowncounter: 'sum', histogram: 'histogram', gauge: 'other' };

/** Holds the span to the compaction span's definition, whatever its name. The caller picks the spans. */
export function validateSpan(span: Span): Violation[] {
  return [
    ...checkSpanName(span),
    ...checkSpanKind(span),
    ...checkAttributes(REGISTRY.span, span.attributes),
    ...checkTokensSource(span.attributes),
    ...checkForbidden(span.attributes),
    ...checkNumbers(span.attributes),
    ...checkPart(span.attributes),
  ];
}

/** For a signal that uses the convention's names but is not one of its own: names, types and impossible numbers. */
export function validateBorrower({ attributes }: Named): Violation[] {
  return [...checkPresent(attributes), ...checkNumbers(attributes)];
}

/** Validates one data point. The unit and the instrument are checked only if they are given. */
export function validateMetric({ name, unit, instrument, attributes }: MetricPoint): Violation[] {
  const metric = REGISTRY.metrics.find((candidate) => candidate.name === name);
  if (!metric) return [{ rule: 'undefined-name', message: `${name} is not a defined metric` }];

  const violations: Violation[] = [];
  if (unit !== undefined && unit !== metric.unit) {
    violations.push({ rule: 'metric-unit', message: `the unit of ${name} is "${unit}"; expected "${metric.unit}"` });
  }
  if (instrument !== undefined && instrument !== CARRIED_AS[metric.instrument]) {
    violations.push({ rule: 'metric-instrument', message: `${name} must be a ${metric.instrument}` });
  }
  for (const key of presentKeys(attributes).filter(isIdentifier)) {
    violations.push({ rule: 'id-on-metric', message: `${key} would give ${name} a series for each value` });
  }
  const withoutIds = Object.fromEntries(Object.entries(attributes).filter(([key]) => !isIdentifier(key)));
  return [...violations, ...checkAttributes(metric, withoutIds)];
}

export function validateEvent({ name, attributes }: Named): Violation[] {
  const event = REGISTRY.events.find((candidate) => candidate.name === name);
  if (!event) return [{ rule: 'undefined-name', message: `${name} is not a defined event` }];
  return [...checkAttributes(event, attributes), ...checkNumbers(attributes), ...checkPart(attributes)];
}

function* checkSpanKind({ kind }: Span): Iterable<Violation> {
  if (kind !== undefined && kind !== 'INTERNAL')
    yield { rule: 'span-kind', message: `the kind is ${kind}; expected INTERNAL` };
}

/** The other conditional requirements rest on what the emitter knew, which its telemetry does not show. */
function* checkTokensSource(attributes: Attributes): Iterable<Violation> {
  const present = presentKeys(attributes);
  const hasSize = [ATTR_GEN_AI_COMPACTION_TOKENS_BEFORE, ATTR_GEN_AI_COMPACTION_TOKENS_AFTER].some((key) =>
    present.includes(key),
  );
  if (hasSize && !present.includes(ATTR_GEN_AI_COMPACTION_TOKENS_SOURCE)) {
    const message = `${ATTR_GEN_AI_COMPACTION_TOKENS_SOURCE} is required when either size is set`;
    yield { rule: 'required-attribute', message };
  }
}

function* checkSpanName({ name, attributes }: Named): Iterable<Violation> {
  const { nameAttributes, fixedValues } = REGISTRY.span;
  const expected = nameAttributes
    .map((key) => fixedValues?.[key] ?? attributes[key])
    .filter((word) => typeof word === 'string')
    .join(' ');
  if (name !== expected) {
    yield {
      rule: 'span-name',
      message: `the span is named ${JSON.stringify(name)}; expected ${JSON.stringify(expected)}`,
    };
  }
}

function* checkForbidden(attributes: Attributes): Iterable<Violation> {
  for (const key of presentKeys(attributes)) {
    if (REGISTRY.span.forbiddenAttributes.some((pattern) => matches(pattern, key))) {
      yield { rule: 'forbidden-attribute', message: `${key} would make a backend count the summarizer's cost twice` };
    }
  }
}

function matches(pattern: string, key: string): boolean {
  return pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern;
}
