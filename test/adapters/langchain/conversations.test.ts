import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { exported, instrument } from '../../support/telemetry.js';
import { chatWith, langchain, startModels, watched } from './harness.js';

const AT_FIVE = { trigger: { messages: 5 }, keep: { messages: 1 } };
const NO_THREAD = { threadId: null, checkpointer: null };

test('without a thread id there is no id, and the summary leads from one run to the next', async () => {
  const { sdk } = watched();
  let count = 0;
  const { model, summarizer } = await startModels('completions', () => `Nameless summary ${++count}`);
  const middleware = [sdk.summarizationMiddleware({ model: summarizer, ...AT_FIVE })];
  const [ada, bob] = [chatWith(model, middleware, NO_THREAD), chatWith(model, middleware, NO_THREAD)];
  for (const text of ['One', 'Two', 'Three', 'Four', 'Five']) for (const chat of [ada, bob]) await chat.say(text);

  const spans = exported.compactions();
  expect(spans.map((span) => span['gen_ai.conversation.id'])).toEqual(Array(4).fill(undefined));
  expect(spans.map((span) => span.previous_id)).toEqual([undefined, undefined, spans[0]?.id, spans[1]?.id]);
  expect(exported.events('next_call').map(({ id }) => id)).toEqual(spans.map(({ id }) => id));
});

test('without a thread id, an edit is followed within its run', async () => {
  const { sdk } = watched();
  const { model } = await startModels();
  const edits = [new sdk.ClearToolUsesEdit({ trigger: { messages: 3 }, keep: { messages: 0 } })];
  await chatWith(model, [sdk.contextEditingMiddleware({ edits })], NO_THREAD).say('look up gates');

  expect(exported.events('next_call')).toMatchObject([{ id: exported.compactions()[0]?.id }]);
});

test('withConversation names a run that has no thread id', async () => {
  const { sdk, compaction } = watched();
  const { model, summarizer } = await startModels();
  const chat = chatWith(model, [sdk.summarizationMiddleware({ model: summarizer, ...AT_FIVE })], NO_THREAD);
  await compaction.withConversation('named', () => chat.say('One', 'Two', 'Three'));

  expect(exported.compactions()).toMatchObject([{ 'gen_ai.conversation.id': 'named' }]);
});

test('the calls of an agent inside a tool are not its caller’s', async () => {
  const { sdk } = watched();
  const { model, summarizer } = await startModels();
  const assistant = sdk.createAgent({ model });
  const delegate = sdk.tool(async () => (await assistant.invoke({ messages: 'Help' })).messages.at(-1)?.text, {
    name: 'look_up',
    description: 'Asks another agent.',
    schema: z.object({ topic: z.string() }),
  });
  const chat = chatWith(model, [sdk.summarizationMiddleware({ model: summarizer, ...AT_FIVE })], { tools: [delegate] });
  await chat.say('One', 'Two', 'look up gates', 'Four');

  expect(exported.compactions().map((span) => span.calls_since_previous)).toEqual([undefined, 2]);
});

test('a middleware that was not taken from manuallyInstrument is named, and the agent runs on', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  watched();
  const { model, summarizer, sent } = await startModels();
  const middleware = langchain.summarizationMiddleware({ model: summarizer, ...AT_FIVE });
  await chatWith(model, [middleware]).say('One', 'Two', 'Three', 'Four', 'Five');

  expect(sent().at(-1)).toHaveLength(2);
  expect(warn.mock.calls.map(([text]) => text)).toEqual([expect.stringContaining('manuallyInstrument() returns')]);
  warn.mockRestore();
});

test('a middleware of another shape is named once, and handed back as it is', () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const changed = { name: 'Changed' };
  const sdk = instrument().compaction.manuallyInstrument({ ...langchain, contextEditingMiddleware: () => changed });

  expect([sdk.contextEditingMiddleware(), sdk.contextEditingMiddleware()]).toEqual([changed, changed]);
  expect(warn.mock.calls.map(([text]) => text)).toEqual([expect.stringContaining('not shaped as expected')]);
  warn.mockRestore();
});
