import { describe, expect, onTestFinished, test } from 'vitest';
import { type GeminiRequest, startScriptedGemini } from '../../../examples/support/scripted-gemini.js';
import { exported, instrument } from '../../support/telemetry.js';
import { adk, chatWith } from './harness.js';

const isResult = ({ body }: GeminiRequest) => body.contents.at(-1).parts[0].functionResponse !== undefined;

/** Each agent has a model of its own name. No two answers are alike, and no two calls. */
async function start(callOf = (_request: GeminiRequest, _number: number) => undefined) {
  const { compaction } = instrument();
  compaction.manuallyInstrument(adk);
  const server = await startScriptedGemini((request) => {
    const number = server.requests.indexOf(request);
    const functionCall = isResult(request) ? undefined : callOf(request, number);
    return { parts: [functionCall ? { functionCall } : { text: `Answer ${number}.` }] };
  });
  onTestFinished(() => server.close());
  const lookUp = new adk.FunctionTool({ name: 'look_up', description: 'Looks up.', execute: (args) => ({ on: args }) });
  return {
    compaction,
    agentNamed: (name: string, config = {}) =>
      new adk.LlmAgent({ name, model: server.model(adk.Gemini, name), tools: [lookUp], ...config }),
    /** What one request of this agent's held, and its next did not. */
    lostBy(name: string) {
      const sent = server.requests
        .filter(({ model }) => model === name)
        .map(({ body }) => body.contents.map((each) => JSON.stringify(each.parts)));
      return sent.slice(1).flatMap((now, index) => sent[index].filter((content) => !now.includes(content))).length;
    },
  };
}

const truncating = (threshold: number) => ({ contextCompactors: [new adk.TruncatingContextCompactor({ threshold })] });
const questions = (count: number) => Array.from({ length: count }, (_, index) => `question ${index}`);
const lookUpAnew = (_: GeminiRequest, number: number) => ({ name: 'look_up', args: { query: number } });
const toldOf = (name: string) =>
  exported
    .compactions()
    .filter((span) => span['gen_ai.agent.name'] === name)
    .reduce((sum, span) => sum + (span.items_newly_removed ?? (span.inferred ? span.items_removed : 0)), 0);

test.each([
  ['in parallel', adk.ParallelAgent, ['a', 'b', 'c'], 7],
  ['in sequence', adk.SequentialAgent, ['a', 'b'], 5],
])('agents that run %s each count what their own model lost', async (_, Team, names, threshold) => {
  const { compaction, agentNamed, lostBy } = await start();
  const subAgents = names.map((name) => agentNamed(name, truncating(threshold)));
  await (await chatWith(new Team({ name: 'team', subAgents }))).say(...questions(10));
  await compaction.flush();

  expect(Math.min(...names.map(lostBy))).toBeGreaterThan(10);
  expect(names.map(toldOf)).toEqual(names.map(lostBy));
  expect(exported.events('next_call').filter((event) => event.warnings)).toEqual([]);
});

describe.each([adk.StreamingMode.NONE, adk.StreamingMode.SSE])('with streaming mode %s', (streamingMode) => {
  const options = { runConfig: { streamingMode } };

  test('a reply is known again in the next request, so a callback’s window is inferred', async () => {
    const { agentNamed, lostBy } = await start(lookUpAnew);
    const beforeModelCallback = ({ request }) => {
      request.contents = request.contents.slice(-5);
    };
    const chat = await chatWith(agentNamed('helper', { beforeModelCallback }));
    for (const text of questions(5)) await chat.run(text, options);

    expect(lostBy('helper')).toBe(14);
    expect(toldOf('helper')).toBe(14);
    expect(exported.compactions().filter((span) => !span.inferred || span.items_modified)).toEqual([]);
  });

  test('transfers back and forth forget nothing', async () => {
    const { agentNamed } = await start(({ model, body }) => {
      const isNew = body.contents.at(-1).parts[0].text.startsWith('question');
      return isNew
        ? { name: 'transfer_to_agent', args: { agentName: model === 'desk' ? 'expert' : 'desk' } }
        : undefined;
    });
    const chat = await chatWith(agentNamed('desk', { subAgents: [agentNamed('expert')] }));
    for (const text of questions(5)) await chat.run(text, options);

    expect((await chat.stored()).filter(({ actions }) => actions.transferToAgent)).toHaveLength(5);
    expect(exported.compactions()).toEqual([]);
  });
});

test('a user who says "thanks" and "continue" again causes no miss', async () => {
  const { agentNamed } = await start(lookUpAnew);
  const chat = await chatWith(agentNamed('helper', truncating(9)));
  await chat.say('Fix it.', 'thanks', 'continue', ...questions(4), 'thanks', 'continue', 'continue', 'Why?');

  expect(toldOf('helper')).toBeGreaterThan(20);
  expect(exported.events('miss')).toEqual([]);
});
