// From a manifest and what a compactor decided to the next manifest, and to what only the past can say of the decision.

import type { Change, Loss } from '../analysis/accounting/change.js';
import type { Ending } from '../analysis/accounting/ending.js';
import type { Continuity, Taken } from '../analysis/accounting/make-record.js';
import { timeRangeOf } from '../analysis/accounting/time-range.js';
import { digestOf, isModelPart, openingOfPart, partsOf, type SeenPart, sketchOf } from '../analysis/digest.js';
import { identifiersGivenIn } from '../analysis/harm/identifier-loss.js';
import { identifierHash, identifiersIn } from '../analysis/harm/identifiers.js';
import { hashOf } from '../analysis/hash.js';
import { landmarksOf, openingsIn } from '../analysis/openings.js';
import { placesBy } from '../base/group.js';
import { holds, holdsMedia, type Item, type Part, summaryText } from '../model/item.js';
import type { Hash, KnownSummary, Manifest, PartDigest } from '../model/manifest.js';
import type { CompactionFacts } from '../model/observation.js';
import type { CompactionKind } from '../model/record.js';
import { advance, isOpening, pastAfter, seenAtOf } from './advance.js';
import { changedPart } from './changed.js';
import { lastCompaction, mayBeEarlierSummary, momentOf, summaryWith, withSummary } from './compacted.js';
import { isEdit } from './edit.js';
import { forget, type SketchedPart } from './forgotten.js';
import { branchPoints, keysAt, removedKey, withKeys } from './keys.js';
import { findByIds, findMatch, isTelling, type Match, matchOf, showsNewLoss } from './match.js';
import type { Miss } from './misses.js';
import { type Clues, type Environment, newManifest, ownerOf } from './observation.js';
import type { ManifestReader } from './store.js';
import { historiesEndingIn } from './summarizer.js';

const STALL_LENGTH = 3;

/** The history that a compactor was consulted on. */
export interface Past {
  readonly manifest: Manifest | undefined;
  /** Where the items that it was shown could be compared with that. */
  readonly match?: Match | undefined;
  /** No request or compaction can have come between. */
  readonly isNext: boolean;
}

const isReadable = ({ parts = [] }: Clues): boolean => parts.some(({ kind }) => kind !== 'other');

/** A list that only ends in the same few words may be another user's. Without an id, so may the same list again. */
function mayBeAnotherUsers({ manifest, undoesLast, origins }: Match, { bound, parts = [] }: Clues): boolean {
  if (manifest.id === bound) return false;
  if (undoesLast) return !manifest.owner;
  const shared = origins.reduce((length, origin) => length + (manifest.parts[origin]?.length ?? 0), 0);
  return origins[0] === -1 && parts[0]?.hash !== manifest.hiddenHead && !isTelling(shared);
}

/** `known` is the history of the model call in whose reply it was made. */
export function pastOf(store: ManifestReader, clues: Clues, known?: Manifest): Past {
  const { parts } = clues;
  if (known)
    return { manifest: known, match: parts && isReadable(clues) ? matchOf(known, parts) : undefined, isNext: true };
  if (isReadable(clues)) {
    const match = findMatch(store, clues, (each) => (mayBeAnotherUsers(each, clues) ? undefined : 0));
    return { manifest: match?.manifest, match, isNext: match?.isNext ?? false };
  }
  // Items of a shape that we cannot read still hold the words that went over the wire.
  const [byWords] = historiesEndingIn(store, parts?.slice(-4).flatMap(({ part }) => openingsIn(part.text)) ?? []);
  const found = findByIds(store, clues);
  const manifest = found?.manifest ?? (clues.origin.conversation && byWords?.owner ? undefined : byWords);
  return { manifest, isNext: found?.isNext ?? false };
}

/** A conversation may have several compactors, and one that works says nothing of another that is stuck. */
const compactorOf = ({ framework, trigger }: CompactionFacts): string => `${framework} ${trigger}`;

export const withoutSkips = (manifest: Manifest, facts: CompactionFacts): Manifest =>
  manifest.skips?.compactor === compactorOf(facts) ? { ...manifest, skips: undefined } : manifest;

