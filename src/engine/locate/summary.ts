// Where a request has a new summary of the history that it continues.

import { entryOf } from '../../base/lists.js';
import { once } from '../../base/once.js';
import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import { shareHeld } from '../diff.js';
import { shownIn } from '../judge/shown.js';
import type { Caller, RequestObservation } from '../observation.js';
import { hashesOf, isModelPart, isQuestion, isText, requestEndOf, type SeenPart, turnEndsIn } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { wasDropped } from './dropped.js';
import { goneIn, type Match, matchAt, resolved, sentAt } from './match.js';
import { isNote, notesIn } from './notes.js';
import {
  hasCopied,
  isExtract,
  isWhole,
  MAX_HEADING_LENGTH,
  type Quote,
  quotesIn,
  replyOf,
  type Writer,
} from './quotes.js';
import type { Seam } from './seam.js';
import { type Summarizers, summarizersAmong, terseSummarizerOf } from './summarizers.js';

/** The place of a summary that is in the instructions. */
export const IN_INSTRUCTIONS = -1;

export interface FoundSummary {
  /** The index of the part that holds it. */
  readonly at: number;
  /** Absent for one that the provider wrote. */
  readonly summarizers?: Summarizers | undefined;
}

/** A summary is among the first messages of a context, or among the last where the user's own are kept in front of it. */
const AT_EACH_END = 4;
/** A reset may hold this many turns that no model wrote, such as "Understood." */
export const MAX_STOCK_TURNS = 2;
/** Instructions that this many histories have opened with hold nobody's summary. */
const STOCK_INSTRUCTIONS = 3;

export const isStockCaller = (store: ManifestReader, { hash }: Caller): boolean =>
  hash === 0 || store.timesSaid(hash) >= STOCK_INSTRUCTIONS;

/** Of these places, those at which a summary may stand. */
export const atEitherEnd = <Place>(places: readonly Place[]): Place[] =>
  places.filter((_, index) => index < AT_EACH_END || index >= places.length - AT_EACH_END);

/** A stock reply is in many conversations, whoever was shown what. */
export const isRare = (store: ManifestReader, { writer }: Quote): boolean => store.timesSaid(replyOf(writer)) <= 1;

/** Answers have phrases in common, so one that quotes another must have as much of that as it has room for. */
const isMadeOf = ({ isExact, share, wholeText, writer }: Quote): boolean =>
  isExact || share >= (3 / 4) * Math.min(1 - (writer.reply.thoughts ?? 0), wholeText.length / writer.reply.length);

/** What a call answered. In a plain turn, tool calls may have come between the question and the reply. */
function askOf({ parts, reply, sources, revision }: Writer): Hash {
  const asked = parts.slice(0, reply.at);
  const question = asked.findLastIndex(isQuestion);
  // An agent that is new to a history has sources as a summariser has, but the one step since the question is its own.
  const isTurn = !sources || (revision === 1 && turnEndsIn(asked, Math.max(0, question)).length === 1);
  return (isTurn ? asked[question] : asked.at(-1))?.hash ?? 0;
}

/** The quotes at each place of one request. A text is searched once, and only if it is asked for. */
export type QuotesAt = (at: number) => readonly Quote[];

export function quotesOf(store: ManifestReader, { parts = [], caller }: RequestObservation): QuotesAt {
  const inInstructions = once(() =>
    isStockCaller(store, caller) ? [] : caller.instructions().flatMap((text) => quotesIn(store, text, 'instructions')),
  );
  const searchPart = (at: number): readonly Quote[] => {
    const isReply = parts[at]?.kind === 'reply';
    // Behind its own question, a reply is an example or a turn. Agents that answer at once stand behind each other.
    const before = hashesOf(parts.slice(isReply ? 0 : Math.max(0, at - 1), at));
    // No user has been seen to say the newest question yet, but it too may be one that a call has given back as it was.
    const isQuery = ({ text, wholeText, writer }: Quote): boolean =>
      at > 0 && text === wholeText && hasCopied(store, writer);
    const counts = (quote: Quote): boolean =>
      !before.has(askOf(quote.writer)) && (isReply ? isRare(store, quote) && isMadeOf(quote) : !isQuery(quote));
    return quotesIn(store, parts[at]?.part.text ?? '', parts[at]).filter(counts);
  };
  const inParts = new Map<number, readonly Quote[]>();
  return (at) => (at === IN_INSTRUCTIONS ? inInstructions() : entryOf(inParts, at, () => searchPart(at)));
}

/** One summariser may write a piece for each stretch of a history. */
export const arePieces = (one: Quote, other: Quote): boolean =>
  one.isExact && other.isExact && one.writer.caller?.hash === other.writer.caller?.hash;

