// Has real processes serve the turns of some scenarios.
import { type ChildProcess, fork } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { inject } from 'vitest';
import type { Store } from '../clients.js';
import type { Message, Turn } from './apps.js';
import { startModels, type Urls } from './model.js';
import type { Exported } from './numbers.js';
import { SCENARIOS, type Scenario, TURNS, turnOf } from './scenarios.js';

/** What a process is started with. */
export interface Setting {
  urls: Urls;
  /** The store that the processes share, if any. */
  store?: Store;
  /** Its timers take this many times as long. */
  slowdown?: number;
}

export interface Served extends Exported {
  history: Message[];
  /** Our process warnings. */
  said: string[];
  /** Its spans and events as lines of OTLP JSON, for `report`. */
  otlp: string;
}

/** Which process serves a turn. */
export type Layout = (turn: number) => number;

export const ONE_PROCESS: Layout = () => 0;
export const THREE_REPLICAS: Layout = (turn) => turn % 3;
export const PROCESS_PER_TURN: Layout = (turn) => turn;

let script: string | undefined;

/** A bundle starts much faster than the sources do. */
function bundle(): string {
  const outfile = join(mkdtempSync(join(inject('sharedFolder'), 'replica-')), 'replica.mjs');
  buildSync({
    entryPoints: [fileURLToPath(new URL('replica.ts', import.meta.url))],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    logLevel: 'error',
  });
  return outfile;
}

export function startReplica(setting: Setting) {
  script ??= bundle();
  const child: ChildProcess = fork(script, [JSON.stringify(setting)], { execArgv: ['--no-warnings'] });
  const exited = once(child, 'exit');
  const died = () => exited.then(([code]) => Promise.reject(new Error(`The replica exited with ${code}`)));
  return {
    /** `answered` is called when the user has the answer, which is before the store has the turn. */
    async serve(turn: Turn, answered?: (history: Message[]) => void): Promise<Served> {
      const messages = on(child, 'message');
      const next = async () => (await Promise.race([messages.next(), died()])).value[0];
      child.send(turn);
      const { history } = await next();
      answered?.(history);
      return next().finally(() => messages.return());
    },
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

/** By the name of each scenario, its turns. They share the processes: each serves one turn of them all. */
export async function run(
  layout: Layout,
  { scenarios = SCENARIOS, store }: { scenarios?: Scenario[]; store?: Setting['store'] } = {},
): Promise<Record<string, Served[]>> {
  const models = await startModels();
  const processes = Array.from({ length: TURNS }, (_, turn) => layout(turn));
  const replicas = new Map<number, ReturnType<typeof startReplica>>();
  const turns = Object.fromEntries(scenarios.map(({ name }) => [name, [] as Served[]]));
  try {
    for (const [index, own] of processes.entries()) {
      // The next one starts while this one serves.
      for (const each of processes.slice(index, index + 2))
        if (!replicas.has(each)) replicas.set(each, startReplica({ urls: models.urls, store }));
      for (const scenario of scenarios) {
        const served = turns[scenario.name];
        served.push(await replicas.get(own).serve(turnOf(scenario, index, served.at(-1)?.history ?? [])));
      }
      if (!processes.includes(own, index + 1)) await replicas.get(own).kill();
    }
    return turns;
  } finally {
    await Promise.all([...replicas.values()].map((replica) => replica.kill()));
    await models.close();
  }
}
