import * as agents from '@openai/agents';
import { removeAllTools } from '@openai/agents-core/extensions';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { type Received, type Scripted, startModelServer } from '../../support/model-server.js';
import { exported, instrument } from '../../support/telemetry.js';
import { memory } from './harness.js';

/** A question is looked up, each time with other arguments, and then answered. */
function lookUpOnce({ entries, model, number }: Received): Scripted {
  const last = entries.at(-1);
  if (last.kind !== 'user' || model === 'expert') return `Answer ${number}.`;
  return last.text === 'hand over' ? { tool: 'transfer_to_expert' } : { tool: 'look_up', args: { query: `${number}` } };
}

async function start(script = lookUpOnce, Model = agents.OpenAIResponsesModel) {
  instrument().compaction.manuallyInstrument(agents);
  const server = await startModelServer(script);
  onTestFinished(server.close);
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'scripted' });
  const parameters = z.object({ query: z.string() });
  const lookUp = agents.tool({
    name: 'look_up',
    description: '',
    parameters,
    execute: ({ query }) => `All that the handbook says on ${query}.`,
  });
  const agentNamed = (name: string, config = {}) =>
    new agents.Agent({
      name,
      instructions: `You are the ${name}.`,
      model: new Model(client, name),
      tools: [lookUp],
      ...config,
    });
  /** Each request adds two items, a reply and what follows it, so the last one lacks all that was ever lost. */
  const lostBy = (requests = server.requests) => 2 * requests.length - 1 - requests.at(-1).entries.length;
  return { agentNamed, requests: server.requests, lostBy };
}

const lastTurns = (items, count: number) =>
  items.slice(items.flatMap((item, at) => (item.role === 'user' ? [at] : [])).at(-count));
const windowOf = (count: number) => ({
  callModelInputFilter: ({ modelData }) => ({ ...modelData, input: lastTurns(modelData.input, count) }),
});

describe.each([
  ['Responses', agents.OpenAIResponsesModel, false],
  ['Responses, streamed', agents.OpenAIResponsesModel, true],
  ['Chat Completions', agents.OpenAIChatCompletionsModel, false],
  ['Chat Completions, streamed', agents.OpenAIChatCompletionsModel, true],
])('a handoff on %s', (_, Model, stream) => {
  async function handOver(inputFilter) {
    const { agentNamed, requests, lostBy } = await start(lookUpOnce, Model);
    const triage = agentNamed('triage', { handoffs: [agents.handoff(agentNamed('expert'), { inputFilter })] });
    const session = memory();
    const script = ['Which gate?', 'Which seat?', 'hand over'];
    for (const text of script) await (await agents.run(triage, text, { session, stream })).completed;
    const first = requests.findIndex(({ model }) => model === 'expert');
    return { lost: lostBy(requests.slice(0, first + 1)), received: requests[first].entries };
  }

  test.each([
    ['a slice', (data) => ({ ...data, inputHistory: data.inputHistory.slice(4) }), [1, 1, 1, 1]],
    ['removeAllTools', removeAllTools, [0, 0, 2, 2]],
  ])('with %s is one inferred span', async (_, inputFilter, counts) => {
    const { lost, received } = await handOver(inputFilter);

    // A transfer and its result that are dropped at once were in no request, so no model has lost them.
    const unseen = received.at(-1).kind === 'tool_result' ? 0 : 2;
    const [span, ...others] = exported.compactions();
    expect(others).toEqual([]);
    expect(span).toMatchObject({
      inferred: true,
      items_removed: lost - unseen,
      items_after: received.length,
      'gen_ai.agent.name': 'expert',
    });
    const types = ['user_message', 'assistant_message', 'tool_call', 'tool_result'];
    expect(types.map((type) => span[`removed.${type}`] ?? 0)).toEqual(counts);
  });

  test('with removeAllTools is in one history with the next, though each run starts at the first agent', async () => {
    const { agentNamed } = await start(lookUpOnce, Model);
    const handoffs = [agents.handoff(agentNamed('expert'), { inputFilter: removeAllTools })];
    const triage = agentNamed('triage', { handoffs });
    let history = [];
    for (const content of ['Which gate?', 'hand over', 'Which seat?', 'hand over']) {
      const result = await agents.run(triage, [...history, { role: 'user', content }], { stream });
      await result.completed;
      history = result.history;
    }

    const [first, ...later] = exported.compactions();
    expect(later).toMatchObject([{ previous_id: first.id }]);
  });

  test.each([
    ['You are the triage.', 9],
    ['Look up each guest, and pass them on.', 9],
    ['Look up each guest, and pass them on.', 3],
  ])(
    'with removeAllTools counts once what "%s" is sent again, in a session of %i turns',
    async (instructions, turns) => {
      const { agentNamed, requests } = await start(({ entries, model, number }) => {
        if (entries.at(-1).kind === 'user') return { tool: 'look_up', args: { query: `booking ${number}` } };
        return model === 'triage' ? { tool: 'transfer_to_expert' } : `Your booking has the number ${number}.`;
      }, Model);
      const handoffs = [agents.handoff(agentNamed('expert'), { inputFilter: removeAllTools })];
      const [triage, session] = [agentNamed('triage', { handoffs, instructions }), memory()];
      for (const thing of ['gate', 'seat', 'meal', 'hotel', 'taxi', 'museum']) {
        const kept = lastTurns(await session.getItems(), turns - 1);
        await session.clearSession();
        await session.addItems(kept);
        await (await agents.run(triage, `Which ${thing} is mine?`, { session, stream })).completed;
      }

      const keysOf = ({ entries }) => entries.map(({ kind, id, text }) => kind + (id ?? text));
      const lost = new Set(requests.flatMap(keysOf).filter((key) => !keysOf(requests.at(-1)).includes(key)));
      expect(exported.compactions().filter((span) => !span.previous_id)).toHaveLength(1);
      expect(await exported.count('removed_items')).toBe(lost.size);
    },
  );

  test('with removeAllTools is seen where the next agent has no tools', async () => {
    const { agentNamed } = await start(lookUpOnce, Model);
    const handoffs = [agents.handoff(agentNamed('expert', { tools: [] }), { inputFilter: removeAllTools })];
    const [triage, session] = [agentNamed('triage', { handoffs }), memory()];
    for (const text of ['Which gate?', 'hand over'])
      await (await agents.run(triage, text, { session, stream })).completed;

    expect(exported.compactions()).toMatchObject([{ items_removed: 2, 'gen_ai.agent.name': 'expert' }]);
  });

  test('with no filter is none', async () => {
    expect(await handOver(undefined)).toMatchObject({ lost: 0 });
    expect(exported.compactions()).toEqual([]);
  });
});

