import { diag } from '@opentelemetry/api';
import { vi } from 'vitest';
import { CompactionInstrumentation, type CompactionRecord } from '../../src/node/index.js';
import type { Script } from './script.js';
import { ARCHIVE_TIMEOUT_MS, type Running, World } from './world.js';

/** Sets an app up on an SDK, and gives the function that takes one turn. Without us, `compaction` is disabled. */
export type Driver = (
  world: World,
  instrument: <Sdk extends object>(sdk: Sdk) => Sdk,
  compaction: CompactionInstrumentation,
) => (turn: Running) => Promise<unknown>;

const ARCHIVE_WRITES = {
  working: async () => 'ref',
  failing: () => Promise.reject(new Error('the archive is full')),
  silent: () => new Promise(() => {}),
};

const storeIsDown = () => Promise.reject(new Error('the store is down'));

async function run(driver: Driver, script: Script, enabled: boolean) {
  const world = new World(script);
  const records: CompactionRecord[] = [];
  const ownFaults: unknown[] = [];
  const write = ARCHIVE_WRITES[script.archive];
  const compaction = new CompactionInstrumentation({
    enabled,
    inferGeminiLive: true,
    captureContent: 'SPAN_AND_EVENT',
    archiveTimeoutMs: ARCHIVE_TIMEOUT_MS,
    pinned: ['fare 1'],
    archive: write && { write, read: async () => undefined, search: async () => [] },
    state: script.seed % 5 === 4 ? { find: storeIsDown, read: storeIsDown, write: storeIsDown } : undefined,
    onCompaction: (record) => void records.push(record),
  });

  const listeners = process.listeners('unhandledRejection');
  process.removeAllListeners('unhandledRejection').on('unhandledRejection', (error) => world.see('unhandled', error));
  const quiet = () => {};
  const error = (_, fault) => void (/the archive/.test(fault?.message) || ownFaults.push(fault));
  diag.setLogger({ error, warn: quiet, info: quiet, debug: quiet, verbose: quiet }, { suppressOverrideMessage: true });
  const printing = { warn: console.warn, error: console.error };
  for (const level of Object.keys(printing)) console[level] = (first) => world.see(`console.${level}`, first);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'], now: 0 });
  try {
    await world.play(driver(world, (sdk) => (enabled ? compaction.manuallyInstrument(sdk) : sdk), compaction));
    void compaction.flush();
    await new Promise(setImmediate);
    // Its spans end when it is given up.
    if (script.archive === 'silent') await vi.advanceTimersByTimeAsync(11_000);
  } finally {
    compaction.disable();
    diag.disable();
    vi.useRealTimers().unstubAllGlobals();
    Object.assign(console, printing);
    process.removeAllListeners('unhandledRejection');
    for (const listener of listeners) process.on('unhandledRejection', listener);
  }
  return { log: world.log, faults: world.faults, records, ownFaults };
}

/** Runs a script without us and with us. `difference` is the first place where the host could tell. */
export async function compare(driver: Driver, script: Script) {
  const bare = await run(driver, script, false);
  const watched = await run(driver, script, true);
  const at = [...bare.log, undefined].findIndex((line, index) => line !== watched.log[index]);
  const around = (log: string[]) => log.slice(Math.max(0, at - 2), at + 2);
  return { ...watched, difference: at < 0 ? undefined : { without: around(bare.log), with: around(watched.log) } };
}
