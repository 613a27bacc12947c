import { expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { assistant, call, newId, result, user } from './messages.js';

let calls = 0;

function agent(shared = instrument()) {
  const { compaction, records } = shared;
  const conversationId = newId();
  const self = {
    records,
    conversationId,
    items: [user('Plan my trip')] as object[],
    use(
      name: string,
      args: object = { city: 'Lisbon', nights: 4 },
      output = `All the ${name} that Lisbon has on offer in May`,
    ) {
      const id = `call_${++calls}`;
      compaction.recordDeclined({ conversationId, items: self.items });
      self.items = [...self.items, call(id, name, args), result(id, output)];
      compaction.recordDeclined({ conversationId, items: self.items });
      self.items = [...self.items, assistant(`Used ${id}`), user(`Go on after ${id}`)];
    },
    compact(edit: (items: object[]) => object[] = (items) => [user(`Summary ${++calls}`), ...items.slice(-1)]) {
      self.items = compaction.traceCompaction({ conversationId, items: self.items }, () => edit(self.items));
    },
  };
  return self;
}

const clearResults = (items: object[]) =>
  items.map((item) => ('output' in item ? { ...item, output: '[cleared]' } : item));

test('a call whose result was removed is one miss, tied to the compaction that removed it', async () => {
  const trip = agent();
  trip.use('hotels');
  trip.compact();
  trip.use('flights');
  trip.compact();
  trip.use('hotels', { nights: 5 });
  trip.use('hotels');

  expect(exported.events('miss')).toEqual([
    {
      id: trip.records[0]?.id,
      miss_type: 'repeated_tool_call',
      'gen_ai.tool.name': 'hotels',
      refetched_tokens: expect.any(Number),
      'gen_ai.conversation.id': trip.conversationId,
    },
  ]);
  expect(await exported.count('misses', { miss_type: 'repeated_tool_call' })).toBe(1);
});

test('each clearing of a result can cause its own miss', () => {
  const trip = agent();
  for (let round = 0; round < 3; round++) {
    trip.use('hotels');
    trip.compact(clearResults);
  }

  expect(exported.events('miss').map((miss) => miss.id)).toEqual(trip.records.slice(0, 2).map((record) => record.id));
});

test.each([
  [
    'another result',
    (trip: ReturnType<typeof agent>) => [
      trip.compact(),
      trip.use('hotels', undefined, 'Every room in Lisbon is taken in May'),
    ],
  ],
  ['a result that is still in context', (trip) => [trip.compact((items) => items.slice(1)), trip.use('hotels')]],
  ['a poll', (trip) => [trip.use('hotels'), trip.compact(), trip.use('hotels'), trip.compact(), trip.use('hotels')]],
  ['a handoff', (trip) => [trip.use('transfer_to_billing'), trip.compact(), trip.use('transfer_to_billing')]],
  ['another conversation', (trip) => [trip.compact(), agent().use('hotels')]],
  [
    'a history that is replayed whole',
    (trip) => {
      const whole = trip.items;
      trip.compact();
      trip.items = whole;
      trip.use('hotels');
    },
  ],
])('%s is no miss', (_, story) => {
  const trip = agent();
  trip.use('hotels');
  story(trip);

  expect(trip.records[0]?.outcome).toBe('applied');
  expect(exported.events('miss')).toEqual([]);
});

test('only the newest lost results are remembered', () => {
  const pageOf = (page: number) => `This is what page ${page} of the guide says`;
  const trip = agent();
  trip.items = Array.from({ length: 300 }, (_, page) => [
    call(`p${page}`, 'read', { page }),
    result(`p${page}`, pageOf(page)),
  ]).flat();
  trip.items.push(user('Go on'));
  trip.compact();
  trip.use('read', { page: 0 }, pageOf(0));
  expect(exported.events('miss')).toEqual([]);
  trip.use('read', { page: 299 }, pageOf(299));
  expect(exported.events('miss')).toHaveLength(1);
});