/** A compactor was shown this list and left it. Where requests are seen, they tell more. */
export function stepForLook(
  { manifest, match }: Past,
  clues: Clues,
  environment: Environment,
): { manifest: Manifest; misses: readonly Miss[] } | undefined {
  if (!isReadable(clues) || (match?.isNext && manifest?.ending !== undefined)) return undefined;
  const { manifest: next, misses } = advance(match, clues, environment);
  const id = match?.isRewound ? environment.newId() : next.id;
  const last = next.last && match?.undoesLast ? { ...next.last, removedSample: [] } : next.last;
  return { manifest: withKeys({ ...next, id, source: 'decision', last }), misses };
}

export interface Decision {
  readonly id: string;
  readonly ending: Ending;
  readonly kind: CompactionKind;
  readonly isInReply: boolean;
  readonly change: Change | undefined;
  readonly summary: Item | undefined;
  /** The parts of the context before it, and then of what was appended while it ran. */
  readonly clues: Clues;
}

export interface DecisionStep {
  readonly manifest: Manifest;
  readonly continuity: Continuity;
  readonly taken: Taken;
  /** The tokens of the parts that it had to size. */
  readonly sized?: ReadonlyMap<Part, number> | undefined;
  readonly misses: readonly Miss[];
}

export function stepForDecision(past: Past, decision: Decision, environment: Environment): DecisionStep {
  const { ending, change, clues } = decision;
  const { facts, outcome } = ending;
  const old = past.manifest ?? newManifest(environment.newId(), facts);
  // A transient compaction leaves the list whole, so the next one is rightly shown what it removed.
  const match = past.match && old.last?.kind.effect === 'transient' ? { ...past.match, undoesLast: false } : past.match;
  const parts = clues.parts ?? [];
  // Only what was added is read: under a window, the rest of the list may be long.
  const goesOnFromKnown = match && (match.isNext || isEdit(match, parts));
  const added = goesOnFromKnown ? parts.slice(match.end).map((part) => digestOf(part, environment.countTokens)) : [];
  const advanced = match && pastAfter(match, parts, added);
  // A provider that compacts in a reply may have added to the context first.
  const counted = decision.isInReply ? undefined : advanced?.counted;
  const previous = match ? (match.undoesLast ? undefined : advanced?.last) : past.isNext ? old.last : undefined;

  const seenAt = seenAtOf(match, parts, environment.now);
  const places = placesBy(parts, ({ item }) => item);
  const lostItems = change?.before.filter((_, index) => change.fates[index] !== 'kept') ?? [];
  const range = timeRangeOf(
    lostItems.map((item) => {
      const at = places.get(item)?.[0] ?? -1;
      if (!holds(item, 'summary'))
        return { time: item.time ?? momentOf(at < 0 ? undefined : seenAt(at)), isSummary: false };
      const known = summaryWith(old, hashOfSummary(item))?.range;
      return { time: { start: known?.start ?? item.time?.start, end: known?.end ?? item.time?.end }, isSummary: true };
    }),
  );

  const wasSent = (index: number): boolean => {
    const origin = match?.manifest.parts[match.origins[index] as number];
    return origin ? !origin.isUnsent : index >= (match?.end ?? 0);
  };
  const isNewnessKnown = match ? showsNewLoss(match) : isOpening(parts);
  const loss =
    change && facts.effect === 'transient' ? newLossIn(change, parts, match, wasSent, isNewnessKnown) : change;
  const size = ending.before?.length ?? old.parts.length;
  const { skips: run, hasOverflowed } = advanced ?? old;
  const goesOn = run?.compactor === compactorOf(facts) && size > run.size;
  const skips = { compactor: compactorOf(facts), count: goesOn ? run.count + 1 : 1, size };
  // An SDK that marks this summary would have marked an earlier one.
  const isMarked = ending.after?.some((item) => holds(item, 'summary'));
  const untyped = change && !isMarked ? untypedIn(change, parts, seenAt) : undefined;
  const continuity: Continuity = {
    range,
    previousId: previous?.id,
    callsSincePrevious: previous?.calls,
    loss,
    newlyRemoved: facts.effect === 'transient' ? loss?.removed : undefined,
    isStalled: outcome === 'skipped' && skips.count >= STALL_LENGTH,
    counted,
    followsOverflow: hasOverflowed === true,
    untyped,
  };

  if (outcome !== 'applied') {
    const base = past.manifest ?? withKeys(advance(undefined, clues, environment).manifest);
    const source = ending.isUnchanged ? base.source : 'unseen';
    const manifest = outcome === 'skipped' ? { ...base, skips } : withoutSkips({ ...base, source }, facts);
    return { manifest, continuity, taken: {}, misses: [] };
  }
  const base: Manifest = {
    ...withoutSkips(old, facts),
    // Another user with the same words may still go on from that manifest.
    id: match && !past.isNext && !old.owner && old.id !== clues.bound ? environment.newId() : old.id,
    forgotten: advanced?.forgotten ?? old.forgotten,
    counted,
    hasOverflowed: undefined,
    owner: ownerOf(facts.conversation) ?? old.owner,
    revision: old.revision + 1,
    unconfirmed: undefined,
    list: undefined,
  };
  const isUnsent = (index: number): boolean => facts.effect === 'transient' && match !== undefined && !wasSent(index);
  const { manifest, taken, sized } = compacted(
    base,
    decision,
    continuity,
    { places, seenAt, isUnsent, match },
    environment,
  );
  return { manifest, continuity, taken, sized, misses: advanced?.misses ?? [] };
}

