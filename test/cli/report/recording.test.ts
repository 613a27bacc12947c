import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratchApps, TSX } from '../../package/scratch-app.js';
import { CLI, LOOP, NODE, record, recording, start } from '../record-support.js';

const newApp = scratchApps();

/** An agent reads a long page on its first turn, is compacted on its third, and reads the page again on its fifth. */
const APP = `
  import { Agent, MemorySession, OpenAIResponsesCompactionSession, OpenAIResponsesModel } from '@openai/agents';
  import { run, setTracingDisabled, tool } from '@openai/agents';
  import { z } from 'zod';
  import { assistantMessage, compacted, functionCall, startScriptedOpenAI } from './scripted-openai.mjs';

  setTracingDisabled(true);
  const usage = (input_tokens, cached_tokens, output_tokens) =>
    ({ input_tokens, output_tokens, input_tokens_details: { cached_tokens } });
  const server = await startScriptedOpenAI({
    respond: ({ context }) => ({
      output: [context.at(-1).content === 'Read' ? functionCall('call_' + turn, 'rules', {}) : assistantMessage('Done')],
      usage: usage(900, 900, 5),
    }),
    compact: (request) => ({ ...compacted(request, 'They read the rules.'), usage: usage(8000, 0, 100) }),
  });
  const { client } = server;
  const rules = tool({ name: 'rules', description: '', parameters: z.object({}), execute: () => 'No refunds. '.repeat(3000) });
  const agent = new Agent({ name: 'travel', model: new OpenAIResponsesModel(client, 'gpt-5'), tools: [rules] });
  const session = new OpenAIResponsesCompactionSession({
    client,
    model: 'gpt-5',
    underlyingSession: new MemorySession({ sessionId: 'trip' }),
    shouldTriggerCompaction: () => turn === 3,
  });
  let turn = 0;
  for (const text of ['Read', 'Two', 'Three', 'Four', 'Read']) {
    turn++;
    await run(agent, text, { session });
  }
  console.log(JSON.stringify(server.requests.map(({ path }) => path)));
  await server.close();`;

test('a recorded Agents SDK run is reported as the model saw it', async () => {
  const app = newApp().install('@openai/agents', 'openai', 'zod');
  app.write('scripted-openai.mts', readFileSync(join(ROOT, 'examples/support/scripted-openai.ts'), 'utf8'));
  const recorded = await record(app, [NODE, TSX, app.write('app.mts', APP)]);
  expect(recorded, recorded.stderr).toMatchObject({ code: 0 });
  const paths = JSON.parse(recorded.stdout);
  const callsAfter = paths.length - paths.indexOf('/v1/responses/compact') - 1;
  const report = (...args: string[]) => start(app, [NODE, CLI, 'report', ...args]).ended;

  const json = await report('--json', '--fail-on', 'warning');
  expect(json.code).toBe(0);
  const { overall, conversations } = JSON.parse(json.stdout);
  expect(overall).toMatchObject({ applied: 1, decisions: { total: 5, source: 'events' }, compactedCalls: callsAfter });
  expect(conversations).toMatchObject([{ id: 'trip', totals: overall }]);
  const [{ series, compactions }] = conversations;
  expect(series.filter(({ kind }) => kind === 'call')).toHaveLength(paths.length - 1);
  // 8,000 tokens in at $1.25 for a million, and 100 out at $10.
  const payoff = {
    unit: 'usd',
    summarizerCost: expect.closeTo(0.011, 9),
    cache: 'used',
    callsAfter,
    verdict: 'not_yet',
  };
  expect(compactions[0]).toMatchObject({
    trigger: 'custom',
    payoff,
    misses: [{ type: 'repeated_tool_call', tool: 'rules', count: 1 }],
  });

  const { cost, summarizerCost, refetchCost } = compactions[0].payoff;
  expect(refetchCost).toBeGreaterThan(0);
  expect(cost).toBeCloseTo(summarizerCost + refetchCost, 9);

  const text = await report('--fail-on', 'miss');
  expect(text).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('1 compaction in 5 checks of whether to compact (20%)'),
  });
});

test('two users with one session id are kept apart, and neither is named or exported', async () => {
  const app = newApp();
  const source = `${LOOP}
    const { InMemorySpanExporter, BasicTracerProvider, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-base');
    const exporter = new InMemorySpanExporter();
    compaction.setTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
    for (const userId of ['user-ada', 'user-bob', 'user-ada']) {
      compaction.recordDeclined({ conversationId: 'trip', userId });
      compaction.traceCompaction({ items, conversationId: 'trip', userId }, () => items.slice(1));
    }
    console.log(JSON.stringify(exporter.getFinishedSpans().map(({ attributes }) => attributes)));`;
  const { stdout } = await record(app, [NODE, app.write('app.cjs', source)]);
  expect(JSON.parse(stdout)).toHaveLength(3);
  expect(stdout).not.toMatch(/user-|owner/);
  expect((await recording(app)).text).not.toContain('user-');

  const run = (...args: string[]) => start(app, [NODE, CLI, ...args]).ended;
  const label = expect.stringMatching(/^trip@[0-9a-f]{8}$/);
  const { conversations } = JSON.parse((await run('report', '--json')).stdout);
  expect(conversations).toMatchObject([
    { id: 'trip', label, totals: { applied: 2, decisions: { total: 4 } } },
    { id: 'trip', label, totals: { applied: 1, decisions: { total: 2 } } },
  ]);
  expect((await run('report', '--conversation', 'trip')).stderr).toContain(conversations[1].label);
  expect((await run('check')).code).toBe(0);
});
