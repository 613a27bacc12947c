import { isReActStep } from '../../formats/injected.js';
import { readItem } from '../../formats/read-item.js';
import type { ArchivedItem, ArchiveEntry, ContextItem, ContextLeft } from '../../model/archive.js';
import type { StoredItem } from '../archive/format.js';
import { partsIn, textOf, typedIn } from '../archive/item-text.js';

export interface RemovedText extends ContextItem {
  readonly fate: ArchivedItem['fate'];
  /** The parts of it that the user wrote. */
  readonly typed: readonly string[];
  /** Of a summary's message, its texts, unless it was sent as the model's. */
  readonly blocks?: readonly string[] | undefined;
  /** Only the beginning was archived. */
  readonly truncated: boolean;
  /** Whether the summariser was shown it, if only its beginning. Absent where unknown. */
  readonly wasShown: boolean | undefined;
}

/** An archived compaction, as text. */
export interface PastCompaction extends Omit<ArchiveEntry, 'items' | 'unsummarized'> {
  readonly ref?: string | undefined;
  readonly removed: readonly RemovedText[];
  /** What it left, with the summary, in no order. */
  readonly context: readonly ContextItem[];
  /** Why `context` may not be all that it left. */
  readonly gap: 'unreadable' | 'unrecorded' | undefined;
}

/** An entry does not hold the context that it left, which only its writer is given. */
export function pastCompaction(
  entry: Omit<ArchiveEntry, 'items'> & { readonly items: readonly StoredItem[] },
  left?: ContextLeft,
): PastCompaction {
  const { items, unsummarized, ...facts } = entry;
  const unshown = unsummarized && new Set(unsummarized);
  const read = items.map((stored) => {
    const parts = partsIn(stored.item);
    return { ...stored, parts, text: textOf(stored.item, parts) };
  });
  const context = left?.items ?? [];
  const isReAct = [...read, ...context].some(({ type, text }) => type === 'assistant_message' && isReActStep(text));
  const calls = read.flatMap(({ parts }) => parts.filter(({ kind }) => kind === 'tool_call'));
  const toolNames = new Map(calls.map(({ id, toolName }) => [id, toolName]));
  const removed = read.map(({ fate, type, item, parts, text, truncated = false }, index): RemovedText => {
    // Nobody looks for these in a summariser's request.
    const isLookedFor = fate === 'removed' && type !== 'other' && type !== 'reasoning';
    const wasShown = unshown && isLookedFor ? !unshown.has(index) : undefined;
    return {
      fate: fate as RemovedText['fate'],
      type,
      text,
      typed: typedIn(type, parts, { isReAct, toolNames }),
      blocks: type === 'summary' && readItem(item)?.role !== 'assistant' ? parts.map(({ text }) => text) : undefined,
      truncated,
      wasShown,
    };
  });
  const gap = left ? (left.isPartial ? 'unreadable' : undefined) : 'unrecorded';
  return { ...facts, removed, context, gap };
}
