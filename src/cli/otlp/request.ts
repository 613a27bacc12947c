import { type Fields, stringOf } from '../../base/values.js';
import { ATTR_GEN_AI_OUTPUT_MESSAGES } from '../../semconv.js';
import { childrenOf, LAYOUTS } from './layout.js';
import {
  eventNamed,
  isAdkSpan,
  isCompactionSpan,
  isOurName,
  isSizedInference,
  isWorthKeeping,
  mentionsCompaction,
} from './relevance.js';
import type { Attributes, EventSignal, Signal } from './signals.js';
import { decodeAttributes, enumOf, fieldsOf, idOf, listOf, numberOf, timeOf } from './values.js';

type Origin = Pick<Signal, 'resource' | 'source'>;
type EventOrigin = Origin & Pick<EventSignal, 'isInTrace'>;

export const SPAN_KINDS = ['UNSPECIFIED', 'INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'];
const STATUS_CODES = ['UNSET', 'OK', 'ERROR'];
const TEMPORALITIES = ['UNSPECIFIED', 'DELTA', 'CUMULATIVE'];
/** Where a log record had its event name before OTLP gave it a field. */
const EVENT_NAME_KEY = 'event.name';

const only = (fields: Fields, name: string): Attributes => decodeAttributes(fields.attributes, (key) => key === name);

function* readEvent(event: Fields, name: string, within: Fields, origin: EventOrigin): Iterable<Signal> {
  const attributes = decodeAttributes(event.attributes, isWorthKeeping);
  if (!isOurName(name) && !mentionsCompaction(attributes)) return;
  yield {
    kind: 'event',
    name,
    attributes: isOurName(name) ? { ...attributes, ...only(event, ATTR_GEN_AI_OUTPUT_MESSAGES) } : attributes,
    traceId: idOf(within.traceId),
    spanId: idOf(within.spanId),
    time: timeOf(event.timeUnixNano) ?? timeOf(event.observedTimeUnixNano),
    ...origin,
  };
}

function* readSpan(span: Fields, origin: Origin): Iterable<Signal> {
  const name = stringOf(span.name) ?? '';
  const inTrace = { ...origin, isInTrace: true };
  if (eventNamed(name)) return yield* readEvent({ ...span, timeUnixNano: span.startTimeUnixNano }, name, span, inTrace);
  const attributes = decodeAttributes(span.attributes, isWorthKeeping);
  const isOurs = isCompactionSpan({ name, attributes });
  if (isOurs || isAdkSpan({ name, attributes }) || mentionsCompaction(attributes) || isSizedInference(attributes)) {
    yield {
      kind: 'span',
      name,
      attributes: isOurs ? { ...attributes, ...only(span, ATTR_GEN_AI_OUTPUT_MESSAGES) } : attributes,
      traceId: idOf(span.traceId),
      spanId: idOf(span.spanId),
      parentSpanId: idOf(span.parentSpanId),
      start: timeOf(span.startTimeUnixNano),
      end: timeOf(span.endTimeUnixNano),
      spanKind: enumOf(span.kind, SPAN_KINDS),
      isError: enumOf(fieldsOf(span.status).code, STATUS_CODES) === STATUS_CODES.indexOf('ERROR'),
      ...origin,
    };
  }
  for (const event of listOf(span.events)) yield* readEvent(event, stringOf(event.name) ?? '', span, inTrace);
}

function readLogRecord(record: Fields, origin: Origin): Iterable<Signal> {
  const name = stringOf(record.eventName) || stringOf(only(record, EVENT_NAME_KEY)[EVENT_NAME_KEY]);
  return readEvent(record, name ?? '', record, origin);
}

function* readMetric(metric: Fields, origin: Origin): Iterable<Signal> {
  const name = stringOf(metric.name) ?? '';
  if (!isOurName(name)) return;
  const histogram = metric.histogram ?? metric.exponentialHistogram;
  const data = fieldsOf(metric.sum ?? histogram ?? metric.gauge ?? metric.summary);
  for (const point of listOf(data.dataPoints)) {
    yield {
      kind: 'point',
      name,
      attributes: decodeAttributes(point.attributes),
      unit: stringOf(metric.unit),
      instrument: metric.sum ? 'sum' : histogram ? 'histogram' : 'other',
      isCumulative: enumOf(data.aggregationTemporality, TEMPORALITIES) === TEMPORALITIES.indexOf('CUMULATIVE'),
      start: timeOf(point.startTimeUnixNano),
      time: timeOf(point.timeUnixNano),
      value: numberOf(point.asInt ?? point.asDouble ?? point.count),
      ...origin,
    };
  }
}

const READERS = [
  [LAYOUTS.spans, readSpan],
  [LAYOUTS.logs, readLogRecord],
  [LAYOUTS.metrics, readMetric],
] as const;

/** Hands over what concerns compaction in one export request. Returns the number of all its spans. */
export function readRequest(request: Fields, source: string, onSignal: (signal: Signal) => void): number {
  let spans = 0;
  for (const [[resources, scopes, items], read] of READERS) {
    for (const batch of childrenOf(request, resources)) {
      const origin = { source, resource: decodeAttributes(fieldsOf(batch.resource).attributes) };
      for (const item of childrenOf(batch, scopes).flatMap((scope) => childrenOf(scope, items))) {
        if (read === readSpan) spans++;
        for (const signal of read(item, origin)) onSignal(signal);
      }
    }
  }
  return spans;
}
