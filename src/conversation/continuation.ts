// How a request stands to the histories that are known: which one it continues, on what evidence, and with what summary.

import { isModelPart, type SeenPart } from '../analysis/digest.js';
import { once } from '../base/once.js';
import type { Manifest, PartDigest } from '../model/manifest.js';
import { turnEndsIn } from './align.js';
import { asksAboutConversation, asksForSummary, type Likeness, likenessOf } from './instructions.js';
import { findMatch, isTelling, type Match, matchOf, showsNewLoss } from './match.js';
import { mayBeSameOwner, ownerOf, type RequestObservation } from './observation.js';
import type { ManifestReader } from './store.js';
import { historiesShownTo, type Quote, quotesIn, shownTo, summarizersOf } from './summarizer.js';
import { unshownResultsIn } from './unshown.js';
import { mayBeBareHeading, wordlessSummarizerOf } from './wordless-summarizer.js';

export interface FoundSummary {
  /** The index of the part that holds it; absent where it is in the instructions. */
  readonly at?: number | undefined;
  readonly summarizers: readonly Quote[];
  /** The tool results that are gone, and that its summarisers were surely not shown. */
  readonly unshown?: readonly PartDigest[] | undefined;
}

export interface Continuation {
  readonly match: Match;
  /** It may be a side call, such as one for a title. Only the request after it can tell. */
  readonly isDoubtful: boolean;
  readonly summary?: FoundSummary | undefined;
}

/** A summary stands at the head of a context, perhaps after the first question. */
const SUMMARY_SEARCH_DEPTH = 4;

const NOTE_OF_THE_APP = /^\s*<system[-_]/;

const isText = ({ kind }: Pick<SeenPart, 'kind'>): boolean => kind === 'user' || kind === 'reply' || kind === 'summary';

export function continuationOf(store: ManifestReader, request: RequestObservation): Continuation | undefined {
  const { parts = [], instructions, origin, bound } = request;
  const inInstructions = once(() => instructions.texts.flatMap((text) => quotesIn(store, text, true)));
  const summarizersInInstructions = ({ instructions: old, parts: history }: Manifest): Quote[] =>
    old?.hash === instructions.hash ? [] : summarizersOf(store, inInstructions(), history);

  const likeness = (match: Match): Likeness => {
    const { manifest } = match;
    const seen = likenessOf(manifest.instructions, instructions);
    if (seen === 'same' || origin.isTurn) return 'same';
    // A handoff changes the instructions: it is the same run, or it answers the call that the model has just made.
    const answersCall = match.isNext && parts.length > match.end && parts.at(-1)?.kind === 'result';
    if (answersCall || (origin.followsHandoff && manifest.id === bound)) return 'same';
    // So does a summary that is put there.
    const awaitsSummary = manifest.source !== 'request' && manifest.summaries.at(-1)?.openings && !match.undoesLast;
    return awaitsSummary || summarizersInInstructions(manifest).length > 0 ? 'same' : seen;
  };
  const rate = (match: Match): number | undefined => {
    const found = likeness(match);
    if (found !== 'alike') return found === 'same' ? 1 : undefined;
    // A side call may well be shown a part of the history, or all of it as it was before a compaction. But a window
    // over the whole list drops the instructions too.
    const dropsInstructions = instructions.hash === 0 && match.manifest.instructions?.hash !== 0;
    return !match.undoesLast && (match.shared === match.oldEnd || dropsInstructions) ? 0 : undefined;
  };

  const found = findMatch(store, request, rate);
  const match = found && withoutSummarizer(store, asOfRequest(found), parts, inInstructions);
  if (!match || !showsNewLoss(match) || match.shared === 0) {
    const unlinked = resetOf(store, request, inInstructions) ?? handoffOf(store, request);
    if (unlinked || !match) return unlinked;
  }

  if (match.isExtension) return { match, isDoubtful: likeness(match) !== 'same' };

  const gone = goneIn(match);
  const summary = gone.length > 0 ? summaryIn(store, match, parts, gone, summarizersInInstructions) : undefined;
  const [only, second] = match.origins.flatMap((origin) => match.manifest.parts[origin] ?? []);
  const isWeak = !second && only?.kind === 'reply' && !isTelling(only.length) && !match.manifest.last;
  const question = parts.length > match.end && parts.at(-1)?.kind === 'user' ? parts.at(-1)?.part.text : undefined;
  const mayBeSideCall = isWeak || (question !== undefined && asksAboutConversation(question));
  const isDoubtful = likeness(match) !== 'same' || (gone.length > 0 && !summary && mayBeSideCall);
  if (!summary) return { match, isDoubtful };
  const unshown = unshownResultsIn(store, summary.summarizers, gone);
  return { match: withSummaryUnpaired(store, match, parts, summary), isDoubtful, summary: { ...summary, unshown } };
}

