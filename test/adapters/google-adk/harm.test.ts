import { describe, expect, test, vi } from 'vitest';
import { heldArchive, slowArchive } from '../../support/slow-archive.js';
import { exported, instrument } from '../../support/telemetry.js';
import { adk, agentOn, chatWith, clock, onRequest, SUMMARIZER, startGemini, summaryOf } from './harness.js';

const long = (text: string) => `${text}: ${'and so on, '.repeat(30)}`;
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));
const refuse = () => Promise.reject(new RangeError('No.'));

/** Summarises all but the last event when the user says "compact". */
const summarizing = (
  summarizer: adk.BaseSummarizer,
  tokenThreshold = Number.MAX_SAFE_INTEGER,
  eventRetentionSize = 1,
) =>
  Object.assign(new adk.TokenBasedContextCompactor({ tokenThreshold, eventRetentionSize, summarizer }), {
    shouldCompact: onRequest(() => {}).shouldCompact,
  });

async function watchedChat(compactorOn = (gemini) => summarizing(gemini.summarizer()), config = {}, reply = undefined) {
  const { compaction, records } = instrument(config);
  compaction.manuallyInstrument(adk);
  const gemini = await startGemini(reply);
  const agent = agentOn(gemini, [compactorOn(gemini)]);
  const shown = () => JSON.stringify(gemini.server.requests.findLast(({ model }) => model === SUMMARIZER).body);
  const warnings = () => records.map((record) => record.warnings);
  return { gemini, agent, records, shown, warnings, ...(await chatWith(agent)) };
}

const truncating = (threshold: number) => () => new adk.TruncatingContextCompactor({ threshold });
const said = (author: string, part: object) => ({ author, content: { role: 'model', parts: [part] } });

describe('what the summariser was shown', () => {
  test('text that was shown whole is silent, also when a second summary absorbs the first', async () => {
    const chat = await watchedChat();
    await chat.say(long('think of\n"gates"'), 'compact', long('fares'), 'compact');

    expect(chat.shown()).toContain('They talked.');
    expect(chat.records).toMatchObject(Array(2).fill({ itemsUnsummarized: 0, warnings: [] }));
  });

  test('it never sees tool calls and results', async () => {
    const chat = await watchedChat();
    await chat.say(long('look up gates'), 'compact');

    expect(chat.shown()).not.toMatch(/look_up|a fact/);
    // The call only repeats the user's words, which it was shown.
    expect(exported.compactions()).toMatchObject([{ items_unsummarized: 1, warnings: ['unsummarized_content'] }]);
  });

  test('another agent’s text was shown, though ADK retells it, and its tool call was not', async () => {
    const chat = await watchedChat();
    await chat.seed(
      said('scout', { text: long('Gate B7') }),
      said('scout', { functionCall: { name: 'scan', args: {} } }),
    );
    await chat.say('compact');

    expect([chat.shown().includes('Gate B7'), chat.shown().includes('scan')]).toEqual([true, false]);
    expect(chat.records).toMatchObject([{ itemsRemoved: 2, itemsUnsummarized: 1 }]);
  });

  test.each([0, 1])('a retained reply %i ms after the last summarised event', async (gap) => {
    const chat = await watchedChat((gemini) => summarizing(gemini.summarizer(), 1000, 2));
    const timestamp = clock.now;
    await chat.seed(
      { author: 'user', content: { role: 'user', parts: [{ text: long('Which gate') }] }, timestamp },
      { ...said('planner', { text: 'It is gate B7.' }), timestamp: timestamp + gap },
    );
    await chat.say('compact');

    expect(chat.shown()).not.toContain('B7');
    expect(JSON.stringify(chat.gemini.sent()).includes('B7')).toBe(gap > 0);
    expect(chat.records).toMatchObject([{ itemsUnsummarized: 1 - gap, warnings: gap ? [] : ['unsummarized_content'] }]);
  });

  test('the agent-controlled compactor’s made-up event is neither removed nor missed', async () => {
    const chat = await watchedChat(
      (gemini) => new adk.AgentControlledContextCompactor({ summarizer: gemini.summarizer() }),
    );
    await chat.say(long('gates'), 'consolidate');

    expect(chat.shown()).toContain('[Event 4 - Author: system]');
    expect(chat.records).toMatchObject([{ itemsRemoved: 3, itemsUnsummarized: 0, warnings: [] }]);
  });

  test('it is unknown for a summariser that calls no model that we see', async () => {
    const chat = await watchedChat(() => summarizing({ summarize: async (events) => summaryOf(events) }));
    await chat.say(long('look up gates'), 'compact');

    expect(chat.warnings()).toEqual([[]]);
    expect(chat.records[0]).not.toHaveProperty('itemsUnsummarized');
  });
});

