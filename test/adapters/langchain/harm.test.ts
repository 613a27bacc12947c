import { inspect } from 'node:util';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { describe, expect, test, vi } from 'vitest';
import { heldArchive, slowArchive } from '../../support/slow-archive.js';
import { exported } from '../../support/telemetry.js';
import { chatWith, SUMMARIZER, startModels, WAYS, watched } from './harness.js';
import { PROVIDERS } from './providers.js';

const long = (text: string, words = 30) => `${text}: ${'and so on, '.repeat(words)}`;
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

const summarizing =
  (options = {}) =>
  (sdk, model) => [sdk.summarizationMiddleware({ model, trigger: { messages: 5 }, keep: { messages: 1 }, ...options })];
const clearing =
  (trigger: object = { messages: 5 }) =>
  (sdk) => [sdk.contextEditingMiddleware({ edits: [new sdk.ClearToolUsesEdit({ trigger, keep: { messages: 1 } })] })];
const editing = (apply) => (sdk) => [sdk.contextEditingMiddleware({ edits: [{ apply }] })];
const onCopy = (middlewareOn) => (sdk) => [
  sdk.createMiddleware({
    name: 'copying',
    wrapModelCall: (request, handler) => handler({ ...request, messages: [...request.messages] }),
  }),
  ...middlewareOn(sdk),
];

async function watchedChat(middlewareOn, { config, provider, summarize, options } = {} as Record<string, never>) {
  const { sdk, records } = watched(config);
  const models = await startModels(provider, summarize);
  const middleware = middlewareOn(sdk, models.summarizer);
  const shown = () => JSON.stringify(models.requests.filter(({ model }) => model === SUMMARIZER));
  const warnings = () => records.map((record) => record.warnings);
  return { ...models, middleware, records, shown, warnings, ...chatWith(models.model, middleware, options) };
}

describe('what the summariser was shown', () => {
  test.each(Object.keys(PROVIDERS))('all of it, also when a second summary absorbs the first: %s', async (provider) => {
    const chat = await watchedChat(summarizing(), { provider });
    await chat.say('look up gates', long('Two\n"$$5"'), 'Three', 'Four');

    expect(chat.shown()).toMatch(/look_up.*All about gates.*Ada flies/);
    expect(chat.records).toMatchObject(Array(2).fill({ itemsUnsummarized: 0, warnings: [] }));
  });

  test('only the last 4,000 tokens', async () => {
    const chat = await watchedChat(summarizing());
    await chat.say(long('Gate B7', 1000), long('Seat 4C', 1000), 'Three');

    expect(['B7', 'Answer 1', '4C', 'Answer 2'].filter((text) => !chat.shown().includes(text))).toEqual(['B7']);
    expect(exported.compactions()).toMatchObject([{ items_unsummarized: 1, warnings: ['unsummarized_content'] }]);
  });

  test('nothing, where nothing fits', async () => {
    const chat = await watchedChat(summarizing({ trimTokensToSummarize: 1 }));
    await chat.say(long('One'), 'Two', 'Three');

    expect(chat.shown()).not.toMatch(/One|Two|Answer/);
    expect(chat.records).toMatchObject([{ itemsUnsummarized: 4, warnings: ['unsummarized_content'] }]);
  });
});

