// What any compaction, announced or inferred, leaves in its manifest.

import type { TimeRange } from '../model/item.js';
import type { Hash, KnownSummary, LastCompaction, Manifest, PartDigest } from '../model/manifest.js';
import type { CompactionKind } from '../model/record.js';

const MAX_SUMMARIES = 8;
const SAMPLE_SIZE = 32;

export function lastCompaction(
  id: string,
  { framework, trigger, strategy, effect }: CompactionKind,
  before: readonly Pick<PartDigest, 'hash' | 'kind'>[] = [],
  after: readonly { readonly hash: Hash }[] = [],
): LastCompaction {
  const left = new Set(after.map(({ hash }) => hash));
  const removed = new Set<Hash>();
  for (let index = before.length - 1; index >= 0 && removed.size < SAMPLE_SIZE; index--) {
    const { hash, kind } = before[index] as PartDigest;
    // An agent may write its own notes again, word for word.
    if (!left.has(hash) && kind !== 'other') removed.add(hash);
  }
  const kind = { framework, trigger, strategy, effect };
  return { id, kind, calls: 0, callsServed: 0, awaitsNextCall: true, isInForce: true, removedSample: [...removed] };
}

/** Only the newest summary can be in the instructions. */
export const withSummary = (known: Manifest['summaries'], summary: KnownSummary | undefined): Manifest['summaries'] =>
  summary ? [...known.map((each) => ({ ...each, openings: undefined })), summary].slice(-MAX_SUMMARIES) : known;

export const summaryWith = ({ summaries }: Pick<Manifest, 'summaries'>, hash: Hash): KnownSummary | undefined =>
  summaries.findLast((summary) => summary.hash === hash);

/** The summary that stands in the instructions. */
export const summaryInInstructions = ({ summaries }: Pick<Manifest, 'summaries'>): KnownSummary | undefined =>
  summaries.findLast(({ openings }) => openings);

type Head = readonly Pick<PartDigest, 'kind' | 'hash' | 'opening'>[];

/**
 * Whether a message that was not seen entering a history may be the summary that another process wrote, and no user's.
 * Each side begins at the new summary's place: it opens as that does, or has no answer of its own.
 */
export const mayBeEarlierSummary = ([old, follower]: Head, [summary, next]: Head): boolean =>
  old?.kind === 'user' &&
  ((old.opening !== 0 && old.opening === summary?.opening) ||
    follower?.kind === 'user' ||
    (follower !== undefined && follower.hash === next?.hash));

export const momentOf = (seenAt: number | undefined): TimeRange | undefined =>
  seenAt === undefined || Number.isNaN(seenAt) ? undefined : { start: seenAt, end: seenAt };
