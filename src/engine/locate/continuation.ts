// How a request stands to the histories that are known: which one it continues, from which caller, and with what summary.

import { once } from '../../base/once.js';
import type { Manifest, PartDigest } from '../../model/manifest.js';
import { diff } from '../diff.js';
import { isLost } from '../judge/cut.js';
import { shownIn } from '../judge/shown.js';
import { type Caller, mayBeSameOwner, ownerOf, type RequestObservation } from '../observation.js';
import { identityOf, isModelPart, isText, type SeenPart, turnEndsIn } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { isSameSetup, likenessOf } from './caller.js';
import { wasDropped } from './dropped.js';
import { findMatch } from './history.js';
import { goneIn, holdsMostOf, type Match, matchAt, matchOf, requestEndOf, type Seam } from './match.js';
import { isNote, notesIn } from './notes.js';
import { amongSpeakers, asSeenBy } from './speakers.js';
import { isWhole, type Quote, quotesIn, type Summarizers, summarizersAmong, terseSummarizerOf } from './summarizers.js';

/** The place of a summary that is in the instructions. */
export const IN_INSTRUCTIONS = -1;

export interface FoundSummary {
  /** The index of the part that holds it. */
  readonly at: number;
  /** Absent for one that the provider wrote. */
  readonly summarizers?: Summarizers | undefined;
}

export interface Continuation {
  readonly match: Match;
  /** Otherwise it may be a side call that shares a preamble, or has the same instructions and no tools. */
  readonly isSameCaller: boolean;
  /** Another agent spoke last, and its reply is this request's input. */
  readonly takesTurn?: boolean | undefined;
  readonly summary?: FoundSummary | undefined;
}

/** A summary is among the first messages of a context, or among the last where the user's own are kept in front of it. */
const [HEAD, TAIL] = [4, 2];
/** A reset may hold this many turns that no model wrote, such as "Understood." */
const MAX_STOCK_TURNS = 2;
/** Instructions that this many histories have opened with hold nobody's summary. */
export const STOCK_INSTRUCTIONS = 3;

/** Of these places, those at which a summary may stand. */
export const atEitherEnd = <Place>(places: readonly Place[]): Place[] =>
  places.filter((_, index) => index < HEAD || index >= places.length - TAIL);

/** A stock reply is in many conversations, whoever was shown what. */
const isRare = (store: ManifestReader, { writer }: Quote): boolean =>
  store.timesSaid(writer.calls.at(-1)?.hash ?? 0) <= 1;

/** The quotes at each place of one request. A text is searched once, and only if it is asked for. */
type QuotesAt = (at: number) => readonly Quote[];

function quotesOf(store: ManifestReader, { parts = [], caller }: RequestObservation): QuotesAt {
  const isStock = caller.hash === 0 || store.timesSaid(caller.hash) >= STOCK_INSTRUCTIONS;
  const inInstructions = once(() =>
    isStock ? [] : caller.instructions().flatMap((text) => quotesIn(store, text, true)),
  );
  const inParts = new Map<number, readonly Quote[]>();
  return (at) => {
    if (at === IN_INSTRUCTIONS) return inInstructions();
    if (!inParts.has(at)) inParts.set(at, quotesIn(store, parts[at]?.part.text ?? ''));
    return inParts.get(at) ?? [];
  };
}

