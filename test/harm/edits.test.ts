import { describe, expect, test } from 'vitest';
import { assistant, call, newId, result } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';
import { startChat, user, WAYS } from './chat.js';

const AGAIN = 'As I said, it is order ZX-4471.';
const misses = () => exported.events('miss').map(({ id, miss_type }) => [miss_type, id]);

describe.each(WAYS)('after an %s compaction', (way) => {
  /** It has lost the order's number, and the user has since said something that they will take back. */
  async function forgetful(compact = (chat: Awaited<ReturnType<typeof startChat>>) => chat.summarize()) {
    const chat = await startChat(way);
    await chat.talk(1);
    await chat.say('Where is order ZX-4471?');
    await chat.talk(3);
    await compact(chat);
    await chat.talk(2);
    const point = chat.history;
    await chat.say('Oops.');
    const retype = (text: string) => {
      chat.history = point;
      return chat.say(text);
    };
    return { chat, retype, point, one: [['repeated_by_user', chat.records[0].id]] };
  }
  const keepEnds = (chat) => chat.edit((history) => [...history.slice(0, 2), ...history.slice(-4)]);

  test.each([
    ['a summary', undefined],
    ['a cut', keepEnds],
  ])('an edited message that gives what %s lost is a miss', async (_, compact) => {
    const { retype, one } = await forgetful(compact);
    await retype(AGAIN);
    expect(misses()).toEqual(one);
  });

  test('so is a message after a rewind of several turns', async () => {
    const { chat, retype, one } = await forgetful();
    await chat.talk(2);
    await retype(AGAIN);
    expect(misses()).toEqual(one);
  });

  test('so is one that is compacted before it is sent', async () => {
    const { chat, point, one } = await forgetful();
    chat.history = [...point, user(AGAIN)];
    await chat.edit((history) => history.slice(-3));
    await chat.answer();
    await chat.flush();
    expect(misses()).toEqual(one);
  });

  test.each([0, 1, 3])('to regenerate or reword it %i turns later is no second miss', async (turns) => {
    const { chat, retype, one } = await forgetful();
    for (const text of [AGAIN, AGAIN, `${AGAIN} Please.`]) {
      await retype(text);
      await chat.talk(turns);
    }
    expect(misses()).toEqual(one);
  });

  test('under a sliding window, an edit is a miss and its regeneration is not', async () => {
    const chat = await startChat(way);
    const ask = async (list, text: string) => {
      chat.history = [...list, user(text)];
      await chat.edit((history) => history.slice(-5), { effect: 'transient' });
      return [...list, user(text), await chat.answer()];
    };
    let list = await ask([], 'Where is order ZX-4471?');
    for (let turn = 0; turn < 4; turn++) list = await ask(list, `Question ${turn}`);
    for (const text of ['Oops.', AGAIN, AGAIN]) await ask(list, text);
    expect(misses()).toEqual([['repeated_by_user', chat.records.find(({ itemsRemoved }) => itemsRemoved).id]]);
  });

  test('a side call that names it is no miss, and hides none', async () => {
    const { chat, point, one } = await forgetful();
    await chat.send([...point, user('Write a title for this conversation about order ZX-4471.')], undefined, 'small');
    expect(misses()).toEqual([]);
    await chat.say(AGAIN);
    expect(misses()).toEqual(one);
  });
});

describe('in a conversation with an id', () => {
  const turns = (...texts: string[]) => texts.flatMap((text) => [user(text), assistant(`The answer to: ${text}`)]);
  const [head, order, tail] = [turns('Hello.', 'Help me.'), turns('Where is ZX-4471?'), turns('And?', 'So?')];
  const hotels = 'All the hotels that Lisbon has on offer in May';

  /** Gives a function that shows the compactor a list. */
  function compacted(before: object[], after: object[]) {
    const { compaction } = instrument();
    const conversationId = newId();
    compaction.traceCompaction({ conversationId, items: before }, () => after);
    return (...items: object[]) => compaction.recordDeclined({ conversationId, items });
  }

  test.each([
    ['a summary', [{ role: 'compactionSummary', summary: 'The user asked about an order.' }]],
    ['a cut', []],
  ])('an edit of the message that %s lost is no miss', (_, summary) => {
    const show = compacted([...head, ...order, ...tail], [...head, ...summary, ...tail]);
    show(...head, user('Cancel ZX-4471.'));
    expect(misses()).toEqual([]);
    show(...head, ...summary, ...tail, user(AGAIN));
    expect(misses()).toHaveLength(1);
  });

  test('nor is an edit on a history that has it back', () => {
    const show = compacted([...head, ...order, ...tail], tail);
    show(...tail, user('Oops.'));
    show(...order, ...tail, user(AGAIN));
    expect(misses()).toEqual([]);
  });

  test('a tool that is run again for a retry is no second miss', () => {
    const show = compacted(
      [...head, call('a', 'hotels', {}), result('a', hotels), ...tail],
      [user('Summary.'), ...tail],
    );
    const asked = [user('Summary.'), ...tail, user('Hotels?'), call('b', 'hotels', {})];
    for (const output of [hotels, `${hotels}\n`]) show(...asked, result('b', output));
    expect(misses()).toHaveLength(1);
  });
});