/** The other pieces of the summary whose `first` is at `place`. */
export const piecesBeside = (
  first: Quote | undefined,
  place: number,
  places: readonly number[],
  quotesAt: QuotesAt,
): Quote[] =>
  first?.isExact
    ? places.flatMap((at) => (at === place ? [] : quotesAt(at))).filter((each) => arePieces(each, first))
    : [];

/** What the text at one place quotes. */
interface Quoted {
  readonly at: number;
  readonly quotes: readonly Quote[];
}

/**
 * A passage may share some phrases with any reply. In a note's place, or among the facts in instructions that vary, they count
 * only of one written out of turn, just now.
 */
function inPart({ manifest }: Match, quoted: readonly Quoted[], mayAllBeNotes: boolean): Quoted[] {
  const isOutOfTurn = ({ writer }: Quote): boolean =>
    writer.sources !== undefined && sentAt(writer) >= sentAt(manifest);
  const mayBePassage = (quote: Quote, at: number): boolean =>
    at === IN_INSTRUCTIONS ? manifest.caller?.varies === true && isExtract(quote) : mayAllBeNotes;
  return quoted
    .map(({ at, quotes }) => ({ at, quotes: quotes.filter((quote) => !mayBePassage(quote, at) || isOutOfTurn(quote)) }))
    .sort((one, other) => (other.quotes[0]?.share ?? 0) - (one.quotes[0]?.share ?? 0));
}

/** The first of these places whose text the summarisers of what is gone wrote. */
function writtenAt(
  store: ManifestReader,
  { manifest, oldEnd }: Match,
  gone: readonly PartDigest[],
  quoted: readonly Quoted[],
): FoundSummary | undefined {
  for (const { at, quotes } of quoted) {
    const summarizers = summarizersAmong(store, quotes, manifest.parts.slice(0, oldEnd), gone);
    if (summarizers) return { at, summarizers };
  }
  return undefined;
}

/** Whether a text is what the agent has just handed to a tool of its own, as it does to compact its history itself. */
function isHandedIn(match: Match, parts: readonly SeenPart[], text: SeenPart): boolean {
  const { origins, manifest } = match;
  const isLastCall = (part: SeenPart, at: number): boolean =>
    part.kind === 'call' && (origins[at] ?? -1) >= requestEndOf(manifest);
  if (text.length <= MAX_HEADING_LENGTH || manifest.last?.kind.strategy === 'truncate') return false;
  const gone = goneIn(match);
  // A plan or a memory may be rewritten just as turns are dropped. It then replaces a note, or a text that opens alike.
  const isUpdate = gone.some((part) => isNote(part) || (isQuestion(part) && part.marks[0] === text.marks[0]));
  if (isUpdate || turnEndsIn(gone).length < 2) return false;
  return parts.filter(isLastCall).some(({ part }) => shareHeld(text, part.text) >= 0.5);
}

/** A summary with no summariser to name: the provider's, the agent's own, or one that another agent had first. */
function markedIn(
  store: ManifestReader,
  match: Match,
  parts: readonly SeenPart[],
  inserted: readonly number[],
): FoundSummary | undefined {
  const { manifest, origins } = match;
  const at = origins.findIndex((origin, each) => {
    const { kind, hash } = parts[each] as SeenPart;
    if (kind === 'summary') return manifest.parts[origin]?.hash !== hash || origin >= requestEndOf(manifest);
    if (!inserted.includes(each)) return false;
    const wasAnothers = store.find(hash, 1).some(({ summaries }) => summaries.at(-1)?.hash === hash);
    return wasAnothers || isHandedIn(match, parts, parts[each] as SeenPart);
  });
  return at < 0 ? undefined : { at };
}

/** A summariser that gave next to no words left the app's heading alone, which is what has been `inserted`. */
function headingIn(
  store: ManifestReader,
  match: Match,
  parts: readonly SeenPart[],
  inserted: readonly number[],
): FoundSummary | undefined {
  const { manifest, origins } = match;
  // After two empty summaries running, the heading is the same as before.
  const last = manifest.summaries.at(-1);
  const at = inserted[0] ?? origins.findIndex((_, each) => last?.isEmpty && parts[each]?.hash === last.hash);
  if (at < 0) return undefined;
  const gone = goneIn(match).filter((part) => (part.kind === 'user' ? part.isSettled : !isNote(part)));
  const heading = inserted.map((each) => parts[each] as SeenPart);
  const summarizers = terseSummarizerOf(store, manifest, gone, heading);
  return summarizers && { at, summarizers };
}

/** The summary that stood in a history's instructions, if a caller's lack it. The `next` one may have most of its words. */
export function standingGoneFrom(
  { standing, caller: old }: Manifest,
  caller: Caller,
  next?: FoundSummary,
): PartDigest[] {
  if (!standing || old?.hash === caller.hash) return [];
  const quotes = next?.summarizers?.quotes ?? [];
  const rest = quotes.reduce((all, { text }) => all.replace(text, ''), caller.instructions().join('\n'));
  return shareHeld(standing, rest) < 1 ? [standing] : [];
}

