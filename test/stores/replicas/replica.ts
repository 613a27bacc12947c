// One process of an app. It answers each turn that its parent sends, and after a flush sends all that it exported.
import { context, metrics, trace } from '@opentelemetry/api';
import { logs } from '@opentelemetry/api-logs';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { JsonLogsSerializer, JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { detectResources, hostDetector, processDetector } from '@opentelemetry/resources';
import { InMemoryLogRecordExporter, LoggerProvider, SimpleLogRecordProcessor } from '@opentelemetry/sdk-logs';
import { AggregationTemporality, MeterProvider } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { CompactionInstrumentation } from '../../../src/node/index.js';
import { redisState } from '../../../src/node/redis.js';
import { OnDemandReader } from '../../support/on-demand-reader.js';
import { PIN, serverOn, type Turn } from './apps.js';
import type { Served, Setting } from './run.js';

const { urls, store, slowdown = 1 }: Setting = JSON.parse(process.argv[2]);

const setRealTimeout = setTimeout;
globalThis.setTimeout = (work, ms = 0, ...args) => setRealTimeout(work, ms * slowdown, ...args);

const resource = detectResources({ detectors: [hostDetector, processDetector] });
const [spans, events] = [new InMemorySpanExporter(), new InMemoryLogRecordExporter()];
const reader = new OnDemandReader({ aggregationTemporalitySelector: () => AggregationTemporality.DELTA });
const tracing = new BasicTracerProvider({ resource, spanProcessors: [new SimpleSpanProcessor(spans)] });
const logging = new LoggerProvider({ resource, processors: [new SimpleLogRecordProcessor({ exporter: events })] });
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
trace.setGlobalTracerProvider(tracing);
logs.setGlobalLoggerProvider(logging);
metrics.setGlobalMeterProvider(new MeterProvider({ resource, readers: [reader] }));

const said: string[] = [];
process.on('warning', ({ message }) => message.startsWith('otel-compaction') && said.push(message));

// Loaded only here, since a process starts much faster without the clients.
const client = store && (await (await import('../clients.js')).CLIENTS[store.client](store.port));
const compaction = new CompactionInstrumentation({ pinned: [PIN], state: client && redisState(client, store) });
const serve = serverOn(compaction, urls);

async function served(turn: Turn): Promise<Served> {
  const began = Date.now();
  const history = await serve(turn);
  process.send({ history });
  await compaction.flush();
  await Promise.all([tracing.forceFlush(), logging.forceFlush(), new Promise(setImmediate)]);
  const [ended, emitted] = [spans.getFinishedSpans(), events.getFinishedLogRecords()];
  spans.reset();
  events.reset();
  const { scopeMetrics } = (await reader.collect()).resourceMetrics;
  return {
    history,
    spans: ended.map(({ name, attributes, startTime: [seconds, nanoseconds] }) => ({
      name,
      attributes,
      isLate:
        attributes['gen_ai.compaction.inferred'] === true && Math.round(seconds * 1000 + nanoseconds / 1e6) < began,
    })),
    events: emitted.map(({ eventName, attributes }) => ({ name: eventName, attributes })),
    points: scopeMetrics
      .flatMap((scope) => scope.metrics)
      .flatMap(({ descriptor: { name }, dataPoints }) =>
        dataPoints.map(({ attributes, value }) => ({ name, attributes, value })),
      ),
    said: said.splice(0),
    otlp: [JsonTraceSerializer.serializeRequest(ended), JsonLogsSerializer.serializeRequest(emitted)]
      .map((bytes) => `${Buffer.from(bytes)}\n`)
      .join(''),
  };
}

process.on('message', async (turn: Turn) => process.send(await served(turn)));
process.on('disconnect', () => process.exit());
