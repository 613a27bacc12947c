// How a request stands to the histories that are known: which one it continues, from which caller, and with what summary.

import type { PartDigest } from '../../model/manifest.js';
import { isLost } from '../judge/cut.js';
import { quotedIn, shownIn } from '../judge/shown.js';
import type { RequestObservation } from '../observation.js';
import { identityOf, isModelPart, isQuestion, requestEndOf, type SeenPart, turnEndsIn } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { addsTo, isSameSetup, likenessOf } from './caller.js';
import { strangersIn } from './dropped.js';
import { hasSummarizerFailed } from './failed.js';
import { foldOf } from './folded.js';
import { findMatch } from './history.js';
import { goneIn, isRepeat, type Match, matchAt, matchOf, undoesLater } from './match.js';
import { isExtract } from './quotes.js';
import { resetOf } from './reset.js';
import { rewritersOf } from './rewriters.js';
import { amongSpeakers, asSeenBy, speakerOf, takesBack } from './speakers.js';
import { type Summarizers, summarizersAmong } from './summarizers.js';
import {
  type FoundSummary,
  IN_INSTRUCTIONS,
  MAX_STOCK_TURNS,
  type QuotesAt,
  quotesOf,
  standingGoneFrom,
  summarized,
  summaryIn,
} from './summary.js';
import { isTakenTurn, pastAppsTurns } from './unseen.js';

export interface Continuation {
  readonly match: Match;
  /** Otherwise it may be a side call that shares a preamble, or has the same instructions and no tools. */
  readonly isSameCaller: boolean;
  /** Another agent spoke last, and its reply is this request's input. */
  readonly takesTurn?: boolean | undefined;
  readonly summary?: FoundSummary | undefined;
  /** The calls that shortened its results, where it has no summary. */
  readonly rewriters?: Summarizers | undefined;
  readonly summarizerFailed?: boolean | undefined;
}

/** It tries, in order: a summary beside kept turns; a summary alone; a takeover; a handoff; a match with no summary; a fold. */
export function continuationOf(store: ManifestReader, request: RequestObservation): Continuation | undefined {
  const { parts = [], caller, origin, bound } = request;
  const quotesAt = quotesOf(store, request);

  const likeness = (match: Match): ReturnType<typeof likenessOf> => {
    const { manifest } = match;
    const seen = likenessOf(manifest.caller, caller);
    if (seen === 'same' || origin.isTurn || speakerOf(manifest, request)) return 'same';
    // A handoff changes the instructions: it is the same run, or it answers the call that the model has just made.
    if ((answersCall(match, parts) && !readsResult(match, request)) || (origin.followsHandoff && manifest.id === bound))
      return 'same';
    // So does a summary that is put there, whether it was announced or is found now.
    if (manifest.source !== 'request' && manifest.standing && !match.undoesLast) return 'same';
    if (seen === 'different' && takesBack(match, request)) return 'same';
    if (seen === 'different' || manifest.caller?.hash === caller.hash) return seen;
    const history = manifest.parts.slice(0, match.oldEnd);
    const gone = [...standingGoneFrom(manifest, caller), ...goneIn(match)];
    return summarizersAmong(store, quotesAt(IN_INSTRUCTIONS), history, gone) ? 'same' : seen;
  };
  const wasTaken = (part: SeenPart): boolean => isTakenTurn(store, part);
  const rate = (match: Match): number | undefined => {
    const found = isAnothers(store, match, parts) || isUpdate(match, parts) ? 'different' : likeness(match);
    const { caller: old, dropsReplies } = match.manifest;
    // An agent does not go on from a guard's or a sub-agent's call that was shown less than it has.
    const mayBeOthers =
      found === 'alike' || (match.isRewound && old?.hash !== caller.hash && !isSameSetup(old, caller));
    if (found === 'different' || (mayBeOthers && strangersIn(match, parts).some(wasTaken))) return undefined;
    // A router's own history goes before that of the agent whose call it is shown.
    if (found === 'same') return dropsReplies && match.isIntact ? 2 : 1;
    // A side call may well be shown a part of the history, or all of it as it was before a compaction.
    return !match.undoesLast && (!match.fates.includes('removed') || mayBeOwnCut(match, request)) ? 0 : undefined;
  };

  // A router is shown the agent's call and its result too. That is no handoff if it has a history of its own.
  const found = findMatch(store, request, rate, (match) => isHandoff(match, request));
  const among = found && pastAppsTurns(store, amongSpeakers(store, request, found), parts);
  const speaker = among && speakerOf(among.manifest, request);
  const match = among && speaker ? { ...among, manifest: asSeenBy(among.manifest, speaker) } : among;
  const isSameCaller = match !== undefined && likeness(match) === 'same';
  const withSummary = match && summarizedFrom(store, request, quotesAt, match, isSameCaller);
  if (withSummary) return withSummary;
  const isPlainTurn =
    isSameCaller && ((match.isNext && match.holdsReply && parts.length > match.end) || isRepeat(match, parts));
  const reset = isPlainTurn ? undefined : resetOf(store, request, quotesAt, match);
  // The caller's own history goes before another's, unless turns have been taken since.
  const takeover = reset?.match.isNext ? undefined : takeoverOf(store, request, quotesAt, match);
  const other = takeover ?? reset ?? handoffOf(store, request, match);
  const takesTurn = speaker !== undefined;
  if (other) return other;
  if (!match) {
    const fold = foldOf(request, quotesAt);
    return fold && { match: fold, isSameCaller: true };
  }
  const plain = corrected(store, match, parts, isSameCaller);
  if (!isSameCaller || !plain.isNext || plain.isIntact) return { match: plain, isSameCaller, takesTurn };
  const rewriters = rewritersOf(store, quotesAt, plain, parts);
  return { match: plain, isSameCaller, takesTurn, rewriters, summarizerFailed: hasSummarizerFailed(store, plain) };
}

