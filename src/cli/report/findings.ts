import { adviceFor, WARNINGS } from './advice.js';
import type { Compaction, Finding } from './model.js';
import { entryOf } from './values.js';

export type Occurrence = Pick<Finding, 'kind' | 'name' | 'count'> & Partial<Finding>;

const KINDS: readonly Finding['kind'][] = ['warning', 'miss', 'failure', 'thrashing'];
const GRAVEST_LAST = Object.keys(WARNINGS).reverse();

export const byGravity = (a: Finding, b: Finding): number =>
  KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
  GRAVEST_LAST.indexOf(b.name) - GRAVEST_LAST.indexOf(a.name) ||
  b.count - a.count;

export function occurrencesIn(compaction: Pick<Compaction, 'warnings' | 'misses'> & Partial<Compaction>): Occurrence[] {
  const once = (kind: Finding['kind'], name: string): Occurrence => ({ kind, name, count: 1 });
  return [
    ...compaction.warnings.map((name) => once('warning', name)),
    ...compaction.misses.map(({ type, count }): Occurrence => ({ kind: 'miss', name: type, count })),
    ...(compaction.outcome === 'failed' ? [once('failure', compaction.errorType ?? 'failed')] : []),
    ...(compaction.isThrashing ? [once('thrashing', 'thrashing')] : []),
  ];
}

export const isTroubled = (compaction: Compaction): boolean => occurrencesIn(compaction).length > 0;

/** Adds up those of one kind and name. */
export function findingsOf(occurrences: readonly Occurrence[]): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { kind, name, count, conversations = 0 } of occurrences) {
    const blank = (): Finding => ({ kind, name, count: 0, conversations: 0, ...adviceFor(kind, name) });
    const finding = entryOf(findings, `${kind} ${name}`, blank);
    finding.count += count;
    finding.conversations += conversations;
  }
  return [...findings.values()].sort(byGravity);
}
