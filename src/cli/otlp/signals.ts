/** Decoded from OTLP's `AnyValue`: a string, number, boolean, array or object. 64-bit integers become numbers. */
export type Attributes = Readonly<Record<string, unknown>>;

export interface Named {
  readonly name: string;
  readonly attributes: Attributes;
}

interface Located extends Named {
  readonly resource: Attributes;
  /** The file and line that it came from, for messages. */
  readonly source: string;
}

export interface SpanSignal extends Located {
  readonly kind: 'span';
  readonly traceId: string | undefined;
  readonly spanId: string | undefined;
  readonly parentSpanId: string | undefined;
  /** Epoch milliseconds. */
  readonly start: number | undefined;
  readonly end: number | undefined;
  /** OTLP's number for it: 1 is INTERNAL. */
  readonly spanKind: number | undefined;
  readonly isError: boolean;
}

/** A log record, a span's event, or a span that repeats an event. `name` is its event name. */
export interface EventSignal extends Located {
  readonly kind: 'event';
  /** It came with the traces, so a log record may tell of it too. */
  readonly isInTrace?: boolean;
  readonly traceId: string | undefined;
  readonly spanId: string | undefined;
  readonly time: number | undefined;
}

/** One data point of a metric. */
export interface PointSignal extends Located {
  readonly kind: 'point';
  readonly unit: string | undefined;
  readonly instrument: 'sum' | 'histogram' | 'other';
  /** A cumulative point repeats the earlier ones of its series, which share its `start`. */
  readonly isCumulative: boolean;
  readonly start: number | undefined;
  readonly time: number | undefined;
  /** A sum's value, or a histogram's count. */
  readonly value: number | undefined;
}

export type Signal = SpanSignal | EventSignal | PointSignal;
