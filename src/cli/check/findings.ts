import { plain } from '../../base/terminal-text.js';
import { excerpt } from '../../node/facts/excerpt.js';
import type { Signal } from '../otlp/signals.js';
import { formatNumber } from '../report/format.js';
import type { Violation } from './rules/violation.js';

const MAX_GROUPS = 50;
const MAX_EXAMPLES = 3;
const MAX_LENGTH = 300;
/** The numbers and quoted values in a message, which differ between repeats of one fault. */
const PARTICULARS = /"[^"]*"|(?<= )-?\d[\d.e+-]*/g;

const clip = (text: string): string => plain(excerpt(text, MAX_LENGTH));

function describe(signal: Signal): string {
  const what = `${signal.kind === 'point' ? 'metric' : signal.kind} "${clip(signal.name)}"`;
  const spanId = signal.kind !== 'point' && signal.spanId ? ` (span id ${clip(signal.spanId)})` : '';
  return `${what}${spanId} at ${plain(signal.source)}`;
}

/** Violations grouped by fault, in bounded memory. */
export class Findings {
  count = 0;
  private readonly groups = new Map<string, { title: string; count: number; examples: string[] }>();

  add({ rule, message }: Violation, signal: Signal): void {
    this.count++;
    const key = `${rule} ${message.slice(0, MAX_LENGTH).replace(PARTICULARS, '')}`;
    if (!this.groups.has(key) && this.groups.size < MAX_GROUPS) {
      this.groups.set(key, { title: `${rule}: ${clip(message)}`, count: 0, examples: [] });
    }
    const group = this.groups.get(key);
    if (group && ++group.count <= MAX_EXAMPLES) group.examples.push(describe(signal));
  }

  *lines(): Iterable<string> {
    let unlisted = this.count;
    for (const { title, count, examples } of this.groups.values()) {
      unlisted -= count;
      yield title;
      for (const example of examples) yield `  ${example}`;
      if (count > examples.length) yield `  and ${formatNumber(count - examples.length)} more like it`;
      yield '';
    }
    if (unlisted > 0) yield `${formatNumber(unlisted)} more, of other kinds, are not listed.\n`;
  }
}
