import { expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';

const items = ['Find a flight', 'Make it Tuesday', 'Book it'].map((content) => ({ role: 'user', content }));
const HUGE = 'x'.repeat(2 ** 20);

test('words of the app’s own for the kind of compaction make one series and one span name', async () => {
  const { compaction } = instrument();
  for (let turn = 0; turn < 50; turn++) {
    const word = `turn ${turn}` as never;
    const options = { items, trigger: word, framework: word, strategy: word, effect: word };
    compaction.recordDeclined(options);
    compaction.traceCompaction(options, () => items.slice(1));
  }
  const points = (await exported.points()).filter(({ name }) => name === 'gen_ai.compaction.evaluations');
  expect(points.map(({ attributes, value }) => [attributes, value])).toEqual(
    ['declined', 'applied'].map((outcome) => [
      { 'gen_ai.compaction.trigger': 'custom', 'gen_ai.compaction.outcome': outcome },
      50,
    ]),
  );
  expect(new Set(exported.spans().map(({ name }) => name))).toEqual(new Set(['compact_context custom']));
});

test('no huge name, id or reason reaches a span, an event or a metric', async () => {
  const { compaction } = instrument({ captureContent: 'SPAN_AND_EVENT' });
  const names = ['conversationId', 'agentName', 'summarizerModel', 'summarizerType', 'trigger', 'framework', 'effect'];
  const options = { items, ...Object.fromEntries(names.map((name) => [name, HUGE])) };
  compaction.traceCompaction(options, () => [{ type: 'compaction', id: HUGE, encrypted_content: 'abc' }]);
  compaction.startCompaction(options).skip(HUGE);
  compaction
    .startCompaction(options)
    .fail(new (Object.defineProperty(class extends Error {}, 'name', { value: HUGE }))());

  expect(exported.compactions().map(({ outcome }) => outcome)).toEqual(['applied', 'skipped', 'failed']);
  expect(exported.events('details')).toHaveLength(1);
  const signals = [...exported.spans(), ...exported.logRecords(), ...(await exported.points())];
  const text = JSON.stringify([signals.map(({ attributes }) => attributes), exported.spans().map(({ name }) => name)]);
  expect(text).not.toContain('x'.repeat(257));
});

test('long ids that differ only at the end stay apart, and match between span and event', () => {
  const { compaction } = instrument({ captureContent: 'EVENT_ONLY' });
  for (const end of 'aba') compaction.traceCompaction({ items, conversationId: HUGE + end }, () => items.slice(1));
  const idsOf = (all: Record<string, unknown>[]) => all.map((attributes) => attributes['gen_ai.conversation.id']);
  const ids = idsOf(exported.compactions());
  expect(ids[0]).toHaveLength(256);
  expect(ids[0]).not.toBe(ids[1]);
  expect(ids[0]).toBe(ids[2]);
  expect(idsOf(exported.events('details'))).toEqual(ids);
});
