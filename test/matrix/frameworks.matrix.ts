// Frameworks that announce nothing of what they forget, each in an app that knows nothing of us.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { NODE } from '../cli/record-support.js';
import { MANIFEST, ROOT } from '../package/scratch-app.js';
import { expectRecorded } from './forgetting.js';
import { installedApp } from './installed-app.js';

const own = [
  '@langchain/anthropic',
  '@langchain/core',
  '@langchain/langgraph',
  '@langchain/openai',
  'langchain',
  'zod',
];
const app = installedApp(
  {
    ...Object.fromEntries(own.map((name) => [name, MANIFEST.devDependencies[name]])),
    '@mastra/core': '1.85.0',
    '@mastra/memory': '1.41.2',
    '@modelcontextprotocol/sdk': '1.32.3',
    '@opentelemetry/api': '1.9.1',
    '@strands-agents/sdk': '1.19.0',
    deepagents: '1.16.2',
    openai: '6.49.0',
  },
  // Their optional peers disagree.
  { isForced: true },
);
beforeAll(() => cpSync(join(ROOT, 'examples/recipes'), join(app.folder, 'recipes'), { recursive: true }));

test.for([
  { name: 'the plain loop of the manual', args: ['recipes/plain-loop.ts'] },
  { name: 'LangGraph with RemoveMessage', args: ['recipes/langgraph.ts'], summarizes: true },
  { name: 'LangGraph with trimMessages, streamed', args: ['trim-messages.mjs'] },
  { name: 'deepagents', args: ['deepagents.mjs'], summarizes: true },
  { name: 'Mastra’s default memory', args: ['mastra.mjs', 'default'] },
  { name: 'Mastra’s token limiter', args: ['mastra.mjs', 'token-limiter'] },
  { name: 'Mastra’s tool call filter', args: ['mastra.mjs', 'tool-call-filter'] },
  { name: 'Strands’ window on Chat Completions', args: ['strands.mjs', 'chat'] },
  { name: 'Strands’ window on Responses', args: ['strands.mjs', 'responses'] },
  { name: 'Strands’ window on Bedrock', args: ['strands.mjs', 'bedrock'], http2: true },
  { name: 'Strands’ summaries on Chat Completions', args: ['strands.mjs', 'chat', 'summarize'], summarizes: true },
  {
    name: 'Strands’ summaries on Bedrock',
    args: ['strands.mjs', 'bedrock', 'summarize'],
    http2: true,
    summarizes: true,
  },
])('$name', async ({ args, http2, summarizes = false }) => {
  const losses = await expectRecorded(app, [NODE, ...args], { http2 });
  expect(losses.every(({ summarizer }) => summarizer)).toBe(summarizes);
});

test('what LangChain’s summariser announces is not inferred as well', async () => {
  await expectRecorded(app, [NODE, 'langchain-agent.mjs'], { isAnnounced: true });
});
