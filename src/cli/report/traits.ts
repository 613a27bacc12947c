// What sort of compaction one is.

import type { CompactionWarning } from '../../semconv.js';
import type { Compaction } from './model.js';

export const isApplied = ({ outcome }: Compaction): boolean => outcome === 'applied';

export const isTransient = ({ effect }: Compaction): boolean => effect === 'transient';

export const isLastingSummary = (compaction: Compaction): boolean =>
  compaction.strategy === 'summarize' && !isTransient(compaction);

export const isPlainCut = ({ strategy }: Compaction): boolean => strategy === 'truncate' || strategy === 'prune';

export const hasNoSummarizer = (compaction: Compaction): boolean => !compaction.summarizer && isPlainCut(compaction);

/** A coding agent that was recorded from outside is known only by its system prompt. */
export const frameworkOf = ({ codingAgent, framework }: Compaction): string | undefined => codingAgent ?? framework;

export const hasWarning = ({ warnings }: Pick<Compaction, 'warnings'>, warning: CompactionWarning): boolean =>
  warnings.includes(warning);
