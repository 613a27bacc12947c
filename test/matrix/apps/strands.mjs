import { Agent, BedrockModel, SummarizingConversationManager, tool } from '@strands-agents/sdk';
import { OpenAIModel } from '@strands-agents/sdk/models/openai';
import { z } from 'zod';
import { questions, timetable } from './questions.mjs';

const [provider, manager] = process.argv.slice(2);
const contextWindowLimit = manager ? 2000 : 200_000;
const credentials = { accessKeyId: 'scripted', secretAccessKey: 'scripted' };
const clientConfig = { endpoint: process.env.MODEL_URL, credentials, defaultsMode: 'standard' };
const inputSchema = z.object({ query: z.string() });

const agent = new Agent({
  model:
    provider === 'bedrock'
      ? new BedrockModel({ modelId: 'eu.vendor.large-v1:0', region: 'eu-west-1', clientConfig, contextWindowLimit })
      : new OpenAIModel({ api: provider, modelId: 'gpt-4o', contextWindowLimit }),
  systemPrompt: 'You are a tour guide.',
  tools: [tool({ name: 'look_up', description: 'Finds trains', inputSchema, callback: timetable })],
  conversationManager: manager && new SummarizingConversationManager({ proactiveCompression: true }),
  printer: false,
});
for (const question of questions(manager ? 12 : 22, { lookUpEvery: 5, padding: manager ? 20 : 0 }))
  await agent.invoke(question);
