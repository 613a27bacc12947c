// What `otel-compaction record` and `report --html` do for an app. The demo takes both from source, to need no build.

import { execFile } from 'node:child_process';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Recorder } from '../../src/cli/record/recorder.js';
import { ENV_RUN_FOLDER, takeNotes } from '../../src/cli/record/run-folder.js';
import { attachSink } from '../../src/sinks/attached.js';
import { DEMO_FOLDER, type DemoRun, runDemo } from './run.js';

const COMMAND = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
const RECORDING = join(DEMO_FOLDER, 'recording');

export async function recordDemo(): Promise<DemoRun> {
  // The run begins by emptying the demo's folder, so the recording is copied there afterwards.
  const scratch = await mkdtemp(join(tmpdir(), 'otel-compaction-demo-'));
  try {
    // Under the `record` command there is a recorder already, and this does nothing.
    attachSink(new Recorder(scratch));
    const run = await runDemo();
    await cp(process.env[ENV_RUN_FOLDER] ?? scratch, RECORDING, { recursive: true });
    takeNotes(RECORDING);
    return run;
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** Gives the page's path. */
export async function writeReport(): Promise<string> {
  const page = join(DEMO_FOLDER, 'report.html');
  await promisify(execFile)(process.execPath, [...process.execArgv, COMMAND, 'report', RECORDING, '--html', page]);
  return page;
}