describe('warnings', () => {
  const summarizers = { ADK: (gemini) => gemini.summarizer(), plain: () => ({ summarize: refuse }) };
  const compactors = {
    hidden: (summarizer) => new adk.AgentControlledContextCompactor({ summarizer }),
    thrown: summarizing,
  };
  test.each([
    ['hidden', 'ADK', { status: 400, error: 'No.' }],
    ['hidden', 'ADK', { parts: [] }],
    ['hidden', 'plain', undefined],
    ['thrown', 'ADK', { status: 400, error: 'No.' }],
    ['thrown', 'ADK', { parts: [] }],
    ['thrown', 'plain', undefined],
  ])('summarizer_failed: %s, by the %s summariser, on %j', async (how, whose, reply) => {
    const chat = await watchedChat(
      (gemini) => compactors[how](summarizers[whose](gemini)),
      {},
      () => reply,
    );
    await chat.say('one', 'consolidate', 'compact').catch(() => {});

    expect(chat.warnings()).toEqual([['summarizer_failed']]);
  });

  test('a store that refuses the summary is not the summariser’s failure', async () => {
    class FullStore extends adk.InMemorySessionService {
      appendEvent(write) {
        return adk.isCompactedEvent(write.event) ? refuse() : super.appendEvent(write);
      }
    }
    const chat = await watchedChat();
    Object.setPrototypeOf(chat.runner.sessionService, FullStore.prototype);

    await expect(chat.say('one', 'compact')).rejects.toThrow(RangeError);
    expect(chat.records).toMatchObject([{ outcome: 'failed', warnings: [] }]);
  });

  test.each([
    ['They talked. Never fly  Budget Air.', []],
    ['They talked.', ['pinned_text_lost']],
    [' \n', ['empty_summary', 'pinned_text_lost']],
    [long(long('never fly budget air')), ['no_reduction']],
  ])('the summary %j', async (text, warnings) => {
    const chat = await watchedChat(undefined, { pinned: ['never fly budget air'] }, () => ({ parts: [{ text }] }));
    await chat.say(long('Never fly Budget Air'), 'compact');

    expect(chat.warnings()).toEqual([warnings]);
  });

  test.each([
    [20, ['over_threshold']],
    [60, []],
  ])('a limit of %i tokens', async (tokenThreshold, warnings) => {
    const chat = await watchedChat(
      (gemini) =>
        new adk.TokenBasedContextCompactor({ tokenThreshold, eventRetentionSize: 1, summarizer: gemini.summarizer() }),
    );
    await chat.say(long('gates'), 'and so on '.repeat(10));

    expect(chat.warnings()).toEqual([warnings]);
  });

  test.each([
    [2, ['broken_tool_pair']],
    [3, []],
  ])('keeping the first %i events', async (preserveLeadingEvents, warnings) => {
    const chat = await watchedChat(() => new adk.TruncatingContextCompactor({ threshold: 1, preserveLeadingEvents }));
    await chat.say('look up gates').catch(() => {});
    await chat.say('two');

    const sent = JSON.stringify(chat.gemini.sent().at(-1));
    expect([sent.includes('functionCall'), sent.includes('functionResponse')]).toEqual([true, warnings.length === 0]);
    expect(chat.warnings()).toEqual([warnings]);
  });

  test.each([
    [true, ['not_applied']],
    [false, undefined],
  ])('a callback that puts the old contents back: %s', async (putsBack, warnings) => {
    const chat = await watchedChat();
    await chat.say(long('gates'), long('fares'));
    const old = chat.gemini.sent().at(-1);
    chat.agent.beforeModelCallback = ({ request }) => void (putsBack && request.contents.unshift(...old));
    await chat.say('compact');

    expect(exported.events('next_call').map((event) => event.warnings)).toEqual([warnings]);
  });
});

