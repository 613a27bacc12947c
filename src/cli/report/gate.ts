import { UserError } from '../command.js';
import { say } from '../terminal.js';
import { canWarn, formatCount } from './format.js';
import type { Report } from './model.js';
import { sum } from './values.js';

const GATES = ['warning', 'miss', 'failure', 'overflow', 'thrashing', 'cache_busted'];

export function parseGates(values: readonly string[]): string[] {
  const gates = values.flatMap((value) => value.split(','));
  const unknown = gates.find((gate) => !GATES.includes(gate));
  if (unknown !== undefined) throw new UserError(`--fail-on takes ${GATES.join(', ')}, not "${unknown}"`);
  return gates;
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
  const hasSpans = report.conversations.some(({ compactions }) => compactions.length > 0);
  if (canWarn(report) || (hasSpans && gates.every((gate) => gate === 'failure'))) return 0;
  throw new UserError(
    `--fail-on ${gates.join(',')} cannot pass: the input has no compaction telemetry that could show one`,
  );
}
