// A conversation as the terminal and the page list it: a row for each compaction, and one for a whole sliding window.

import * as semconv from '../../semconv.js';
import { formatCount } from './format.js';
import type { Compaction, Totals } from './model.js';
import { totalsOf } from './totals.js';
import { isApplied, isPlainCut, isTransient } from './traits.js';

export interface Row {
  /** The place of its first compaction in the conversation, from 1. */
  readonly number: number;
  readonly compactions: [Compaction, ...Compaction[]];
}

const MIN_WINDOW_STEPS = 3;
/** A window moves once in a turn, and a turn with tools has several model calls. */
const MAX_CALLS_BETWEEN_STEPS = 8;

const mayBeStep = (compaction: Compaction): boolean =>
  isApplied(compaction) &&
  !compaction.summarizer &&
  (isPlainCut(compaction) || (isTransient(compaction) && compaction.strategy === undefined));

const continues = (last: Compaction, next: Compaction): boolean =>
  mayBeStep(last) &&
  mayBeStep(next) &&
  (['effect', 'trigger', 'inferred'] as const).every((key) => last[key] === next[key]) &&
  (isTransient(next) || (next.callsSincePrevious ?? (next.inferred ? 1 : Infinity)) <= MAX_CALLS_BETWEEN_STEPS);

export function rowsOf(compactions: readonly Compaction[]): Row[] {
  const runs: Row[] = [];
  for (const [index, compaction] of compactions.entries()) {
    const run = runs.at(-1);
    if (run && continues(run.compactions[0], compaction)) run.compactions.push(compaction);
    else runs.push({ number: index + 1, compactions: [compaction] });
  }
  return runs.flatMap((run) =>
    run.compactions.length >= MIN_WINDOW_STEPS
      ? run
      : run.compactions.map((compaction, index): Row => ({ number: run.number + index, compactions: [compaction] })),
  );
}

export const isWindow = ({ compactions }: Row): boolean => compactions.length > 1;

export const bustsCache = ({ compactions }: Row): boolean => compactions.some((step) => step.cacheBustedTokens);

export const totalsOfRow = ({ compactions }: Row): Totals => totalsOf(compactions, [], {});

export function describeWindow({ compactions }: Row): string {
  const isPruning = compactions.every(({ strategy }) => strategy === semconv.GEN_AI_COMPACTION_STRATEGY_VALUE_PRUNE);
  return `${isPruning ? 'pruning' : 'a sliding window'}, applied ${formatCount(compactions.length, 'time')}`;
}