/** A compactor that ran after a reply left no call in flight, so a turn since then was served elsewhere. */
function asOfRequest(match: Match): Match {
  const { source, ending, parts } = match.manifest;
  const wasAtRest = source === 'decision' && ending === undefined && parts.at(-1)?.kind === 'reply';
  return wasAtRest && match.addedTurns > 0 ? { ...match, isNext: false } : match;
}

function goneIn({ manifest, origins, oldEnd, shared }: Match): PartDigest[] {
  if (shared === oldEnd) return [];
  const kept = new Set(origins);
  return manifest.parts.filter((_, index) => index < oldEnd && !kept.has(index));
}

/** The parts that may be a summary: those that are new or changed, among older ones. */
const insertedIn = ({ manifest, origins, end }: Match, parts: readonly SeenPart[]): number[] =>
  parts
    .flatMap((part, index) =>
      index < end && isText(part) && manifest.parts[origins[index] as number]?.hash !== part.hash ? [index] : [],
    )
    .slice(0, SUMMARY_SEARCH_DEPTH);

function summaryIn(
  store: ManifestReader,
  match: Match,
  parts: readonly SeenPart[],
  gone: readonly PartDigest[],
  inInstructions: (manifest: Manifest) => Quote[],
): FoundSummary | undefined {
  for (const at of insertedIn(match, parts)) {
    const { kind, part } = parts[at] as SeenPart;
    const summarizers = summarizersOf(store, quotesIn(store, part.text), gone);
    if (summarizers.length > 0) return { at, summarizers };
    if (kind === 'summary') return { at, summarizers: wordlessSummarizerOf(store, match.manifest, gone, part.text) };
  }
  const summarizers = inInstructions({ ...match.manifest, parts: gone });
  if (summarizers.length > 0) return { summarizers };
  // A provider's own summary comes in its reply.
  const replyAt = match.manifest.reply?.at ?? Number.POSITIVE_INFINITY;
  const at = parts.findIndex(({ kind }, index) => kind === 'summary' && (match.origins[index] as number) >= replyAt);
  if (at >= 0) return { at, summarizers: [] };
  const inserted = insertedIn(match, parts).map((index) => ({ index, text: parts[index]?.part.text ?? '' }));
  const [heading] = inserted;
  if (!heading || !inserted.every(({ text }) => mayBeBareHeading(text))) return undefined;
  const wordless = wordlessSummarizerOf(store, match.manifest, gone, inserted.map(({ text }) => text).join('\n'));
  return wordless.length > 0 ? { at: heading.index, summarizers: wordless } : undefined;
}

