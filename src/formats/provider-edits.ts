// What a request lets a provider do to its context, and what the reply says that it did, whatever the API or SDK.

import { type Fields, fieldsOf, listOf } from '../base/values.js';
import type { Item } from '../model/item.js';
import type { CompactionFacts } from '../model/observation.js';

/** One of the edits that a request lets the provider make. */
export interface Edit {
  readonly type: string;
  readonly facts: CompactionFacts;
  /** The app chooses what it keeps beside the summary, so only its next request shows what was lost. */
  readonly isLeftToApp?: boolean;
}

export const summarizing = (facts: CompactionFacts, isLeftToApp = false): Edit[] => [
  { type: 'compaction', facts: { ...facts, strategy: 'summarize' }, isLeftToApp },
];

export const summaryAskedIn = (edits: readonly Edit[]): CompactionFacts | undefined =>
  edits.find(({ facts }) => facts.strategy === 'summarize')?.facts;

/** The entry of OpenAI's `context_management` that lets it compact. Each SDK spells its fields in its own way. */
export const compactionStrategyIn = (strategies: unknown): Fields | undefined =>
  listOf(strategies)
    .map(fieldsOf)
    .find(({ type }) => type === 'compaction');

/** One attempt at a summary inside a reply. A provider's own tool loop may make several. */
export interface InlineSummary {
  /** Absent where the attempt failed. */
  readonly summary: Item | undefined;
  /** What the reply held in front of it, from the summary before it on. */
  readonly written: readonly Item[];
  /** No summary comes before it in the reply, so it replaces the request too. */
  readonly replacesRequest: boolean;
  /** The model went on to write on the compacted context. */
  readonly precedesReply: boolean;
  readonly facts?: CompactionFacts;
  /** What the model read next, instructions and tools included. */
  readonly tokensAfter?: number | undefined;
}

/** `read` turns some of the reply's entries, be they items or the blocks of one message, into items. */
export function summariesIn(
  output: readonly unknown[],
  isAttempt: (entry: unknown) => unknown,
  read: (entries: readonly unknown[]) => Item[],
  hasSucceeded = isAttempt,
): InlineSummary[] {
  let previous: number | undefined;
  return output.flatMap((entry, position) => {
    if (!isAttempt(entry)) return [];
    const summary = hasSucceeded(entry) ? read([entry])[0] : undefined;
    const written = read(output.slice(previous, position).filter((each) => hasSucceeded(each) || !isAttempt(each)));
    const replacesRequest = previous === undefined;
    if (summary) previous = position;
    return { summary, written, replacesRequest, precedesReply: position < output.length - 1 };
  });
}

/** A clearing that the provider applied. It counts tool uses and turns, which are not items, and does not say which went. */
export interface Clearing extends Edit {
  readonly tokens: NonNullable<CompactionFacts['providerTokens']>;
}

/** As much as a reply, or a stream so far, has told. */
export interface EditsMade {
  readonly summaries: readonly InlineSummary[];
  readonly clearings?: readonly Clearing[];
  /** Only a whole reply tells what the provider left undone. */
  readonly isWhole: boolean;
  /** A stream broke off inside a summary. */
  readonly wasCompacting?: boolean;
  /** What a stream gave in place of the rest of its reply. */
  readonly error?: unknown;
}

export const NO_EDITS: EditsMade = { summaries: [], isWhole: false };
