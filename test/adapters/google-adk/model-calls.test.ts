import { beforeEach, expect, test } from 'vitest';
import { exported, instrument } from '../../support/telemetry.js';
import { adk, agentOn, BILL, chatWith, MODEL, onRequest, startGemini } from './harness.js';

beforeEach(() => void instrument().compaction.manuallyInstrument(adk));

const summarizingOnRequest = (gemini) =>
  onRequest(async ({ session }) => {
    session.events.push(await gemini.summarizer().summarize(session.events.slice(0, -1)));
  });

/** The name and the compaction's id of each span that is marked. */
const marked = () =>
  exported
    .allSpans()
    .filter((span) => 'gen_ai.conversation.compacted' in span.attributes)
    .map(({ name, attributes }) => [name, attributes['gen_ai.compaction.id']]);

test.each([adk.StreamingMode.NONE, adk.StreamingMode.SSE])('what came next (streaming: %s)', async (streamingMode) => {
  const gemini = await startGemini();
  const chat = await chatWith(agentOn(gemini, [summarizingOnRequest(gemini)]));
  for (const text of ['one', 'compact', 'look up fares', 'three', 'compact'])
    await chat.run(text, { runConfig: { streamingMode } });

  const [first, second] = exported.compactions();
  expect(first).not.toHaveProperty('calls_since_previous');
  expect(second).toMatchObject({ previous_id: first.id, calls_since_previous: 4 });
  expect(marked()).toEqual([...Array(4).fill(['call_llm', first.id]), ['call_llm', second.id]]);
  const bodies = gemini.server.requests.filter(({ model }) => model === MODEL).map(({ body }) => body);
  const billed = (index: number) => Math.ceil(JSON.stringify(bodies[index]).length / 4);
  expect(exported.events('next_call')).toMatchObject([
    { id: first.id, next_input_tokens: billed(1) },
    { id: second.id, next_input_tokens: billed(5) },
  ]);
  expect(exported.events('next_call').flatMap((event) => event.warnings ?? [])).toEqual([]);
});

test('a call that a callback answers, or that a tool makes, is not the next one', async () => {
  const gemini = await startGemini();
  const beforeModelCallback = ({ request }) =>
    request.contents.at(-1).parts[0].text === 'compact'
      ? { content: { role: 'model', parts: [{ functionCall: { name: 'ask', args: {} } }] } }
      : undefined;
  const ask = new adk.FunctionTool({
    name: 'ask',
    description: 'Asks another model.',
    execute: async (_, context) => {
      await gemini.summarizer().summarize(context.invocationContext.session.events);
      return {};
    },
  });
  const chat = await chatWith(agentOn(gemini, [summarizingOnRequest(gemini)], { beforeModelCallback, tools: [ask] }));
  await chat.say('one', 'compact');

  expect(marked()).toHaveLength(1);
  expect(exported.events('next_call')).toHaveLength(1);
  expect(exported.events('next_call')[0].next_input_tokens).not.toBe(BILL.promptTokenCount);
});

test('a model of the user’s that is named, and inherited from a parent agent', async () => {
  class Registered extends adk.BaseLlm {
    static supportedModels = ['registered'];
    async *generateContentAsync() {
      yield { content: { role: 'model', parts: [{ text: 'Noted.' }] }, usageMetadata: { promptTokenCount: 9 } };
    }
    connect = undefined;
  }
  adk.LLMRegistry.register(Registered);
  const contextCompactors = [new adk.TruncatingContextCompactor({ threshold: 2 })];
  const child = new adk.LlmAgent({ name: 'child', contextCompactors });
  new adk.LlmAgent({ name: 'parent', model: 'registered', subAgents: [child] });
  await (await chatWith(child)).say('one', 'two');

  expect(exported.events('next_call')).toMatchObject([{ next_input_tokens: 9 }]);
});

test('a summary that another process made marks the span, with no id', async () => {
  const chat = await chatWith(agentOn(await startGemini(), []));
  const summary = { isCompacted: true, startTime: 1, endTime: 2, compactedContent: 'They talked.' };
  const event = { ...adk.createEvent({ author: 'system' }), ...summary };
  await chat.runner.sessionService.appendEvent({ session: await chat.session(), event });
  await chat.say('one');

  expect(marked()).toEqual([['call_llm', undefined]]);
});

test('truncation loses each item once, across runs and within one, equal items too', async () => {
  const gemini = await startGemini();
  const chat = await chatWith(agentOn(gemini, [new adk.TruncatingContextCompactor({ threshold: 3 })]));
  await chat.say('one', 'two', 'three', 'look up fares', 'five', 'look up hotels');

  // Two items are added between any two requests, and the model is sent three, less a result whose call is gone.
  expect(gemini.sent().map((contents) => contents.length)).toEqual([1, 3, 3, 3, 3, 2, 3, 3]);
  const spans = exported.compactions();
  expect(spans.map((span) => span.items_newly_removed)).toEqual([2, 2, 2, 3, 1, 2]);
  expect(spans.slice(1).map((span) => span.calls_since_previous)).toEqual([1, 1, 1, 1, 1]);
  expect(marked()).toEqual(spans.map((span) => ['call_llm', span.id]));
});