describe('warnings', () => {
  test('an error that is stored as the summary is a failure, and is not exported', async () => {
    const chat = await watchedChat(summarizing(), { summarize: () => Promise.reject(new Error('hunter2')) });
    await chat.say(long('One'), 'Two', 'Three');

    expect((await chat.stored())[0].text).toContain('hunter2');
    expect(chat.records).toMatchObject([{ outcome: 'applied', warnings: ['summarizer_failed'] }]);
    const spans = exported.spans().map(({ attributes, status, events }) => [attributes, status, events]);
    const logs = exported.logRecords().map(({ attributes, body }) => [attributes, body]);
    expect(inspect([spans, logs, await exported.points()], { depth: null })).not.toContain('hunter2');
  });

  test('so is one from before the model’s call', async () => {
    const chat = await watchedChat(summarizing());
    chat.summarizer.invoke = () => Promise.reject(new Error('No key.'));
    await chat.say(long('One'), 'Two', 'Three');

    expect(chat.warnings()).toEqual([['summarizer_failed']]);
  });

  test('a run that is aborted is not the summariser’s failure', async () => {
    const controller = new AbortController();
    const chat = await watchedChat(summarizing(), { summarize: () => `${controller.abort()}` });
    Object.assign(chat.config, { signal: controller.signal });

    await expect(chat.say('One', 'Two', 'Three')).rejects.toThrow();
    await vi.waitFor(() => expect(chat.records).toMatchObject([{ outcome: 'failed', warnings: [] }]));
  });

  test.each([
    ['Never fly  Budget Air.', []],
    ['They talked.', ['pinned_text_lost']],
    [' ', ['empty_summary', 'pinned_text_lost']],
    [long('never fly budget air', 60), ['no_reduction']],
  ])('the summary %j', async (text, warnings) => {
    const config = { pinned: ['never fly budget air'] };
    const chat = await watchedChat(summarizing(), { config, summarize: () => text });
    await chat.say(long('Never fly Budget Air'), 'Two', 'Three');

    expect(chat.warnings()).toEqual([warnings]);
  });

  test.each([
    [{ tokens: 100 }, long('Two', 60), ['over_threshold']],
    [{ tokens: 100 }, long('Two', 10), []],
    [{ tokens: 100, messages: 1 }, long('Two', 10), []],
  ])('the limit %j', async (trigger, text, warnings) => {
    const chat = await watchedChat(summarizing({ trigger }));
    await chat.say(long('One'), text);

    expect(chat.warnings()).toEqual([warnings]);
  });

  test('clearing results is not blamed for the number of messages', async () => {
    const chat = await watchedChat(clearing());
    await chat.say('look up gates', 'look up fares');

    expect(chat.warnings()).toEqual([[]]);
  });

  test.each([
    [2, ['broken_tool_pair']],
    [3, []],
  ])('an edit that drops the first %i messages', async (count, warnings) => {
    const chat = await watchedChat(
      editing(({ messages }) => void (messages.length === 5 && messages.splice(0, count))),
    );
    await chat.say('look up gates', 'Two');

    expect(chat.sent().at(-1)[0].role).toBe(warnings.length > 0 ? 'tool' : 'assistant');
    expect(chat.warnings()).toEqual([warnings]);
  });

  test.each([
    [true, ['not_applied']],
    [false, undefined],
  ])('a later middleware that sends the state’s messages instead: %s', async (undoes, warnings) => {
    const chat = await watchedChat((sdk) => [
      ...onCopy(editing(({ messages }) => void messages.splice(0, messages.length - 1)))(sdk),
      sdk.createMiddleware({
        name: 'later',
        wrapModelCall: (request, handler) =>
          handler(undoes ? { ...request, messages: request.state.messages } : request),
      }),
    ]);
    await chat.say('One', 'Two');

    expect(chat.sent().at(-1)).toHaveLength(undoes ? 3 : 1);
    expect(exported.events('next_call').map((event) => event.warnings)).toEqual([warnings]);
  });

  test.each([true, false])('a summary that the graph around the agent does not store: %s', async (isNode) => {
    const chat = await watchedChat(summarizing(), { options: { checkpointer: isNode ? null : undefined } });
    const around = new StateGraph(MessagesAnnotation).addNode('agent', chat.agent.graph).addEdge(START, 'agent');
    const app = isNode ? around.compile({ checkpointer: new MemorySaver() }) : chat.agent;
    for (const text of ['One', 'Two', 'Three', 'Four', 'Five'])
      await app.invoke({ messages: [{ role: 'user', content: long(text) }] }, chat.config);

    const lastShown = JSON.stringify(chat.requests.findLast(({ model }) => model === SUMMARIZER));
    expect(lastShown.includes('Two:')).toBe(isNode);
    const undone = exported.events('next_call').filter(({ warnings }) => warnings?.includes('not_applied'));
    expect(undone.map(({ id }) => id)).toEqual(isNode ? chat.records.slice(0, -1).map(({ id }) => id) : []);
    expect(chat.records).toHaveLength(isNode ? 3 : 2);
  });
});

