import { LRUCache } from 'lru-cache';
import type { Change, Loss } from '../../analysis/accounting/change.js';
import type { Ending } from '../../analysis/accounting/ending.js';
import { unsummarizedIn } from '../../analysis/harm/unsummarized.js';
import { summaryWith } from '../../conversation/compacted.js';
import { asSummary, holds, type Item, isEncrypted, summaryText } from '../../model/item.js';
import type { Manifest } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import type { Aftermath } from './entry.js';
import { heldRequests, isSameScope, scopesOf } from './held-requests.js';

const MAX_PASSED_OVER = 10_000;

/** For a compaction that has no entry, such as one that lost nothing new, the last before it that may have one. */
const passedOver = new LRUCache<string, string>({ maxSize: MAX_PASSED_OVER, sizeCalculation: () => 1 });

export const lastArchived = (id: string | undefined): string | undefined => id && (passedOver.get(id) ?? id);

export function passOver({ id, previousId }: CompactionRecord): void {
  const last = lastArchived(previousId);
  if (last) passedOver.set(id, last);
}

/** The instructions that went beside the history in its last request, which the list of a compactor lacks. */
function instructionsBeside({ facts, before = [] }: Ending, manifest: Manifest | undefined): Item[] {
  const held = manifest && heldRequests().request(manifest.id);
  if (!held || before.some(({ role }) => role === 'instruction')) return [];
  const owners = scopesOf(facts);
  const isOwn = scopesOf(held.owner).every((scope) => owners.some((owner) => isSameScope(owner, scope)));
  return isOwn ? held.instructions.map(({ item }) => item) : [];
}

/** Of an announced compaction. `manifest` is that of its history before it. */
export function aftermathOf(
  ending: Ending,
  { summary: added, after: counted }: Change,
  { removed }: Loss,
  manifest: Manifest | undefined,
): Aftermath {
  const { facts, after = [], appended = [] } = ending;
  // One in the same words as the last is no addition.
  const summary = added ?? facts.summary;
  // The change knows the summaries, but of one that was added to the instructions it has only the addition.
  const summaries = new Set(counted.filter((item) => holds(item, 'summary')).map(({ source }) => source));
  const left = after.map((item) => (summaries.has(item.source) ? asSummary(item) : item));
  const isReadable = summary && !summary.parts.some(isEncrypted);
  const prompt = facts.summarizerInput;
  const unsummarized = isReadable && prompt !== undefined && unsummarizedIn(removed, prompt);
  return {
    previousId: lastArchived(manifest?.last?.id),
    sourceId: facts.sourceId,
    summary: isReadable ? summaryText(summary) : undefined,
    context: [...instructionsBeside(ending, manifest), ...left, ...appended],
    earlierSummaries: manifest?.parts.filter(({ kind, hash }) => kind === 'summary' || summaryWith(manifest, hash)),
    unsummarized: unsummarized ? new Set(unsummarized.map(({ source }) => source)) : undefined,
  };
}