/** It tries, in order: a summary beside turns that were kept; a summary alone; a handoff; a match with no summary. */
export function continuationOf(store: ManifestReader, request: RequestObservation): Continuation | undefined {
  const { parts = [], caller, origin, bound } = request;
  const quotesAt = quotesOf(store, request);

  const likeness = (match: Match): ReturnType<typeof likenessOf> => {
    const { manifest } = match;
    const seen = likenessOf(asSeenBy(manifest, request).caller, caller);
    if (seen === 'same' || origin.isTurn) return 'same';
    // A handoff changes the instructions: it is the same run, or it answers the call that the model has just made.
    if (answersCall(match, parts) || (origin.followsHandoff && manifest.id === bound)) return 'same';
    // So does a summary that is put there, whether it was announced or is found now.
    if (manifest.source !== 'request' && manifest.standing && !match.undoesLast) return 'same';
    const history = manifest.parts.slice(0, match.oldEnd);
    const hasChanged = manifest.caller?.hash !== caller.hash;
    return hasChanged && summarizersAmong(store, quotesAt(IN_INSTRUCTIONS), history, goneIn(match)) ? 'same' : seen;
  };
  const rate = (match: Match): number | undefined => {
    const found = likeness(match);
    // A router's own history goes before that of the agent whose call it is shown.
    if (found === 'same') return match.manifest.dropsReplies && match.isIntact ? 2 : 1;
    if (found === 'different') return undefined;
    // A side call may well be shown a part of the history, or all of it as it was before a compaction.
    return !match.undoesLast && (!match.fates.includes('removed') || mayBeOwnCut(match, request)) ? 0 : undefined;
  };

  // A router is shown the agent's call and its result too. That is no handoff if it has a history of its own.
  const isHandoff = (match: Match): boolean =>
    !origin.isTurn && answersCall(match, parts) && likenessOf(match.manifest.caller, caller) === 'different';
  const found = findMatch(store, request, rate, isHandoff);
  const among = found && amongSpeakers(store, request, found);
  const match = among && { ...among, manifest: asSeenBy(among.manifest, request) };
  const isSameCaller = match !== undefined && likeness(match) === 'same';
  const summary = match && keepsOwnTurn(match) ? summaryIn(store, request, quotesAt, match) : undefined;
  if (match && summary && !hasOtherPast(store, match, parts, summary.at))
    return { match: summarized(match.manifest, parts, match, summary), isSameCaller, summary };
  const isPlainTurn = match?.isNext && match.holdsReply && parts.length > match.end;
  const resetOrHandoff = isPlainTurn
    ? undefined
    : (resetOf(store, request, quotesAt, match) ?? handoffOf(store, request, match));
  const takesTurn = match?.manifest !== among?.manifest;
  return resetOrHandoff ?? (match && { match: corrected(store, match, parts, isSameCaller), isSameCaller, takesTurn });
}

/** Whether it has cut a history and kept a turn that the model was seen to take, which a stock "Understood." is not. */
function keepsOwnTurn({ manifest, fates, isIntact, isNext, addedTurns }: Match): boolean {
  if (isIntact || (addedTurns > 0 && !isNext)) return false;
  return (
    isNext ||
    manifest.parts.some((part, index) => fates[index] === 'kept' && isModelPart(part) && !Number.isNaN(part.seenAt))
  );
}

/**
 * A window over the whole list drops the instructions too, and a last step may offer no tools. But it keeps the model, and
 * the calls and results that a side call is spared.
 */
function mayBeOwnCut({ manifest: { caller: old }, end }: Match, { caller, parts = [] }: RequestObservation): boolean {
  if (old?.setup.model !== caller.setup.model || (caller.hash !== 0 && caller.hash !== old.hash)) return false;
  return old.setup.tools === caller.setup.tools || parts.slice(0, end).some(({ kind }) => kind === 'result');
}

export const answersCall = ({ isNext, end }: Match, parts: readonly SeenPart[]): boolean =>
  isNext && parts.slice(end).some(({ kind }) => kind === 'result');

/** Corrects a match by checks that hold for a request, and not for the list that a compactor is given. */
function corrected(store: ManifestReader, match: Match, parts: readonly SeenPart[], isSameCaller: boolean): Match {
  const { source, ending, parts: old } = match.manifest;
  // A compactor that ran after a reply left no call in flight, so a turn since then was served elsewhere.
  const wasAtRest = source === 'decision' && ending === undefined && old.at(-1)?.kind === 'reply';
  if (wasAtRest && match.addedTurns > 0) return { ...match, isNext: false };
  if (isSameCaller && undoesLater(match, parts)) return { ...match, undoesLast: true };
  return hasOtherPast(store, match, parts) ? { ...match, isNext: false, isRewound: false } : match;
}

/** The old history may also come back some calls later, as from a store that the compaction never reached. */
function undoesLater({ manifest, origins, isIntact, isNext }: Match, parts: readonly SeenPart[]): boolean {
  const { last } = manifest;
  if (isIntact || !isNext || !last?.isInForce || last.awaitsNextCall || last.removedSample.length === 0) return false;
  const back = origins.flatMap((origin, index) =>
    manifest.parts[origin]?.hash === parts[index]?.hash ? [] : (parts[index] as SeenPart),
  );
  return holdsMostOf(last.removedSample, back);
}

