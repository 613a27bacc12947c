import { logs } from '@opentelemetry/api-logs';
import { expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';

test('a logger from before `enabled` gets the name as an attribute and the messages as text', () => {
  const { compaction } = instrument({ captureContent: 'EVENT_ONLY' });
  compaction.setLoggerProvider({ getLogger: (name) => ({ emit: (record) => logs.getLogger(name).emit(record) }) });
  compaction.traceCompaction({ items: [{ role: 'user', content: 'Find me a flight to Oslo' }] }, () => [
    { role: 'user', content: 'Oslo' },
  ]);
  const [event] = exported.events('details');
  expect(event['event.name']).toBe('gen_ai.compaction.details');
  expect(JSON.parse(event['gen_ai.output.messages'])).toMatchObject([{ parts: [{ type: 'compaction' }] }]);
});
