import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterEach, expect, test, vi } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { turns, user } from './messages.js';

const VARIABLE = 'OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT';

afterEach(() => void vi.unstubAllEnvs());

function compactWith(config = {}) {
  const { compaction, records } = instrument(config);
  compaction.traceCompaction({ strategy: 'summarize', items: turns(2), trigger: 'manual', effect: 'write' }, () => [
    user('The summary'),
  ]);
  const onSpan = exported.spans()[0]?.attributes['gen_ai.output.messages'];
  return {
    part: records[0]?.part,
    onSpan: onSpan && JSON.parse(String(onSpan)),
    inEvent: exported.events('details')[0]?.['gen_ai.output.messages'],
  };
}

test.each([
  [undefined, false, false],
  ['NO_CONTENT', false, false],
  ['true', false, false],
  ['SPAN_ONLY', true, false],
  ['event_only', false, true],
  ['Span_And_Event', true, true],
])('%s in the environment: on the span %s, in an event %s', (value, isOnSpan, isInEvent) => {
  vi.stubEnv(VARIABLE, value);
  const { part, onSpan, inEvent } = compactWith();
  const messages = [expect.objectContaining({ role: 'assistant', parts: [part] })];

  expect(part?.content).toBe('The summary');
  expect([onSpan, inEvent]).toEqual([isOnSpan ? messages : undefined, isInEvent ? messages : undefined]);
});

test('the option overrides the environment', () => {
  vi.stubEnv(VARIABLE, 'SPAN_AND_EVENT');

  expect(compactWith({ captureContent: 'NO_CONTENT' })).toMatchObject({ onSpan: undefined, inEvent: undefined });
});

test('the event belongs to the span, and the part obeys its schema', () => {
  const { part } = compactWith({ captureContent: 'EVENT_ONLY' });
  const schema = JSON.parse(readFileSync('conventions/compaction-part.schema.json', 'utf8'));

  expect(exported.logRecords()[0]?.spanContext?.spanId).toBe(exported.spans()[0]?.spanContext().spanId);
  expect(new Ajv2020({ strict: false }).validate(schema, part)).toBe(true);
});