test.each([
  ['one filter', windowOf(2)],
  ['both filters', { ...windowOf(2), sessionInputCallback: (history, added) => lastTurns([...history, ...added], 4) }],
])('behind %s, a user who repeats a word causes no miss, and each loss counts once', async (_, options) => {
  const { agentNamed, lostBy } = await start();
  const [agent, session] = [agentNamed('helper'), memory()];
  for (const text of [
    'Fix it.',
    'continue',
    'Why?',
    'thanks',
    'continue',
    'continue',
    'And then?',
    'thanks',
    'continue',
  ])
    await agents.run(agent, text, { session, ...options });

  expect(await exported.count('removed_items')).toBe(lostBy());
  expect(exported.compactions().filter((span) => span.inferred)).toEqual([]);
  expect(exported.events('miss')).toEqual([]);
});

test.each([
  ['regenerates the last answer', 4, 'question 5'],
  ['edits an earlier question', 12, 'question 3, reworded'],
])('a user who %s causes no compaction', async (_, dropped, text) => {
  const { agentNamed } = await start();
  const [agent, session] = [agentNamed('helper'), memory()];
  for (let turn = 1; turn <= 5; turn++) await agents.run(agent, `question ${turn}`, { session });
  for (let count = 0; count < dropped; count++) await session.popItem();
  for (const each of [text, 'One more.']) await agents.run(agent, each, { session });

  expect(exported.compactions()).toEqual([]);
});

test('behind a window, asking again after an edit is no miss', async () => {
  const { agentNamed } = await start(({ entries, number }) =>
    entries.at(-1).kind === 'user' ? { tool: 'look_up', args: { query: entries.at(-1).text } } : `Answer ${number}.`,
  );
  const [agent, session] = [agentNamed('helper'), memory()];
  const ask = async (...turns: number[]) => {
    for (const turn of turns) await agents.run(agent, `question ${turn}`, { session, ...windowOf(2) });
  };
  await ask(1, 2, 3, 4, 5, 6, 7);
  for (let count = 0; count < 20; count++) await session.popItem();
  await ask(30, 4, 5);
  expect(exported.events('miss')).toEqual([]);

  await ask(1);
  expect(exported.events('miss')).toHaveLength(1);
});

test('an agent that is a tool has histories of its own', async () => {
  const { agentNamed, requests, lostBy } = await start((request) =>
    request.model === 'boss' && request.entries.at(-1).kind === 'user'
      ? { tool: 'delegate', args: { input: `job ${request.number}` } }
      : lookUpOnce(request),
  );
  const delegate = agentNamed('clerk').asTool({ toolName: 'delegate', toolDescription: '' });
  const [boss, session] = [agentNamed('boss', { tools: [delegate] }), memory()];
  for (let turn = 1; turn <= 5; turn++) await agents.run(boss, `question ${turn}`, { session, ...windowOf(2) });

  expect(await exported.count('removed_items')).toBe(lostBy(requests.filter(({ model }) => model === 'boss')));
  expect(new Set(exported.compactions().map((span) => span['gen_ai.agent.name']))).toEqual(new Set(['boss']));
  expect(exported.events('next_call').filter((event) => event.warnings)).toEqual([]);
});
