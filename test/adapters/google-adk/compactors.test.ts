import { describe, expect, test } from 'vitest';
import { runAdkAgent } from '../../../examples/two-sdks/google-adk.js';
import { exported, instrument } from '../../support/telemetry.js';
import { adk, agentOn, chatWith, NEVER, onRequest, startGemini, summaryOf, tokenBased } from './harness.js';

async function watchedChat(compactors, options = {}, agentConfig = {}) {
  instrument().compaction.manuallyInstrument(adk);
  const gemini = await startGemini();
  return { gemini, ...(await chatWith(agentOn(gemini, compactors, agentConfig), options)) };
}

const summarizer = { summarize: async (events) => summaryOf(events) };

describe('decisions', () => {
  test('each compactor that is consulted counts once, and a no makes no span', async () => {
    const idle = new adk.TokenBasedContextCompactor({ tokenThreshold: NEVER, eventRetentionSize: 1, summarizer });
    const chat = await watchedChat([idle, new adk.TruncatingContextCompactor({ threshold: 2 }), onRequest(() => {})]);
    await chat.say('one', 'two');

    const declined = (trigger) =>
      exported.count('evaluations', { outcome: 'declined', trigger, framework: 'google_adk' });
    expect([await declined('token_threshold'), await declined('item_threshold'), await declined('custom')]).toEqual([
      2, 1, 1,
    ]);
    expect(exported.compactions()).toMatchObject([{ trigger: 'item_threshold' }]);
  });

  test('a no reads none of the history’s text', async () => {
    async function readsOfText() {
      let reads = 0;
      const part = {
        get text() {
          reads++;
          return 'Hello.';
        },
      };
      const content = { role: 'user', parts: [part] };
      const session = adk.createSession({
        id: 'trip',
        appName: 'travel',
        events: [adk.createEvent({ author: 'user', content })],
      });
      const compactors = [tokenBased(summarizer), new adk.TruncatingContextCompactor({ threshold: 9 })];
      const agent = agentOn(await startGemini(), compactors);
      const invocation = new adk.InvocationContext({
        invocationId: 'run',
        agent,
        session,
        pluginManager: new adk.PluginManager(),
      });
      await new adk.ContextCompactorRequestProcessor(compactors).runAsync(invocation, {} as never).next();
      return reads;
    }
    const without = await readsOfText();
    instrument().compaction.manuallyInstrument(adk);

    expect(await readsOfText()).toBe(without);
    expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(2);
  });

  test('a predicate that throws is a failure', async () => {
    const error = new RangeError('No.');
    const chat = await watchedChat([{ shouldCompact: () => Promise.reject(error), compact() {} }]);

    await expect(chat.say('one')).rejects.toBe(error);
    expect(exported.compactions()).toMatchObject([{ outcome: 'failed', 'error.type': 'RangeError' }]);
  });

  test('the agent-controlled compactor is skipped when it finds no request in the history', async () => {
    const beforeAgentCallback = (context) => void context.state.set('temp:consolidate_context', true);
    const chat = await watchedChat(
      [new adk.AgentControlledContextCompactor({ summarizer })],
      {},
      { beforeAgentCallback },
    );
    await chat.say('one');

    expect(exported.compactions()).toMatchObject([{ outcome: 'skipped', skip_reason: 'no_change' }]);
  });

  test('a run that is aborted meanwhile stores no summary, so nothing is lost', async () => {
    const controller = new AbortController();
    const aborting = {
      async summarize(events) {
        controller.abort();
        return summaryOf(events);
      },
    };
    const chat = await watchedChat([tokenBased(aborting)]);
    await chat.say('one');
    await chat.run('two', { abortSignal: controller.signal });

    expect((await chat.stored()).filter(adk.isCompactedEvent)).toEqual([]);
    expect(exported.compactions()).toMatchObject([{ outcome: 'skipped' }]);
  });
});

test('truncation is redone on each run, streamed too, and its limit includes the preserved events', async () => {
  const chat = await watchedChat([new adk.TruncatingContextCompactor({ threshold: 3, preserveLeadingEvents: 1 })]);
  for (const text of ['one', 'two', 'three', 'four'])
    await chat.run(text, { runConfig: { streamingMode: adk.StreamingMode.SSE } });

  expect(chat.gemini.server.requests.map(({ streamed, body }) => streamed && body.contents.length)).toEqual([
    1, 3, 4, 4,
  ]);
  expect(await chat.stored()).toHaveLength(8);
  expect(exported.compactions()).toMatchObject([
    { item_threshold: 4, items_before: 5, items_after: 4 },
    { item_threshold: 4, items_before: 7, items_after: 4 },
  ]);
});

