import { cp, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { hrTimeToMicroseconds } from '@opentelemetry/core';
import { PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { ZipkinExporter } from '@opentelemetry/exporter-zipkin';
import { resourceFromAttributes } from '@opentelemetry/resources';
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  PeriodicExportingMetricReader,
} from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { DemoRun } from '../../examples/two-sdks/run.js';
import { startJaeger } from './jaeger.js';
import { documentedQueries, eventually, serve, skipsWithout } from './programs.js';
import { startPrometheus } from './prometheus.js';
import { startTroubledApp } from './troubled-app.js';

const underscored = (name: string) => name.replaceAll('.', '_');

// The demo empties a folder beside its source, and another test runs it at the same time. So this one runs a copy.
const copy = resolve('.compaction/backends-test');

describe.skipIf(['jaeger-all-in-one', 'prometheus'].some(skipsWithout))('the demo', () => {
  const running = [];
  const kept = async (starting) => {
    running.unshift(await starting);
    return running[0];
  };
  let jaeger: Awaited<ReturnType<typeof startJaeger>>;
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  let demo: DemoRun;
  const metrics = new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE);
  const lastExport = () => metrics.getMetrics().at(-1);

  beforeAll(async () => {
    jaeger = await kept(startJaeger());
    await cp('examples', `${copy}/examples`, { recursive: true });
    const { runDemo } = await import(`${copy}/examples/two-sdks/run.ts`);
    demo = await runDemo({
      resource: resourceFromAttributes({ 'service.name': 'demo' }),
      spanProcessors: [new BatchSpanProcessor(new ZipkinExporter({ url: jaeger.zipkinUrl }))],
      metricReaders: [new PeriodicExportingMetricReader({ exporter: metrics })],
    });
    // The demo is over before the first scrape, so its last values are served for it.
    const page = new PrometheusSerializer().serialize(lastExport());
    const ended = await kept(serve((_, response) => response.setHeader('content-type', 'text/plain').end(page)));
    const troubled = await kept(startTroubledApp());
    prometheus = await kept(startPrometheus({ demo: ended.address, troubled: troubled.address }));

    await eventually(async () => {
      expect(await jaeger.search('demo')).toHaveLength(demo.spans.length);
      expect(await prometheus.query('job:gen_ai_compaction_misses:ratio15m{job="demo"}')).not.toEqual([]);
    });
  });

  afterAll(async () => {
    for (const server of running) await server.stop();
    await rm(copy, { recursive: true, force: true });
  });

  describe('in Jaeger', () => {
    test('has every span, with its name, duration, parent and attributes', async () => {
      const stored = await jaeger.search('demo');

      expect(await jaeger.services()).toEqual(['demo']);
      expect(demo.spans.filter(({ name }) => name.startsWith('compact_context'))).not.toEqual([]);
      for (const span of demo.spans) {
        const found = stored.find(({ spanID }) => spanID === span.spanContext().spanId);
        expect(found.operationName).toBe(span.name);
        expect(found.duration).toBe(Math.round(hrTimeToMicroseconds(span.duration)));
        expect(found.references[0]?.spanID).toBe(span.parentSpanContext?.spanId);
        // Zipkin's format has only strings.
        for (const [key, value] of Object.entries(span.attributes)) {
          expect(found.tags).toContainEqual({ key, type: 'string', value: String(value) });
        }
      }
    });

    test.each(documentedQueries('logfmt'))('finds the traces for %s', async (query) => {
      const tags = Object.fromEntries(query.split(' ').map((pair) => pair.split('=')));
      const matching = demo.spans.filter(({ attributes }) =>
        Object.entries(tags).every(([key, value]) => String(attributes[key]) === value),
      );
      const found = await jaeger.search('demo', tags);

      expect(matching).not.toEqual([]);
      expect(new Set(found.map(({ traceID }) => traceID.padStart(32, '0')))).toEqual(
        new Set(matching.map((span) => span.spanContext().traceId)),
      );
    });
  });

  describe('in Prometheus', () => {
    test('has every series, with its labels and value', async () => {
      const exported = lastExport().scopeMetrics.flatMap((scope) => scope.metrics);
      expect(exported).toHaveLength(9);

      for (const { descriptor, dataPoints } of exported) {
        for (const part of typeof dataPoints[0].value === 'number' ? ['total'] : ['count', 'sum']) {
          const stored = await prometheus.query(`${underscored(descriptor.name)}_${part}{job="demo"}`);
          expect(stored).toHaveLength(dataPoints.length);
          for (const { attributes, value } of dataPoints) {
            const labels = Object.fromEntries(Object.entries(attributes).map(([key, of]) => [underscored(key), of]));
            expect(stored).toContainEqual({ labels: expect.objectContaining(labels), value: value[part] ?? value });
          }
        }
      }
    });

    test('records the rates that the spans and events show', async () => {
      const applied = demo.spans.filter(({ attributes }) => attributes['gen_ai.compaction.outcome'] === 'applied');
      const misses = demo.events.filter(({ eventName }) => eventName === 'gen_ai.compaction.miss');
      const [missRate] = await prometheus.query('sum(job:gen_ai_compaction_misses:ratio15m{job="demo"})');
      const rates = await prometheus.query('job:gen_ai_compaction_applied:ratio15m{job="demo"}');

      expect(missRate.value).toBeCloseTo(misses.length / applied.length);
      for (const framework of ['openai_agents', 'google_adk']) {
        const [decisions] = await prometheus.query(
          `sum(gen_ai_compaction_evaluations_total{job="demo", gen_ai_compaction_framework="${framework}"})`,
        );
        const own = applied.filter(({ attributes }) => attributes['gen_ai.compaction.framework'] === framework);
        const rate = rates.find(({ labels }) => labels.gen_ai_compaction_framework === framework);
        expect(rate.value).toBeCloseTo(own.length / decisions.value);
      }
    });

    test('raises alerts for an app in trouble, and none for the demo', () =>
      eventually(async () => {
        const alerts = await prometheus.query('ALERTS');

        expect(alerts.map(({ labels }) => `${labels.job}: ${labels.alertname}`).sort()).toEqual([
          'troubled: CompactionFailing',
          'troubled: CompactionStalled',
          'troubled: CompactionThrashing',
        ]);
      }));

    test.each(documentedQueries('promql'))('answers %s', (query) =>
      eventually(async () => {
        expect((await prometheus.query(query)).filter(({ value }) => value > 0)).not.toEqual([]);
      }),
    );
  });
});
