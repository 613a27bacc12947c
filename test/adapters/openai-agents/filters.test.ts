import * as agents from '@openai/agents';
import { expect, test } from 'vitest';
import { assistantMessage } from '../../../examples/support/scripted-openai.js';
import { exported, instrument } from '../../support/telemetry.js';
import { lookUpThenAnswer, memory, startAgent, watchAgent } from './harness.js';

const filterWith = (choose) => ({
  callModelInputFilter: ({ modelData }) => ({ ...modelData, input: choose(modelData.input) }),
});
const callbackWith = (choose) => ({ sessionInputCallback: (history, added) => choose([...history, ...added]) });
const both = [
  ['callModelInputFilter', filterWith],
  ['sessionInputCallback', callbackWith],
] as const;

const lastTwoTurns = (items) => items.slice(items.flatMap((item, at) => (item.role === 'user' ? [at] : [])).at(-2));
const losses = () => exported.compactions().map((span) => `${span.items_newly_removed} of ${span.items_removed}`);

test.each([
  [...both[0], ['4 of 4', '0 of 4', '4 of 8', '0 of 8']],
  [...both[1], ['4 of 4', '4 of 8']],
])('%s: an item is newly removed once', async (name, using, expected) => {
  const { turns } = await watchAgent();
  await turns(4, memory(`window ${name}`), using(lastTwoTurns));

  expect(losses()).toEqual(expected);
});

test('with both, each reports what it took', async () => {
  const { turns } = await watchAgent({
    respond(request) {
      const { output } = request.context.at(-1);
      return { output: output ? [assistantMessage(`I found: ${output}`)] : lookUpThenAnswer(request) };
    },
  });
  const thisTurn = (items) => items.slice(items.findLastIndex((item) => item.role === 'user'));
  await turns(3, memory('both'), { ...callbackWith(lastTwoTurns), ...filterWith(thisTurn) });

  expect(losses()).toEqual(['4 of 4', '0 of 4', '0 of 4', '4 of 4', '0 of 4']);
});

test('with no session, each run is a thread of its own', async () => {
  const { agent } = await watchAgent();
  const input = [agents.user('one'), agents.user('two'), agents.user('three')];
  const options = filterWith((items) => items.slice(2));
  await agents.run(agent, input, options);
  await agents.run(agent, input, options);

  expect(losses()).toEqual(['2 of 2', '0 of 2', '2 of 2', '0 of 2']);
  expect(exported.compactions().map((span) => span.previous_id !== undefined)).toEqual([false, true, false, true]);
});

test.each(both)('%s: one that only adds has declined', async (name, using) => {
  const { turns } = await watchAgent();
  await turns(
    2,
    memory(`adding ${name}`),
    using((items) => [agents.user('It is Monday.'), ...items]),
  );

  expect(exported.compactions()).toEqual([]);
  expect(await exported.count('evaluations', { outcome: 'declined' })).toBe(using === filterWith ? 4 : 2);
});

test.each(both)('%s: editing an item in place is a prune', async (name, using) => {
  const { turns, server } = await watchAgent();
  const clear = (items) => {
    if (items.length === 5) items[2].output.text = '';
    return items;
  };
  await turns(2, memory(`editing ${name}`), using(clear));

  expect(JSON.stringify(server.requests[2].context)).not.toContain('All about');
  expect(exported.compactions()).toMatchObject([{ strategy: 'prune', items_modified: 1, items_removed: 0 }]);
});

test.each(both)('%s: a traceCompaction inside it makes no second span', async (name, using) => {
  const { compaction } = instrument();
  compaction.manuallyInstrument(agents);
  const { turns } = await startAgent();
  const summarize = (items) =>
    items.length === 5
      ? compaction.traceCompaction({ items, summarizerModel: 'small' }, () => [agents.assistant('So far.'), items[4]])
      : items;
  await turns(2, memory(`traced ${name}`), using(summarize));

  expect(exported.compactions()).toMatchObject([
    { strategy: 'summarize', effect: 'transient', summarizer_model: 'small', items_before: 5, items_after: 2 },
  ]);
});

test('a filter that asks for the same items each time gets them', async () => {
  const { turns } = await watchAgent();
  const firsts = new Set();
  const options = filterWith((items) => firsts.add(items[0]) && items);
  Object.assign(options.callModelInputFilter, { preserveInputIdentity: true });
  await turns(1, undefined, options);

  expect(firsts.size).toBe(1);
});

test.each(both)('behind a %s, a session’s own compaction has no counts', async (name, using) => {
  const { turns, compactionSession } = await watchAgent();
  const shipped = compactionSession({ underlyingSession: memory(`shipped ${name}`) });
  await turns(3, shipped, using(lastTwoTurns));
  await shipped.runCompaction({ force: true });
  class Resetting extends agents.MemorySession {
    async runCompaction() {
      if ((await this.getItems()).length === 12) await this.clearSession();
    }
  }
  await turns(3, new Resetting(), using(lastTwoTurns));

  const writes = exported.compactions().filter((span) => span.effect === 'write' && span.outcome === 'applied');
  expect(writes).toMatchObject([{ trigger: 'manual' }, { trigger: 'custom' }]);
  expect(writes.flatMap(Object.keys).filter((key) => /^(items|tokens)_/.test(key))).toEqual([]);
});

test.each([
  ['text that holds it', 'The user is allergic to peanuts.', []],
  ['a function', () => 'The user is allergic to peanuts.', []],
  ['text without it', 'Plan meals.', ['pinned_text_lost']],
])('a pin that sessionInputCallback drops, with instructions that are %s', async (_, instructions, warnings) => {
  const { agent } = await watchAgent();
  const { records } = instrument({ pinned: ['allergic to peanuts'] });
  const options = { session: memory(`pinned ${_}`), ...callbackWith((items) => items.slice(-1)) };
  for (const text of ['I am allergic to peanuts.', 'Plan Monday.'])
    await agents.run(agent.clone({ instructions }), text, options);

  expect(records.map((record) => record.warnings)).toEqual([warnings]);
});
