// The two sides of an announced compaction, as parts, with its summary.

import { holds, type Item, isEncrypted, isUnread, summaryText, wholeText } from '../../model/item.js';
import type { Hash, Manifest } from '../../model/manifest.js';
import type { CompactionFacts } from '../../model/observation.js';
import { type Diff, diff, shareHeld } from '../diff.js';
import { type LostItem, lostItemsIn, type Summary } from '../judge/cut.js';
import { summaryWith } from '../judge/judge.js';
import { shownIn, shownInText, type WasShown } from '../judge/shown.js';
import { quotesIn } from '../locate/quotes.js';
import { type Summarizers, summarizersAmong } from '../locate/summarizers.js';
import { atEitherEnd } from '../locate/summary.js';
import type { Ending } from '../observation.js';
import {
  fingerprint,
  hashOfSummary,
  hashOfText,
  isText,
  partsOf,
  ReadPart,
  type SeenPart,
  standingPart,
} from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { offsetAfter } from '../text/hash.js';

/** A summary that stands in the instructions is a part of its side, in front of the others. */
export interface Change extends Diff {
  readonly before: readonly SeenPart[];
  readonly after: readonly SeenPart[];
  readonly lost: readonly LostItem<SeenPart>[];
  /** The index in after of the summary that this compaction wrote. */
  readonly summaryAt: number | undefined;
  /** Where those were called beforehand, and not inside the compaction. */
  readonly summarizers: Summarizers | undefined;
  readonly droppedInstructions: readonly Item[];
}

export const isStanding = ({ item }: SeenPart): boolean => item.role === 'instruction';

function standingIn(item: Item, manifest: Manifest | undefined): SeenPart | undefined {
  const text = wholeText(item);
  if (holds(item, 'summary')) return standingPart(summaryText(item), item);
  if (manifest && summaryWith(manifest, hashOfText(text, item))) return standingPart(text, item);
  // It may have been appended to the instructions that were there.
  const known = manifest?.standing;
  return known && shareHeld(known, text) === 1 ? standingPart(text, item, known.hash) : undefined;
}

const asSummaryPart = ({ part, item, startsItem, hash }: SeenPart): SeenPart =>
  new ReadPart({ ...part, kind: 'summary' }, item, startsItem, hash);

export const sideOf = (
  items: readonly Item[],
  manifest: Manifest | undefined,
  parts: readonly SeenPart[] = partsOf(items),
): SeenPart[] => [
  ...items.flatMap((item) => (item.role === 'instruction' && standingIn(item, manifest)) || []),
  ...parts.map((seen) =>
    manifest && seen.kind !== 'summary' && summaryWith(manifest, seen.hash) ? asSummaryPart(seen) : seen,
  ),
];

const instructionsOf = (items: readonly Item[], side: readonly SeenPart[]): Item[] =>
  items.filter((item) => item.role === 'instruction' && !side.some((part) => part.item === item));

function notAmong(others: readonly Item[], items: readonly Item[]): Item[] {
  const known = new Set(others.map(fingerprint));
  return items.filter((item) => !known.has(fingerprint(item)));
}

/** `known` are the parts of before, where they have been read already. */
export function changeOf(
  store: ManifestReader,
  ending: Ending,
  manifest: Manifest | undefined,
  known?: readonly SeenPart[],
): Change | undefined {
  if (!ending.before || !ending.after || ending.isUnchanged) return undefined;
  const before = sideOf(ending.before, manifest, known);
  let after = sideOf(ending.after, manifest);
  const [were, are] = [instructionsOf(ending.before, before), instructionsOf(ending.after, after)];
  const droppedInstructions = notAmong(are, were);
  let paired = diff(before, after);

  const isNew = (index: number): boolean => before[paired.origins[index] as number]?.hash !== after[index]?.hash;
  const fresh = after.filter((_, index) => isNew(index));
  let summary = fresh.findLast(({ kind }) => kind === 'summary');
  let summarizers: Summarizers | undefined;
  if (!summary && (ending.facts.strategy ?? (paired.fates.includes('removed') && 'summarize')) === 'summarize') {
    const isMessage = (part: SeenPart): boolean =>
      (isText(part) || part.kind === 'other') && !holds(part.item, 'tool_result');
    const added = after.filter((part, index) => paired.origins[index] === -1 && isMessage(part));
    // Under the same heading, a new summary passes for another form of the last.
    const changed = fresh.filter(isMessage);
    const lastDropped = droppedInstructions.at(-1);
    const replaced = lastDropped ? wholeText(lastDropped) : inFrontOfSummary(before, manifest);
    const instruction = newInstruction(notAmong(were, are).at(-1), replaced, added.length > 0);
    const gone = before.filter((_, index) => paired.fates[index] !== 'kept');
    const writersOf = (part: SeenPart): Summarizers | undefined =>
      summarizersAmong(store, quotesIn(store, part.part.text), before, gone);
    summary = [instruction ? [instruction] : [], added.length > 0 ? added : changed].reduce<SeenPart | undefined>(
      (found, candidates) => found ?? summaryAmong(candidates, ending, writersOf),
      undefined,
    );
    summarizers = summary && !ending.facts.summarizerReplies?.length ? writersOf(summary) : undefined;
    if (summary && summary === instruction) after = [summary, ...after];
  }
  const summaryAt = summary && after.indexOf(summary);
  if (summary) paired = diff(before, after, summaryAt);
  const lost = lostItemsIn(before, after, paired, summaryAt);
  return { ...paired, before, after, lost, summaryAt, summarizers, droppedInstructions };
}