function summarizedFrom(
  store: ManifestReader,
  request: RequestObservation,
  quotesAt: QuotesAt,
  match: Match,
  isSameCaller: boolean,
): Continuation | undefined {
  const { parts = [] } = request;
  // A summary in the instructions may be written anew while every message stays.
  const mayLack = !match.isIntact || (match.holdsReply && standingGoneFrom(match.manifest, request.caller).length > 0);
  const summary = mayLack && keepsOwnTurn(match) ? summaryIn(store, request, quotesAt, match) : undefined;
  if (!summary || hasOtherPast(store, match, parts, summary.at)) return undefined;
  if (summary.summarizers && isMemory(match, summary.at, summary.summarizers)) return undefined;
  return { match: summarized(match.manifest, parts, match, summary), isSameCaller, summary };
}

/**
 * A profile or a plan is written anew too, but from the latest turn. It shows as one where nothing is cut, or where the app
 * has picked facts from it for instructions that change in any case.
 */
function isMemory({ manifest, isIntact }: Match, at: number, { quotes, prompt }: Summarizers): boolean {
  const isPicked = at === IN_INSTRUCTIONS && manifest.caller?.varies && quotes.every(isExtract);
  return Boolean((isIntact || isPicked) && shownIn(prompt)(manifest.parts.findLast(isModelPart) as PartDigest));
}

/** Another agent or mode may be the first to be sent a summary, with the history's last reply behind it. */
function takeoverOf(
  store: ManifestReader,
  request: RequestObservation,
  quotesAt: QuotesAt,
  found: Match | undefined,
): Continuation | undefined {
  if (found?.isNext || found?.manifest.dropsReplies || !request.parts?.some(isModelPart)) return undefined;
  const isCut = ({ isNext, holdsReply, isIntact }: Match): boolean => isNext && holdsReply && !isIntact;
  const match = findMatch(store, request, (each) => (isCut(each) ? 0 : undefined));
  const taken = match && summarizedFrom(store, request, quotesAt, match, false);
  return taken?.summary?.summarizers && taken;
}

/** Whether it has kept a turn that the model was seen to take, which a stock "Understood." is not. */
function keepsOwnTurn({ manifest, fates, isNext, addedTurns }: Match): boolean {
  if (addedTurns > 0 && !isNext) return false;
  return (
    isNext ||
    manifest.parts.some((part, index) => fates[index] === 'kept' && isModelPart(part) && !Number.isNaN(part.seenAt))
  );
}

/** Whether a caller that is only alike may be the history's own. Such a one keeps the model. */
function mayBeOwnCut(match: Match, { caller, parts = [] }: RequestObservation): boolean {
  const { manifest, fates, end, isNext, holdsReply } = match;
  const { caller: old, last } = manifest;
  if (old?.setup.model !== caller.setup.model) return false;
  if (caller.hash !== 0 && caller.hash !== old.hash) {
    if (!isNext || !holdsReply || !isSameSetup(old, caller)) return false;
    // A memory in the instructions may change as a window slides, and a notice may follow them. A side call keeps less.
    const gone = goneIn(match);
    const keepsMost = 3 * gone.length <= fates.length;
    if (keepsMost && last?.isInferred) return true;
    if (!addsTo(old, caller)) return false;
    const isDigest = gone.filter(quotedIn(caller.instructions().join('\n'), 'some')).length > 1;
    return isDigest || (keepsMost && turnEndsIn(parts, 0, end).length > 2);
  }
  // A window over the whole list drops the instructions too, and a last step may offer no tools. A side call is spared results.
  return old.setup.tools === caller.setup.tools || parts.slice(0, end).some(({ kind }) => kind === 'result');
}

export const answersCall = ({ isNext, end }: Match, parts: readonly SeenPart[]): boolean =>
  isNext && parts.slice(end).some(({ kind }) => kind === 'result');

