// Runs the built command line, and programs to compare it with, in a scratch folder.
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { interleave, median, type Row } from './figures.js';
import { env } from './processes.js';
import { ROOT } from './subjects.js';

export const COMMAND = `${ROOT}dist/cli/main.js`;
const TELL_USAGE =
  'data:text/javascript,import{writeFileSync as write}from"node:fs";' +
  'process.on("exit",()=>write("usage.json",JSON.stringify(process.resourceUsage())))';
/** Node, in such a way that `timed` learns how much memory it took. If several are, the last to end counts. */
export const MEASURED_NODE = [process.execPath, '--import', TELL_USAGE] as const;

export interface Run {
  readonly seconds: number;
  /** The peak RSS. */
  readonly bytes: number;
  readonly printed: string;
}

export async function timed([program, ...args]: readonly string[], cwd: string): Promise<Run> {
  const began = performance.now();
  const { stdout } = await promisify(execFile)(program as string, args, { cwd, env, maxBuffer: 2 ** 28 })
    // 1 is the answer "not found".
    .catch((error) => (error.code === 1 && !error.stderr.includes('\n    at ') ? error : Promise.reject(error)));
  const seconds = (performance.now() - began) / 1000;
  const { maxRSS }: NodeJS.ResourceUsage = JSON.parse(readFileSync(join(cwd, 'usage.json'), 'utf8'));
  return { seconds, bytes: maxRSS * 1024, printed: stdout };
}

export const command = (cwd: string, ...args: string[]): Promise<Run> =>
  timed([...MEASURED_NODE, COMMAND, ...args], cwd);

/** Each one's median run, of rounds in which they take turns. */
export async function medianRuns<const Runs extends readonly (() => Promise<Run>)[]>(
  runs: Runs,
  rounds = 3,
): Promise<{ [Index in keyof Runs]: Run }> {
  const results = await interleave(runs, rounds, (run) => run());
  return results.map((all) => all.find(({ seconds }) => seconds === median(all.map((run) => run.seconds)))) as never;
}

export async function* inScratch(rows: (folder: string) => AsyncIterable<Row>): AsyncIterable<Row> {
  const folder = mkdtempSync(join(tmpdir(), 'bench-'));
  try {
    yield* rows(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
