import { PACKAGE_NAME } from '../../base/version.js';
import { EVENT_MODEL_CALL, EVENT_SUMMARIZER_CALL } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { nextStep } from '../command.js';
import { readSignals } from '../otlp/read.js';
import { isCompactionSpan } from '../otlp/relevance.js';
import type { Signal } from '../otlp/signals.js';
import { describePins } from '../pins.js';
import { describeItemless, formatCount, formatNumber, join, SEE_LIMITS, spaced } from '../report/format.js';
import { Processes } from '../report/processes.js';
import { isWritable, recordingsIn, takeNotes } from './run-folder.js';

class Tally {
  calls = 0;
  decisions = 0;
  inferred = 0;
  applied = 0;
  skipped = 0;
  failed = 0;
  declined = 0;
  warnings = 0;
  misses = 0;
  overflows = 0;
  /** The framework of each compaction whose items are unknown. */
  readonly itemless: unknown[] = [];
}

type Notes = ReturnType<typeof takeNotes>;

/** The command that made a recording. */
export type Way = 'record' | 'record --proxy' | 'proxy';

const CALLS: readonly string[] = [EVENT_MODEL_CALL, EVENT_SUMMARIZER_CALL];

/** Whether it is an applied compaction that does not say what it removed, and so could not have shown most faults. */
const isItemless = (signal: Signal): boolean =>
  signal.kind === 'span' &&
  isCompactionSpan(signal) &&
  signal.attributes[semconv.ATTR_GEN_AI_COMPACTION_OUTCOME] === 'applied' &&
  !(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED in signal.attributes);

async function tallyOf(files: readonly string[], processes: Processes): Promise<Tally> {
  const tally = new Tally();
  if (files.length === 0) return tally;
  await readSignals(files, (signal) => {
    processes.add(signal);
    if (signal.kind === 'event' && CALLS.includes(signal.name)) tally.calls++;
    if (isItemless(signal)) tally.itemless.push(signal.attributes[semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK]);
    if (signal.kind !== 'point') return;
    const { name, attributes, value = 0 } = signal;
    if (name === semconv.METRIC_GEN_AI_COMPACTION_WARNINGS) tally.warnings += value;
    if (name === semconv.METRIC_GEN_AI_COMPACTION_MISSES) tally.misses += value;
    if (name === semconv.METRIC_GEN_AI_COMPACTION_OVERFLOWS) tally.overflows += value;
    if (name !== semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS) return;
    tally[attributes[semconv.ATTR_GEN_AI_COMPACTION_INFERRED] === true ? 'inferred' : 'decisions'] += value;
    tally[attributes[semconv.ATTR_GEN_AI_COMPACTION_OUTCOME] as semconv.CompactionOutcome] += value;
  });
  return tally;
}

/** `3 compactions in 40 checks`, `5 compactions (2 inferred)`. */
function compactionsOf({ decisions, inferred, applied }: Tally): string | false {
  const compactions = formatCount(applied, 'compaction');
  if (inferred > 0) return `${compactions} (${inferred < applied ? `${formatNumber(inferred)} ` : ''}inferred)`;
  const outOf = formatCount(decisions, 'check');
  return decisions > 0 && (applied > 0 ? `${compactions} in ${outOf}` : `${outOf} and none compacted`);
}

function whatItSaw(tally: Tally, notes: Notes, isIncomplete: boolean, hasGap: boolean): string {
  const { problem, uninferred, hidden, remote } = notes;
  const { calls, applied, skipped, failed, warnings, misses, overflows } = tally;
  const parts = [
    calls > 0 && formatCount(calls, 'model call'),
    compactionsOf(tally),
    skipped > 0 && `${formatNumber(skipped)} skipped`,
    failed > 0 && `${formatNumber(failed)} failed`,
    warnings > 0 && formatCount(warnings, 'warning'),
    misses > 0 && formatCount(misses, 'miss', 'misses'),
    overflows > 0 && `${formatCount(overflows, 'request')} refused as too long`,
  ];
  const seen = `Recorded ${join(parts)}.`;
  if (hasGap)
    return `${seen} Without the state option, what is forgotten between one process and the next is not seen.`;
  // A compaction that failed may have lost something too.
  if (calls === 0 || applied + failed > 0 || problem || isIncomplete) return seen;
  if (uninferred) return `${seen} With infer set to false, forgetting that no SDK announces is not seen.`;
  if (hidden) return `${seen} The server holds the history of some calls, and what it drops from that cannot be seen.`;
  if (remote)
    return `${seen} The Claude Agent SDK sends its requests from another process, so only what it announces is seen. record --proxy sees the rest.`;
  return `${seen} No call was seen to forget anything. ${SEE_LIMITS}`;
}

const IMPORT = `If the program keeps its sessions on disk, try: npx ${PACKAGE_NAME} import`;

function whyItSawNothing({ process, problem, failure }: Notes, isIncomplete: boolean, way: Way): string {
  if (problem || isIncomplete) return 'No model call or compaction was recorded.';
  if (failure)
    return `Nothing was recorded: requests reached the proxy, but ${failure.join(', and ')}. Check the upstream's address, and that /v1 is in it or in the agent's base URL, not in both.`;
  const cause =
    process || way !== 'record'
      ? 'no answered model call was seen'
      : 'the command started no Node process, or none that kept its environment';
  const remedies: Record<Way, string> = {
    record: `Run it again with record --proxy, which sees programs in any language. ${IMPORT}`,
    'record --proxy': `If the program has its base URL in a setting, put npx ${PACKAGE_NAME} proxy there. For LlamaIndex, set OPENAI_API_BASE to the API's address. ${IMPORT}`,
    proxy: `Check that the proxy's address is the agent's base URL. ${IMPORT}`,
  };
  return `Nothing was recorded: ${cause}. ${remedies[way]}`;
}

/** What a run saw, or why it saw nothing. */
export async function lastLine(folder: string, dir: string, way: Way): Promise<string> {
  const notes = takeNotes(folder);
  const processes = new Processes();
  const tally = await tallyOf(recordingsIn(folder), processes);
  // A disk that is quite full does not even take the note that says so.
  const isIncomplete = notes.unwritten !== undefined || !isWritable(folder);
  const cause = notes.unwritten?.filter(Boolean).join(', ');
  const hasReport = tally.decisions + tally.inferred + tally.overflows > 0;
  return spaced(
    hasReport || tally.calls > 0
      ? whatItSaw(tally, notes, isIncomplete, processes.gapInCalls !== undefined)
      : whyItSawNothing(notes, isIncomplete, way),
    isIncomplete && `The recording may be incomplete: writing to ${folder} failed${cause ? ` (${cause})` : ''}.`,
    describeItemless(tally.itemless),
    ...(notes.problem ?? []),
    ...describePins({
      lost: notes.lost ?? [],
      unmatched: (notes.pinned ?? []).filter((pin) => !notes.matched?.includes(pin)),
    }),
    hasReport && nextStep(dir),
  );
}
