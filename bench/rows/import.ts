import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { megabytes, type Row } from '../figures.js';
import { ROOT } from '../subjects.js';
import { type Agent, writeTranscript } from '../workloads/transcripts.js';

const BYTES = 1e9;
const [MAX_SECONDS, MAX_MEMORY] = [60, 300e6];
const RUNS: readonly [work: string, agent: Agent, files: number][] = [
  ['400 Claude Code transcripts', 'claude', 400],
  ['one Claude Code transcript', 'claude', 1],
  ['400 pi sessions', 'pi', 400],
  ['one pi session', 'pi', 1],
];
const TELL_USAGE = 'data:text/javascript,process.on("exit",()=>console.log(JSON.stringify(process.resourceUsage())))';

function measure(folder: string, agent: Agent, files: number): Omit<Row, 'work'> {
  const sessions = join(folder, 'sessions');
  mkdirSync(sessions);
  let compactions = 0;
  for (let file = 0; file < files; file++)
    compactions += writeTranscript(join(sessions, `${file}.jsonl`), agent, BYTES / files);

  const args = ['--import', TELL_USAGE, `${ROOT}dist/cli/main.js`, 'import', sessions];
  const began = performance.now();
  const { stdout } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8', stdio: ['ignore', 'pipe', 2] });
  const seconds = (performance.now() - began) / 1000;
  const [said = '', usage = ''] = stdout.split('\n');
  const { maxRSS, userCPUTime, systemCPUTime }: NodeJS.ResourceUsage = JSON.parse(usage);
  const [calls, found] = said.match(/[\d,]+(?= model call| compaction)/g) ?? [];
  return {
    ours: `${seconds.toFixed(1)} s, ${megabytes(maxRSS * 1024)}`,
    beside: `${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s of CPU; ${calls} calls, ${found} compactions`,
    target: `under ${MAX_SECONDS} s and ${MAX_MEMORY / 1e6} MB`,
    isMet: seconds < MAX_SECONDS && maxRSS * 1024 < MAX_MEMORY && found === compactions.toLocaleString('en-US'),
  };
}

export async function* importing(only: string): AsyncIterable<Row> {
  for (const [work, agent, files] of RUNS.filter(([name]) => name.includes(only))) {
    const folder = mkdtempSync(join(tmpdir(), 'bench-import-'));
    try {
      yield { work: `Import 1 GB in ${work}`, ...measure(folder, agent, files) };
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}
