import { ok } from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { interleave, median, type Row, ratios, withSpread } from '../figures.js';
import { runNode, workerFile } from '../processes.js';
import { WITH_REGISTER } from '../subjects.js';
import type { Start } from '../workers/startup.js';

const ROUNDS = 7;
const APPS = [
  ['@openai/agents', 'OpenAIResponsesCompactionSession'],
  ['@google/adk', 'TokenBasedContextCompactor'],
] as const;

export async function* startup(nodes: readonly string[]): AsyncIterable<Row> {
  for (const node of nodes) {
    for (const app of APPS) {
      const lanes = [[], WITH_REGISTER, ['--import', pathToFileURL(workerFile('empty-hook')).href]];
      const [bare = [], ours = [], hooked = []] = await interleave(lanes, ROUNDS, (flags) =>
        runNode<Start>([...flags, workerFile('startup'), ...app], { node }),
      );
      const { version, methods } = bare[0] as Start;
      ok(
        ours.every((start) => start.methods !== methods),
        `${app[0]} was not patched on Node ${version}`,
      );
      const ratiosOf = (measure: 'elapsed' | 'cpu', starts = ours): number[] =>
        ratios(
          starts.map((start) => start[measure]),
          bare.map((start) => start[measure]),
        );
      // Before 22.22, loader hooks run on a thread of their own.
      const limit = version.localeCompare('22.22', 'en', { numeric: true }) >= 0 ? 1.3 : 1.5;
      yield {
        work: `Start-up with \`register\`: \`${app[0]}\`, Node ${version}`,
        ours: `${withSpread(ratiosOf('elapsed'))}; CPU ${withSpread(ratiosOf('cpu'))}`,
        beside: `bare ${median(bare.map((start) => start.elapsed)).toFixed(0)} ms; an empty loader hook ${withSpread(ratiosOf('elapsed', hooked))}`,
        target: `≤ ${limit}×`,
        isMet: median(ratiosOf('elapsed')) <= limit,
      };
    }
  }
}