/** Whether other turns stand in place of the missing ones. If so, it is another conversation that ends the same way. */
function hasOtherPast(store: ManifestReader, match: Match, parts: readonly SeenPart[], summaryAt?: number): boolean {
  const gone = goneIn(match);
  if (!match.fates.some(isLost)) return false;
  const strangers = parts.filter(
    (part, index) => match.origins[index] === -1 && index !== summaryAt && !wasDropped(match.manifest, part),
  );
  // Examples may be swapped for others.
  const swapped = turnEndsIn(gone.filter(({ isInserted }) => isInserted)).length;
  // A turn that no model was seen to take may be a stock "Understood.", unless it stands for just one other.
  const wasTaken = strangers.some((part) => isModelPart(part) && store.timesSaid(identityOf(part)) > 0);
  const stock = summaryAt === undefined ? Number(!wasTaken && turnEndsIn(gone).length !== 1) : MAX_STOCK_TURNS;
  return turnEndsIn(strangers).length > swapped + stock;
}

/** The summary of a request that has kept some of its history's turns. */
function summaryIn(
  store: ManifestReader,
  { parts = [], caller }: RequestObservation,
  quotesAt: QuotesAt,
  match: Match,
): FoundSummary | undefined {
  const { manifest, origins, fates, oldEnd } = match;
  const history = manifest.parts.slice(0, oldEnd);
  const gone = history.filter((part, index) => fates[index] !== 'kept' && !isNote(part));
  if (gone.length === 0) return undefined;
  const isNew = (at: number): boolean =>
    isText(parts[at] as SeenPart) && history[origins[at] as number]?.hash !== parts[at]?.hash;
  const places = atEitherEnd(
    [...origins.keys()].filter((at) => isNew(at) && !wasDropped(manifest, parts[at] as SeenPart)),
  );
  const written = (manifest.caller?.hash === caller.hash ? places : [...places, IN_INSTRUCTIONS]).map((at) => ({
    at,
    quotes: quotesAt(at).filter((quote) => parts[at]?.kind !== 'reply' || isRare(store, quote)),
  }));
  const { inFront, swapped } = notesIn(match);
  const firstKept = origins.findIndex((origin, at) => origin >= 0 && isModelPart(parts[at] as SeenPart));
  const isNextNote = (at: number): boolean => at >= 0 && (at < firstKept ? at < inFront : swapped.length > inFront);
  // A passage may share some phrases with any reply, so in a note's place it takes all of one, and that goes first.
  for (const needsAll of [true, false])
    for (const { at, quotes } of written.filter(({ at }) => needsAll || !isNextNote(at))) {
      const summarizers = summarizersAmong(store, needsAll ? quotes.filter(isWhole) : quotes, history, gone);
      if (summarizers) return { at, summarizers };
    }
  const inserted = places.filter((at) => !isNextNote(at) && (origins[at] === -1 || parts[at]?.kind === 'summary'));
  // After two empty summaries running, the heading is the same as before.
  const heading =
    inserted[0] ??
    origins.findIndex((origin) => history[origin]?.kind === 'summary' && origin < requestEndOf(manifest));
  const removed = goneIn(match).filter((part) => (part.kind === 'user' ? part.isSettled : !isNote(part)));
  const terse =
    heading >= 0
      ? terseSummarizerOf(
          store,
          manifest,
          removed,
          inserted.map((at) => parts[at] as SeenPart),
        )
      : undefined;
  // A provider marks its own summary, which may have come in its reply.
  const isFresh = (at: number): boolean => isNew(at) || (origins[at] as number) >= requestEndOf(manifest);
  const marked = origins.findIndex((_, at) => parts[at]?.kind === 'summary' && isFresh(at));
  const at = marked >= 0 ? marked : terse && heading;
  return at === undefined ? undefined : { at, summarizers: terse };
}

/** Where a history ends that was sent whole to its own summariser: in front of the request for the summary. */
function askedAt(manifest: Manifest): number | undefined {
  const at = requestEndOf(manifest) - 1;
  return manifest.parts[at]?.kind === 'user' ? at : undefined;
}

/**
 * The match of a request with a summary. Beyond the seam, the history has also lost what its summarisers were shown, and
 * the turns that were answered while they ran.
 */
