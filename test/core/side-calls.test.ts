import * as openai from 'openai';
import { expect, test } from 'vitest';
import { exported, instrument } from '../support/telemetry.js';
import { assistant, newId, turns, user } from './messages.js';

function setUp() {
  const { compaction, records } = instrument();
  const { OpenAI } = compaction.manuallyInstrument(openai);
  const fetch = async (_: unknown, { body }: RequestInit) => {
    const { model, messages } = JSON.parse(String(body));
    return Response.json({
      model,
      choices: [{ message: assistant('Fine') }],
      usage: { prompt_tokens: messages.length, completion_tokens: 1 },
    });
  };
  const client = new OpenAI({ apiKey: 'none', baseURL: 'http://127.0.0.1', fetch });
  const ask = (messages: object[], options = {}) =>
    client.chat.completions.create({ model: 'main', messages: [...messages], ...options });
  return { compaction, records, ask };
}

test('a call for a title on every turn changes none of the conversation’s numbers', async () => {
  const { compaction, records, ask } = setUp();
  let items: object[] = [];
  await compaction.withConversation(newId(), async () => {
    for (let turn = 1; turn <= 6; turn++) {
      items.push(user(`Question ${turn}`));
      if (turn % 3 === 0)
        items = compaction.traceCompaction({ items }, () => [user(`Summary ${turn}`), ...items.slice(-1)]);
      await ask([user(`Give a title to turn ${turn}`)]);
      await ask(items);
      items.push(assistant(`Answer ${turn}`));
    }
  });

  expect(records[1]).toMatchObject({ previousId: records[0]?.id, callsSincePrevious: 3 });
  expect(exported.events('next_call')).toMatchObject(records.map(({ id }) => ({ id, next_input_tokens: 2 })));
});

test('a sub-agent’s compaction is not the previous one of its parent', async () => {
  const { compaction, records, ask } = setUp();
  const step = async (items: object[]) =>
    ask(compaction.traceCompaction({ items, effect: 'transient' }, () => items.slice(-1)));
  await compaction.withConversation(newId(), async () => {
    await step([...turns(2), user('Research it')]);
    await step([...turns(2, 50), user('Search')]);
    await step([...turns(2), user('Research it'), assistant('Done'), user('Thanks')]);
  });

  expect(records.map((record) => record.previousId)).toEqual([undefined, undefined, records[0]?.id]);
});

test('a stream that is never read leaves next_call to the call after it', async () => {
  const { compaction, ask } = setUp();
  await compaction.withConversation(newId(), async () => {
    const items = compaction.traceCompaction({ items: turns(3) }, () => [user('A summary before a stream')]);
    (await ask(items, { stream: true })).controller.abort();
    await ask(items);
  });

  expect(exported.events('next_call')).toMatchObject([{ next_input_tokens: 1 }]);
});

test('a model call in the user’s own code is no summariser if no summary came of it', async () => {
  const { compaction, records, ask } = setUp();
  const items = turns(3);
  for (const added of [[], [user('A retrieved passage')], [user('In short: Fine')]]) {
    await compaction.traceCompaction(
      { items, trigger: 'custom' },
      async () => (await ask(items)) && [...added, ...items.slice(-2)],
    );
  }

  expect(records.map((record) => [record.summarizerModel, record.summarizerInputTokens])).toEqual([
    [undefined, undefined],
    [undefined, undefined],
    ['main', 6],
  ]);
});

test('a turn that went unseen before a compaction leaves calls_since_previous absent', async () => {
  const { compaction, records, ask } = setUp();
  const conversationId = newId();
  const trim = (items: object[]) => compaction.traceCompaction({ items, conversationId }, () => items.slice(-3));
  const items = trim([...turns(3), user('What about the train?')]);
  await ask(compaction.setOwner(items, conversationId));
  trim([...items, assistant('Fine'), user('And the ferry?'), assistant('Another process gave this answer.')]);

  expect(records[1].previousId).toBe(records[0].id);
  expect(records[1]).not.toHaveProperty('callsSincePrevious');
});
