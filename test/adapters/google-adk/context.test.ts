import { beforeEach, describe, expect, test } from 'vitest';
import { exported, instrument } from '../../support/telemetry.js';
import { adk, agentOn, chatWith, clock, onRequest, startGemini, summaryOf, tokenBased } from './harness.js';

const said = (author: string, text: string, more = {}) => ({
  author,
  content: { role: author === 'user' ? 'user' : 'model', parts: [{ text }] },
  ...more,
});
const calls = (name: string, ...ids: string[]) => ({
  author: 'planner',
  content: { role: 'model', parts: ids.map((id) => ({ functionCall: { id, name, args: {} } })) },
});
const answers = (name: string, id: string, author = 'planner') => ({
  author,
  content: { role: 'user', parts: [{ functionResponse: { id, name, response: { id } } }] },
});

const summarizeAllButLast = () =>
  onRequest(({ session }) => void session.events.push(summaryOf(session.events.slice(0, -1))));

beforeEach(() => void instrument({ captureContent: 'SPAN_ONLY' }).compaction.manuallyInstrument(adk));

describe('the context is what the model is sent', () => {
  const histories = {
    'events with no content': [{ author: 'planner' }, said('planner', '')],
    'another agent’s events': [
      said('scout', 'I found a hotel.'),
      { ...calls('look_up', 'a'), author: 'scout' },
      answers('look_up', 'a', 'scout'),
    ],
    'another isolation scope': [said('planner', 'Private.', { isolationScope: 'elsewhere' })],
    'requests for credentials, confirmation and input': ['credential', 'confirmation', 'input'].map((kind) =>
      calls(`adk_request_${kind}`, kind),
    ),
    'function responses that are merged': [
      calls('look_up', 'a', 'b'),
      answers('look_up', 'a'),
      answers('look_up', 'b'),
    ],
    'a result with no call': [answers('look_up', 'orphan')],
  };

  async function lastRequest(history, compactors, { config = {}, wrap = (agent) => agent } = {}) {
    const gemini = await startGemini();
    const chat = await chatWith(wrap(agentOn(gemini, compactors, config)));
    await chat.seed(said('user', 'Hello.'), ...history, said('planner', 'Hi.'));
    await chat.say('compact');
    return gemini.sent().at(-1);
  }

  test.each(Object.entries(histories))('with %s', async (_, history) => {
    const without = await lastRequest(history, []);
    const compacted = await lastRequest(history, [summarizeAllButLast()]);

    expect(exported.compactions()).toMatchObject([
      { items_before: without.length, items_after: compacted.length, items_removed: without.length - 1 },
    ]);
  });

  test('with events of another branch', async () => {
    const history = [
      said('planner', 'Mine.', { branch: 'team.planner' }),
      said('scout', 'Theirs.', { branch: 'team.scout' }),
    ];
    const wrap = (agent) => new adk.ParallelAgent({ name: 'team', subAgents: [agent] });
    const without = await lastRequest(history, [], { wrap });
    await lastRequest(history, [summarizeAllButLast()], { wrap });

    expect(without).toHaveLength(4);
    expect(exported.compactions()).toMatchObject([{ items_before: 4, items_after: 2 }]);
  });

  test('an agent that is sent only the current turn loses nothing with the earlier ones', async () => {
    const compactor = new adk.TruncatingContextCompactor({ threshold: 1 });
    const sent = await lastRequest([], [compactor], { config: { includeContents: 'none' } });

    expect(sent).toHaveLength(1);
    expect(exported.compactions()).toMatchObject([{ outcome: 'skipped', skip_reason: 'no_change' }]);
  });

  test('another agent’s tool use reaches the model as text, and is neither a call nor the user’s', async () => {
    await lastRequest(histories['another agent’s events'], [summarizeAllButLast()]);

    expect(exported.compactions()).toMatchObject([
      { items_removed: 5, 'removed.user_message': 1, 'removed.other': 3, 'removed.assistant_message': 1 },
    ]);
  });

  test('a pruned event that was all thought is removed', async () => {
    const thought = { author: 'planner', content: { role: 'model', parts: [{ text: 'Hmm.', thought: true }] } };
    const sent = await lastRequest([thought], [new adk.TrajectoryThoughtPruningCompactor({ eventRetentionSize: 1 })]);

    expect(sent.filter((content) => content.parts.length > 0)).toHaveLength(3);
    expect(exported.compactions()).toMatchObject([{ strategy: 'prune', items_after: 3, 'removed.reasoning': 1 }]);
  });
});

