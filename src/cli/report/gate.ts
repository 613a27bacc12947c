import { sum } from '../../base/lists.js';
import { UserError } from '../command.js';
import { say } from '../terminal.js';
import {
  canWarn,
  describeGap,
  describeNoFindings,
  describeUnchecked,
  formatCount,
  isUnchecked,
  lacksTranscripts,
} from './format.js';
import type { Report } from './model.js';

const GATES = ['warning', 'miss', 'failure', 'overflow', 'summary_unrelated', 'thrashing', 'cache_busted'];

export function parseGates(values: readonly string[]): string[] {
  const gates = values.flatMap((value) => value.split(','));
  const unknown = gates.find((gate) => !GATES.includes(gate));
  if (unknown !== undefined) throw new UserError(`--fail-on takes ${GATES.join(', ')}, not "${unknown}"`);
  return gates;
}

/** A failure or an overflow shows in its own process, and so do most warnings. The others take earlier turns to see. */
function mayBeUnseen(gate: string, report: Report): boolean {
  const { gap } = report.overall;
  if ((gate === 'warning' || gate === 'miss') && lacksTranscripts(report)) return true;
  if (gate === 'warning') return gap === 'split' || isUnchecked(report);
  return gap !== undefined && gate !== 'failure' && gate !== 'overflow';
}

/** The exit code. Input that could not have shown the finding is no pass. */
export function judge(report: Report, gates: readonly string[]): number {
  if (gates.length === 0) return 0;
  const kinds = gates.includes('warning') ? [...gates, 'failure', 'overflow'] : gates;
  const count = sum(report.findings.map(({ kind, count }) => (kinds.includes(kind) ? count : 0)));
  if (count > 0) {
    say(`--fail-on ${gates.join(',')} failed: ${formatCount(count, 'finding')}`);
    return 1;
  }
  if (report.input.isIncomplete)
    throw new UserError(`--fail-on ${gates.join(',')} cannot pass: part of the input could not be read`);
  if (gates.includes('summary_unrelated') && report.overall.uncheckedUserMessages)
    throw new UserError('--fail-on summary_unrelated cannot pass: it needs the archive of every compaction');
  const unseen = gates.find((gate) => mayBeUnseen(gate, report));
  if (unseen !== undefined)
    throw new UserError(
      `--fail-on ${unseen} cannot pass. ${describeGap(report) || describeUnchecked(report) || describeNoFindings(report)}`,
    );
  const hasSpans = report.conversations.some(({ compactions }) => compactions.length > 0);
  if (canWarn(report) || (hasSpans && gates.every((gate) => gate === 'failure'))) return 0;
  throw new UserError(
    `--fail-on ${gates.join(',')} cannot pass: the input has no compaction telemetry that could show one`,
  );
}