/** A summary may open as the message that it replaces does, and a note may stand where a summarised question stood. */
function withSummaryUnpaired(
  store: ManifestReader,
  match: Match,
  parts: readonly SeenPart[],
  { at, summarizers }: FoundSummary,
): Match {
  const wasShown = summarizers.map(({ call }) => shownTo(store, call));
  const origins = match.origins.map((origin, index) => {
    const old = match.manifest.parts[origin];
    const text = parts[index]?.part.text ?? '';
    // A shorter message may be the same question without the passages that came with it.
    const isReplaced =
      old?.kind === 'user' &&
      old.hash !== parts[index]?.hash &&
      (old.length < text.length || NOTE_OF_THE_APP.test(text) || wasShown.some((test) => test(old)));
    return index === at || isReplaced ? -1 : origin;
  });
  return { ...match, origins, shared: origins.filter((origin) => origin >= 0).length };
}

/** Its last request was refused or was a side call, and the app has not kept that question. */
function endsAside({ parts, reply, ending, asks }: Manifest, isShown: (part: PartDigest) => boolean): boolean {
  const question = parts[(reply?.at ?? parts.length) - 1];
  return question?.kind === 'user' && !isShown(question) && (ending === 'failed' || asks !== undefined);
}

/** A history without its last question and the reply to it, such as a request for a summary and the summary. */
function beforeLastQuestion(manifest: Manifest): Manifest {
  const { parts, reply, last } = manifest;
  const request = parts.slice(0, reply?.at);
  const history = request.at(-1)?.kind === 'user' ? request.slice(0, -1) : request;
  const calls = last?.calls === undefined ? undefined : Math.max(0, last.calls - 1);
  return {
    ...manifest,
    parts: history,
    reply: undefined,
    counted: undefined,
    ending: 'replied',
    last: last && { ...last, calls },
  };
}

/** A summariser that was sent the whole history looked like its next turn. */
function withoutSummarizer(
  store: ManifestReader,
  match: Match,
  parts: readonly SeenPart[],
  inInstructions: () => readonly Quote[],
): Match {
  const { manifest, origins } = match;
  const { wordlessReply } = manifest;
  if (wordlessReply && origins.every((origin) => origin < wordlessReply.at - 1)) {
    const before = matchOf(beforeLastQuestion(manifest), parts);
    if (before.isNext && before.shared < before.oldEnd && insertedIn(before, parts).length > 0) return before;
  }
  const replyAt = manifest.reply?.at;
  if (replyAt === undefined || match.shared === match.oldEnd) return match;
  // Sent back as the model's own, the summary is found in the reply's place.
  const leadsWithReply =
    origins.slice(0, 2).includes(replyAt) && manifest.asks === 'summary' && !origins.includes(replyAt - 1);
  if (!match.isRewound && !leadsWithReply) return match;
  const quotes = [
    ...insertedIn(match, parts).flatMap((at) => quotesIn(store, parts[at]?.part.text ?? '')),
    ...inInstructions(),
  ];
  const isSummarizer = leadsWithReply || quotes.some(({ call }) => call.id === manifest.id);
  const rewound = isSummarizer ? matchOf(beforeLastQuestion(manifest), parts) : undefined;
  return rewound?.isNext ? rewound : rewound && leadsWithReply ? { ...rewound, isNext: false } : match;
}

