// The one judge. From a cut and its history's past it makes the record, and what that history is to remember.

import type { Hash, KnownSummary, LastCompaction, Manifest, PartDigest } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import type { CompactionTokensSource } from '../../semconv.js';
import { changedPart } from '../changed.js';
import { isModelPart, isText } from '../parts.js';
import { marksOf } from '../text/phrases.js';
import { type Cut, isLost, type LostItem, type Past } from './cut.js';
import { forget } from './forgotten.js';
import { type Measures, measure } from './measure.js';
import { makeRecord } from './record.js';
import { copiedIn, type WasShown } from './shown.js';
import { type Harm, harmOf } from './warnings.js';

const MAX_SUMMARIES = 8;
const SAMPLE_SIZE = 32;

export interface Verdict extends Pick<Measures, 'lost' | 'newlyLost'>, Omit<Harm, 'warnings'> {
  readonly record: CompactionRecord;
  /** The hashes of the identifiers that are lost. */
  readonly lostIdentifiers: ReadonlySet<number> | undefined;
  /** The context after, as the history is to remember it. */
  readonly after: readonly PartDigest[] | undefined;
  /** The history's past from now on, if it was applied. */
  readonly past: Pick<Manifest, 'summaries' | 'forgotten'> & { readonly last: LastCompaction };
}

export const summaryWith = ({ summaries }: Pick<Manifest, 'summaries'>, hash: Hash): KnownSummary | undefined =>
  summaries.findLast((summary) => summary.hash === hash);

export function judge(given: Cut, past: Past, tokensSource: CompactionTokensSource): Verdict {
  const cut = withSummariesKnown(given, past);
  const { id, facts, before = [], after, diff, summary } = cut;
  const measures = measure(cut, past, tokensSource);
  const harm = harmOf(cut, past, measures);
  const { lost, newlyLost, range, strategy } = measures;

  // Whoever hid a result first, it is this compaction that keeps it from the model now.
  const taken = (items: readonly LostItem[]): PartDigest[] =>
    items.flatMap(({ at, parts }) =>
      parts.filter(
        (part, index) =>
          isLost(diff?.fates[at + index]) &&
          !part.isShortened &&
          !(part.isUnsent && facts.effect === 'transient') &&
          (part.itemType || part.kind !== 'user'),
      ),
    );
  const forgetting =
    cut.outcome === 'applied' && lost && after
      ? forget(past.forgotten, id, { lost: taken(newlyLost ?? lost), kept: after }, cut.context)
      : undefined;
  // Where it is unknown whether the loss is new, it is not counted again.
  const record = makeRecord(cut, past, measures, harm, newlyLost && forgetting?.taken);

  // The provider's last count must be of the very context that this compaction was given.
  const isComparable = !(past.last?.awaitsNextCall || past.last?.kind.effect === 'transient');
  const { tokensBefore = 0, tokensAfter = tokensBefore } = measures;
  const last: LastCompaction = {
    id,
    kind: { framework: facts.framework, trigger: record.trigger, strategy, effect: facts.effect },
    calls: 0,
    callsServed: 0,
    awaitsNextCall: true,
    isInForce: true,
    freed: isComparable ? Math.round(tokensBefore - tokensAfter) : undefined,
    removedSample: after ? sampleOfRemoved(before, after) : [],
  };
  const [tokens, isEmpty] = [facts.summarizerUsage?.outputTokens, harm.warnings.includes('empty_summary') || undefined];
  const known = summary && {
    hash: summary.hash,
    compactionId: id,
    tokens,
    range,
    isEmpty,
    ends: endsOf(lost, past, summary.wasShown),
  };
  const remembered = (part: PartDigest, index: number): PartDigest => {
    if (index === summary?.at) {
      // The next summariser may be shown it without the app's heading.
      const marks = summary.text ? marksOf(summary.text) : part.marks;
      return changedPart(part, { marks, sketch: forgetting?.carried ?? '', isInserted: false });
    }
    if (summary && diff?.origins[index] === -1) return changedPart(part, { isSummarized: true, isInserted: false });
    return summary?.wasShown?.(part) ? changedPart(part, { isSummarized: true }) : part;
  };
  return {
    record,
    lost,
    newlyLost,
    unsummarized: harm.unsummarized,
    pins: harm.pins,
    mayLosePin: harm.mayLosePin,
    lostIdentifiers: newlyLost && forgetting?.missing,
    after: after?.map(remembered),
    past: {
      last,
      summaries: known ? [...past.summaries, known].slice(-MAX_SUMMARIES) : past.summaries,
      forgotten: forgetting?.forgotten ?? past.forgotten,
    },
  };
}

