import * as semconv from '../../semconv.js';
import { isCompactionSpan } from './relevance.js';
import type { Signal } from './signals.js';

/** Whether it is an applied compaction that does not say what it removed, and so could not have shown most faults. */
export const isItemless = (signal: Signal): boolean =>
  signal.kind === 'span' &&
  isCompactionSpan(signal) &&
  signal.attributes[semconv.ATTR_GEN_AI_COMPACTION_OUTCOME] === 'applied' &&
  !(semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED in signal.attributes);