/** A request that has none of a history's turns left, and a summary of them. */
function resetOf(
  store: ManifestReader,
  { parts = [], instructions, origin }: RequestObservation,
  inInstructions: () => readonly Quote[],
): Continuation | undefined {
  // One turn may be the summary itself, or a stock "Understood."
  if (turnEndsIn(parts).length > 1) return undefined;
  const places = [
    ...parts.slice(0, SUMMARY_SEARCH_DEPTH).flatMap((part, at) => (isText(part) ? [at] : [])),
    ...(instructions.hash === 0 ? [] : [undefined]),
  ];
  for (const at of places) {
    const text = parts[at ?? -1]?.part.text;
    const quotes = text === undefined ? inInstructions() : quotesIn(store, text);
    const fits = quotes.flatMap((quote) => {
      const { call, isLong, isWordForWord } = quote;
      const isAsked = call.asks === 'summary';
      if (!(isLong || (isAsked && isWordForWord))) return [];
      // A model's replies resemble each other, in any user's conversation.
      if (parts[at ?? -1]?.kind === 'reply' && !isWordForWord) return [];
      const isShown = shownTo(store, call);
      const others = historiesShownTo(store, call)
        .filter(({ id }) => id !== call.id)
        .map((other) => (endsAside(other, isShown) ? beforeLastQuestion(other) : other));
      // Any reply can be pasted into a new conversation, so a history's own last reply counts only if it was asked for.
      const wasTurn = call.revision > 0 && !call.instructions?.isChanging;
      return [...others, ...(isAsked && wasTurn ? [beforeLastQuestion(call)] : [])].flatMap((manifest) => {
        const seen = likenessOf(manifest.instructions, instructions);
        const likeness = at === undefined ? 'same' : seen;
        // One exchange may be a stage of a pipeline, unless its summary goes into the same caller's instructions.
        const isRolling = isAsked && at === undefined && manifest.instructions?.hash !== 0 && seen !== 'different';
        const isHistory = turnEndsIn(manifest.parts).length >= (manifest.id === call.id || isRolling ? 1 : 2);
        const shown = manifest.parts.filter(isShown);
        if (likeness === 'different' || !isHistory || !shown.some(isModelPart) || shown.length < 2) return [];
        if (!mayBeSameOwner(manifest.owner, ownerOf(origin.conversation))) return [];
        const isDoubtful = likeness !== 'same' || !(isAsked || asksForSummary(text ?? ''));
        const score = shown.length + Number(manifest.id !== call.id) * 1e6 + Number(likeness === 'same') * 1e7;
        return [{ manifest, quote, isDoubtful, score }];
      });
    });
    const [best, second] = fits.sort((one, other) => other.score - one.score);
    if (!best) continue;
    if (second?.score === best.score && second.manifest.root !== best.manifest.root) return undefined;
    const match = replacedBy(best.manifest, parts, at);
    const summary = { at, summarizers: [best.quote], unshown: unshownResultsIn(store, [best.quote], goneIn(match)) };
    return { match, isDoubtful: best.isDoubtful, summary };
  }
  return undefined;
}

/** After a handoff the run goes on, even if a filter took the call that handed it over. */
function handoffOf(store: ManifestReader, { origin, bound, parts = [] }: RequestObservation): Continuation | undefined {
  const manifest = origin.followsHandoff && bound !== undefined ? store.get(bound) : undefined;
  if (manifest?.source !== 'request' || !manifest.reply) return undefined;
  const match = matchOf(manifest, parts);
  return { match: { ...match, oldEnd: manifest.parts.length, isNext: true, isRewound: false }, isDoubtful: false };
}

/** The match of a context in which a few messages at most are left of a history, in any order. */
function replacedBy(manifest: Manifest, parts: readonly SeenPart[], summaryAt = -1): Match {
  const places = new Map(manifest.parts.map(({ hash }, index) => [hash, index]));
  const origins = parts.map(({ hash }, index) => {
    const isNewQuestion = index === parts.length - 1 && manifest.parts.at(-1)?.kind === 'reply';
    const place = index !== summaryAt && !isNewQuestion ? (places.get(hash) ?? -1) : -1;
    places.delete(hash);
    return place;
  });
  const acknowledgement = parts[summaryAt + 1]?.kind === 'reply' ? summaryAt + 1 : summaryAt;
  const lastKept = origins.findLastIndex((origin) => origin >= 0);
  const end = Math.max(acknowledgement, lastKept) + 1;
  // A stock reply may stand further down. Any other is of a turn that went unseen.
  const isNext = !parts
    .slice(end, -1)
    .some(({ kind, part }) => kind === 'call' || (kind === 'reply' && isTelling(part.text.length)));
  return {
    manifest,
    origins,
    oldEnd: manifest.parts.length,
    end,
    shared: origins.filter((origin) => origin >= 0).length,
    addedTurns: isNext ? 0 : 1,
    isNext,
    isRewound: false,
    undoesLast: false,
  };
}
