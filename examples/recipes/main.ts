// Runs a recipe against a scripted model, and prints what it forgot: npx tsx examples/recipes/main.ts langgraph
import { CompactionInstrumentation } from 'otel-compaction';
import { startChatModel, startCompactingModel } from './scripted-models.js';

const recipe = process.argv[2] ?? 'plain-loop';
const usesAgentsSdk = recipe === 'agent-sdk';
const model = await (usesAgentsSdk ? startCompactingModel() : startChatModel());
process.env.OPENAI_BASE_URL = model.baseURL;
process.env.OPENAI_API_KEY = 'scripted';
// The SDK would send its own traces to OpenAI.
process.env.OPENAI_AGENTS_DISABLE_TRACING = '1';

const compaction = new CompactionInstrumentation({
  onCompaction: ({ strategy, itemsRemoved, itemsBefore, trigger }) =>
    console.log(
      `${strategy}: forgot ${itemsRemoved} of ${itemsBefore} items${trigger ? ` (trigger: ${trigger})` : ''}`,
    ),
});
// In place of the flag, whose loader hook is not there before the package is built.
if (usesAgentsSdk) compaction.manuallyInstrument(await import('@openai/agents'));
await import(`./${recipe}.js`);
await model.close();
