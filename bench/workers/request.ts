// One instrumentation, or none, in a process of its own: hooks, once on, slow everything in the process.
import { createRequire } from 'node:module';
import { trace } from '@opentelemetry/api';
import { registerInstrumentations } from '@opentelemetry/instrumentation';
import { cpuTime } from '../figures.js';
import { OURS, PEERS_FOLDER } from '../subjects.js';
import { conversationOf } from '../workloads/conversation.js';
import { geminiModel, otherService, responsesModel } from '../workloads/models.js';
import { registerProviders } from '../workloads/providers.js';
import {
  adkTurns,
  agentsTurns,
  type ClientOptions,
  fetchTurns,
  HISTORY,
  type Open,
  openaiTurns,
  otherTurns,
  type Turn,
  trimmedTurns,
} from '../workloads/turns.js';

export interface Scenario extends ClientOptions {
  readonly sdk: 'openai' | 'fetch' | 'other' | 'trimmed' | 'agents' | 'adk';
  readonly isNamed?: boolean;
  /** From then on, every reply is watched for misses. */
  readonly hasCompacted?: boolean;
  readonly hasNoSpan?: boolean;
  readonly turnsPerBatch: number;
}

export interface Subject {
  readonly instrumentation?: string;
  readonly sdkFolder: string;
}

const setting: Scenario & Subject = JSON.parse(process.argv[2] as string);
const emitted = registerProviders();
const ours = setting.instrumentation === OURS ? (await import('otel-compaction/register')).compaction : undefined;
const globalModels: Partial<Record<Scenario['sdk'], () => typeof fetch>> = {
  fetch: () => responsesModel(false),
  other: otherService,
  adk: geminiModel,
};
globalThis.fetch = globalModels[setting.sdk]?.() ?? globalThis.fetch;
// It watches the `fetch` that is there when it is enabled.
ours?.enable();
if (setting.instrumentation && !ours) {
  const { OpenAIInstrumentation } = createRequire(PEERS_FOLDER)(setting.instrumentation);
  registerInstrumentations({ instrumentations: [new OpenAIInstrumentation()] });
}

const opens = {
  openai: () => openaiTurns(setting.sdkFolder, setting),
  fetch: fetchTurns,
  other: otherTurns,
  trimmed: trimmedTurns,
  agents: agentsTurns,
  adk: adkTurns,
};
const open: Open = await opens[setting.sdk]();
const tracer = trace.getTracer('app');
let conversations = 0;

/** As a server does, the app handles each turn in a span of its own. */
const inSpan = (turn: Turn): Promise<void> =>
  tracer.startActiveSpan('turn', (span) => turn().finally(() => span.end()));

/** Milliseconds of CPU for a turn. */
async function batch(): Promise<number> {
  const id = `conversation-${conversations++}`;
  const bare = await open(id);
  if (setting.hasCompacted)
    ours?.traceCompaction({ conversationId: id, items: [...conversationOf(8), ...HISTORY] }, () => HISTORY);
  const turn = setting.isNamed && ours ? () => ours.withConversation(id, bare) : bare;
  const start = cpuTime();
  for (let count = 0; count < setting.turnsPerBatch; count++) await (setting.hasNoSpan ? turn() : inSpan(turn));
  return (cpuTime() - start) / setting.turnsPerBatch;
}

/** A request that forgets nothing leaves no trace of ours, so the last one forgets. */
async function proof(): Promise<object> {
  if (ours && ['openai', 'fetch', 'other'].includes(setting.sdk)) {
    globalThis.fetch = responsesModel(false);
    ours.enable();
    const open =
      setting.sdk === 'openai' ? openaiTurns(setting.sdkFolder, { isStreamed: setting.isStreamed }) : fetchTurns();
    const turn = await open('proof');
    await turn();
    await turn(2);
  }
  return emitted();
}

process.on('message', async (question) => process.send?.(await (question === 'batch' ? batch() : proof())));
process.send?.('ready');
