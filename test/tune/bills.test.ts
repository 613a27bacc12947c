// tune foretells, from one recorded run, what the model really bills for the same work under another policy.
import { describe, expect, test } from 'vitest';
import { CLI, NODE, record, start } from '../cli/record-support.js';
import { scratchApps } from '../package/scratch-app.js';
import { prose, startBillingModel, TURNS } from './billing-model.js';

const newApp = scratchApps();

const WORK = `
  const WORDS = ${JSON.stringify(
    prose(1, 200)
      .split(' ')
      .map((word) => word.replace(/\W|\d/g, '')),
  )};
  const prose = ${prose};
  const [url, policy, limit] = [process.argv[2], process.argv[3], Number(process.argv[4])];
  const system = 'You review the code of a ferry company. ' + prose(2, 1200);
  const readFile = ({ file }) => 'Contents of ' + file + ': ' + prose(50 + file, 300 + ((file * 613) % 900));
  const tasks = Array.from({ length: ${TURNS} }, (_, turn) => 'Task ' + turn + ': ' + prose(3000 + turn, 25));`;

const OWN_LOOP = `
  import Anthropic from '@anthropic-ai/sdk';
  ${WORK}
  const client = new Anthropic({ baseURL: url, apiKey: 'none' });
  const tools = [{ name: 'read_file', input_schema: { type: 'object', properties: { file: { type: 'number' } } } }];
  const model = 'claude-sonnet-4-5';
  let messages = [];
  const isOver = async () => (await client.messages.countTokens({ model, system, tools, messages })).input_tokens > limit;
  const COMPACT = {
    async summarize() {
      const kept = messages.splice(messages.findLastIndex(({ role }) => role === 'assistant'));
      const asked = [...messages, { role: 'user', content: 'Summarise the work so far.' }];
      const { content } = await client.messages.create({ model, max_tokens: 2000, messages: asked });
      messages = [{ role: 'user', content: 'Earlier: ' + content[0].text }, ...kept];
    },
    clear() {
      const results = messages.flatMap(({ content }) => (content[0].type === 'tool_result' ? content : []));
      for (const result of results.slice(0, -3)) result.content = '[cleared]';
    },
    async window() {
      do messages = [{ role: 'user', content: '[earlier messages were dropped]' }, ...messages.slice(3)];
      while (await isOver());
    },
  };
  for (const task of tasks) {
    messages.push({ role: 'user', content: task });
    for (;;) {
      if (await isOver()) await COMPACT[policy]();
      const { content } = await client.messages.create({ model, max_tokens: 2000, system, tools, messages });
      messages.push({ role: 'assistant', content });
      const [{ type, id, input }] = content;
      if (type !== 'tool_use') break;
      messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: readFile(input) }] });
    }
  }`;

const LANGCHAIN = `
  import { ChatOpenAI } from '@langchain/openai';
  import { MemorySaver } from '@langchain/langgraph';
  import * as lc from 'langchain';
  import { z } from 'zod';
  ${WORK}
  const model = new ChatOpenAI({ model: 'gpt-5', apiKey: 'none', useResponsesApi: false, configuration: { baseURL: url + '/v1' } });
  const trim = (messages) => lc.trimMessages(messages, { maxTokens: limit, strategy: 'last', startOn: ['human', 'ai'], tokenCounter: lc.countTokensApproximately });
  const middleware = {
    summarize: () => lc.summarizationMiddleware({ model, trigger: { tokens: limit }, keep: { messages: 4 } }),
    clear: () => lc.contextEditingMiddleware({ edits: [new lc.ClearToolUsesEdit({ trigger: { tokens: limit }, keep: { messages: 3 } })] }),
    window: () => lc.createMiddleware({ name: 'window', wrapModelCall: async (request, next) => next({ ...request, messages: await trim(request.messages) }) }),
  }[policy]();
  const tools = [lc.tool(readFile, { name: 'read_file', description: 'Reads a file.', schema: z.object({ file: z.number() }) })];
  const agent = lc.createAgent({ model, tools, systemPrompt: system, middleware: [middleware], checkpointer: new MemorySaver() });
  for (const content of tasks)
    await agent.invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id: 'review' }, recursionLimit: 100 });`;