describe('a user’s compactor', () => {
  class Renamed extends adk.TruncatingContextCompactor {}
  class Counting extends adk.TruncatingContextCompactor {
    #runs = 0;
    compact(invocation) {
      this.#runs += 1;
      if (this.#runs > 0) super.compact(invocation);
    }
  }
  class Eager extends adk.TruncatingContextCompactor {
    shouldCompact = onRequest(() => {}).shouldCompact;
  }
  const truncating = new adk.TruncatingContextCompactor({ threshold: 1 });
  const truncated = { strategy: 'truncate', effect: 'transient' };
  const shorten = ({ session: { events } }) => {
    events[0] = { ...events[0], content: { role: 'user', parts: [{ text: 'A long opening' }] } };
  };
  const thenable = ({ session }) => ({
    // biome-ignore lint/suspicious/noThenProperty: a promise library's promise is the point
    then: (resolve) => setImmediate(() => resolve(void session.events.push(summaryOf(session.events.slice(0, 2))))),
  });

  test.each([
    ['a subclass', new Renamed({ threshold: 1 }), { trigger: 'item_threshold', item_threshold: 1, ...truncated }],
    [
      'a subclass that calls super',
      new Counting({ threshold: 1 }),
      { trigger: 'item_threshold', item_threshold: 1, ...truncated },
    ],
    ['a subclass with its own predicate', new Eager({ threshold: 1 }), { trigger: 'custom', ...truncated }],
    [
      'one that delegates',
      onRequest((invocation) => truncating.compact(invocation)),
      { trigger: 'custom', ...truncated },
    ],
    [
      'one that drops events',
      onRequest(({ session }) => void session.events.shift()),
      { trigger: 'custom', strategy: 'truncate' },
    ],
    ['one that replaces an event', onRequest(shorten), { trigger: 'custom', strategy: 'prune', effect: 'write' }],
    [
      'one that returns a thenable',
      onRequest(thenable as never),
      { trigger: 'custom', strategy: 'summarize', effect: 'view' },
    ],
  ])('%s', async (_, compactor, facts) => {
    const chat = await watchedChat([Object.freeze(compactor)]);
    await chat.say('A long opening, with much more to it than is needed.', 'compact');

    expect(exported.compactions()).toMatchObject([
      { outcome: 'applied', items_after: chat.gemini.sent().at(-1).length },
    ]);
    const { trigger, item_threshold, strategy, effect } = exported.compactions()[0];
    expect({ trigger, item_threshold, strategy, effect }).toEqual(facts);
  });

  test('a built-in one that the app calls by hand is manual, with no effect known', async () => {
    const beforeAgentCallback = ({ invocationContext }) =>
      void (invocationContext.session.events.length > 1 && truncating.compact(invocationContext));
    const chat = await watchedChat([], {}, { beforeAgentCallback });
    await chat.say('one', 'two');

    expect(chat.gemini.sent().at(-1)).toHaveLength(1);
    expect(exported.compactions()).toMatchObject([{ trigger: 'manual', items_before: 3, items_after: 1 }]);
    expect(exported.compactions()[0]).not.toHaveProperty('effect');
  });
});

describe('the host’s objects', () => {
  test('a compactor, its summariser and its model keep their own properties', async () => {
    const llm = (await startGemini()).llm();
    const llmSummarizer = new adk.LlmSummarizer({ llm });
    const compactor = tokenBased(llmSummarizer);
    // The model makes its client on first use.
    expect(llm.apiBackend).toBeDefined();
    const shapes = () => [compactor, llmSummarizer, llm].map((each) => ({ ...Object.getOwnPropertyDescriptors(each) }));
    const before = shapes();
    await (await watchedChat([compactor])).say('one', 'two');

    expect(exported.compactions()).toMatchObject([{ summarizer_input_tokens: 700 }]);
    expect(shapes()).toEqual(before);
  });

  test('a plugin is told the compactor’s trigger, and may throw without leaving a span', async () => {
    class Veto extends adk.BasePlugin {
      async beforeContextCompaction({ trigger }) {
        throw new Error(`vetoed ${trigger}`);
      }
    }
    const chat = await watchedChat([new adk.AgentControlledContextCompactor({ summarizer })], {
      plugins: [new Veto('veto')],
    });

    await expect(chat.say('consolidate')).rejects.toThrow(`vetoed ${adk.ContextCompactionTrigger.AgentControlled}`);
    expect(exported.spans()).toEqual([]);
  });
});

test.each([{ userId: 'ben' }, { appName: 'billing' }])(
  'one session id under %o is another conversation',
  async (other) => {
    instrument().compaction.manuallyInstrument(adk);
    const gemini = await startGemini();
    const agent = agentOn(gemini, [tokenBased(gemini.summarizer(), 1)]);
    const [first, second] = [await chatWith(agent), await chatWith(agent, other)];
    await first.say('one', 'two');
    await second.say('one', 'two');
    await first.say('three');
    await second.say('three');

    const spans = exported.compactions();
    expect(spans.map((span) => span.previous_id)).toEqual([undefined, undefined, spans[0].id, spans[1].id]);
  },
);

test('the demo’s agent compacts once', async () => {
  const { compaction } = instrument();
  await runAdkAgent((module) => compaction.manuallyInstrument(module));

  expect(exported.compactions()).toMatchObject([
    { 'gen_ai.conversation.id': 'trip-lisbon-adk', outcome: 'applied', effect: 'view' },
  ]);
  expect(exported.compactions()[0]['removed.tool_result']).toBeGreaterThan(0);
});