test('the part holds the summary without ADK’s heading', async () => {
  const gemini = await startGemini();
  await (await chatWith(agentOn(gemini, [tokenBased(gemini.summarizer())]))).say('one', 'two');

  const messages = exported.spans()[0].attributes['gen_ai.output.messages'] as string;
  expect(gemini.sent().at(-1)[0].parts[0].text).toBe('[Previous Context Summary]:\nThey talked.');
  expect(JSON.parse(messages)[0].parts[0].content).toBe('They talked.');
});

describe('a summary that absorbs another', () => {
  test.each([adk.TokenBasedContextCompactor, adk.AnchoredContextCompactor])(
    'covers its range too (%o)',
    async (Compactor) => {
      const gemini = await startGemini();
      const compactor = new Compactor({ tokenThreshold: 1, eventRetentionSize: 1, summarizer: gemini.summarizer() });
      const chat = await chatWith(agentOn(gemini, [compactor]));
      await chat.say('one', 'two', 'three', 'four');

      const stored = await chat.stored();
      const summaries = stored.filter(adk.isCompactedEvent);
      const spans = exported.compactions();
      expect(summaries[1].startTime).toBeGreaterThan(stored[0].timestamp);
      expect(spans.map((span) => span.start_timestamp)).toEqual(summaries.map(() => stored[0].timestamp / 1000));
      expect(spans.map((span) => span.end_timestamp)).toEqual(summaries.map((summary) => summary.endTime / 1000));
      expect(spans.map((span) => span.items_after)).toEqual(
        gemini
          .sent()
          .slice(1)
          .map((contents) => contents.length),
      );
      expect(spans[1]).toMatchObject({ 'removed.summary': 1, previous_id: spans[0].id });
    },
  );

  async function absorbForeignSummary(...hidden) {
    const gemini = await startGemini();
    const chat = await chatWith(agentOn(gemini, [tokenBased(gemini.summarizer(), 1)]));
    await chat.seed(...hidden, summaryOf([{ timestamp: 5000 }, { timestamp: 6000 }]), said('planner', 'Hi.'));
    await chat.say('more');
    return exported.compactions()[0];
  }

  test('made by another process, starts at the first event that it hides', async () => {
    expect(await absorbForeignSummary(said('user', 'Hello.', { timestamp: 1000 }))).toMatchObject({
      start_timestamp: 1,
    });
  });

  test('has no start if those events are gone', async () => {
    const span = await absorbForeignSummary();

    expect(span).toMatchObject({ 'removed.summary': 1 });
    expect(span).not.toHaveProperty('start_timestamp');
  });
});

describe('an event that shares a millisecond with a summarised one', () => {
  test('is reported lost, although ADK meant to retain it', async () => {
    const gemini = await startGemini();
    const chat = await chatWith(agentOn(gemini, [tokenBased(gemini.summarizer(), 2)]));
    clock.step = 0;
    await chat.say('one');
    clock.step = 1;
    await chat.say('two');

    expect(JSON.stringify(gemini.server.requests.slice(1))).not.toContain('Noted.');
    expect(gemini.sent().at(-1)).toHaveLength(2);
    expect(exported.compactions()).toMatchObject([
      { items_before: 3, items_after: 2, items_removed: 2, 'removed.assistant_message': 1 },
    ]);
  });

  test('takes its result with it if it is a call, and ADK’s error is untouched', async () => {
    const gemini = await startGemini();
    const slowTool = new adk.FunctionTool({
      name: 'look_up',
      description: 'Slow.',
      execute: () => ({ at: ++clock.now }),
    });
    const chat = await chatWith(agentOn(gemini, [tokenBased(gemini.summarizer(), 2)], { tools: [slowTool] }));
    clock.step = 0;

    await expect(chat.say('look up trams')).rejects.toThrow('No function call event found');
    expect(exported.compactions()).toMatchObject([
      { outcome: 'applied', items_removed: 3, 'removed.tool_call': 1, 'removed.tool_result': 1 },
    ]);
  });
});