/** Whether a caller with other instructions is sent the result of the call that the model has just made. */
const isHandoff = (match: Match, { parts = [], caller, origin }: RequestObservation): boolean =>
  !origin.isTurn && answersCall(match, parts) && likenessOf(match.manifest.caller, caller) === 'different';

/** A call that puts a result into words has instructions of its own and no tools, and is spared the rest of the history. */
const readsResult = (
  { manifest: { caller: old }, fates }: Match,
  { caller, parts = [] }: RequestObservation,
): boolean =>
  caller.setup.tools === 0 &&
  old?.setup.tools !== 0 &&
  old?.hash !== caller.hash &&
  parts.at(-1)?.kind === 'result' &&
  fates.includes('removed');

/** Whether a call with no tools is sent a question behind the newest result, as a summariser may be. */
export const asksBesideResult = (match: Match, { caller, parts = [] }: RequestObservation): boolean =>
  caller.setup.tools === 0 && parts.at(-1)?.kind === 'user' && answersCall(match, parts);

/** Such a summariser carries the history on, but what it is spared is no loss. */
export const asksAside = (match: Match, request: RequestObservation): boolean =>
  asksBesideResult(match, request) && isHandoff(match, request);

/** Corrects a match by checks that hold for a request, and not for the list that a compactor is given. */
function corrected(store: ManifestReader, match: Match, parts: readonly SeenPart[], isSameCaller: boolean): Match {
  const { source, ending, parts: old } = match.manifest;
  // A compactor that ran after a reply left no call in flight, so a turn since then was served elsewhere.
  const wasAtRest = source === 'decision' && ending === undefined && old.at(-1)?.kind === 'reply';
  if (wasAtRest && match.addedTurns > 0) return { ...match, isNext: false };
  if (isSameCaller && undoesLater(match, parts)) return { ...match, undoesLast: true };
  return hasOtherPast(store, match, parts) ? { ...match, isNext: false, isRewound: false } : match;
}

/** A summariser may be sent its last reply, turns that it did not take, and the same request again. That is no history. */
const isUpdate = ({ manifest, holdsReply, end, addedTurns }: Match, parts: readonly SeenPart[]): boolean =>
  holdsReply && end === 1 && addedTurns > 0 && parts.at(-1)?.hash === manifest.parts[requestEndOf(manifest) - 1]?.hash;

/** Stock text seems rare until a second user says it. What she was seen to be told elsewhere then shows whose history it is. */
function isAnothers(store: ManifestReader, match: Match, parts: readonly SeenPart[]): boolean {
  const { manifest, origins, isIntact, undoesLast, holdsReply } = match;
  if (isIntact || undoesLast) return false;
  const wasSaid = (part: SeenPart): boolean => store.timesSaid(identityOf(part)) > 0;
  const isReplaced = (part: SeenPart, at: number): boolean =>
    (manifest.parts[origins[at] ?? -1] ?? part).hash !== part.hash;
  // A request of the same shape would pass for the retry of one that is still in flight, with its replies cut short.
  const isInFlight = !holdsReply && manifest.ending === 'unknown';
  if (isInFlight && parts.some((part, at) => isModelPart(part) && isReplaced(part, at) && wasSaid(part))) return true;
  const known = goneIn(match).some(isModelPart) ? strangersIn(match, parts).filter(wasSaid) : [];
  return known.some(isModelPart) && known.some(isQuestion) && hasOtherPast(store, match, parts);
}

/** Whether other turns stand in place of the missing ones. If so, it is another conversation that ends the same way. */
function hasOtherPast(store: ManifestReader, match: Match, parts: readonly SeenPart[], summaryAt?: number): boolean {
  if (!match.fates.some(isLost)) return false;
  const [gone, strangers] = [goneIn(match), strangersIn(match, parts, summaryAt)];
  // Examples may be swapped for others.
  const swapped = turnEndsIn(gone.filter(({ isInserted }) => isInserted)).length;
  // A turn that no model was seen to take may be a stock "Understood.", unless it stands for just one other.
  const wasTaken = strangers.some((part) => isTakenTurn(store, part));
  const stock = summaryAt === undefined ? Number(!wasTaken && turnEndsIn(gone).length !== 1) : MAX_STOCK_TURNS;
  return turnEndsIn(strangers).length > swapped + stock;
}

/** After a handoff the run goes on, even if a filter took the call that handed it over, or left another history's turns. */
function handoffOf(
  store: ManifestReader,
  { origin, bound, parts = [] }: RequestObservation,
  found: Match | undefined,
): Continuation | undefined {
  const manifest = origin.followsHandoff && bound !== undefined ? store.get(bound) : undefined;
  if (manifest?.source !== 'request' || !manifest.reply || (found?.isNext && found.manifest.id === bound))
    return undefined;
  const match = matchAt(manifest, parts, { oldEnd: manifest.parts.length, end: matchOf(manifest, parts).end });
  return { match: { ...match, holdsReply: false, isNext: true }, isSameCaller: true };
}
