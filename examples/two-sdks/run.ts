import { EventEmitter, once } from 'node:events';
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { context, metrics, trace } from '@opentelemetry/api';
import { logs } from '@opentelemetry/api-logs';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  InMemoryLogRecordExporter,
  LoggerProvider,
  type LogRecordProcessor,
  type ReadableLogRecord,
  SimpleLogRecordProcessor,
} from '@opentelemetry/sdk-logs';
import { MeterProvider, type MetricReader } from '@opentelemetry/sdk-metrics';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  type ReadableSpan,
  SimpleSpanProcessor,
  type SpanProcessor,
  type TracerConfig,
} from '@opentelemetry/sdk-trace-base';
import { type Archive, CompactionInstrumentation, fileArchive } from 'otel-compaction';
import { runAdkAgent } from './google-adk.js';
import { runOpenAIAgent } from './openai-agents.js';

/** The demo writes nowhere else. */
export const DEMO_FOLDER = fileURLToPath(new URL('../../.compaction/two-sdks/', import.meta.url));

/** Where the telemetry goes besides memory. All are flushed and shut down at the end. */
export interface Destinations {
  readonly resource?: TracerConfig['resource'];
  readonly spanProcessors?: readonly SpanProcessor[];
  readonly logRecordProcessors?: readonly LogRecordProcessor[];
  readonly metricReaders?: readonly MetricReader[];
}

export interface DemoRun {
  readonly spans: readonly ReadableSpan[];
  readonly events: readonly ReadableLogRecord[];
  readonly archive: Archive;
}

/** Empties the demo's folder and runs both agents. It registers the global providers, so call it once in a process. */
export async function runDemo(destinations: Destinations = {}): Promise<DemoRun> {
  const { resource, spanProcessors = [], logRecordProcessors = [], metricReaders = [] } = destinations;
  const spans = new InMemorySpanExporter();
  const events = new InMemoryLogRecordExporter();
  const tracerProvider = new BasicTracerProvider({
    resource,
    spanProcessors: [new SimpleSpanProcessor(spans), ...spanProcessors],
  });
  const loggerProvider = new LoggerProvider({
    resource,
    processors: [new SimpleLogRecordProcessor({ exporter: events }), ...logRecordProcessors],
  });
  const meterProvider = new MeterProvider({ resource, readers: [...metricReaders] });
  const providers = [tracerProvider, loggerProvider, meterProvider];
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(tracerProvider);
  logs.setGlobalLoggerProvider(loggerProvider);
  metrics.setGlobalMeterProvider(meterProvider);

  await rm(DEMO_FOLDER, { recursive: true, force: true });
  const archive = fileArchive(DEMO_FOLDER);
  const reports = new EventEmitter();
  const open = new Set<string>();
  const compaction = new CompactionInstrumentation({
    archive,
    // So that a busy machine tells the same story.
    archiveTimeoutMs: 30_000,
    onCompactionStart: ({ id }) => void open.add(id),
    onCompaction({ id }) {
      open.delete(id);
      reports.emit('ended');
    },
  });
  const instrument = <Module extends object>(module: Module): Module => compaction.manuallyInstrument(module);
  try {
    for (const runAgent of [runOpenAIAgent, runAdkAgent]) {
      await runAgent(instrument);
      // A span ends when the archive has its items, which may be after the agent has finished.
      while (open.size > 0) await once(reports, 'ended');
    }
    await Promise.all(providers.map((provider) => provider.forceFlush()));
    return { spans: [...spans.getFinishedSpans()], events: [...events.getFinishedLogRecords()], archive };
  } finally {
    compaction.disable();
    await Promise.all(providers.map((provider) => provider.shutdown()));
  }
}