describe('the archive', () => {
  const cutShort = (event) => ({ ...event, content: { role: 'model', parts: [{ text: 'Cut.' }] } });
  const WRITERS = {
    'thought pruning': () => new adk.TrajectoryThoughtPruningCompactor({ eventRetentionSize: 1 }),
    'a compactor that replaces an event': () =>
      onRequest(({ session: { events } }) => void events.splice(1, 1, cutShort(events[1]))),
    'a compactor that writes by itself': () =>
      onRequest(async ({ session, sessionService }) => {
        await sessionService.appendEvent({ session, event: cutShort(session.events[1]) });
      }),
  };

  test.each(Object.keys(WRITERS))('has the event before the store loses it to %s', async (name) => {
    const { archive, kept, entries } = slowArchive();
    const chat = await watchedChat(WRITERS[name], { archive });
    await chat.say('think');
    const [, original] = asJson(await chat.stored());
    let keptAtWrite: unknown[];
    class Store extends adk.InMemorySessionService {
      appendEvent(write) {
        if (write.event.id === original.id) keptAtWrite ??= kept().flat();
        return super.appendEvent(write);
      }
    }
    Object.setPrototypeOf(chat.runner.sessionService, Store.prototype);
    await chat.say('compact');
    await vi.waitUntil(() => chat.records.length);

    expect(JSON.stringify(await chat.stored())).not.toContain('weigh');
    expect(keptAtWrite).toContainEqual(original);
    expect(kept()).toEqual([[original]]);
    expect(entries.get(chat.records[0].archiveRef)).toMatchObject({ conversationId: 'trip', userId: 'ana' });
  });

  test.each(Object.keys(WRITERS))('one that hangs does not stop %s', async (name) => {
    const { config, release } = heldArchive();
    const chat = await watchedChat(WRITERS[name], { ...config, archiveTimeoutMs: 20 });
    await chat.say('think', 'compact');
    release();
    await vi.waitUntil(() => chat.records.length);

    expect(chat.gemini.sent()).toHaveLength(2);
    expect(chat.warnings()).toEqual([[]]);
  });

  test.each([
    ['a view', undefined],
    ['a transient cut', truncating(1)],
  ])('%s does not wait for it', async (_, compactorOn) => {
    const { config, release } = heldArchive();
    const chat = await watchedChat(compactorOn, config);
    await chat.say(long('gates'), 'compact');
    release();

    await vi.waitFor(() => expect(chat.records).toMatchObject([{ archiveRef: 'ref', warnings: [] }]));
  });

  test('a transient cut warns and archives only for its new loss', async () => {
    const { archive, kept } = slowArchive();
    const chat = await watchedChat(truncating(1), { archive, pinned: ['gate B7'] });
    await chat.say('Gate B7', 'two', 'three');
    await vi.waitUntil(() => chat.records.length === 2);

    const events = asJson(await chat.stored());
    expect(kept()).toEqual([events.slice(0, 2), events.slice(2, 4)]);
    expect(chat.warnings()).toEqual([['pinned_text_lost'], []]);
  });
});

describe('misses', () => {
  test.each([
    ['a summary', undefined],
    ['a transient cut', truncating(4)],
  ])('a call that is made again after %s is one miss', async (_, compactorOn) => {
    const chat = await watchedChat(compactorOn);
    await chat.say('look up gates', 'compact', 'two', 'look up fares', 'look up gates', 'three');

    const remover = exported.compactions().find((span) => span['removed.tool_result']);
    expect(exported.events('miss')).toMatchObject([
      { id: remover.id, miss_type: 'repeated_tool_call', 'gen_ai.tool.name': 'look_up' },
    ]);
  });

  test('a poll is none, nor a call whose result is in context', async () => {
    const chat = await watchedChat();
    await chat.say('look up time', 'look up time', 'compact', 'look up time', 'look up fares', 'look up fares');

    expect(chat.records).toHaveLength(1);
    expect(exported.events('miss')).toEqual([]);
  });

  test.each([{ userId: 'ben' }, { sessionId: 'other' }])('the same call by %j is none', async (other) => {
    const chat = await watchedChat();
    await chat.say('look up gates', 'compact');
    await (await chatWith(chat.agent, other)).say('look up gates');

    expect(chat.records).toHaveLength(1);
    expect(exported.events('miss')).toEqual([]);
  });
});
