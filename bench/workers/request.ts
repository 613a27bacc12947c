// Three lanes take turns, request by request, in one process: two bare ones and one that is instrumented. Each has its own
// copy of the SDK and its own global `fetch`, so that the instrumentation of one does not reach the others.
import { createRequire } from 'node:module';
import { trace } from '@opentelemetry/api';
import { registerInstrumentations } from '@opentelemetry/instrumentation';
import type { CompactionInstrumentation } from 'otel-compaction';
import { cpuTime, interleave } from '../figures.js';
import { OURS, PEERS_FOLDER } from '../subjects.js';
import * as clients from '../workloads/client-turns.js';
import { geminiModel, lastSend, otherService, responsesModel } from '../workloads/models.js';
import { type Emitted, registerProviders } from '../workloads/providers.js';
import { adkTurns, agentsTurns, trimmedTurns } from '../workloads/turns.js';

export interface Scenario {
  readonly sdk: 'openai' | 'fetch' | 'http' | 'undici' | 'other' | 'trimmed' | 'agents' | 'adk';
  /** In each history, at about 1 KB each. */
  readonly items?: number;
  /** Of a streamed reply. */
  readonly events?: number;
  readonly isWindow?: boolean;
  readonly hasSummary?: boolean;
  readonly isSinglePrompt?: boolean;
  readonly pinned?: readonly string[];
  readonly conversations: number;
  /** Of each conversation, in each round. */
  readonly turns: number;
  /** Each round has new conversations, since these would outgrow their size. */
  readonly isShortLived?: boolean;
}

export interface Setting extends Scenario {
  readonly instrumentation: string;
  readonly sdkFolder: string;
  /** The address of a model, for the transports that take no stand-in. */
  readonly server: string;
}

/** Milliseconds of CPU for a turn, and of those before its request was sent. */
export interface Cost {
  all: number;
  beforeSend: number;
}

export interface Result {
  /** Each lane's rounds. The last lane is the instrumented one. */
  readonly lanes: Cost[][];
  readonly emitted: Emitted;
  /** How many that lane took. */
  readonly turns: number;
}

const [WARM_UP_ROUNDS, ROUNDS] = [6, 15];
/** A history's first requests are dearer than the rest, and the accounting rows have that case. */
const OPENING_TURNS = 2;

const setting: Setting = JSON.parse(process.argv[2] as string);
const { sdk, items = 0, events, isWindow, conversations, turns, isShortLived, pinned } = setting;
const emitted = registerProviders();
const tracer = trace.getTracer('app');
const load = createRequire(setting.sdkFolder);
let ours: CompactionInstrumentation | undefined;

async function instrument(): Promise<void> {
  if (setting.instrumentation === OURS)
    ours = new (await import('otel-compaction')).CompactionInstrumentation({ pinned });
  else {
    const { OpenAIInstrumentation } = createRequire(PEERS_FOLDER)(setting.instrumentation);
    registerInstrumentations({ instrumentations: [new OpenAIInstrumentation()] });
  }
}

async function openerOf(isWatched: boolean, slides = isWindow): Promise<clients.Open> {
  // These transports are watched for the whole process, but only on a model's path.
  const url = `${setting.server}/v1/${isWatched ? 'responses' : 'unwatched'}`;
  const list = (send: clients.Send): clients.Open =>
    setting.isSinglePrompt && !slides
      ? clients.singlePrompts(send, items)
      : clients.listTurns(setting.hasSummary ? clients.behindSummary(send) : send, items, slides);
  const ai = sdk === 'trimmed' ? await import('ai') : (undefined as never);
  return {
    openai: () => list(clients.withOpenAI(load, !!events)),
    fetch: () => list(clients.withFetch(!!events)),
    http: () => list(clients.withHttp(url)),
    undici: () => list(clients.withUndici(load, url)),
    other: () => clients.otherTurns,
    trimmed: () => trimmedTurns(ours?.manuallyInstrument(ai) ?? ai),
    agents: () => agentsTurns(load),
    adk: () => adkTurns(load),
  }[sdk]();
}

class Lane {
  readonly #fetch = globalThis.fetch;
  readonly #open: clients.Open;
  #conversations: clients.PrepareTurn[] = [];
  turns = 0;

  constructor(open: clients.Open) {
    this.#open = open;
  }

  static async start(isWatched: boolean): Promise<Lane> {
    for (const path of Object.keys(load.cache))
      if (/node_modules.(?:openai|@openai|@google)\b/.test(path)) delete load.cache[path];
    globalThis.fetch = sdk === 'adk' ? geminiModel() : sdk === 'other' ? otherService() : responsesModel(events);
    if (isWatched) await instrument();
    return new Lane(await openerOf(isWatched));
  }

  async openAll(): Promise<void> {
    this.#conversations = await Promise.all(
      Array.from({ length: conversations }, () => this.#open(crypto.randomUUID())),
    );
    for (let count = 0; count < OPENING_TURNS * conversations; count++) await this.takeTurn();
  }

  /** As a server does, the app handles each turn in a span of its own. */
  async takeTurn(): Promise<Cost> {
    const turn = (this.#conversations[this.turns++ % conversations] as clients.PrepareTurn)();
    globalThis.fetch = this.#fetch;
    const start = cpuTime();
    await tracer.startActiveSpan('turn', (span) => turn().finally(() => span.end()));
    // What was put off until after the reply counts too.
    await new Promise(setImmediate);
    return { all: cpuTime() - start, beforeSend: lastSend.at - start };
  }
}

function meanOf(costs: readonly Cost[]): Cost {
  const mean = (key: keyof Cost): number => costs.reduce((sum, cost) => sum + cost[key], 0) / costs.length;
  return { all: mean('all'), beforeSend: mean('beforeSend') };
}

const lanes = [await Lane.start(false), await Lane.start(false), await Lane.start(true)] as const;
const rounds: Cost[][] = [];
for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
  if (round === 0 || isShortLived) for (const lane of lanes) await lane.openAll();
  rounds.push((await interleave(lanes, conversations * turns, (lane) => lane.takeTurn())).map(meanOf));
}
const taken = lanes[2].turns;
// A request that forgets nothing leaves no trace of ours, so one more conversation forgets.
if (ours && items > 0 && !isWindow) {
  await lanes[2].takeTurn();
  const prepare = await (await openerOf(true, true))('proof');
  for (let count = 0; count < 3; count++) await prepare()();
}
await ours?.flush();
const measured = lanes.map((_, lane) => rounds.slice(WARM_UP_ROUNDS).map((costs) => costs[lane] as Cost));
console.log(JSON.stringify({ lanes: measured, emitted: await emitted(), turns: taken } satisfies Result));
