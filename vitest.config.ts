import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { env, runOptions } from './test/support/run-options.js';

const source = (file: string): string => fileURLToPath(new URL(`src/${file}`, import.meta.url));

/** These start many processes, or need a browser or a backend. `npm run test:slow` runs them, and `npm test` the rest. */
const SLOW = [
  'test/backends/**/*.test.ts',
  'test/cli/{page,record}*.test.ts',
  'test/cli/report/recording.test.ts',
  'test/examples/examples.test.ts',
  'test/package/**/*.test.ts',
];

const project = (name: string, files: { include: string[]; exclude?: string[] }) => ({
  resolve: {
    alias: {
      'otel-compaction/semconv': source('semconv.ts'),
      'otel-compaction/register': source('node/register.ts'),
      'otel-compaction/testing': source('node/testing.ts'),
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
