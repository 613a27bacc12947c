// The versions that the matrix installs. The newest of each agent SDK is the one in `devDependencies`.

/** The oldest version that each adapter claims, with the other packages that its tests need. */
export const OLDEST = [
  { module: '@openai/agents', version: '0.20.0' },
  { module: '@google/adk', version: '1.5.0' },
  { module: 'openai', version: '6.10.0' },
  { module: '@anthropic-ai/sdk', version: '0.73.0' },
  { module: '@google/genai', version: '1.0.1' },
  { module: 'ai', version: '6.0.0', beside: { '@ai-sdk/openai': '3.0.0' } },
  {
    module: 'langchain',
    version: '1.3.0',
    beside: {
      '@langchain/anthropic': '1.6.6',
      '@langchain/core': '1.5.1',
      '@langchain/langgraph': '1.2.6',
      '@langchain/openai': '1.8.5',
    },
  },
];

/** The newest that OpenTelemetry's own instrumentation supports. */
const openai = '6.49.0';

const SDK_2 = {
  '@opentelemetry/core': '2.12.2',
  '@opentelemetry/sdk-logs': '0.223.3',
  '@opentelemetry/sdk-metrics': '2.12.2',
  '@opentelemetry/sdk-trace-base': '2.12.2',
};

export const OPENTELEMETRY = [
  {
    line: 2,
    neighbours: ['auto-instrumentations-node', 'OpenInference'],
    versions: {
      ...SDK_2,
      '@arizeai/openinference-instrumentation-openai': '4.4.6',
      '@opentelemetry/api': '1.9.0',
      '@opentelemetry/auto-instrumentations-node': '0.81.2',
      '@opentelemetry/instrumentation': '0.223.3',
      '@opentelemetry/sdk-node': '0.223.3',
      openai,
    },
  },
  {
    line: 3,
    neighbours: ['auto-instrumentations-node'],
    versions: {
      '@opentelemetry/api': '1.10.0',
      '@opentelemetry/auto-instrumentations-node': '0.82.0',
      '@opentelemetry/core': '3.1.2',
      '@opentelemetry/instrumentation': '0.302.0',
      '@opentelemetry/sdk-logs': '3.1.2',
      '@opentelemetry/sdk-metrics': '3.1.2',
      '@opentelemetry/sdk-node': '0.302.0',
      '@opentelemetry/sdk-trace': '3.1.2',
      openai,
    },
  },
];

/** Against SDK 2's peer range, which pnpm and Yarn only warn of. */
export const FORCED = { ...SDK_2, '@opentelemetry/api': '1.10.0', openai };

export const CLAUDE_AGENT_SDK = { oldest: '0.2.141', newest: '0.3.358' };

export const PNPM = '10.34.10';

/** Apps that exist before we are installed. `patched` is the SDK that we report, and `tooOld` those that we name. */
export const EXISTING_APPS = [
  {
    name: 'the current OpenTelemetry SDK',
    versions: {
      '@anthropic-ai/sdk': '0.60.0',
      '@openai/agents': '0.19.0',
      '@opentelemetry/api': '1.10.0',
      '@opentelemetry/sdk-node': '0.302.0',
      openai,
      zod: '4.6.7',
    },
    patched: 'openai',
    tooOld: ['@anthropic-ai/sdk', '@openai/agents'],
  },
  {
    name: 'older frameworks',
    versions: {
      '@anthropic-ai/sdk': '0.73.0',
      '@langchain/core': '1.5.1',
      ai: '5.0.296',
      langchain: '1.0.6',
      openai: '4.104.0',
      zod: '3.25.76',
    },
    patched: '@anthropic-ai/sdk',
    tooOld: ['ai', 'langchain', 'openai'],
  },
];

export const CLOUD_CLIENTS = {
  '@anthropic-ai/bedrock-sdk': '1.4.2',
  '@anthropic-ai/foundry-sdk': '1.2.3',
  '@anthropic-ai/vertex-sdk': '1.2.3',
};
