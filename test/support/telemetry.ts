import { context, metrics, trace } from '@opentelemetry/api';
import { logs } from '@opentelemetry/api-logs';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { InMemoryLogRecordExporter, LoggerProvider, SimpleLogRecordProcessor } from '@opentelemetry/sdk-logs';
import { AggregationTemporality, MeterProvider } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, type ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { afterEach, expect, onTestFinished } from 'vitest';
import { validateEvent, validateMetric, validateSpan } from '../../src/cli/check/rules/validate.js';
import {
  CompactionInstrumentation,
  type CompactionInstrumentationConfig,
  type CompactionRecord,
} from '../../src/node/index.js';
import { OnDemandReader } from './on-demand-reader.js';

// Importing this file registers the global providers. Import it before an SDK that takes its tracer when it loads.

const SCOPE = 'otel-compaction';
const PREFIX = 'gen_ai.compaction.';

let spans: ReadableSpan[] = [];
let points: { name: string; unit: string; attributes: Record<string, unknown>; value: unknown }[] = [];
const open = new Set<unknown>();
const reader = new OnDemandReader({ aggregationTemporalitySelector: () => AggregationTemporality.DELTA });
const logExporter = new InMemoryLogRecordExporter();

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
logs.setGlobalLoggerProvider(
  new LoggerProvider({ processors: [new SimpleLogRecordProcessor({ exporter: logExporter })] }),
);
trace.setGlobalTracerProvider(
  new BasicTracerProvider({
    spanProcessors: [
      {
        onStart: (span) => void (span.instrumentationScope.name === SCOPE && open.add(span)),
        onEnd: (span) => {
          open.delete(span);
          spans.push(span);
        },
        forceFlush: async () => {},
        shutdown: async () => {},
      },
    ],
  }),
);

/** Attributes with `gen_ai.compaction.` taken off their names. */
export const short = (attributes: object) =>
  Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name.replace(PREFIX, ''), value]));

/** What the current test has exported. */
export const exported = {
  allSpans: () => spans,
  spans: () => spans.filter((span) => span.instrumentationScope.name === SCOPE),
  /** The attributes of each compaction span, by their short names. */
  compactions: () => exported.spans().map((span) => short(span.attributes)),
  logRecords: () => logExporter.getFinishedLogRecords().filter((log) => log.instrumentationScope.name === SCOPE),
  /** The attributes of each event of one short name. */
  events: (name: string) =>
    exported
      .logRecords()
      .filter((log) => log.eventName === PREFIX + name)
      .map((log) => short(log.attributes)),
  async points() {
    const { resourceMetrics } = await reader.collect();
    for (const { descriptor, dataPoints } of resourceMetrics.scopeMetrics.find((each) => each.scope.name === SCOPE)
      ?.metrics ?? []) {
      for (const { attributes, value } of dataPoints)
        points.push({ name: descriptor.name, unit: descriptor.unit, attributes, value });
    }
    return points;
  },
  /** A counter's total, over the points that have these attributes; all names short. */
  async count(name: string, where: Record<string, unknown> = {}) {
    return (await exported.points())
      .filter((point) => point.name === PREFIX + name)
      .filter((point) => Object.entries(where).every(([key, value]) => short(point.attributes)[key] === value))
      .reduce((sum, point) => sum + Number(point.value), 0);
  },
};

/** Set by a file that runs other files' tests again, as if each model call were made by a new process. */
export const asReplicas: {
  newState?(prefix: string): CompactionInstrumentationConfig['state'];
  restart?(): Promise<void>;
} = {};

/** A new instrumentation, disabled when the test ends; `records` fills as its listener is called. */
export function instrument(config: CompactionInstrumentationConfig = {}) {
  const records: CompactionRecord[] = [];
  const compaction = new CompactionInstrumentation({ onCompaction: (record) => void records.push(record), ...config });
  onTestFinished(() => compaction.disable());
  asReplicas.restart = undefined;
  // That cap is on one process's memory.
  if (asReplicas.newState && !config.maxStateBytes) {
    const prefix = crypto.randomUUID();
    // Another state object starts an empty memory.
    const start = () => compaction.setConfig({ ...compaction.getConfig(), state: asReplicas.newState(prefix) });
    asReplicas.restart = () => compaction.flush().then(start);
    start();
  }
  return { compaction, records };
}

// Every test is also a test that all it exported obeys the YAML, and that no span was left open.
afterEach(async () => {
  const violations = [
    ...exported.spans().flatMap(({ name, attributes }) => validateSpan({ name, attributes })),
    ...(await exported.points()).flatMap((point) => validateMetric(point)),
    ...exported.logRecords().flatMap((log) => validateEvent({ name: log.eventName ?? '', attributes: log.attributes })),
  ];
  const leftOpen = open.size;
  spans = [];
  points = [];
  open.clear();
  logExporter.reset();
  expect(violations).toEqual([]);
  expect(leftOpen, 'spans left open').toBe(0);
});
