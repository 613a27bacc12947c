import { availableParallelism } from 'node:os';
import type { Reporter, TestUserConfig } from 'vitest/node';

/** Fails a run in which a test was skipped, other than by `-t`. */
function failOnSkips(): Reporter {
  return {
    onTestRunEnd(modules) {
      const skipped = modules
        .flatMap((module) => [...module.children.allTests('skipped')])
        .filter((test) => test.project.config.testNamePattern?.test(test.fullName.replaceAll(' > ', ' ')) ?? true);
      for (const test of skipped) console.error(`Skipped: ${test.module.relativeModuleId} > ${test.fullName}`);
      if (skipped.length > 0) process.exitCode = 1;
    },
  };
}

/** What every run of the tests has in common. */
export const runOptions = {
  // The default leaves a core free, which on two cores doubles the time.
  maxWorkers: Math.max(2, availableParallelism() - 1),
  ...(process.env.OTEL_COMPACTION_TEST_NO_SKIPS && { reporters: ['default', failOnSkips()] }),
} satisfies TestUserConfig;

/** Tests read what their child processes print, which Node would colour on a terminal or if the shell forced it. */
export const env = { FORCE_COLOR: '0' };