function untypedIn(
  { after, summary }: Change,
  parts: readonly SeenPart[],
  seenAt: (index: number) => number,
): Item | undefined {
  const head = (list: readonly SeenPart[], from: number) =>
    list.slice(from, from + 2).map((seen) => ({ ...seen, opening: openingOfPart(seen.part) }));
  const at = summary ? after.indexOf(summary) : -1;
  if (at < 0) return undefined;
  const from = partsOf(after.slice(0, at), true).length;
  const written = head(partsOf(after.slice(at, at + 2), true), 0);
  return Number.isNaN(seenAt(from)) && mayBeEarlierSummary(head(parts, from), written) ? parts[from]?.item : undefined;
}

export const hashOfSummary = (item: Item): Hash =>
  partsOf([item], true).find(({ kind }) => kind === 'summary')?.hash ?? hashOf(summaryText(item));

/** A transient compaction is redone for each request. New is what the last request still held, or has come since. */
function newLossIn(
  change: Change,
  parts: readonly SeenPart[],
  match: Match | undefined,
  wasSent: (index: number) => boolean,
  isKnown: boolean,
): Loss | undefined {
  if (!isKnown) return undefined;
  const sent = new Set<Item>();
  const sentWhole = new Map<Item, Hash[]>();
  parts.forEach(({ item, hash }, index) => {
    if (!wasSent(index)) return;
    sent.add(item);
    const isCut = (match?.manifest.parts[match.origins[index] as number]?.hash ?? hash) !== hash;
    if (!isCut) sentWhole.set(item, [...(sentWhole.get(item) ?? []), hash]);
  });
  const left = new Set(partsOf(change.after, true).map(({ hash }) => hash));
  return {
    removed: change.removed.filter((item) => sent.has(item)),
    modified: change.modified.filter((item) => sentWhole.get(item)?.some((hash) => !left.has(hash))),
  };
}

interface Carried {
  readonly match: Match | undefined;
  /** Where each item's parts are in the context before. */
  readonly places: ReadonlyMap<Item, readonly number[]>;
  seenAt(index: number): number;
  isUnsent(index: number): boolean;
}