/** The summary of a request that has kept some of its history's turns. It tries the surest evidence first. */
export function summaryIn(
  store: ManifestReader,
  { parts: sent = [], caller }: RequestObservation,
  quotesAt: QuotesAt,
  match: Match,
): FoundSummary | undefined {
  const { manifest, origins, fates, oldEnd } = match;
  const standing = standingGoneFrom(manifest, caller);
  const isCut = (part: PartDigest, index: number): boolean =>
    index < oldEnd && fates[index] !== 'kept' && !isNote(part);
  // A reply that another call has rewritten was never sent, and its question may only have lost its passages.
  const isOfLatestTurn = (part: PartDigest, index: number): boolean =>
    index >= requestEndOf(manifest) || (isQuestion(part) && !part.isSettled && fates[index] !== 'removed');
  const cutsEarlier = manifest.parts.some((part, index) => isCut(part, index) && !isOfLatestTurn(part, index));
  if (standing.length === 0 && !cutsEarlier) return undefined;
  const gone = [...standing, ...manifest.parts.filter(isCut)];
  const parts = resolved(manifest, sent);
  const isNew = (at: number): boolean => {
    const [old, now] = [manifest.parts[origins[at] as number], parts[at] as SeenPart];
    const isTrimmed = old?.kind === 'reply' && now.length < old.length && shareHeld(old, now.part.text) === 1;
    return isText(now) && old?.hash !== now.hash && !isTrimmed;
  };
  // A question that has only lost its passages has the words of the call that made a query of it.
  const isInQuestionsPlace = (at: number, origin = origins[at] as number): boolean =>
    manifest.parts[origin]?.kind === 'user' &&
    !manifest.parts[origin].isSettled &&
    origin > 0 &&
    origins[at - 1] === origin - 1 &&
    origins[at + 1] === origin + 1;
  const newTexts = [...origins.keys()].filter(
    (at) => isNew(at) && !isInQuestionsPlace(at) && !wasDropped(manifest, parts[at] as SeenPart),
  );
  const places = atEitherEnd(newTexts);
  const searched = manifest.caller?.hash === caller.hash ? places : [...places, IN_INSTRUCTIONS];
  const quoted = searched.map((at) => ({ at, quotes: quotesAt(at) }));
  // Among kept turns, bare replies of one caller are that caller's turns.
  const whole = quoted.map(({ at, quotes }) => ({
    at,
    quotes: [...quotes.filter(isWhole), ...(quotes[0]?.isBare ? [] : piecesBeside(quotes[0], at, newTexts, quotesAt))],
  }));
  const inserted = places.filter((at) => origins[at] === -1 || parts[at]?.kind === 'summary');
  const { swapped, inFront } = notesIn(match);
  return (
    writtenAt(store, match, gone, whole) ??
    headingIn(store, match, parts, inserted.length > swapped.length ? inserted.slice(inFront) : []) ??
    writtenAt(store, match, gone, inPart(match, quoted, places.length <= swapped.length)) ??
    markedIn(store, match, parts, inserted)
  );
}

/** Where a history ends that was sent whole to its own summariser: in front of the request for the summary. */
export function askedAt(manifest: Manifest): number | undefined {
  const at = requestEndOf(manifest) - 1;
  return manifest.parts[at]?.kind === 'user' ? at : undefined;
}

/**
 * The match of a request with a summary. Beyond the seam, the history has also lost what its summarisers were shown, and
 * the turns that were answered while they ran.
 */
export function summarized(
  manifest: Manifest,
  parts: readonly SeenPart[],
  seam: Seam,
  { at, summarizers }: FoundSummary,
): Match {
  if (!summarizers) return matchAt(manifest, parts, seam, at);
  const isOwnTurn = summarizers.manifests.some(({ id }) => id === manifest.id);
  const history = manifest.parts.slice(0, isOwnTurn ? (askedAt(manifest) ?? 0) : undefined);
  const wasShown = shownIn(summarizers.prompt);
  const startedAt = Math.min(...summarizers.calls.map((call) => call.sentAt));
  const isCovered = (part: PartDigest): boolean =>
    wasShown(part) === true || (isModelPart(part) && part.seenAt > startedAt);
  let oldEnd = Math.max(seam.oldEnd, history.findLastIndex(isCovered) + 1);
  // A reply goes with its question, and a result with its call.
  while (oldEnd > seam.oldEnd && oldEnd < history.length && history[oldEnd]?.kind !== 'user') oldEnd++;
  const match = matchAt(manifest, parts, { ...seam, oldEnd }, at);
  const isNext = match.isNext || (match.addedTurns === 0 && oldEnd === history.length);
  return { ...match, isNext, isRewound: match.isRewound && !isNext };
}
