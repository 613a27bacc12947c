// From a manifest and what a compactor decided to the record and the next manifest.

import { contextItemOf } from '../../model/archive.js';
import { asPassages, type Item, isOpaque, isUnread, wholeText } from '../../model/item.js';
import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import { changed, changedPart } from '../changed.js';
import { type Cut, isLost, type Past } from '../judge/cut.js';
import { judge, type Verdict } from '../judge/judge.js';
import { pinFatesIn, pinsGivenIn } from '../judge/pins.js';
import { isReadable, type Located } from '../locate/announced.js';
import { keysOfContext, removedKey, withKeys } from '../locate/keys.js';
import { showsNewLoss, undoesLater } from '../locate/match.js';
import { verbatimMatcher } from '../match/match.js';
import { Reading } from '../match/reading.js';
import { type Clues, type Ending, type Environment, newManifest, ownerOf, type Step } from '../observation.js';
import { digestOf, isModelPart, isOpening, partsOf, type SeenPart, tokensOf } from '../parts.js';
import { identifiersGivenIn } from '../text/identifier-loss.js';
import { identifierHash, identifiersIn } from '../text/identifiers.js';
import { estimateTokens } from '../tokens/estimate.js';
import { advance, carried } from './advance.js';
import { type Change, isStanding, sideOf, summaryOf } from './change.js';
import { notApplied } from './reply.js';
import { skipsAfter, withoutSkips } from './skips.js';

export interface Announcement extends Pick<Cut, 'id' | 'durationSeconds' | 'pins'> {
  readonly ending: Ending;
  readonly change: Change | undefined;
  /** The parts of the context before it, and then of what was appended while it ran. */
  readonly clues: Clues;
  /** A provider made it inside a reply. */
  readonly isInReply: boolean;
}

export interface AnnouncementStep extends Step {
  readonly verdict: Verdict;
  /** The record had its history's past been unknown, and, with `isCounted`, had another process counted its loss. */
  recordWithoutPast(isCounted: boolean): CompactionRecord;
}

export function stepForAnnouncement(
  located: Located,
  announcement: Announcement,
  environment: Environment,
): AnnouncementStep {
  const { ending, change, clues, isInReply } = announcement;
  const { facts, outcome } = ending;
  const old = located.manifest ?? newManifest(environment.newId(), facts);
  const isTransient = facts.effect === 'transient';
  // A transient compaction leaves the list whole, so the next one is rightly shown what it removed.
  const match =
    located.match && old.last?.kind.effect === 'transient' ? { ...located.match, undoesLast: false } : located.match;
  const advanced = advance(match, clues, environment, isTransient);
  const known = match ? advanced.manifest : old;
  const past: Past = {
    ...known,
    last: (match ? !match.undoesLast : located.isNext) ? known.last : undefined,
    // A provider that compacts in a reply may have added to the context first.
    counted: match && !isInReply ? known.counted : undefined,
  };

  const skips = skipsAfter(known, facts, ending.before?.length ?? old.parts.length);
  const isNewnessKnown = match ? showsNewLoss(match) : isOpening(clues.parts ?? []);
  const drops = outcome === 'applied' && change !== undefined && dropsInstructions(ending, change);
  const { cut, seen } = cutOf(announcement, advanced.manifest.parts, old, environment, {
    isNewnessKnown,
    isStalled: outcome === 'skipped' && skips.isStalled,
    losesInstructions: drops && (!isTransient || (isNewnessKnown && !past.last?.dropsInstructions)),
  });
  const { sized, tokensSource } = withSizes(cut, seen, environment);
  const judged = judge(sized, past, tokensSource);
  const names = environment.hasListener ? namesOfIdentifiers(judged, change) : {};
  const verdict = { ...judged, record: { ...judged.record, ...names } };
  const recordWithoutPast = (isCounted: boolean): CompactionRecord => {
    const alone = { ...sized, isNewnessKnown: false, isStalled: false, losesInstructions: drops && !isTransient };
    const none = { ...past, last: undefined, counted: undefined };
    if (!isCounted) return { ...judge(alone, none, tokensSource).record, ...(isTransient ? {} : names) };
    const { record } = judge(
      { ...alone, diff: undefined, before: undefined, after: undefined, losesInstructions: false },
      none,
      tokensSource,
    );
    return {
      ...record,
      ...(seen.before &&
        seen.after && { itemsBefore: judged.record.itemsBefore, itemsAfter: judged.record.itemsAfter }),
    };
  };

  if (outcome !== 'applied') {
    const base = located.manifest ?? withKeys(advanced.manifest);
    const source = ending.isUnchanged ? base.source : 'unseen';
    const manifest =
      outcome === 'skipped' ? changed(base, { skips: skips.run }) : withoutSkips(changed(base, { source }), facts);
    return { manifest, findings: [], verdict, recordWithoutPast };
  }
  const base = changed(withoutSkips(old, facts), {
    ...verdict.past,
    // Another user with the same words may still go on from that manifest.
    id: match && !located.isNext && !old.owner && old.id !== clues.bound ? environment.newId() : old.id,
    revision: old.revision + 1,
    owner: ownerOf(facts.conversation) ?? old.owner,
    counted: past.counted,
    hasOverflowed: undefined,
    waiting: undefined,
    last: { ...verdict.past.last, dropsInstructions: drops },
  });
  // Sizes are kept from call to call, so an estimate cannot stand in for a count that failed.
  const left = sized === cut ? verdict.after : judge(cut, past, tokensSource).after;
  const listed = advanced.manifest.parts;
  const appended = listed.slice(listed.length - partsOf(ending.appended ?? []).length);
  const manifest = compacted(base, announcement, left, seen.after, appended, environment);
  const retired = change?.summarizers?.manifests.map(({ id }) => id).filter((id) => id !== manifest.id);
  // A graph may throw away what a node has written, and hand its compactor the old list again.
  const unstored = old.last?.kind.effect === 'write' && match && undoesLater(match, clues.parts ?? []) && old.last;
  const findings = [...(unstored ? [notApplied(unstored)] : []), ...advanced.findings];
  return { manifest, findings, said: advanced.said, retired, verdict, recordWithoutPast };
}

