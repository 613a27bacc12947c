import { defined } from '../../base/defined.js';
import { median, sum } from '../../base/lists.js';
import type { Compaction, Finding, Payoff, PayoffSum, PayoffTotals, Report, Statements, Totals } from './model.js';
import { isTransient } from './traits.js';

/** A transient compaction removes the same items again for each request. */
const newLoss = (compaction: Compaction): number | undefined =>
  isTransient(compaction) && compaction.itemsRemoved !== 0 ? compaction.itemsNewlyRemoved : compaction.itemsRemoved;

export const newLossByType = (compaction: Compaction): Compaction['removed'] =>
  newLoss(compaction) === compaction.itemsRemoved ? compaction.removed : (compaction.newlyRemoved ?? {});

export const compactionsIn = ({ conversations }: Report): Compaction[] =>
  conversations.flatMap(({ compactions }) => compactions);

/** The removed items that no compaction gave a type for. */
export const untypedIn = ({ itemsRemoved = 0, removed }: Totals): number => itemsRemoved - sum(Object.values(removed));

export function totalsOf(
  compactions: readonly Compaction[],
  findings: readonly Finding[],
  others: Pick<Totals, 'decisions' | 'compactedCalls' | 'modelCalls' | 'gap'>,
): Totals {
  const having = (outcome: Compaction['outcome']): Compaction[] => compactions.filter((c) => c.outcome === outcome);
  const found = (kind: Finding['kind']): number => sum(findings.map((f) => (f.kind === kind ? f.count : 0)));
  const shown = (kind: Finding['kind']): number | undefined => found(kind) || (others.gap ? undefined : 0);
  const applied = having('applied');
  const losses = applied.flatMap((compaction) => newLoss(compaction) ?? []);
  const removed: Totals['removed'] = {};
  for (const compaction of applied) {
    for (const [type, count] of Object.entries(newLossByType(compaction))) removed[type] = (removed[type] ?? 0) + count;
  }
  return defined<Totals>({
    applied: applied.length,
    skipped: having('skipped').length,
    failed: having('failed').length,
    inferred: applied.filter(({ inferred }) => inferred).length || undefined,
    itemsRemoved: losses.length > 0 ? sum(losses) : undefined,
    itemsModified: sum(applied.map((c) => c.itemsNewlyModified ?? c.itemsModified ?? 0)) || undefined,
    removed,
    uncounted: applied.length - losses.length,
    warnings: shown('warning'),
    misses: shown('miss'),
    thrashing: shown('thrashing'),
    overflows: found('overflow') || undefined,
    identifiers: identifiersOf(applied),
    mediaRemoved: sum(applied.map(({ mediaRemoved = 0 }) => mediaRemoved)) || undefined,
    statements: statementsOf(applied),
    uncheckedUserMessages:
      sum(applied.map((c) => (c.statements ? 0 : (newLossByType(c).user_message ?? 0)))) || undefined,
    ...others,
    payoff: payoffTotalsOf(applied),
  });
}

function statementsOf(applied: readonly Compaction[]): Totals['statements'] {
  const all = applied.flatMap(({ statements }) => statements ?? []);
  const total = (key: keyof Statements): number => sum(all.map((each) => each[key]));
  return all.length > 0 ? { lost: total('lost'), rules: total('rules'), unknown: total('unknown') } : undefined;
}

function identifiersOf(applied: readonly Compaction[]): Totals['identifiers'] {
  const counted = applied.filter(
    ({ identifiersRemoved, identifiersLost }) => identifiersRemoved && identifiersLost !== undefined,
  );
  if (counted.length === 0) return undefined;
  return {
    removed: sum(counted.map(({ identifiersRemoved = 0 }) => identifiersRemoved)),
    lost: sum(
      counted.map(({ identifiersRemoved = 0, identifiersLost = 0 }) => Math.min(identifiersLost, identifiersRemoved)),
    ),
  };
}

function payoffTotalsOf(applied: readonly Compaction[]): PayoffTotals | undefined {
  const payoffs = applied.flatMap(({ payoff }) => payoff ?? []);
  if (payoffs.length === 0) return undefined;
  const verdicts = { paid: 0, not_yet: 0, did_not_pay: 0, unknown: 0 };
  for (const { payoff } of applied) verdicts[payoff?.verdict ?? 'unknown']++;
  const sumIn = (unit: Payoff['unit']): PayoffSum | undefined =>
    payoffSumOf(payoffs.filter((payoff) => payoff.unit === unit && payoff.net !== undefined));
  return defined({ verdicts, usd: sumIn('usd'), tokens: sumIn('tokens') });
}

function payoffSumOf(payoffs: readonly Payoff[]): PayoffSum | undefined {
  const callsAfter = median(payoffs.flatMap((payoff) => payoff.callsAfter ?? []));
  if (callsAfter === undefined) return undefined;
  return defined<PayoffSum>({
    compactions: payoffs.length,
    cost: sum(payoffs.flatMap(({ cost }) => cost ?? [])),
    saved: sum(payoffs.map((payoff) => (payoff.callsAfter ?? 0) * payoff.savingPerCall)),
    breakEvenCalls: median(payoffs.flatMap(({ breakEvenCalls }) => breakEvenCalls ?? [])),
    callsAfter,
    isLowerBound: payoffs.some(({ isLowerBound }) => isLowerBound),
    isSummarizerEstimated: payoffs.some(({ isSummarizerEstimated }) => isSummarizerEstimated) || undefined,
    assumesNoCache: payoffs.some(({ unit, cache }) => unit === 'usd' && cache === 'assumed') || undefined,
  });
}
