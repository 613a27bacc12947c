import { defineConfig } from 'vitest/config';
import { env, runOptions } from '../support/run-options.js';

// Apart from `npm test`, since these need the npm registry. `.ci/matrix` runs them.
export default defineConfig({
  test: { ...runOptions, env, include: ['test/matrix/*.matrix.ts'], testTimeout: 400_000, hookTimeout: 400_000 },
});
