import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { instrument } from '../support/telemetry.js';
import { assistant, newId, system, turns, user } from './messages.js';

const EPOCH = 1_800_000_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: EPOCH * 1000 }));
afterEach(() => void vi.useRealTimers());

/** A loop that looks at its history before each model call, once a second. */
function loop(
  options: { conversationId?: string; userId?: string } = { conversationId: newId() },
  shared = instrument(),
) {
  const { compaction, records } = shared;
  const self = {
    records,
    items: [] as object[],
    talk(count: number, words = (turn: number) => `turn ${turn} at ${Date.now()}`) {
      for (let turn = 0; turn < count; turn++) {
        self.items.push(user(words(turn)));
        compaction.recordDeclined({ ...options, items: self.items });
        self.items.push(assistant(words(turn)));
        vi.advanceTimersByTime(1000);
      }
    },
    summarize(text: string, keep = 2) {
      self.items = compaction.traceCompaction({ ...options, items: self.items, strategy: 'summarize' }, () => [
        user(text),
        ...self.items.slice(-keep),
      ]);
    },
  };
  return self;
}

test('a second compaction absorbs the first, and its time range', () => {
  const agent = loop();
  agent.talk(3);
  agent.summarize('First summary');
  agent.talk(2);
  agent.summarize('Second summary');

  const [first, second] = agent.records;
  expect(first).toMatchObject({ startTimestamp: EPOCH, endTimestamp: EPOCH + 2 });
  expect(first).not.toHaveProperty('previousId');
  expect(second).toMatchObject({
    previousId: first?.id,
    startTimestamp: EPOCH,
    endTimestamp: EPOCH + 4,
    removed: { summary: 1, user_message: 2 },
  });
});

describe('a summary in the instructions', () => {
  const [BRIEF, FIRST, SECOND] = [
    'Be brief.',
    'They want to see Lisbon in May.',
    'A hotel by the river has been booked.',
  ];

  /** Each compaction keeps the last turn, behind these system messages. */
  function recordsOf(...steps: [strategy: 'summarize' | 'truncate', ...instructions: string[]][]) {
    const shared = instrument();
    const conversationId = newId();
    const chat = loop({ conversationId }, shared);
    chat.items = [system(BRIEF)];
    for (const [strategy, ...instructions] of steps) {
      chat.talk(3);
      const after = [...instructions.map(system), ...chat.items.slice(-2)];
      chat.items = shared.compaction.traceCompaction({ conversationId, items: chat.items, strategy }, () => after);
    }
    return shared.records;
  }

  test('is an item that a later cut keeps, though it was appended to them', () => {
    const records = recordsOf(['summarize', `${BRIEF} ${FIRST}`], ['truncate', `${BRIEF} ${FIRST}`]);

    expect(records[1]).toMatchObject({ itemsBefore: 9, itemsAfter: 3, itemsRemoved: 6, warnings: [] });
  });

  test('does not take them in when it replaces one that was appended to them', () => {
    const records = recordsOf(['summarize', `${BRIEF} ${FIRST}`], ['summarize', `${BRIEF} ${SECOND}`]);

    expect(records.map(({ part }) => part.content.trim())).toEqual([FIRST, SECOND]);
  });

  test('is an item, and no instruction, when a cut drops it from in front of a later one', () => {
    const records = recordsOf(
      ['summarize', BRIEF, FIRST],
      ['summarize', BRIEF, FIRST, SECOND],
      ['truncate', BRIEF, SECOND],
    );

    expect(records[2]).toMatchObject({ itemsBefore: 10, itemsAfter: 3, itemsRemoved: 7, removed: { summary: 1 } });
    expect(records[2].warnings).not.toContain('instructions_lost');
  });
});

test('equal turns keep their own times', () => {
  const agent = loop();
  agent.talk(5, () => 'ok');
  agent.summarize('A summary of ok', 4);

  expect(agent.records).toMatchObject([{ startTimestamp: EPOCH, endTimestamp: EPOCH + 3 }]);
});

test('a history that was there before we looked has no start', () => {
  const agent = loop();
  agent.items = turns(2);
  agent.talk(3);
  agent.summarize('A summary');

  expect(agent.records[0]).not.toHaveProperty('startTimestamp');
  expect(agent.records[0]).toMatchObject({ endTimestamp: EPOCH + 2 });
});

test('after another process has compacted, there is no previous_id and no start', () => {
  const agent = loop();
  agent.talk(3);
  agent.summarize('Ours');
  agent.items = [user('Theirs'), ...turns(2)];
  agent.summarize('Ours again');

  expect(agent.records[1]).not.toHaveProperty('previousId');
  expect(agent.records[1]).not.toHaveProperty('startTimestamp');
});

test('two users with one conversation id, and the same words, keep apart', () => {
  const shared = instrument();
  const conversationId = newId();
  const agents = ['ann', 'bob'].map((userId) => loop({ conversationId, userId }, shared));
  for (const round of ['First', 'Second']) {
    for (const agent of agents) {
      agent.talk(2, (turn) => `${round} ${turn}`);
      agent.summarize(`${round} summary`);
    }
  }

  const [ann, bob, ...seconds] = shared.records;
  expect(seconds.map((record) => record.previousId)).toEqual([ann?.id, bob?.id]);
});

test('without an id, a conversation is known by its items, even where another has the same summary', () => {
  const shared = instrument();
  const [alone, twin, otherTwin] = [loop({}, shared), loop({}, shared), loop({}, shared)];
  for (const agent of [alone, twin, otherTwin]) {
    agent.talk(2, (turn) => `${turn}`);
    agent.summarize(agent === alone ? 'A summary of its own' : 'A shared summary');
    agent.talk(2);
  }
  alone.summarize('Later');
  twin.summarize('Later still');

  expect(shared.records[3]).toMatchObject({ previousId: shared.records[0]?.id, removed: { summary: 1 } });
  expect(shared.records[3]).not.toHaveProperty('conversationId');
  expect(shared.records[4]).toMatchObject({ previousId: shared.records[1]?.id });
});

test('transient compactions are chained where no request is seen between them', () => {
  const { compaction, records } = instrument();
  const items = [];
  for (let turn = 0; turn < 6; turn++) {
    items.push(user(`Question ${turn}`));
    compaction.traceCompaction({ conversationId: 'ana', items, effect: 'transient' }, () => items.slice(-3));
    items.push(assistant(`Answer ${turn}`));
  }

  const applied = records.filter(({ outcome }) => outcome === 'applied');
  expect(applied.map(({ previousId }) => previousId)).toEqual([undefined, ...applied.slice(0, -1).map(({ id }) => id)]);
  expect(applied.slice(1).map(({ itemsNewlyRemoved }) => itemsNewlyRemoved)).toEqual([2, 2, 2]);
});
