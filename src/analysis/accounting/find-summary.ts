// An added message is a summary only where the SDK or the user says so, or where a summariser was seen to write it.

import { type Item, wholeText } from '../../model/item.js';
import { landmarksOf, openingsIn } from '../openings.js';
import type { Ending } from './ending.js';

export interface SummaryEvidence {
  /** Whether it is the summary of an earlier compaction. */
  readonly isKnownSummary?: ((item: Item) => boolean) | undefined;
  /** Whether it holds the reply of an earlier call that was shown this history. */
  isSummarizersReply(item: Item): boolean;
}

function quotesAnyOf(replies: readonly string[], item: Item): boolean {
  const text = wholeText(item);
  if (replies.some((reply) => text.includes(reply))) return true;
  const openings = new Set(openingsIn(text));
  return replies.some((reply) => landmarksOf(reply).openings.some((opening) => openings.has(opening)));
}

/** The summary among the messages that a compaction added, if one of them is. */
export function summaryAmong(
  added: readonly Item[],
  { facts, isSummaryDeclared }: Pick<Ending, 'facts' | 'isSummaryDeclared'>,
  evidence: SummaryEvidence,
): Item | undefined {
  if (added.length === 0 || (facts.strategy ?? 'summarize') !== 'summarize') return undefined;
  const replies = facts.summarizerReplies?.filter(Boolean) ?? [];
  const quoting = added.find((item) =>
    replies.length > 0 ? quotesAnyOf(replies, item) : evidence.isSummarizersReply(item),
  );
  // A model was called, and wrote nothing that we could read.
  const mayHaveSummarized = replies.length === 0 && (facts.summarizerModel ?? facts.summarizerUsage) !== undefined;
  if (quoting || !(isSummaryDeclared || facts.strategy === 'summarize' || mayHaveSummarized)) return quoting;
  // The others are stock phrases around it, such as "Understood."
  return added.reduce((best, item) => (wholeText(item).length > wholeText(best).length ? item : best));
}
