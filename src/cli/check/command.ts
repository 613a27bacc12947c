import { isS3Url } from '../../node/archive/options.js';
import { DEFAULT_FOLDER, parseCommand, UserError } from '../command.js';
import { readSignals } from '../otlp/read.js';
import { repeatFinder } from '../otlp/repeats.js';
import type { Signal } from '../otlp/signals.js';
import { formatCount } from '../report/format.js';
import { Findings } from './findings.js';
import { COMPACTIONS, judge, PARTLY_CHECKED, type Subject } from './judge.js';

const HELP = `Usage: otel-compaction check [files or folders] [options]

Validates OTLP JSON against the compaction convention: required attributes, types,
enums, undefined names, and numbers that cannot be right.

With no files it checks the last recording. - is standard input.

  --dir FOLDER  Where the recordings are, in place of ${DEFAULT_FOLDER}

Exit codes: 0 it conforms, 1 a violation or no compaction span in it, 2 unreadable
or damaged input.`;

const OPTIONS = { dir: { type: 'string', default: DEFAULT_FOLDER } } as const;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, options: OPTIONS, allowPositionals: true }, HELP);
  const { dir } = values;
  if (isS3Url(dir)) throw new UserError(`${dir} can hold only an archive, and check reads telemetry`);

  const findings = new Findings();
  const checked = new Map<Subject, number>();
  const isRepeat = repeatFinder();
  const check = (signal: Signal): void => {
    const [subject, violations = []] = judge(signal) ?? [];
    if (!subject) return;
    checked.set(subject, (checked.get(subject) ?? 0) + Number(!isRepeat(signal)));
    for (const violation of violations) findings.add(violation, signal);
  };
  const { files, spans, skippedLines, isIncomplete } = await readSignals(positionals, check, dir);

  for (const line of findings.lines()) console.log(line);
  const skipped = skippedLines > 0 ? `; ${formatCount(skippedLines, 'line')} could not be read` : '';
  console.log(`Read ${formatCount(spans, 'span')} in ${formatCount(files.length, 'file')}${skipped}.`);
  for (const [subject, count] of checked) {
    const extent = PARTLY_CHECKED.includes(subject) ? ', only for types, undefined names and impossible numbers' : '';
    console.log(`Checked ${formatCount(count, subject, `${subject.replace(' or ', 's or ')}s`)}${extent}.`);
  }
  const conclude = (code: number, verdict: string): number => {
    console.log(verdict);
    return code;
  };
  if (findings.count > 0) return conclude(1, `Failed: ${formatCount(findings.count, 'violation')}.`);
  if (isIncomplete) return conclude(2, 'Not passed: part of the input could not be read.');
  if (COMPACTIONS.some((subject) => checked.has(subject))) return conclude(0, 'Passed.');
  return conclude(1, 'Failed: there is no compaction span in it to check.');
}