interface Sides {
  readonly before: readonly SeenPart[] | undefined;
  readonly after: readonly SeenPart[] | undefined;
}

/** `listed` are the digests of the clues' parts. */
function cutOf(
  { id, durationSeconds, pins, ending, change }: Announcement,
  listed: readonly PartDigest[],
  old: Manifest,
  { countTokens }: Environment,
  known: Pick<Cut, 'isNewnessKnown' | 'isStalled' | 'losesInstructions'>,
): { cut: Cut; seen: Sides } {
  const { facts, appended = [] } = ending;
  const was = change?.before ?? (ending.before && sideOf(ending.before, old));
  const is = ending.isUnchanged ? was : (change?.after ?? (ending.after && sideOf(ending.after, old)));
  const offset = was?.filter(isStanding).length ?? 0;
  const before = was?.map((seen, index) =>
    index >= offset
      ? (listed[index - offset] as PartDigest)
      : seen.hash === old.standing?.hash
        ? old.standing
        : digestOf(seen, countTokens),
  );
  const after = ending.isUnchanged
    ? before
    : is?.map((seen, index) => {
        const origin = change?.origins[index] ?? -1;
        const from = before?.[origin];
        return from
          ? carried(from, seen, countTokens, { isShortened: change?.fates[origin] === 'shortened' })
          : digestOf(seen, countTokens);
      });
  const lostItems = (): Item[] =>
    (change?.lost ?? []).filter(({ at }) => !before?.[at]?.isUnsent).map(({ parts }) => (parts[0] as SeenPart).item);
  const readPartsOf = (item: Item): Item => ({ ...item, parts: item.parts.filter((part) => !isUnread(part)) });
  const context = asPassages([...(ending.after ?? []), ...appended]);
  const cut: Cut = {
    ...ending,
    ...known,
    id,
    durationSeconds,
    pins,
    facts: change && breaksApproval(lostItems(), ending.after ?? []) ? { ...facts, breaksUnsentPair: true } : facts,
    before,
    after,
    diff: change,
    summary: ending.outcome === 'applied' ? summaryOf(facts, change, is) : undefined,
    context,
    pinAfter: pinFatesIn(() => context),
    pinBefore: pinsGivenIn(() => [...lostItems(), ...(change?.droppedInstructions ?? [])].map(readPartsOf)),
    ownTimeAt: (index) => was?.[index]?.item.time,
  };
  return { cut, seen: { before: was, after: is } };
}

/** Both sizes come from one source, so if the user's tokenizer has failed on any part, all are estimated. */
function withSizes(
  cut: Cut,
  seen: Sides,
  { tokensSource }: Environment,
): Pick<Environment, 'tokensSource'> & { sized: Cut } {
  const sides = ['before', 'after'] as const;
  const estimateAt = (side: (typeof sides)[number], index: number): number =>
    tokensOf(((seen[side] ?? [])[index] as SeenPart).part, estimateTokens);
  const hasFailed =
    tokensSource === 'tokenizer' &&
    sides.some((side) =>
      cut[side]?.some(({ tokens }, index) => Number.isNaN(tokens) && !Number.isNaN(estimateAt(side, index))),
    );
  if (!hasFailed) return { sized: cut, tokensSource };
  const [before, after] = sides.map((side) =>
    cut[side]?.map((part, index) => changedPart(part, { tokens: estimateAt(side, index) })),
  );
  return { sized: { ...cut, before, after }, tokensSource: 'estimate' };
}

