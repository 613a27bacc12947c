import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { env, runOptions } from './test/support/run-options.js';

const source = (file: string): string => fileURLToPath(new URL(`src/${file}`, import.meta.url));

/** These are long, start many processes, or need a browser, a backend or a store. `npm run test:slow` runs them. */
const SLOW = [
  'test/adapters/{google-adk,langchain,openai-agents,vercel-ai}/conformance.test.ts',
  'test/backends/**/*.test.ts',
  'test/cli/{page,record}*.test.ts',
  'test/cli/report/{command,recording}.test.ts',
  'test/tune/{bills,real}.test.ts',
  'test/conventions/generator.test.ts',
  'test/examples/{examples,recipes}.test.ts',
  'test/faults/retention.test.ts',
  'test/import/{after-compaction,codex,command,copilot-cli,identifiers,opencode,real}.test.ts',
  'test/package/**/*.test.ts',
  'test/stores/**/*.test.ts',
];

const project = (name: string, files: { include: string[]; exclude?: string[] }) => ({
  resolve: {
    alias: {
      'otel-compaction/semconv': source('semconv.ts'),
      'otel-compaction/register': source('node/register.ts'),
      'otel-compaction/testing': source('node/testing.ts'),
      'otel-compaction/redis': source('node/redis.ts'),
      'otel-compaction/s3': source('node/s3.ts'),
      'otel-compaction': source('node/index.ts'),
    },
  },
  test: {
    name,
    ...files,
    env,
    globalSetup: 'test/support/shared-folder.ts',
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});

export default defineConfig({
  test: {
    ...runOptions,
    projects: [project('quick', { include: ['test/**/*.test.ts'], exclude: SLOW }), project('slow', { include: SLOW })],
  },
});
