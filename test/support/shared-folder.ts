import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    sharedFolder: string;
  }
}

/** Gives the test files of one run a folder to share. */
export default function setup(project: TestProject) {
  const parent = mkdtempSync(join(tmpdir(), 'otel-compaction-'));
  const provide = () => project.provide('sharedFolder', mkdtempSync(join(parent, 'run-')));
  provide();
  project.onTestsRerun(provide);
  return () => rmSync(parent, { recursive: true });
}
