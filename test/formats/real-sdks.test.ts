import { randomUUID } from 'node:crypto';
import { createOpenAI } from '@ai-sdk/openai';
import { hostedMcpTool } from '@openai/agents';
import * as ai from 'ai';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { assistantMessage, functionCall, startScriptedOpenAI } from '../../examples/support/scripted-openai.js';
import { memory, watchAgent } from '../adapters/openai-agents/harness.js';
import { exported, instrument } from '../support/telemetry.js';

const mcp = (name: string, args: object, type = 'mcp_call') => ({
  type,
  id: randomUUID(),
  server_label: 'shop',
  name,
  arguments: JSON.stringify(args),
  ...(type === 'mcp_call' && { output: `The rows that ${name} gave for ${JSON.stringify(args)}.` }),
});

test.each([
  ['another tool is no miss', [[mcp('list_parcels', { order: 7 })]], []],
  ['other arguments are no miss', [[mcp('find_order', { order: 8 })]], []],
  ['the same call is a miss of that tool', [[mcp('find_order', { order: 7 })]], ['find_order']],
  [
    'the same call, approved first, is one miss',
    [[mcp('find_order', { order: 7 }, 'mcp_approval_request')], [mcp('find_order', { order: 7 })]],
    ['find_order'],
  ],
])('after hosted MCP calls were compacted away, %s', async (_, later, missed) => {
  const replies = [[mcp('find_order', { order: 7 }), mcp('find_user', { name: 'Ann' })], ...later];
  const { agent, turns, compactionSession, records } = await watchAgent({
    respond() {
      const output = replies.shift() ?? [];
      return { output: output[0]?.type === 'mcp_call' ? [...output, assistantMessage('Found.')] : output };
    },
  });
  agent.tools.push(
    hostedMcpTool({
      serverLabel: 'shop',
      serverUrl: 'http://127.0.0.1/mcp',
      requireApproval: 'always',
      onApproval: async () => ({ approve: true }),
    }),
  );
  const session = compactionSession({ underlyingSession: memory(randomUUID()), compactionMode: 'input' });

  await turns(1, session);
  await session.runCompaction({ force: true });
  await turns(1, session);

  expect(replies).toEqual([]);
  expect(records[0]?.removed).toMatchObject({ tool_result: 2 });
  expect(exported.events('miss').map((miss) => miss['gen_ai.tool.name'])).toEqual(missed);
});

test('`pruneMessages` that drops encrypted reasoning raises no warning', async () => {
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'gAAAAB3x'.repeat(500) };
  const replies = [[reasoning, functionCall('c1', 'look_up', {})], [assistantMessage('Gate B7.')]];
  const server = await startScriptedOpenAI({ respond: () => ({ output: replies.shift() ?? [] }) });
  onTestFinished(() => server.close());
  const { compaction, records } = instrument();
  const { generateText } = compaction.manuallyInstrument(ai);

  await generateText({
    model: createOpenAI({ apiKey: 'scripted', baseURL: server.client.baseURL })('gpt-5'),
    prompt: 'Which gate?',
    providerOptions: { openai: { store: false } },
    tools: { look_up: ai.tool({ inputSchema: z.object({}), execute: async () => 'B7' }) },
    stopWhen: ai.stepCountIs(2),
    prepareStep: ({ messages }) => ({ messages: ai.pruneMessages({ messages, reasoning: 'all' }) }),
  });

  expect(server.requests[1]?.context.map(({ type }) => type)).toEqual(expect.not.arrayContaining(['reasoning']));
  expect(records).toMatchObject([{ outcome: 'applied', itemsModified: 1, warnings: [] }]);
});