function endsOf(lost: readonly LostItem[] = [], past: Past, wasShown?: WasShown): KnownSummary['ends'] {
  const all = lost.flatMap(({ parts }) => parts).filter((part) => isText(part) || isModelPart(part));
  // Many a transcript has no calls, and no notes.
  const turns = all.some(({ kind }) => kind === 'reply') ? all.filter(isText) : all;
  const isCovered = (part: PartDigest): boolean => wasShown?.(part) !== false;
  const [first, last] = [turns.find(isCovered), turns.findLast(isCovered)];
  const start = first?.kind === 'summary' ? summaryWith(past, first.hash)?.ends?.[0] : first;
  return (
    start &&
    last &&
    [start, last].map(({ hash, kind, callId, startsItem, length, marks }) => ({
      hash,
      kind,
      callId,
      startsItem,
      length,
      marks,
    }))
  );
}

/** A summary may look like any other message, and an encrypted one is as large as its summariser's output. */
function withSummariesKnown(cut: Cut, past: Past): Cut {
  const { summary, facts } = cut;
  const asSummary = (part: PartDigest, tokens = Number.NaN): PartDigest =>
    changedPart(part, {
      kind: 'summary',
      itemType: 'summary',
      tokens: Number.isNaN(part.tokens) ? tokens : part.tokens,
    });
  const typed = (part: PartDigest): PartDigest => {
    const known = summaryWith(past, part.hash);
    return known ? asSummary(part, known.tokens) : part;
  };
  const after = cut.after?.map((part, index) =>
    index === summary?.at ? asSummary(part, facts.summarizerUsage?.outputTokens) : typed(part),
  );
  const before = cut.before?.map((part, index) =>
    mayBeEarlierSummary(cut, index) && !summaryWith(past, part.hash)
      ? changedPart(part, { itemType: undefined })
      : typed(part),
  );
  const { wasShown } = summary ?? {};
  const isCopied = copiedIn(summary?.stored ?? '');
  const isCovered: WasShown = (part) => {
    const isShown = summaryWith(past, part.hash)?.ends?.every((end) => wasShown?.(end)) || wasShown?.(part);
    // The app may copy the last turns in behind what its summariser wrote.
    return isShown === false ? isCopied(part) : isShown;
  };
  return { ...cut, before, after, summary: summary && wasShown ? { ...summary, wasShown: isCovered } : summary };
}

/**
 * Whether a message that was not seen entering a history may be the summary that another process wrote, and no user's.
 * It stands where the new summary does, and opens as that does or has the same stock answer.
 */
function mayBeEarlierSummary({ before = [], after = [], summary }: Cut, index: number): boolean {
  const [old, written] = [before[index], after[index]];
  if (index !== summary?.at || old?.kind !== 'user' || !Number.isNaN(old.seenAt)) return false;
  const opensAlike = old.marks.length > 0 && old.marks[0] === written?.marks[0];
  return opensAlike || (before[index + 1]?.kind === 'reply' && before[index + 1]?.hash === after[index + 1]?.hash);
}

function sampleOfRemoved(before: readonly PartDigest[], after: readonly PartDigest[]): Hash[] {
  // The lower bits are quicker to look up, and a chance match only makes the sample smaller.
  const left = new Set(after.map(({ hash }) => hash | 0));
  const removed = new Set<Hash>();
  for (let index = before.length - 1; index >= 0 && removed.size < SAMPLE_SIZE; index--) {
    const { hash, kind } = before[index] as PartDigest;
    // An agent may write its own notes again, word for word.
    if (!left.has(hash | 0) && kind !== 'other') removed.add(hash);
  }
  return [...removed];
}
