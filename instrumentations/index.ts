import type { Adapter } from '../src/observer/index.js';
import { anthropic } from './anthropic/index.js';
import { bedrock } from './bedrock/index.js';
import { googleAdk } from './google-adk/index.js';
import { googleGenai } from './google-genai/index.js';
import { langchain } from './langchain/index.js';
import { openai } from './openai/index.js';
import { openaiAgents } from './openai-agents/index.js';
import { vercelAi } from './vercel-ai/index.js';

export const adapters: readonly Adapter[] = [
  openaiAgents,
  googleAdk,
  openai,
  anthropic,
  googleGenai,
  langchain,
  vercelAi,
  bedrock,
];
