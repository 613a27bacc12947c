import { asSummary, holds, type Item } from '../../model/item.js';
import type { CompactionStrategy } from '../../semconv.js';
import { fingerprint } from '../fingerprint.js';
import { type Diff, diff } from './diff.js';
import type { Ending } from './ending.js';
import { type SummaryEvidence, summaryAmong } from './find-summary.js';

export type { SummaryEvidence };

/** What one compaction did to a context. Instructions are on neither side, and summaries are marked as such. */
export interface Change extends Diff {
  readonly before: readonly Item[];
  readonly after: readonly Item[];
  readonly removed: readonly Item[];
  /** As they were before. */
  readonly modified: readonly Item[];
  readonly droppedInstructions: readonly Item[];
  /** The summary that this compaction wrote. */
  readonly summary: Item | undefined;
}

/** The items that were lost, as they were before. */
export type Loss = Pick<Change, 'removed' | 'modified'>;

const isInstruction = (item: Item): boolean => item.role === 'instruction' && !holds(item, 'summary');
const textOf = (item: Item): string => item.parts.map((part) => part.text).join('');

/** Marks the summaries that look like any other message, and leaves instructions out. */
export const countedItems = (items: readonly Item[], evidence: SummaryEvidence): Item[] =>
  withSummariesMarked(items, evidence).filter((item) => !isInstruction(item));

function withSummariesMarked(items: readonly Item[], { isKnownSummary }: SummaryEvidence): readonly Item[] {
  return isKnownSummary
    ? items.map((item) => (mayBeSummary(item) && isKnownSummary(item) ? asSummary(item) : item))
    : items;
}

const mayBeSummary = (item: Item): boolean =>
  item.role !== 'tool' && !holds(item, 'tool_call') && !holds(item, 'tool_result');

export function changeBetween(
  rawBefore: readonly Item[],
  rawAfter: readonly Item[],
  ending: Pick<Ending, 'facts' | 'isSummaryDeclared'>,
  evidence: SummaryEvidence,
): Change {
  const markedBefore = withSummariesMarked(rawBefore, evidence);
  const markedAfter = withSummariesMarked(rawAfter, evidence);
  const before = markedBefore.filter((item) => !isInstruction(item));
  let after = markedAfter.filter((item) => !isInstruction(item));
  let paired = diff(before, after);
  const added = after.filter((_, index) => paired.origins[index] === -1);

  let summary = added.findLast((item) => holds(item, 'summary'));
  if (!summary && (ending.facts.strategy === 'summarize' || paired.fates.includes('removed'))) {
    const messages = added.filter(mayBeSummary);
    const instruction = newInstruction(markedBefore, markedAfter, messages.length > 0);
    const found = summaryAmong(instruction ? [instruction.added] : [], ending, evidence);
    if (instruction && found) {
      summary = asSummary(found);
      after = markedAfter.flatMap((item) =>
        item === instruction.item ? [summary as Item] : isInstruction(item) ? [] : [item],
      );
      paired = diff(before, after);
    } else {
      const message = summaryAmong(messages, ending, evidence);
      summary = message && asSummary(message);
      if (message && summary) after = after.with(after.indexOf(message), summary);
    }
  }

  const withFate = (fate: string): Item[] => before.filter((_, index) => paired.fates[index] === fate);
  return {
    ...paired,
    before,
    after,
    removed: withFate('removed'),
    modified: withFate('modified'),
    droppedInstructions: instructionsMissingFrom(markedAfter, markedBefore),
    summary,
  };
}

function instructionsMissingFrom(others: readonly Item[], items: readonly Item[]): Item[] {
  const known = new Set(others.filter(isInstruction).map(fingerprint));
  return items.filter((item) => isInstruction(item) && !known.has(fingerprint(item)));
}

/** A summary is often put in a system message of its own, or appended to the one that was there. */
function newInstruction(
  before: readonly Item[],
  after: readonly Item[],
  hasNewMessage: boolean,
): { item: Item; added: Item } | undefined {
  const item = instructionsMissingFrom(before, after).at(-1);
  if (!item) return undefined;
  const replaced = instructionsMissingFrom(after, before).at(-1);
  if (!replaced) return { item, added: item };
  // Instructions are also rewritten for other reasons, such as today's date.
  if (hasNewMessage) return undefined;
  return { item, added: { ...item, parts: [{ kind: 'text', text: textOf(item).replace(textOf(replaced), '') }] } };
}

export const lostAnything = (change: Change): boolean => change.removed.length > 0 || change.modified.length > 0;

export function strategyOf(change: Change): CompactionStrategy | undefined {
  if (change.summary) return 'summarize';
  // A message that we did not see being written may or may not be a summary.
  const lastKept = change.origins.findLastIndex((origin) => origin >= 0);
  const addsMessage = change.origins.some((origin, index) => origin < 0 && (index < lastKept || lastKept < 0));
  if (change.removed.length > 0) return addsMessage ? undefined : 'truncate';
  return change.modified.length > 0 ? 'prune' : undefined;
}
