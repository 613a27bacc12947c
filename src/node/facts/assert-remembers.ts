import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from '../../base/once.js';
import { plain, quoted } from '../../base/terminal-text.js';
import { storingEverything } from '../../sinks/archive/stores-everything.js';
import { CompactionInstrumentation } from '../instrumentation.js';
import { loadedSdks } from './loaded-sdks.js';
import { archiveInto } from './memory-archive.js';
import type { PastCompaction } from './past-compaction.js';
import { type Fact, traceFact } from './trace.js';
import { whatToChange, whoSaid, whyLost, whyUnknown } from './wording.js';

type Compactions = Map<string, PastCompaction>;

/** The assertions whose work this is. Tests may run at the same time. */
const running = new AsyncLocalStorage<readonly Compactions[]>();

/** Those that are imported later pass the module hook. */
const earlierSdks = once(loadedSdks);

function summaryOf(summary: string | undefined): string[] {
  if (summary === undefined) return [];
  return summary.trim() === '' ? ['The summary was empty.'] : ['The summary was:', ...quoted(summary, '')];
}

function faultIn(fact: Fact, compactions: readonly PastCompaction[]): string[] | undefined {
  const name = typeof fact === 'string' ? `"${fact}"` : String(fact);
  if (compactions.length === 0) {
    return [
      `Nothing was compacted, or what was removed could not be seen, so nothing shows that ${name} is remembered.`,
      'Make the conversation long enough to compact, and import otel-compaction/testing before the app.',
    ];
  }
  const traces = traceFact(fact, compactions);
  if (traces.length === 0)
    return [`${name} was never in a context that was compacted.`, ...summaryOf(compactions.at(-1)?.summary)];
  for (const fate of ['lost', 'unknown']) {
    for (const trace of traces) {
      const step = trace.steps.find((each) => each.fate === fate);
      if (!step) continue;
      const verdict =
        fate === 'lost'
          ? [`${name} was lost in compaction ${step.compactionId}.`, whyLost(step), whatToChange(step)]
          : [`${name} may have been lost in compaction ${step.compactionId}.`, whyUnknown(step)];
      return [...verdict, whoSaid(trace), ...summaryOf(step.summary)];
    }
  }
  return undefined;
}

/**
 * Runs `work`, and rejects if a compaction in it lost the fact, if no context that was compacted held the fact, or if
 * nothing was compacted. A string may be reworded; a `RegExp` must match. Resolves with the result of `work`.
 */
export async function assertRemembers<Result>(fact: string | RegExp, work: () => Result): Promise<Awaited<Result>> {
  const isFact =
    typeof fact === 'string' ? fact.trim() !== '' : Object.prototype.toString.call(fact) === '[object RegExp]';
  if (!isFact || typeof work !== 'function')
    throw new TypeError('assertRemembers needs a text or a RegExp, and a function that runs the conversation');

  const compactions: Compactions = new Map();
  const archive = archiveInto((compaction) => {
    // Work in no assertion's context may be this one's, as in a server that was started before the test.
    if (running.getStore()?.includes(compactions) !== false) compactions.set(compaction.compactionId, compaction);
  });
  const instrumentation = new CompactionInstrumentation({ archive: storingEverything(archive) });
  let result: Awaited<Result>;
  try {
    for (const sdk of await earlierSdks()) instrumentation.manuallyInstrument(sdk);
    result = await running.run([...(running.getStore() ?? []), compactions], work);
    await instrumentation.flush();
  } finally {
    instrumentation.disable();
  }
  const applied = [...compactions.values()].filter(({ unapplied }) => !unapplied);
  const fault = faultIn(fact, applied);
  if (fault) throw new Error(fault.map(plain).join('\n'));
  return result;
}