function summarized(
  manifest: Manifest,
  parts: readonly SeenPart[],
  seam: Seam,
  { at, summarizers }: FoundSummary,
): Match {
  if (!summarizers) return matchAt(manifest, parts, seam, at);
  const isOwnTurn = summarizers.manifests.some(({ id }) => id === manifest.id);
  const history = manifest.parts.slice(0, isOwnTurn ? (askedAt(manifest) ?? 0) : undefined);
  const wasShown = shownIn(summarizers.prompt);
  const sentAt = Math.min(...summarizers.calls.map((call) => call.sentAt));
  const isCovered = (part: PartDigest): boolean =>
    wasShown(part) === true || (isModelPart(part) && part.seenAt > sentAt);
  let oldEnd = Math.max(seam.oldEnd, history.findLastIndex(isCovered) + 1);
  // A reply goes with its question, and a result with its call.
  while (oldEnd > seam.oldEnd && oldEnd < history.length && history[oldEnd]?.kind !== 'user') oldEnd++;
  const match = matchAt(manifest, parts, { oldEnd, end: seam.end, othersEnd: seam.othersEnd }, at);
  const isNext = match.isNext || (match.addedTurns === 0 && oldEnd === history.length);
  return { ...match, isNext, isRewound: match.isRewound && !isNext };
}

/** A request that has next to none of a history's turns left, and a summary of them. Only that summary ties the two. */
function resetOf(
  store: ManifestReader,
  request: RequestObservation,
  quotesAt: QuotesAt,
  match: Match | undefined,
): Continuation | undefined {
  const { parts = [] } = request;
  // A summary that is sent back as the model's own is found in the place of the summariser's reply.
  const leadsWithReply = match?.origins.slice(0, 2).includes(requestEndOf(match.manifest));
  if (turnEndsIn(parts).length > MAX_STOCK_TURNS && !leadsWithReply) return undefined;
  const known = new Set(
    match?.isNext ? match.manifest.parts.slice(0, requestEndOf(match.manifest)).map(({ hash }) => hash) : [],
  );
  const places = [...parts.keys()].filter((at) => isText(parts[at] as SeenPart) && !known.has(parts[at]?.hash ?? 0));
  for (const at of [...atEitherEnd(places), IN_INSTRUCTIONS]) {
    const isTelling = ({ writer, isExact, share }: Quote): boolean =>
      // A model's replies resemble each other, in any user's conversation.
      isExact || (share >= 0.5 && writer.reply.anchors.length > 1 && parts[at]?.kind !== 'reply');
    // Behind its own question, a reply is an example or a turn.
    const isAnswer = ({ writer }: Quote): boolean => parts[at - 1]?.hash === writer.parts[writer.reply.at - 1]?.hash;
    const quotes = quotesAt(at).filter(
      (quote) => isTelling(quote) && !isAnswer(quote) && (parts[at]?.kind !== 'reply' || isRare(store, quote)),
    );
    const ids = new Set(quotes.flatMap(({ writer }) => [...(writer.sources ?? []), writer.id]));
    const histories = [...ids].flatMap((id) => store.get(id) ?? []).map((each) => asSeenBy(each, request));
    const fits = histories.flatMap((each) => resetFit(store, request, each, quotes, at) ?? []);
    const [best, second] = fits.sort((one, other) => other.score - one.score);
    const isAmbiguous = second?.score === best?.score && second?.match.manifest.root !== best?.match.manifest.root;
    if (best) return isAmbiguous ? undefined : best;
  }
  return undefined;
}

/** The quotes whose writers may have summarised this history. `isOwnTurn`: it was itself asked for the summary. */
function writersFor(
  store: ManifestReader,
  manifest: Manifest,
  quoted: readonly Quote[],
  isOwnTurn: boolean,
): readonly Quote[] {
  if (isOwnTurn) return quoted.every((quote) => isRare(store, quote)) ? quoted : [];
  // Another history's plain turn is no summariser of this one, and nor is a later turn of its own.
  const own = new Set(manifest.parts.map(({ hash }) => hash));
  const isLaterTurn = ({ root, parts }: Manifest): boolean =>
    root === manifest.root &&
    parts.some((part) => isModelPart(part) && Number.isNaN(part.seenAt) && !own.has(part.hash));
  return quoted.filter(({ writer }) => writer.sources?.includes(manifest.id) && !isLaterTurn(writer));
}