describe('the archive', () => {
  const assigning = editing(
    ({ messages }) => void (messages.length === 7 && Object.assign(messages[2], { content: '[cleared]' })),
  );
  const WRITERS = [
    { name: 'a summary', middlewareOn: summarizing({ trigger: { messages: 7 }, keep: { messages: 3 } }), lost: [0, 4] },
    { name: 'clearing', middlewareOn: clearing(), lost: [2, 3] },
    { name: 'an edit that assigns to a message', middlewareOn: assigning, lost: [2, 3] },
  ];

  test.each(WRITERS)('has the messages before the checkpointer loses them to $name', async ({ middlewareOn, lost }) => {
    const { archive, kept } = slowArchive();
    let keptAtWrite: unknown;
    const note = (written: unknown) => {
      if (/\[cleared]|Ada flies/.test(JSON.stringify(written))) keptAtWrite ??= kept();
    };
    class Saver extends MemorySaver {
      put(...args) {
        note(args[1]);
        return super.put(...args);
      }
      putWrites(...args) {
        note(args[1]);
        return super.putWrites(...args);
      }
    }
    const chat = await watchedChat(middlewareOn, { config: { archive }, options: { checkpointer: new Saver() } });
    await chat.say('look up gates');
    const originals = asJson(await chat.stored()).slice(...lost);
    await chat.say('look up fares');

    expect(keptAtWrite).toEqual([originals]);
    expect(chat.records).toMatchObject([{ archiveRef: chat.records[0].id, warnings: [] }]);
  });

  test.each(WRITERS)('one that hangs does not stop $name', async ({ middlewareOn }) => {
    const { config, release } = heldArchive();
    const chat = await watchedChat(middlewareOn, { config: { ...config, archiveTimeoutMs: 20 } });
    await chat.say('look up gates', 'look up fares');
    release();
    await vi.waitUntil(() => chat.records.length);

    expect(chat.sent()).toHaveLength(4);
    expect(chat.warnings()).toEqual([[]]);
  });

  test('a transient edit does not wait for it, and warns and archives only for its new loss', async () => {
    const { config, written, release } = heldArchive();
    const chat = await watchedChat(onCopy(clearing()), { config: { ...config, pinned: [/All about gates/] } });
    await chat.say('look up gates', 'look up fares', 'Thanks');
    release();
    await vi.waitUntil(() => chat.records.length === 2);

    expect(written).toEqual([[asJson((await chat.stored())[2])]]);
    expect(chat.records.map(({ archiveRef, warnings }) => [archiveRef, ...warnings]).sort()).toEqual([
      [undefined],
      ['ref', 'pinned_text_lost'],
    ]);
  });
});

describe('misses', () => {
  const REMOVERS = [
    { how: 'summarised', middlewareOn: summarizing({ trigger: { messages: 7 }, keep: { messages: 3 } }) },
    { how: 'cleared', middlewareOn: clearing() },
    { how: 'cleared from a copy', middlewareOn: onCopy(clearing()) },
  ];
  const ways = WAYS.filter(({ options }) => options.streamed === 'checkpointer' in options);

  test.each(ways.flatMap((way) => REMOVERS.map((remover) => ({ ...way, ...remover }))))(
    'a call whose result was $how is one miss: $name',
    async ({ middlewareOn, provider, options }) => {
      const chat = await watchedChat(middlewareOn, { provider, options });
      await chat.say('look up gates', 'look up fares', 'look up gates', 'Thanks');

      expect(exported.events('miss')).toMatchObject([{ id: chat.records[0].id, miss_type: 'repeated_tool_call' }]);
    },
  );

  test.each(REMOVERS)('none for a poll, a result in context or another thread: $how', async ({ middlewareOn }) => {
    const polling = await watchedChat(middlewareOn);
    await polling.say('look up time', 'look up time', 'look up fares', 'look up time');
    await chatWith(polling.model, polling.middleware).say('look up gates', 'look up seats', 'look up seats');
    await chatWith(polling.model, polling.middleware).say('look up gates');

    expect(polling.records).not.toEqual([]);
    expect(exported.events('miss')).toEqual([]);
  });
});
