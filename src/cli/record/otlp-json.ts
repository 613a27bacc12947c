// One export request on each line, in OTLP's JSON encoding: the Collector's file format.

import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { Measurement } from '../../sinks/otel/metrics.js';

const SPAN_KIND_INTERNAL = 1;
const STATUS = { unset: 0, error: 2 };
const SEVERITY_INFO = 9;
const TEMPORALITY_DELTA = 1;

export interface SpanState {
  readonly name: string;
  readonly attributes: object;
  readonly isError: boolean;
}

export interface Ids {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId?: string | undefined;
}

/** In epoch nanoseconds. */
export interface Interval {
  readonly start: bigint;
  readonly end: bigint;
}

function anyValue(value: unknown): object {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isSafeInteger(value) ? { intValue: value } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return typeof value === 'object' && value ? { kvlistValue: { values: keyValues(value) } } : {};
}

const keyValues = (attributes: object): object[] =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

const scope = { name: PACKAGE_NAME, version: PACKAGE_VERSION };
const resource = {
  attributes: keyValues({
    'service.name': process.env.OTEL_SERVICE_NAME || 'unknown_service:node',
    'process.pid': process.pid,
  }),
};

const line = (request: object): string => `${JSON.stringify(request)}\n`;

export function spanLine({ name, attributes, isError }: SpanState, ids: Ids, { start, end }: Interval): string {
  const span = {
    ...ids,
    name,
    kind: SPAN_KIND_INTERNAL,
    startTimeUnixNano: String(start),
    endTimeUnixNano: String(end),
    attributes: keyValues(attributes),
    status: { code: isError ? STATUS.error : STATUS.unset },
  };
  return line({ resourceSpans: [{ resource, scopeSpans: [{ scope, spans: [span] }] }] });
}

export function eventLine(eventName: string, attributes: object, ids: Ids | undefined, time: bigint): string {
  const record = {
    timeUnixNano: String(time),
    observedTimeUnixNano: String(time),
    severityNumber: SEVERITY_INFO,
    eventName,
    attributes: keyValues(attributes),
    traceId: ids?.traceId,
    spanId: ids?.spanId,
  };
  return line({ resourceLogs: [{ resource, scopeLogs: [{ scope, logRecords: [record] }] }] });
}

function dataPoint([{ type, options }, value, attributes]: Measurement, { start, end }: Interval): object {
  const point = { attributes: keyValues(attributes), startTimeUnixNano: String(start), timeUnixNano: String(end) };
  if (type === 'counter') return { ...point, asDouble: value };
  const explicitBounds = options.advice?.explicitBucketBoundaries ?? [];
  const bucket = explicitBounds.filter((bound) => bound < value).length;
  const bucketCounts = Array.from({ length: explicitBounds.length + 1 }, (_, index) => Number(index === bucket));
  return { ...point, count: 1, sum: value, min: value, max: value, bucketCounts, explicitBounds };
}

/** Deltas, so that each line is complete by itself and none is held back for later. */
export function metricsLine(measurements: readonly Measurement[], interval: Interval): string {
  const metrics = [...new Set(measurements.map(([metric]) => metric))].map((metric) => {
    const { type, name, options } = metric;
    const dataPoints = measurements.filter(([of]) => of === metric).map((each) => dataPoint(each, interval));
    const data = { aggregationTemporality: TEMPORALITY_DELTA, dataPoints };
    const typed = type === 'counter' ? { sum: { ...data, isMonotonic: true } } : { histogram: data };
    return { name, description: options.description, unit: options.unit, ...typed };
  });
  return line({ resourceMetrics: [{ resource, scopeMetrics: [{ scope, metrics }] }] });
}
