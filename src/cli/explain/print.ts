import { plain, quoted } from '../../base/terminal-text.js';
import type { Step, Trace } from '../../node/facts/trace.js';
import { placeOf, whatToChange, whoSaid, whyLost, whyUnknown } from '../../node/facts/wording.js';
import { type Agent, howToKeep } from '../agents.js';
import { formatCount } from '../report/format.js';
import { timeOf } from '../show/words.js';

const INDENT = ' '.repeat(4);

const MAX_SUMMARY_LINES = 12;

function summaryLines(summary: string): string[] {
  const lines = quoted(summary, INDENT);
  const more = lines.length - MAX_SUMMARY_LINES;
  if (more <= 1) return lines;
  return [...lines.slice(0, MAX_SUMMARY_LINES), `${INDENT}… and ${more} more lines, which show prints.`];
}

const nameOf = ({ compactionId, archivedAt }: Step): string =>
  [`compaction ${compactionId}`, timeOf(archivedAt)].filter(Boolean).join(', ');

/** A sliding window keeps a fact through one compaction for each request. */
function runsOf(steps: readonly Step[]): [Step, ...Step[]][] {
  const runs: [Step, ...Step[]][] = [];
  for (const step of steps) {
    const run = runs.at(-1);
    if (run?.[0].fate === 'kept' && step.fate === 'kept' && run[0].passage === step.passage) run.push(step);
    else runs.push([step]);
  }
  return runs;
}

function detailOf(step: Step): string {
  const { fate, heldIn = 'other', passage, isReworded } = step;
  if (fate === 'kept') return `Still in ${placeOf(heldIn)}: "${passage}"`;
  if (fate === 'summarized')
    return `The summary ${isReworded ? 'rewords' : 'contains'} the text you searched for: "${passage}"`;
  return fate === 'lost' ? whyLost(step) : whyUnknown(step);
}

export function* traceLines(fact: string, trace: Trace, agent: Agent | undefined): Iterable<string> {
  const { steps } = trace;
  yield plain(`  ${whoSaid(trace)}`);
  for (const [step, ...more] of runsOf(steps)) {
    if (step.cameBack) yield '  It came back into the context.';
    const others = more.length > 0 ? `, and by ${formatCount(more.length, 'compaction')} after it` : '';
    yield plain(`  ${step.fate}${step.fate === 'unknown' ? ' after' : ' by'} ${nameOf(step)}${others}`);
    yield plain(INDENT + detailOf(step));
    if (step.summary !== undefined) yield* [`${INDENT}The summary:`, ...summaryLines(step.summary)];
  }

  const loss = steps.find(({ fate }) => fate === 'lost');
  if (!loss) return;
  if (steps.at(-1)?.fate === 'lost') yield "  It had not come back by the archive's last compaction.";
  yield `  What to change: ${agent ? howToKeep('it', agent) : whatToChange(loss)}`;
  const pin = JSON.stringify(fact);
  yield plain(
    `  To be warned next time, add --pin ${pin} to record, proxy or import${agent ? '' : `, or set the option pinned: [${pin}]`}.`,
  );
  yield plain(`  To read all that was removed: otel-compaction show --all ${loss.compactionId}`);
}