/** One that another has replaced was rewritten, as with today's date, and one whose words are still there has moved. */
function dropsInstructions({ before = [], after = [], appended = [] }: Ending, change: Change): boolean {
  const countIn = (items: readonly Item[]): number => items.filter(({ role }) => role === 'instruction').length;
  const left = [...after, ...appended];
  const texts = change.droppedInstructions.map(wholeText).filter((text) => text.trim() !== '');
  if (texts.length === 0 || countIn(left) >= countIn(before) - change.before.filter(isStanding).length) return false;
  const readings = left.map((item) => new Reading(contextItemOf(item)));
  return !isOpaque(left) && !texts.every((text) => readings.some(verbatimMatcher(text)));
}

/** Whether the answer to a request for approval has just lost that request, which is no part of any item. */
function breaksApproval(lost: readonly Item[], after: readonly Item[]): boolean {
  const asked = new Set(lost.flatMap(({ approvals = [] }) => approvals));
  for (const { approvals = [] } of after) for (const id of approvals) asked.delete(id);
  return (
    asked.size > 0 &&
    after.some(({ parts }) => parts.some(({ kind, id = '' }) => kind === 'tool_result' && asked.has(id)))
  );
}

/** The identifiers that are lost, each in its first spelling. Only an announcement has their text at hand. */
function namesOfIdentifiers(
  { lostIdentifiers, newlyLost = [] }: Verdict,
  change: Change | undefined,
): Pick<CompactionRecord, 'lostIdentifiers'> {
  if (!lostIdentifiers?.size) return {};
  const unnamed = new Set(lostIdentifiers);
  const given = newlyLost.flatMap(({ at, parts }) =>
    parts.flatMap(({ kind }, index) => {
      const text = change?.before[at + index]?.part.text ?? '';
      return kind === 'summary'
        ? identifiersIn(text, Infinity)
        : kind === 'user' || kind === 'call'
          ? identifiersGivenIn(text)
          : [];
    }),
  );
  return { lostIdentifiers: given.filter((identifier) => unnamed.delete(identifierHash(identifier))) };
}

const removedKeysOf = (removed: readonly SeenPart[]): Hash[] =>
  removed
    .filter(isModelPart)
    .slice(-2)
    .map(({ hash }) => removedKey(hash));

/** The manifest of what an applied compaction left. `base` has its past already. */
function compacted(
  base: Manifest,
  { ending: { facts }, change, clues, isInReply }: Announcement,
  after: readonly PartDigest[] | undefined,
  seen: Sides['after'],
  appended: readonly PartDigest[],
  { countTokens }: Environment,
): Manifest {
  const before = clues.parts ?? [];
  const left = after ?? (facts.summary && partsOf([facts.summary]).map((part) => digestOf(part, countTokens)));
  if (!left || !base.last || (before.length > 0 && !isReadable(clues))) {
    // What a provider does to its own copy leaves the app's requests as they were.
    const isProviders = facts.providerTokens !== undefined;
    const last = base.last && {
      ...base.last,
      removedSample: [],
      isInForce: !(isProviders && facts.effect === 'transient'),
    };
    return withKeys(changed(base, { source: isProviders ? base.source : 'unseen', last }), removedKeysOf(before));
  }
  const standing = seen?.filter(isStanding).length ?? 0;
  const parts = [...left.slice(standing), ...appended];
  // The reply in which a provider compacted may go on after its summary.
  const summary = base.summaries.find(({ compactionId }) => compactionId === base.last?.id);
  const inReply = base.parts.findIndex(
    ({ hash }, index) => hash === summary?.hash && index >= (base.reply?.at ?? Infinity),
  );
  const rest = inReply < 0 ? [] : base.parts.slice(inReply + 1);
  const manifest = changed(base, {
    source: 'decision',
    hiddenHead: facts.effect === 'transient' ? before[0]?.hash : undefined,
    standing: standing > 0 ? left[0] : undefined,
    parts: [...parts, ...rest],
    reply: rest.length > 0 && base.reply ? { ...base.reply, at: parts.length } : undefined,
    ending: inReply < 0 ? undefined : base.ending,
    pins: [],
    last: { ...base.last, requestLength: isInReply ? (base.reply?.at ?? base.parts.length) : undefined },
  });
  // A request that still holds what was removed is found by the keys of that context.
  const removed = change ? change.before.filter((_, index) => isLost(change.fates[index])) : before;
  return withKeys(manifest, [...keysOfContext(before), ...removedKeysOf(removed)]);
}
