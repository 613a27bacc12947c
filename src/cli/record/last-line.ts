import { statSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { PACKAGE_NAME } from '../../base/version.js';
import * as semconv from '../../semconv.js';
import { readSignals } from '../otlp/read.js';
import { formatCount, formatNumber } from '../report/format.js';
import { isWritable, recordingsIn, takeNotes } from './run-folder.js';

type Tally = Record<semconv.CompactionOutcome | 'decisions' | 'warnings' | 'misses', number>;
type Notes = ReturnType<typeof takeNotes>;

async function tallyOf(files: readonly string[]): Promise<Tally> {
  const tally: Tally = { decisions: 0, applied: 0, skipped: 0, failed: 0, declined: 0, warnings: 0, misses: 0 };
  const written = files.filter((file) => statSync(file).size > 0);
  if (written.length === 0) return tally;
  await readSignals(written, (signal) => {
    if (signal.kind !== 'point') return;
    const { name, attributes, value = 0 } = signal;
    if (name === semconv.METRIC_GEN_AI_COMPACTION_WARNINGS) tally.warnings += value;
    if (name === semconv.METRIC_GEN_AI_COMPACTION_MISSES) tally.misses += value;
    if (name !== semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS) return;
    tally.decisions += value;
    tally[attributes[semconv.ATTR_GEN_AI_COMPACTION_OUTCOME] as semconv.CompactionOutcome] += value;
  });
  return tally;
}

function whatItSaw({ decisions, applied, skipped, failed, warnings, misses }: Tally): string {
  const outOf = formatCount(decisions, 'decision');
  const parts = [
    applied > 0 ? `${formatCount(applied, 'compaction')} in ${outOf}` : `${outOf} and none compacted`,
    skipped > 0 && `${formatNumber(skipped)} skipped`,
    failed > 0 && `${formatNumber(failed)} failed`,
    warnings > 0 && formatCount(warnings, 'warning'),
    misses > 0 && formatCount(misses, 'miss', 'misses'),
  ];
  return `Recorded ${parts.filter(Boolean).join(', ')}.`;
}

function whyItSawNothing({ process, sdk, problem }: Notes, isIncomplete: boolean): string {
  if (problem || isIncomplete) return 'No compaction was recorded.';
  if (!process) return 'Nothing was recorded: the command started no Node process, or none that kept its environment.';
  if (sdk) return `No compaction was recorded: the app loaded ${sdk.join(', ')}, but consulted no compactor.`;
  return (
    'Nothing was recorded: no supported SDK was loaded. In a bundle, call manuallyInstrument(); ' +
    'in a hand-written loop, traceCompaction().'
  );
}

function reportCommand(folder: string, isDefaultFolder: boolean): string {
  const near = relative('.', folder);
  const path = near.startsWith('..') || isAbsolute(near) ? folder : near;
  const argument = /^[\w./\\:][\w./\\:-]*$/.test(path) ? path : `"${path}"`;
  return `npx ${PACKAGE_NAME} report${isDefaultFolder ? '' : ` ${argument}`}`;
}

/** What a run saw, or why it saw nothing. */
export async function lastLine(folder: string, isDefaultFolder: boolean): Promise<string> {
  const notes = takeNotes(folder);
  const tally = await tallyOf(recordingsIn(folder));
  // A disk that is quite full does not even take the note that says so.
  const isIncomplete = notes.unwritten !== undefined || !isWritable(folder);
  const cause = notes.unwritten?.filter(Boolean).join(', ');
  const sentences = [
    tally.decisions > 0 ? whatItSaw(tally) : whyItSawNothing(notes, isIncomplete),
    isIncomplete && `The recording may be incomplete: writing to ${folder} failed${cause ? ` (${cause})` : ''}.`,
    ...(notes.problem ?? []),
    tally.decisions > 0 && `Next: ${reportCommand(folder, isDefaultFolder)}`,
  ];
  return sentences.filter(Boolean).join(' ');
}