/** Whether the caller of a reset may be that of this history, and if so how surely, and how many turns it must have lost. */
function callerOfReset(
  { caller: old, last }: Manifest,
  caller: Caller,
  { at, quoted, isOwnTurn }: { at: number; quoted: readonly Quote[]; isOwnTurn: boolean },
): { isSameCaller: boolean; minTurns: number } | undefined {
  const likeness = likenessOf(old, caller);
  // One exchange may be a stage of a pipeline, unless it is the same caller that goes on with its summary.
  if (at === IN_INSTRUCTIONS) {
    if (old?.hash === caller.hash) return undefined;
    // Each call of a rolling summariser has the last one's reply in its instructions.
    const isChain = quoted.some(
      ({ writer }) => writer.caller?.hash && likenessOf(writer.caller, caller) !== 'different',
    );
    const goesOn = old?.hash !== 0 && likeness !== 'different' && (isOwnTurn || !isChain);
    return { isSameCaller: true, minTurns: goesOn ? 1 : 2 };
  }
  // A request for a summary may go without the tools.
  const isSameCaller = likeness === 'same' || (isOwnTurn && caller.hash !== 0 && old?.hash === caller.hash);
  // Agents of one framework share a preamble, and each hands its last reply on to the next.
  const isAlike = likeness === 'alike' && !isOwnTurn && old?.hash !== 0 && isSameSetup(old, caller);
  const summarizesAgain = isSameCaller && !isOwnTurn && last?.kind.strategy === 'summarize';
  return isSameCaller || isAlike ? { isSameCaller, minTurns: summarizesAgain ? 1 : 2 } : undefined;
}

/** How well a manifest fits as the history that the text at `at` has replaced. */
function resetFit(
  store: ManifestReader,
  { parts = [], caller, origin }: RequestObservation,
  manifest: Manifest,
  quoted: readonly Quote[],
  at: number,
): (Continuation & { readonly score: number }) | undefined {
  if (manifest.source !== 'request' || manifest.dropsReplies) return undefined;
  // Beside another call's reply, its own last reply is only a turn that the summary quotes.
  const isOwnTurn = quoted.every(({ writer }) => writer.id === manifest.id);
  const from = callerOfReset(manifest, caller, { at, quoted, isOwnTurn });
  if (!from || !mayBeSameOwner(manifest.owner, ownerOf(origin.conversation))) return undefined;
  const history = manifest.parts.slice(0, isOwnTurn ? (askedAt(manifest) ?? 0) : undefined);
  const ask = isOwnTurn ? manifest.parts[history.length] : undefined;
  // A question that is kept, or that the history has had before, was a turn of it.
  if ([...parts, ...history].some(({ hash }) => hash === ask?.hash)) return undefined;

  // A new question may have an old one's words.
  const asksAnew = history.at(-1)?.kind === 'reply' && parts.at(-1)?.kind === 'user';
  const { origins, fates } = diff(history, parts.slice(0, asksAnew ? -1 : undefined), at);
  const gone = history.filter((_, index) => fates[index] === 'removed');
  if (turnEndsIn(history).filter((end) => fates[end] === 'removed').length < from.minTurns) return undefined;
  const summarizers = summarizersAmong(store, writersFor(store, manifest, quoted, isOwnTurn), history, gone);
  if (!summarizers) return undefined;
  // Histories from one template resemble each other, so it must have been shown the whole of a reply that is this one's own.
  const wasShown = shownIn(summarizers.prompt, 'every');
  const isOwnReply = ({ hash }: PartDigest): boolean => isOwnTurn || manifest.calls.some((call) => call.hash === hash);
  if (!history.some((part, index) => isOwnReply(part) && (fates[index] === 'kept' || wasShown(part)))) return undefined;

  const acknowledged = parts[at + 1]?.kind === 'reply' ? at + 1 : at;
  const lastKept = origins.findLastIndex((each) => each >= 0);
  const seam = { oldEnd: Math.max(-1, ...origins) + 1, end: Math.max(acknowledged, lastKept) + 1 };
  const [summary, { isSameCaller }] = [{ at, summarizers }, from];
  // The same caller counts most, then a summariser apart from the history, and then how much that was shown.
  const score = 2e6 * +isSameCaller + 1e6 * +!isOwnTurn + gone.filter(wasShown).length;
  return { match: summarized(manifest, parts, seam, summary), isSameCaller, summary, score };
}

/** After a handoff the run goes on, even if a filter took the call that handed it over. */
function handoffOf(
  store: ManifestReader,
  { origin, bound, parts = [] }: RequestObservation,
  found: Match | undefined,
): Continuation | undefined {
  const manifest = origin.followsHandoff && bound !== undefined ? store.get(bound) : undefined;
  if (manifest?.source !== 'request' || !manifest.reply || found?.isNext) return undefined;
  const match = matchAt(manifest, parts, { oldEnd: manifest.parts.length, end: matchOf(manifest, parts).end });
  return { match: { ...match, holdsReply: false, isNext: true }, isSameCaller: true };
}
