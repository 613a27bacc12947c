import { ok } from 'node:assert/strict';
import { median, type Row, ratios, withSpread } from '../figures.js';
import { runWorker } from '../processes.js';
import { OURS, PEERS, ROOT } from '../subjects.js';
import type { Result, Scenario, Setting } from '../workers/request.js';
import { serveModel } from '../workloads/model-server.js';

const large = { items: 400, conversations: 50, turns: 1, limit: 1.2 };
const small = { items: 20, conversations: 50, turns: 6, isShortLived: true, limit: 1.4 };
const agent = { conversations: 5, turns: 2, limit: 1.2 };
const pinned = ['Never push to the main branch', 'Marta is allergic to peanuts', 'the budget is 900 euros'];
const SCENARIOS: readonly (Scenario & { work: string; limit: number; hasPeers?: boolean })[] = [
  { work: '400 KB: `openai`', sdk: 'openai', ...large, hasPeers: true },
  { work: '400 KB: `openai`, streamed', sdk: 'openai', ...large, events: 60, hasPeers: true },
  { work: '400 KB: bare `fetch`', sdk: 'fetch', ...large },
  { work: "400 KB: `fetch`, behind a provider's summary", sdk: 'fetch', ...large, hasSummary: true },
  { work: '400 KB: `node:http`', sdk: 'http', ...large },
  { work: '400 KB: undici', sdk: 'undici', ...large },
  { work: '400 KB: a sliding window over `fetch`', sdk: 'fetch', ...large, isWindow: true, limit: 1.5 },
  { work: '400 KB: a sliding window over `openai`', sdk: 'openai', ...large, isWindow: true, limit: 1.5 },
  { work: '400 KB: a sliding window, with three pins', sdk: 'fetch', ...large, isWindow: true, pinned, limit: 1.5 },
  { work: '400 KB: an Agents SDK turn', sdk: 'agents', ...agent },
  { work: '400 KB: an ADK turn', sdk: 'adk', ...agent },
  { work: '20 KB: `openai`', sdk: 'openai', ...small, hasPeers: true },
  { work: '20 KB: bare `fetch`', sdk: 'fetch', ...small },
  { work: '20 KB: a single prompt over `openai`', sdk: 'openai', ...small, isSinglePrompt: true, hasPeers: true },
  { work: '400 KB: a single prompt over `openai`', sdk: 'openai', ...large, isSinglePrompt: true, hasPeers: true },
  {
    work: 'A reply of 5,000 events over `fetch`',
    sdk: 'fetch',
    ...small,
    conversations: 4,
    turns: 2,
    events: 5000,
    limit: 1.3,
  },
  { work: 'A trimmed turn on `ai`, at turn 1,000', sdk: 'trimmed', conversations: 50, turns: 1, limit: 2 },
  { work: 'A request that is not to a model', sdk: 'other', conversations: 1, turns: 1000, limit: 1.02 },
];
/** Of what a peer that reads content adds. */
const MAX_SHARE = 0.25;

export async function* requests(only: string): AsyncIterable<Row> {
  const address = await serveModel();

  for (const { work, limit, hasPeers, ...scenario } of SCENARIOS.filter(({ work }) => work.includes(only))) {
    const ours = await measure({ ...scenario, server: address, instrumentation: OURS, sdkFolder: ROOT });
    const peers = [];
    for (const { name, ...peer } of hasPeers ? PEERS : [])
      peers.push({ ...peer, ...(await measure({ ...scenario, ...peer, server: address, instrumentation: name })) });
    const added = ({ cost }: Measured): number => median(cost) - 1;
    const delay = ['http', 'undici'].includes(scenario.sdk) ? '' : `; ${ours.delay.toFixed(2)} ms before the send`;
    yield {
      work,
      ours: withSpread(ours.cost) + delay,
      beside: [
        `bare ${ours.bare.toPrecision(2)} ms, again ${withSpread(ours.noise)}`,
        ...peers.map(({ label, cost }) => `${label} ${median(cost).toFixed(2)}×`),
      ].join('; '),
      target: `≤ ${limit}×${hasPeers ? ', and a quarter of what a peer adds that reads content' : ''}`,
      isMet:
        median(ours.cost) <= limit &&
        peers.every((peer) => !peer.readsContent || added(ours) <= MAX_SHARE * added(peer)),
    };
  }
}

interface Measured {
  /** The instrumented lane, and the second bare one, against the first. */
  readonly cost: number[];
  readonly noise: number[];
  /** Milliseconds. */
  readonly bare: number;
  readonly delay: number;
}

async function measure(setting: Setting): Promise<Measured> {
  const result = await runWorker<Result>('request', setting);
  checkAttached(setting, result);
  const [bare = [], again = [], watched = []] = result.lanes.map((rounds) => rounds.map(({ all }) => all));
  const [from = 0, , to = 0] = result.lanes.map((rounds) => median(rounds.map(({ beforeSend }) => beforeSend)));
  return { cost: ratios(watched, bare), noise: ratios(again, bare), bare: median(bare), delay: to - from };
}

/** It must have seen the turns of its own lane, and no others. */
function checkAttached({ instrumentation, sdk, isWindow, conversations }: Setting, { emitted, turns }: Result): void {
  const { declined = 0, applied = 0 } = emitted.evaluationsByOutcome;
  const [seen, expected] =
    instrumentation !== OURS
      ? [emitted.spansByScope[instrumentation], turns]
      : sdk === 'agents' || sdk === 'adk'
        ? [declined, turns]
        : [applied, sdk === 'trimmed' ? turns : sdk === 'other' ? 0 : isWindow ? turns - conversations : 2];
  ok(seen === expected, `${instrumentation} saw ${seen} of ${expected}: ${JSON.stringify(emitted)}`);
}
