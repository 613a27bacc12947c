import type { CompactionRecord } from '../../src/node/index.js';
import { countWords } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';

/** The record of a compaction from `before` to `after`, sized in words. */
export function compact(before: readonly unknown[], after: readonly unknown[], options = {}): CompactionRecord {
  const { compaction, records } = instrument({ countTokens: countWords });
  compaction.traceCompaction({ items: before, ...options }, () => after);
  compaction.disable();
  return records[0] as CompactionRecord;
}

export const typesIn = ({ removed }: CompactionRecord) =>
  removed && Object.fromEntries(Object.entries(removed).filter(([, count]) => count > 0));
