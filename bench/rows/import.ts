import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { command, inScratch, MEASURED_NODE, medianRuns, type Run, timed } from '../command-line.js';
import { megabytes, type Row } from '../figures.js';
import { workerFile } from '../processes.js';
import { realSessions, writeCopies } from '../workloads/real-sessions.js';
import { type Agent, writeTranscript } from '../workloads/transcripts.js';

/** The most that an import may take, in times what it takes to parse the rows. */
const REAL: readonly [agent: string, limit?: number][] = [['claude', 2], ['pi', 4.5], ['codex'], ['copilot']];
const REAL_BYTES = 1e8;

const GENERATED: readonly [agent: Agent, files: number][] = [
  ['claude', 400],
  ['claude', 1],
  ['pi', 400],
  ['pi', 1],
];
const GENERATED_BYTES = 1e9;
const [MAX_SECONDS, MAX_MEMORY] = [60, 300e6];

const countsIn = ({ printed }: Run): string[] => printed.match(/[\d,]+(?= model call| compaction)/g) ?? [];

async function* ofReal(work: string, folder: string, agent: string, limit?: number): AsyncIterable<Row> {
  writeCopies(join(folder, 'sessions'), realSessions(agent), REAL_BYTES);
  const importAgain = (): Promise<Run> => command(folder, 'import', 'sessions', '--dir', 'out');
  const importAnew = (): Promise<Run> => {
    rmSync(join(folder, 'out'), { recursive: true, force: true });
    return importAgain();
  };
  const parse = (): Promise<Run> => timed([...MEASURED_NODE, workerFile('parse-rows'), 'sessions'], folder);
  const [first, parsed, again] = await medianRuns([importAnew, parse, importAgain]);
  const ratio = first.seconds / parsed.seconds;
  const [calls, compactions] = countsIn(first);
  yield {
    work,
    ours: `${first.seconds.toFixed(1)} s, ${ratio.toFixed(1)}×; again ${again.seconds.toFixed(2)} s`,
    beside: `parsing the rows ${parsed.seconds.toFixed(2)} s; ${calls} calls, ${compactions} compactions`,
    target: `${limit ? `≤ ${limit}×, and ` : ''}again less than that parse`,
    isMet: ratio <= (limit ?? Infinity) && again.seconds < parsed.seconds,
  };
}

async function* ofGenerated(work: string, folder: string, agent: Agent, files: number): AsyncIterable<Row> {
  mkdirSync(join(folder, 'sessions'));
  let compactions = 0;
  for (let file = 0; file < files; file++)
    compactions += writeTranscript(join(folder, 'sessions', `${file}.jsonl`), agent, GENERATED_BYTES / files);
  const run = await command(folder, 'import', 'sessions');
  const [calls, found] = countsIn(run);
  yield {
    work,
    ours: `${run.seconds.toFixed(1)} s, ${megabytes(run.bytes)}`,
    beside: `${calls} calls, ${found} compactions`,
    target: `under ${MAX_SECONDS} s and ${MAX_MEMORY / 1e6} MB`,
    isMet: run.seconds < MAX_SECONDS && run.bytes < MAX_MEMORY && found === compactions.toLocaleString('en-US'),
  };
}

export async function* importing(only: string): AsyncIterable<Row> {
  for (const [agent, limit] of REAL) {
    const work = `Import 100 MB of real sessions: ${agent}`;
    if (work.includes(only) && realSessions(agent).length > 0)
      yield* inScratch((folder) => ofReal(work, folder, agent, limit));
  }
  for (const [agent, files] of GENERATED) {
    const work = `Import 1 GB, generated: ${agent}, in ${files === 1 ? 'one file' : `${files} files`}`;
    if (work.includes(only)) yield* inScratch((folder) => ofGenerated(work, folder, agent, files));
  }
}
