import { expect, test } from 'vitest';
import type { CompactionInstrumentation } from '../../../src/node/index.js';
import { newId, system, turns } from '../../core/messages.js';
import { exported, instrument } from '../../support/telemetry.js';

/** The request of one turn, from a loop that stores everything and sends the last three items. */
function request(compaction: CompactionInstrumentation, turn: number, conversationId?: string) {
  const items = turns(turn).slice(0, -1);
  const options = { items, conversationId, effect: 'transient' } as const;
  if (items.length > 3) compaction.traceCompaction(options, () => items.slice(-3));
  else compaction.recordDeclined(options);
}

const losses = () => exported.compactions().map((span) => [span.items_removed, span.items_newly_removed]);

test('a window that is redone on each request counts each item once', async () => {
  const { compaction } = instrument();
  const id = newId();
  for (const turn of [1, 2, 3, 4, 5, 5]) request(compaction, turn, id);

  expect(losses()).toEqual([
    [2, 2],
    [4, 2],
    [6, 2],
    [6, 0],
  ]);
  expect(await exported.count('removed_items')).toBe(6);
});

test('where the last request was not seen, the new loss is absent and uncounted', async () => {
  const { compaction } = instrument();
  const id = newId();
  for (const turn of [4, 5, 8]) request(compaction, turn, id);
  request(compaction, 9);

  expect(losses()).toEqual([
    [4, undefined],
    [6, 2],
    [12, undefined],
    [14, undefined],
  ]);
  expect(await exported.count('removed_items')).toBe(2);
});

test.each([
  ['once', [1, 2, 3, 4, 5], [['instructions_lost'], [], []]],
  ['not at all where its earlier requests were not seen', [4, 5], [[], []]],
])('a window that slides past the instructions warns %s', (_, seen, warnings) => {
  const { compaction, records } = instrument();
  const conversationId = newId();
  for (const turn of seen) {
    const items = [system('Never promise a delivery date.'), ...turns(turn).slice(0, -1)];
    const options = { items, conversationId, effect: 'transient' } as const;
    if (items.length > 4) compaction.traceCompaction(options, () => items.slice(-3));
    else compaction.recordDeclined(options);
  }

  expect(records.map((record) => record.warnings)).toEqual(warnings);
});

test('withConversation gives the id, and keeps equal histories apart', () => {
  const { compaction } = instrument();
  const ids = [newId(), newId()];
  for (const turn of [1, 2, 3]) for (const id of ids) compaction.withConversation(id, () => request(compaction, turn));
  compaction.withConversation(ids[0], () => request(compaction, 4, 'its own'));

  expect(exported.compactions().map((span) => [span['gen_ai.conversation.id'], span.items_newly_removed])).toEqual([
    [ids[0], 2],
    [ids[1], 2],
    ['its own', undefined],
  ]);
});
