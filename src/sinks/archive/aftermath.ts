import { LRUCache } from 'lru-cache';
import type { Change, Loss } from '../../analysis/accounting/change.js';
import type { Ending } from '../../analysis/accounting/ending.js';
import { unsummarizedIn } from '../../analysis/harm/unsummarized.js';
import { isEncrypted, summaryText } from '../../model/item.js';
import type { CompactionRecord } from '../../model/record.js';
import type { Aftermath } from './entry.js';

const MAX_PASSED_OVER = 10_000;

/** For a compaction that has no entry, such as one that lost nothing new, the last before it that may have one. */
const passedOver = new LRUCache<string, string>({ maxSize: MAX_PASSED_OVER, sizeCalculation: () => 1 });

export const lastArchived = (id: string | undefined): string | undefined => id && (passedOver.get(id) ?? id);

export function passOver({ id, previousId }: CompactionRecord): void {
  const last = lastArchived(previousId);
  if (last) passedOver.set(id, last);
}

/** Of an announced compaction. */
export function aftermathOf(
  { facts: { summarizerInput }, after = [], appended = [] }: Ending,
  { summary, after: counted }: Change,
  { removed }: Loss,
  { previousId, lostPins }: Pick<Aftermath, 'previousId' | 'lostPins'>,
): Aftermath {
  // The change has the summaries marked as such, and no other instructions.
  const sources = new Set(counted.map(({ source }) => source));
  const instructions = after.filter(({ role, source }) => role === 'instruction' && !sources.has(source));
  const isReadable = summary && !summary.parts.some(isEncrypted);
  const unsummarized = isReadable && summarizerInput !== undefined && unsummarizedIn(removed, summarizerInput);
  return {
    previousId: lastArchived(previousId),
    summary: isReadable ? summaryText(summary) : undefined,
    context: [...instructions, ...counted, ...appended],
    unsummarized: unsummarized ? new Set(unsummarized.map(({ source }) => source)) : undefined,
    lostPins,
  };
}
