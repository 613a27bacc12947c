import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runExample } from '../examples/run-example.js';
import { serve } from './programs.js';

test('the OTLP set-up sends the span, the metrics and the event', async () => {
  const received = {};
  const receiver = await serve(async (request, response) => {
    received[request.url] = JSON.parse(await text(request));
    response.end('{}');
  });
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await receiver.stop();
  });
  for (const name of Object.keys(process.env)) if (name.startsWith('OTEL_')) vi.stubEnv(name, undefined);
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', `http://${receiver.address}`);
  vi.stubEnv('OTEL_EXPORTER_OTLP_PROTOCOL', 'http/json');
  vi.stubEnv('OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT', 'EVENT_ONLY');

  await runExample('backends/otlp.ts');

  const [{ resource, scopeSpans }] = received['/v1/traces'].resourceSpans;
  expect(resource.attributes).toContainEqual({ key: 'service.name', value: { stringValue: 'travel-agent' } });
  expect(scopeSpans[0].spans).toMatchObject([{ name: 'compact_context manual' }]);
  expect(scopeSpans[0].spans[0].attributes).toContainEqual({
    key: 'gen_ai.compaction.items_removed',
    value: { intValue: 2 },
  });
  expect(received['/v1/metrics'].resourceMetrics[0].resource.attributes).toContainEqual({
    key: 'service.instance.id',
    value: { stringValue: expect.stringMatching(/^[\da-f-]{36}$/) },
  });
  const metrics = received['/v1/metrics'].resourceMetrics[0].scopeMetrics.flatMap((scope) => scope.metrics);
  expect(metrics.find(({ name }) => name === 'gen_ai.compaction.removed_items').sum.dataPoints).toMatchObject([
    { asDouble: 2 },
  ]);
  expect(received['/v1/logs'].resourceLogs[0].scopeLogs[0].logRecords).toMatchObject([
    { eventName: 'gen_ai.compaction.details' },
  ]);
});