const [LOWER, PRESENT, HIGHER] = [20_000, 40_000, 70_000];
const ENV = { LANGSMITH_TRACING: 'false' };

describe.each([
  ["a loop on Anthropic's SDK", OWN_LOOP, ['@anthropic-ai/sdk']],
  [
    "LangChain's middleware",
    LANGCHAIN,
    ['langchain', '@langchain/core', '@langchain/openai', '@langchain/langgraph', 'zod'],
  ],
])('%s', (name, source, packages) => {
  test('is foretold within 10% at a lower and a higher threshold, with clearing and with a window', {
    timeout: 400_000,
  }, async () => {
    const app = newApp().install(...packages);
    app.write('app.mjs', source);
    async function billed(policy, limit, isRecorded = false) {
      const model = await startBillingModel();
      const command = [NODE, 'app.mjs', model.url, policy, String(limit)];
      const { code, stderr } = await (isRecorded
        ? record(app, ['--', ...command], ENV)
        : start(app, command, ENV).ended);
      model.close();
      expect(code, stderr).toBe(0);
      return model.bill;
    }

    const bill = await billed('summarize', PRESENT, true);
    const thresholds = [LOWER, PRESENT, HIGHER].flatMap((limit) => ['--threshold', String(limit)]);
    const { actual, replayed, options } = await app.run(CLI, 'tune', '--json', ...thresholds);
    expect(actual).toEqual({
      cost: expect.closeTo(bill.cost, 6),
      compactions: bill.summaries,
      peakTokens: bill.peakTokens,
    });

    const errors = { present: replayed.cost / bill.cost - 1 };
    for (const [policy, limit] of [
      ['summarize', LOWER],
      ['summarize', HIGHER],
      ['clear', PRESENT],
      ['window', PRESENT],
    ]) {
      const real = await billed(policy, limit);
      const told = options.find((option) => option.policy === policy && option.tokenThreshold === limit);
      errors[`${policy} ${limit}`] = told.cost / real.cost - 1;
      if (policy === 'summarize')
        expect(Math.abs(told.compactions - real.summaries)).toBeLessThanOrEqual(1 + real.summaries / 10);
      expect(Math.abs(told.peakTokens / real.peakTokens - 1)).toBeLessThan(0.1);
    }
    console.log(name, errors);
    for (const [policy, error] of Object.entries(errors)) expect(Math.abs(error), policy).toBeLessThan(0.1);
  });
});

test.each([
  ['clears results on every call', 'clear', 1, 0],
  ['clears results now and then', 'clear', PRESENT, 0],
  ['slides a window', 'window', PRESENT, undefined],
])('the present policy of an agent that %s is replayed within 3%', async (_, policy, limit, dropped) => {
  const app = newApp().install('@anthropic-ai/sdk');
  const model = await startBillingModel();
  await record(app, ['--', NODE, app.write('app.mjs', OWN_LOOP), model.url, policy, String(limit)], ENV);
  model.close();
  const { replayed } = await app.run(CLI, 'tune', '--json');
  const { overall } = await app.run(CLI, 'report', '--json');
  expect(Math.abs(replayed.cost / model.bill.cost - 1)).toBeLessThan(0.03);
  expect(Math.abs(replayed.peakTokens / model.bill.peakTokens - 1)).toBeLessThan(0.03);
  expect(replayed.userMessagesDropped).toBe(dropped ?? overall.removed.user_message);
});

test("a loop that makes its own summaries is not told to change its client's limit", async () => {
  const app = newApp().install('@anthropic-ai/sdk');
  const model = await startBillingModel();
  // Long tasks and short results, so that clearing does not pay.
  const source = OWN_LOOP.replace('300 + ((file * 613) % 900)', '5').replace('turn, 25)', 'turn, 2500)');
  await record(app, ['--', NODE, app.write('app.mjs', source), model.url, 'summarize', '8000'], ENV);
  model.close();
  const { framework, recommended } = await app.run(CLI, 'tune', '--json', '--threshold', '30k');
  expect([framework, recommended.policy, recommended.setting]).toEqual(['anthropic', 'summarize', undefined]);
});
