import { entryOf } from '../../base/lists.js';
import { WARNINGS } from './advice.js';
import type { Compaction, Finding } from './model.js';
import { type Evidence, fittedAdvice, type Occurrence } from './remedies.js';
import { frameworkOf } from './traits.js';

const KINDS: readonly Finding['kind'][] = [
  'warning',
  'overflow',
  'summary_unrelated',
  'miss',
  'failure',
  'thrashing',
  'cache_busted',
];
const GRAVEST_LAST = Object.keys(WARNINGS).reverse();
const SUMMED = ['refetchedTokens', 'uncachedTokens', 'uncachedCost'] as const;

export const byGravity = (a: Occurrence, b: Occurrence): number =>
  KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
  GRAVEST_LAST.indexOf(b.name) - GRAVEST_LAST.indexOf(a.name) ||
  b.count - a.count;

export const frameworksOf = (framework: string | undefined): Evidence['frameworks'] =>
  framework === undefined ? undefined : new Set([framework]);

/** Of the events that follow a compaction, whose span may not be in the input. */
export function occurrencesAfter(
  { warnings, misses }: Pick<Compaction, 'warnings' | 'misses'>,
  evidence: Evidence = {},
): Occurrence[] {
  return [
    ...warnings.map((name): Occurrence => ({ kind: 'warning', name, count: 1, evidence })),
    ...misses.map(
      ({ type, tool, count, refetchedTokens }): Occurrence => ({
        kind: 'miss',
        name: type,
        count,
        evidence: { ...evidence, refetchedTokens, tools: tool === undefined ? undefined : new Map([[tool, count]]) },
      }),
    ),
  ];
}

export function occurrencesIn(compaction: Compaction): Occurrence[] {
  const { outcome, errorType = 'failed', isThrashing, cacheBustedTokens, payoff } = compaction;
  const evidence: Evidence = { compaction, frameworks: frameworksOf(frameworkOf(compaction)) };
  const once = (kind: Finding['kind'], name: string = kind, more?: Evidence): Occurrence[] => [
    { kind, name, count: 1, evidence: { ...evidence, ...more } },
  ];
  const waste = { uncachedTokens: cacheBustedTokens, uncachedCost: payoff?.coldCacheCost };
  return [
    ...occurrencesAfter(compaction, evidence),
    ...(outcome === 'failed' ? once('failure', errorType) : []),
    ...(compaction.isSummaryUnrelated ? once('summary_unrelated') : []),
    ...(isThrashing ? once('thrashing') : []),
    ...(cacheBustedTokens ? once('cache_busted', 'cache_busted', waste) : []),
  ];
}

/** A busted cache is the fault of a whole window, and of no one step. */
export const isTroubled = (compaction: Compaction): boolean =>
  occurrencesIn(compaction).some(({ kind }) => kind !== 'cache_busted');

/** Adds up the occurrences of each kind and name as they come, so that none need be kept. */
export class Tally {
  readonly #totals = new Map<string, Required<Occurrence>>();

  get totals(): Required<Occurrence>[] {
    return [...this.#totals.values()];
  }

  get findings(): Finding[] {
    return this.totals.sort(byGravity).map((total) => {
      const { kind, name, count, conversations } = total;
      return { kind, name, count, conversations, ...fittedAdvice(total) };
    });
  }

  add(occurrences: readonly Occurrence[]): void {
    for (const { kind, name, count, conversations = 0, evidence = {} } of occurrences) {
      const blank = (): Required<Occurrence> => ({ kind, name, count: 0, conversations: 0, evidence: {} });
      const total = entryOf(this.#totals, `${kind} ${name}`, blank);
      total.count += count;
      total.conversations += conversations;
      addEvidence(total.evidence, evidence);
    }
  }
}

function addEvidence(all: Evidence, more: Evidence): void {
  all.compaction ??= more.compaction;
  all.overflow ??= more.overflow;
  for (const key of SUMMED) all[key] = (all[key] ?? 0) + (more[key] ?? 0);
  for (const framework of more.frameworks ?? []) all.frameworks = (all.frameworks ?? new Set()).add(framework);
  for (const [tool, count] of more.tools ?? []) {
    all.tools ??= new Map();
    all.tools.set(tool, (all.tools.get(tool) ?? 0) + count);
  }
}
