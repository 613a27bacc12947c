import { ok } from 'node:assert/strict';
import { interleave, median, type Row, ratios, withSpread } from '../figures.js';
import { startWorker } from '../processes.js';
import { OURS, PEERS, ROOT, WITH_REGISTER } from '../subjects.js';
import type { Scenario, Subject } from '../workers/request.js';
import type { Emitted } from '../workloads/providers.js';

/** Two processes that run the same code differ by a few percent, so each subject gets several. */
const GENERATIONS = 3;
const WARM_UP_ROUNDS = 5;
const ROUNDS = 10;

const client = { sdk: 'openai', turnsPerBatch: 25, limit: 1.25 } as const;
const agent = { turnsPerBatch: 5, limit: 1.05 };
const SCENARIOS: readonly (Scenario & { work: string; limit: number; hasPeers?: boolean })[] = [
  { work: '400 KB request: `openai`, plain', ...client, hasPeers: true },
  { work: '400 KB request: `openai`, streamed', ...client, isStreamed: true, hasPeers: true },
  { work: '400 KB request: bare `fetch`', ...client, sdk: 'fetch' },
  {
    work: '400 KB request: `openai`, streamed, asks for compaction',
    ...client,
    isStreamed: true,
    asksForCompaction: true,
  },
  {
    work: '400 KB request: `openai`, in `withConversation`, after a compaction',
    ...client,
    isNamed: true,
    hasCompacted: true,
  },
  { work: '400 KB request: Agents turn', sdk: 'agents', ...agent },
  { work: '400 KB request: ADK turn', sdk: 'adk', ...agent },
  { work: 'A request that is not to a model', sdk: 'other', turnsPerBatch: 1000, hasNoSpan: true, limit: 1.02 },
  { work: 'A trimmed turn on `ai`, at turn 1,000', sdk: 'trimmed', turnsPerBatch: 10, limit: 3 },
];

export async function* requests(only: string): AsyncIterable<Row> {
  for (const scenario of SCENARIOS.filter(({ work }) => work.includes(only))) {
    const peers = scenario.hasPeers ? PEERS : [];
    const subjects: Subject[] = [
      { instrumentation: OURS, sdkFolder: ROOT },
      ...peers.map(({ name, sdkFolder }) => ({ instrumentation: name, sdkFolder })),
      ...[...new Set([ROOT, ...peers.map((peer) => peer.sdkFolder)])].map((sdkFolder) => ({ sdkFolder })),
    ];
    const times = subjects.map((): number[] => []);
    for (let count = 0; count < GENERATIONS; count++)
      for (const [index, runs] of (await generation(scenario, subjects)).entries()) times[index]?.push(...runs);

    const baselineOf = (folder: string | undefined): number[] =>
      times[subjects.findLastIndex(({ sdkFolder }) => sdkFolder === folder)] as number[];
    const [ours = [], ...theirs] = times.map((runs, index) => ratios(runs, baselineOf(subjects[index]?.sdkFolder)));
    const compared = peers.map(({ label }, index) => ({ label, ratios: theirs[index] as number[] }));
    yield {
      work: scenario.work,
      ours: withSpread(ours),
      beside: [
        `bare ${median(baselineOf(ROOT)).toPrecision(2)} ms`,
        ...compared.map((peer) => `${peer.label} ${withSpread(peer.ratios)}`),
      ].join('; '),
      target: `≤ ${scenario.limit}×${scenario.hasPeers ? ', below every peer' : ''}`,
      isMet: median(ours) <= scenario.limit && compared.every((peer) => median(ours) < median(peer.ratios)),
    };
  }
}

async function generation(scenario: Scenario, subjects: readonly Subject[]): Promise<number[][]> {
  const workers = await Promise.all(
    subjects.map((subject) =>
      startWorker('request', { ...scenario, ...subject }, subject.instrumentation === OURS ? WITH_REGISTER : []),
    ),
  );
  try {
    const times = await interleave(workers, WARM_UP_ROUNDS + ROUNDS, (worker) => worker.ask<number>('batch'));
    const turns = (WARM_UP_ROUNDS + ROUNDS) * scenario.turnsPerBatch;
    for (const [index, worker] of workers.entries())
      checkAttached(subjects[index] as Subject, await worker.ask('proof'), scenario, turns);
    return times.map((runs) => runs.slice(WARM_UP_ROUNDS));
  } finally {
    for (const worker of workers) worker.stop();
  }
}

function checkAttached({ instrumentation }: Subject, emitted: Emitted, scenario: Scenario, turns: number): void {
  const problem = `${instrumentation ?? 'The baseline'} did not run as meant: ${JSON.stringify(emitted)}`;
  const { declined = 0 } = emitted.evaluationsByOutcome;
  const { applied = 0 } = emitted.evaluationsByOutcome;
  const decidesEachTurn = ['agents', 'adk'].includes(scenario.sdk) || scenario.asksForCompaction;
  const announced = scenario.hasCompacted ? turns / scenario.turnsPerBatch : 0;
  const inferred = ['agents', 'adk'].includes(scenario.sdk) ? 0 : 1;
  const compactions = scenario.sdk === 'trimmed' ? turns : announced + inferred;
  if (instrumentation === OURS) ok(declined >= (decidesEachTurn ? turns : 0) && applied === compactions, problem);
  else ok(instrumentation ? (emitted.spansByScope[instrumentation] ?? 0) >= turns : declined === 0, problem);
}