/** The instructions to which the last summary was appended. */
function inFrontOfSummary(before: readonly SeenPart[], manifest: Manifest | undefined): string | undefined {
  const { hash, length = 0 } = manifest?.standing ?? {};
  const whole = before.find((seen) => isStanding(seen) && seen.hash === hash);
  return whole?.part.text.slice(0, offsetAfter(whole.part.text, whole.length - length));
}

/** A summary is often put in a system message of its own, or appended to the one that was there. */
function newInstruction(
  item: Item | undefined,
  replaced: string | undefined,
  hasNewMessage: boolean,
): SeenPart | undefined {
  // Instructions are also rewritten for other reasons, such as today's date.
  if (!item || (replaced && hasNewMessage)) return undefined;
  return standingPart(wholeText(item).replace(replaced ?? '', ''), item);
}

/** An added message is a summary only where a summariser was seen to write it, or where the SDK or the user says so. */
function summaryAmong(
  candidates: readonly SeenPart[],
  { facts, isSummaryDeclared }: Ending,
  writersOf: (part: SeenPart) => Summarizers | undefined,
): SeenPart | undefined {
  const replies = facts.summarizerReplies?.filter(Boolean) ?? [];
  const quotesReply = ({ part: { text }, item }: SeenPart): boolean =>
    replies.some(
      (reply) => text.includes(reply) || shareHeld(new ReadPart({ kind: 'text', text: reply }, item, true), text) > 0,
    );
  const quoting = atEitherEnd(candidates).find(replies.length > 0 ? quotesReply : writersOf);
  // A model was called, and wrote nothing that we could read.
  const mayHaveSummarized = replies.length === 0 && (facts.summarizerModel ?? facts.summarizerUsage) !== undefined;
  if (quoting || !(isSummaryDeclared || facts.strategy === 'summarize' || mayHaveSummarized)) return quoting;
  // The others are stock phrases around it, such as "Understood."
  return candidates.toSorted((one, other) => other.length - one.length)[0];
}

export function summaryOf(
  facts: CompactionFacts,
  change: Change | undefined,
  after = change?.after ?? [],
): Summary | undefined {
  const found = after[change?.summaryAt ?? -1];
  // One in the same words as the last is no addition.
  const item = found?.item ?? facts.summary;
  if (!item) return undefined;
  const hash = found?.hash ?? hashOfSummary(item);
  const at = change?.summaryAt ?? after.findIndex((part) => part.hash === hash);
  const text = found && (isStanding(found) || !holds(item, 'summary')) ? found.part.text : summaryText(item);
  return {
    at: at < 0 ? undefined : at,
    hash,
    id: item.parts.find((part) => part.kind === 'summary' && part.id)?.id,
    text: item.parts.some((part) => isEncrypted(part) || isUnread(part)) ? undefined : text,
    stored: wholeText(item),
    wasShown: change && shownToSummarizer(facts, change),
  };
}

function shownToSummarizer(
  { summarizerInput }: CompactionFacts,
  { before, summarizers }: Change,
): WasShown | undefined {
  if (summarizerInput === undefined) return summarizers && shownIn(summarizers.prompt);
  // Where the SDK rewords an entry for the model, its summariser is shown the entry's own words.
  const originals = new Map(
    before.flatMap(({ hash, item }) => (item.original ? [[hash, partsOf([item.original])]] : [])),
  );
  const wasShown = shownInText(
    summarizerInput,
    before.flatMap((part) => originals.get(part.hash) ?? part),
  );
  // What the SDK puts in front of every entry that it rewords belongs to none of them.
  const isFrame = (hash: Hash): boolean => before.filter((part) => part.hash === hash).length > 1;
  return (part) => {
    const own = originals.get(part.hash);
    return own ? isFrame(part.hash) || own.every((each) => wasShown(each) !== false) : wasShown(part);
  };
}