/** The manifest of what an applied compaction left. */
function compacted(
  old: Manifest,
  { id, ending, kind, change, summary, clues, isInReply }: Decision,
  { range, loss, untyped }: Continuity,
  { match, places, seenAt, isUnsent }: Carried,
  { countTokens }: Environment,
): Pick<DecisionStep, 'manifest' | 'taken' | 'sized'> {
  const { facts } = ending;
  const before = clues.parts ?? [];
  const known: KnownSummary | undefined = summary && {
    hash: hashOfSummary(summary),
    compactionId: id,
    tokens: facts.summarizerUsage?.outputTokens,
    range,
    openings: summary.role === 'instruction' ? landmarksOf(summaryText(summary)).openings : undefined,
  };
  const summaries = withSummary(old.summaries, known);
  const left =
    before.length === 0 || isReadable(clues) ? (change?.after ?? ending.after ?? (summary && [summary])) : undefined;
  if (!left) {
    // What a provider does to its own copy leaves the app's requests as they were.
    const isProviders = facts.providerTokens !== undefined;
    const last = { ...lastCompaction(id, kind), isInForce: !(isProviders && kind.effect === 'transient') };
    const manifest = withKeys(
      { ...old, source: isProviders ? old.source : 'unseen', summaries, last },
      removedKeysOf(before),
    );
    return { manifest, taken: {} };
  }

  const after = partsOf([...left, ...(ending.appended ?? [])], true);
  const indexOfItem = new Map(left.map((item, index) => [item, index]));
  const stays = new Set<number>();
  const sized = new Map<Part, number>();
  const digests = after.map((seen): PartDigest => {
    const position = indexOfItem.get(seen.item);
    const source = position === undefined ? seen.item : change?.before[change.origins[position] as number];
    const own = (source && places.get(source)) ?? [];
    const place = own.find((index) => before[index]?.hash === seen.hash && !stays.has(index));
    if (place !== undefined) stays.add(place);
    const at = place ?? own[0];
    const was = place === undefined ? undefined : match?.manifest.parts[match.origins[place] as number];
    const carried = { seenAt: at === undefined ? undefined : seenAt(at), isUnsent: at !== undefined && isUnsent(at) };
    if (was?.hash === seen.hash && was.kind === seen.kind)
      return changedPart(was, { startsItem: seen.startsItem, isUnsent: carried.isUnsent });
    const digest = digestOf(seen, countTokens, { isShortened: place === undefined && at !== undefined, ...carried });
    if (!Number.isNaN(digest.tokens)) sized.set(seen.part, digest.tokens);
    return digest;
  });
  // The reply in which a provider compacted may go on after its summary.
  const inReply = old.parts.findIndex(
    ({ hash }, index) => hash === known?.hash && index >= (old.reply?.at ?? Infinity),
  );
  const rest = inReply < 0 ? [] : old.parts.slice(inReply + 1);

  // Whoever hid a result first, it is this compaction that keeps it from the model now.
  const { removed = [], modified = [] } = loss ?? change ?? {};
  const newlyLost = new Set([...removed, ...modified]);
  const lostParts = before.flatMap((seen, index): (SketchedPart & { seen: SeenPart })[] => {
    if (stays.has(index) || !newlyLost.has(seen.item) || seen.item === untyped) return [];
    const was = match?.manifest.parts[match.origins[index] as number];
    if (was?.hash !== seen.hash)
      return [{ seen, kind: seen.kind, sketch: sketchOf(seen), holdsMedia: holdsMedia(seen.part) }];
    return was.isShortened ? [] : [{ seen, kind: seen.kind, sketch: was.sketch, holdsMedia: was.holdsMedia }];
  });
  const context = (): Item[] => [...(ending.after ?? left), ...(ending.appended ?? [])];
  const forgetting = change && forget(old.forgotten, id, { lost: lostParts, kept: digests }, context);
  const manifest: Manifest = {
    ...old,
    source: 'decision',
    hiddenHead: facts.effect === 'transient' ? before[0]?.hash : undefined,
    parts: [
      ...digests.map((part) =>
        part.hash === known?.hash ? changedPart(part, { sketch: forgetting?.carried ?? '' }) : part,
      ),
      ...rest,
    ],
    reply: rest.length > 0 && old.reply ? { ...old.reply, at: digests.length } : undefined,
    ending: inReply < 0 ? undefined : old.ending,
    pins: [],
    summaries,
    last: {
      ...lastCompaction(id, kind, before, after),
      requestLength: isInReply ? (old.reply?.at ?? old.parts.length) : undefined,
    },
    forgotten: forgetting?.forgotten ?? old.forgotten,
  };
  // A request that still holds what was removed is found by the keys of that context.
  const formerKeys = branchPoints(before).flatMap((end) => keysAt(before, end));
  const keys = [...formerKeys, ...removedKeysOf(before.filter((_, index) => !stays.has(index)))];
  const named = namesAmong(
    lostParts.map(({ seen }) => seen),
    forgetting?.missing,
  );
  // Where it is unknown whether the loss is new, it is not counted again.
  return { manifest: withKeys(manifest, keys), taken: loss ? { ...forgetting?.taken, ...named } : {}, sized };
}

/** The identifiers of these parts that have one of the hashes, each in its first spelling. */
function namesAmong(parts: readonly SeenPart[], hashes: ReadonlySet<number> | undefined): Taken {
  if (!hashes?.size) return {};
  const unnamed = new Set(hashes);
  const given = parts.flatMap(({ kind, part }) =>
    kind === 'user' || kind === 'call'
      ? identifiersGivenIn(part.text)
      : kind === 'summary'
        ? identifiersIn(part.text, Infinity)
        : [],
  );
  return { lostIdentifiers: given.filter((identifier) => unnamed.delete(identifierHash(identifier))) };
}

const removedKeysOf = (removed: readonly SeenPart[]): Hash[] =>
  removed
    .filter(isModelPart)
    .slice(-2)
    .map(({ hash }) => removedKey(hash));
