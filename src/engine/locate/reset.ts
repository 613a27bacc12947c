// A request that has next to none of a history's turns left, and a summary of them. Only that summary ties the two.

import { once } from '../../base/once.js';
import type { Manifest, PartDigest } from '../../model/manifest.js';
import { diff } from '../diff.js';
import { copiedIn, type Prompt, shownIn } from '../judge/shown.js';
import { type Caller, mayBeSameOwner, ownerOf, type RequestObservation } from '../observation.js';
import {
  hashesOf,
  identityOf,
  isModelPart,
  isQuestion,
  isText,
  MAX_STOCK_LENGTH,
  MIN_RARE_LENGTH,
  requestEndOf,
  type SeenPart,
  turnEndsIn,
} from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { isSameSetup, likenessOf } from './caller.js';
import { foreignRepliesIn } from './dropped.js';
import { TAIL_LENGTH } from './keys.js';
import { isRecentReply, type Match, matchOf, sentAt } from './match.js';
import type { Quote, Writer } from './quotes.js';
import { isTelling } from './reply-signs.js';
import { asSeenBy, speakerOf } from './speakers.js';
import { isOneLook, promptOfCalls, summarizersAmong } from './summarizers.js';
import {
  arePieces,
  askedAt,
  atEitherEnd,
  type FoundSummary,
  IN_INSTRUCTIONS,
  isRare,
  MAX_STOCK_TURNS,
  piecesBeside,
  type QuotesAt,
  summarized,
} from './summary.js';

/** Of a history, what its summariser must have been shown if that was none of its last parts. */
const MIN_SHARE_WITHOUT_END = 0.7;

interface Reset {
  readonly match: Match;
  readonly isSameCaller: boolean;
  readonly summary: FoundSummary;
}

/** `match` is the history that it continues by its turns, if there is one. */
export function resetOf(
  store: ManifestReader,
  request: RequestObservation,
  quotesAt: QuotesAt,
  match: Match | undefined,
): Reset | undefined {
  const { parts = [] } = request;
  // A summary that is sent back as the model's own is found in the place of the summariser's reply.
  const leadsWithReply = match?.origins.slice(0, 2).includes(requestEndOf(match.manifest));
  // Examples may stand in front of it, which no model was seen to write. A new process knows that only from a match.
  const wasTaken = (at: number): boolean =>
    match?.holdsReply || (at > 0 && store.timesSaid(identityOf(parts[at] as SeenPart)) === 1);
  if (turnEndsIn(parts).slice(0, -MAX_STOCK_TURNS).some(wasTaken) && !leadsWithReply) return undefined;
  const known = hashesOf(match?.isNext ? match.manifest.parts.slice(0, requestEndOf(match.manifest)) : []);
  const mayBeSummary = (part: SeenPart): boolean =>
    isText(part) && !known.has(part.hash) && part.length >= MIN_RARE_LENGTH;
  const places = atEitherEnd([...parts.keys()].filter((at) => mayBeSummary(parts[at] as SeenPart)));
  for (const at of [...places, IN_INSTRUCTIONS]) {
    // A model's answers resemble each other, in any user's conversation. One behind a question that is new here is such.
    const asked = parts[at - 1];
    const isAnswer = asked !== undefined && isQuestion(asked) && store.timesSaid(asked.hash) === 0;
    const isEnough = ({ writer, isExact, isMuch = false }: Quote): boolean =>
      isExact || (isMuch && (parts[at]?.kind !== 'reply' || (!isAnswer && Boolean(writer.sources?.length))));
    const own = quotesAt(at).filter(isEnough);
    const quotes = [...own, ...piecesBeside(own[0], at, places, quotesAt)];
    const ids = new Set(quotes.flatMap(({ writer }) => [...sourcesOf(store, writer), writer.id]));
    const histories = [...ids]
      .flatMap((id) => store.get(id) ?? [])
      .map((each) => asSeenBy(each, speakerOf(each, request)));
    const fits = histories.flatMap((each) => resetFit(store, request, each, quotes, at) ?? []);
    const latest = fits.filter(
      (fit) => !fits.some((other) => isLaterChapter(other, fit) || isDraftFor(store, other, fit)),
    );
    const [best, second] = latest.sort((one, other) => other.score - one.score);
    const isAmbiguous = second?.score === best?.score && second?.match.manifest.root !== best?.match.manifest.root;
    if (best) return isAmbiguous ? undefined : best;
  }
  return undefined;
}

/** An agent that keeps no turns starts anew with each, and its summariser may be shown them all. Only the last is news. */
function isLaterChapter({ match: { manifest: later }, isSameCaller }: Reset, { match: { manifest } }: Reset): boolean {
  const [marks = [], others = []] = [later, manifest].map(({ parts }) => parts.at(-1)?.marks);
  const isApart = later.root !== manifest.root && !marks.some((mark) => others.includes(mark));
  const areOneTurnEach = [later, manifest].every(({ parts }) => parts.filter(isQuestion).length === 1);
  return isSameCaller && isApart && areOneTurnEach && sentAt(later) > sentAt(manifest);
}

/**
 * The call for a draft has a history's turns too, and the call that checks it is shown more of them. Unlike a later turn, it goes
 * without the agent's instructions, or its question is not passed on.
 */
function isDraftFor(store: ManifestReader, { match, summary }: Reset, { match: { manifest } }: Reset): boolean {
  const { manifests = [], quotes = [] } = summary.summarizers ?? {};
  const draft = manifests.find(({ id }) => id === manifest.id && id !== match.manifest.id);
  const ask = draft && askOf(draft);
  if (!ask || sentAt(draft) < sentAt(match.manifest)) return false;
  const checks = promptOfCalls(
    store,
    quotes.map(({ writer }) => writer),
  );
  return (!draft.caller?.hash && Boolean(match.manifest.caller?.hash)) || !shownIn(checks, 'every')(ask);
}

/** A call that merges the summaries of chunks is shown the history only through those. */
function sourcesOf(store: ManifestReader, { sources = [], parts, reply }: Writer): readonly string[] {
  const readsTurns = parts.slice(0, reply.at).some(isModelPart);
  return readsTurns ? sources : sources.flatMap((id) => [id, ...(store.get(id)?.sources ?? [])]);
}

/** Where each reply ends. An app that writes a tool's result into the reply sends nothing between one and the next. */
function replyEndsIn(history: readonly PartDigest[]): number[] {
  const ends = new Set(turnEndsIn(history));
  return history.flatMap((part, at) => {
    const next = history[at + 1];
    return ends.has(at) || (part.kind === 'reply' && next?.kind === 'reply' && next.seenAt > part.seenAt) ? at : [];
  });
}

/**
 * The arguments of a history's own call may be a sub-agent's task. But an app that wants its summary in a given form offers
 * a tool for that one call, and then goes back to the agent's own.
 */
function mayBeTask({ parts, calls, caller: old }: Manifest, { hash, setup }: Caller): boolean {
  const [before, last] = [calls.at(-2)?.tools, calls.at(-1)?.tools];
  return parts.at(-1)?.kind === 'call' && !(old?.hash === hash && before === setup.tools && last !== before);
}

const askOf = (writer: Writer): PartDigest | undefined => writer.parts[askedAt(writer) ?? -1];

/** The quotes whose writers may have summarised this history. `isOwnTurn`: it was itself asked for the summary. */
function writersFor(
  store: ManifestReader,
  manifest: Manifest,
  quoted: readonly Quote[],
  isOwnTurn: boolean,
): readonly Quote[] {
  if (isOwnTurn) return quoted.every((quote) => isRare(store, quote)) ? quoted : [];
  const own = once(() => hashesOf(manifest.parts));
  // Another history's plain turn is no summariser of this one, nor is a turn that a transcript has with its question.
  const isInTranscript = ({ writer, wholeText }: Quote): boolean => {
    const ask = askOf(writer);
    return ask !== undefined && !own().has(ask.hash) && copiedIn(wholeText)(ask);
  };
  const linked = quoted.filter(({ writer }) => sourcesOf(store, writer).includes(manifest.id));
  // A history is found by its ends, so the call for a chunk from its middle is known only by its caller.
  return quoted
    .filter((quote) => linked.some((other) => other === quote || arePieces(quote, other)))
    .filter((quote) => !isLaterTurn(quote.writer, manifest) && !isInTranscript(quote));
}

/** Whether a call went on from turns that a history has not had, as its caller does once that history is stale. */
function isLaterTurn({ root, caller, parts, reply }: Writer, manifest: Manifest): boolean {
  const own = hashesOf(manifest.parts);
  const unknown = parts.slice(0, reply.at).filter((part) => isModelPart(part) && !own.has(part.hash));
  // On a branch, a turn that was seen being taken may be the summary's draft.
  if (root === manifest.root) return unknown.some(({ seenAt }) => Number.isNaN(seenAt));
  return unknown.length > 0 && !!caller?.hash && caller.hash === manifest.caller?.hash;
}

/** Whether the caller of a reset may be that of this history, and if so how surely, and how many turns it must have lost. */
function callerOfReset(
  { caller: old, last, parts: history }: Manifest,
  { caller, parts = [] }: RequestObservation,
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
    return { isSameCaller: likeness !== 'different', minTurns: goesOn ? 1 : 2 };
  }
  // A request for a summary may go without the tools.
  const isSameCaller = likeness === 'same' || (isOwnTurn && caller.hash !== 0 && old?.hash === caller.hash);
  // Agents of one framework share a preamble, and each hands its last reply on to the next.
  const isAlike = likeness === 'alike' && !isOwnTurn && old?.hash !== 0 && isSameSetup(old, caller);
  // A reply that opened the last request too was such a summary, if this one is.
  const hadSummary =
    last?.kind.strategy === 'summarize' || (at === 0 && [history, parts].every(([first]) => first?.kind === 'reply'));
  const summarizesAgain = isSameCaller && !isOwnTurn && hadSummary;
  return isSameCaller || isAlike ? { isSameCaller, minTurns: summarizesAgain ? 1 : 2 } : undefined;
}

/** A critic is shown the last exchange alone, and notes on the start of a chat may go into the next chat. */
function wasShownEnough(
  prompt: Prompt,
  history: readonly PartDigest[],
  gone: readonly PartDigest[],
  minTurns: number,
): boolean {
  const earlier = history.slice(0, (replyEndsIn(history).at(-2) ?? 0) + 1);
  if (minTurns > 1 && !earlier.some(shownIn(prompt, 'every'))) return false;
  const [texts, wasShown] = [gone.filter(isText), shownIn(prompt)];
  return (
    [...history.slice(-TAIL_LENGTH), ...gone.slice(-TAIL_LENGTH)].some(wasShown) ||
    texts.filter(wasShown).length >= MIN_SHARE_WITHOUT_END * texts.length
  );
}

/** `mayBeStock`: there is other proof of whose history it is. */
function isOwnReply(store: ManifestReader, manifest: Manifest, part: PartDigest, mayBeStock: boolean): boolean {
  const isRecent = isRecentReply(manifest, part) && (mayBeStock || isTelling(store, part));
  // A word or two are in any transcript, and are a router's answer unless replies have been seen to come back.
  if (manifest.dropsReplies !== false) return isRecent && (part.kind === 'call' || part.length >= MIN_RARE_LENGTH);
  return isRecent || (part.kind === 'reply' && part.seenAt > 0 && isTelling(store, part));
}

/** A stock question at a history's end, which its summariser was not shown, was a side call's. */
function withoutAside(store: ManifestReader, history: readonly PartDigest[], prompt: Prompt): readonly PartDigest[] {
  const [question, answer] = history.slice(-2) as [PartDigest, PartDigest?];
  const wasShown = shownIn(prompt, 'half');
  const isAside =
    answer && isQuestion(question) && store.timesSaid(question.hash) > 1 && !wasShown(answer) && !wasShown(question);
  return isAside
    ? history.slice(0, history.findLastIndex((part, at) => at < history.length - 2 && isModelPart(part)) + 1)
    : history;
}

/** How well a manifest fits as the history that the text at `at` has replaced. */
function resetFit(
  store: ManifestReader,
  request: RequestObservation,
  manifest: Manifest,
  quoted: readonly Quote[],
  at: number,
): (Reset & { readonly score: number }) | undefined {
  const { parts = [], caller, origin } = request;
  if (manifest.source !== 'request' || manifest.dropsReplies) return undefined;
  // Beside another call's reply, its own last reply is only a turn that the summary quotes.
  const isOwnTurn = quoted.every(({ writer }) => writer.id === manifest.id);
  if (isOwnTurn && (mayBeTask(manifest, caller) || isOneLook(store, manifest))) return undefined;
  const from = callerOfReset(manifest, request, { at, quoted, isOwnTurn });
  if (!from || !mayBeSameOwner(manifest.owner, ownerOf(origin.conversation))) return undefined;
  const history = manifest.parts.slice(0, isOwnTurn ? (askedAt(manifest) ?? 0) : undefined);
  const ask = isOwnTurn ? manifest.parts[history.length] : undefined;
  // A question that is kept or copied, or that the history has had before, was a turn of it.
  if ([...parts, ...history].some(({ hash }) => hash === ask?.hash)) return undefined;
  // So was the second of two questions, if the reply stands behind the first.
  const first = history.at(-1);
  if (ask && first?.kind === 'user' && parts[at]?.kind === 'reply' && parts[at - 1]?.hash === first.hash)
    return undefined;
  if (ask && quoted.some(({ wholeText }) => copiedIn(wholeText)(ask))) return undefined;

  // A new question may have an old one's words, and so may a new result.
  const asksAnew = history.at(-1)?.kind === 'reply' && parts.at(-1)?.kind === 'user';
  const newAt = history.at(-1)?.kind === 'call' ? parts.findLastIndex(({ kind }) => kind !== 'result') + 1 : undefined;
  const { origins, fates } = diff(history, parts.slice(0, asksAnew ? -1 : newAt), at);
  const gone = history.filter((_, index) => fates[index] === 'removed');
  if (turnEndsIn(parts).filter((end) => origins[end] === -1 && end !== at).length > MAX_STOCK_TURNS) return undefined;
  // The app may answer the summary, or send examples. A reply that a model gave is another history's turn.
  const isAppsOrQuoted = (reply: SeenPart): boolean =>
    reply === parts[at] ||
    quoted.some(({ wholeText }) => wholeText === reply.part.text) ||
    (reply.length <= MAX_STOCK_LENGTH && (reply === parts[at + 1] || store.timesSaid(reply.hash) === 0));
  const seenEnd = once(() => matchOf(manifest, parts).seenEnd);
  if (!foreignRepliesIn(manifest, origins, parts).every(isAppsOrQuoted) && !seenEnd()) return undefined;
  if (replyEndsIn(history).filter((end) => fates[end] === 'removed').length < from.minTurns) return undefined;
  const summarizers = summarizersAmong(store, writersFor(store, manifest, quoted, isOwnTurn), history, gone);
  if (!summarizers || !wasShownEnough(summarizers.prompt, history, gone, from.minTurns)) return undefined;
  if (summarizers.manifests.some((each) => isLaterTurn(each, manifest))) return undefined;
  // Histories from one template resemble each other, so it must have been shown the whole of a reply that is this one's own.
  const wasShown = shownIn(summarizers.prompt, 'every');
  const mayBeStock =
    manifest.owner !== undefined || (turnEndsIn(gone).length > 1 && !gone.some((part) => wasShown(part) === false));
  const isOwn = (part: PartDigest): boolean => isOwnTurn || isOwnReply(store, manifest, part, mayBeStock);
  if (!history.some((part, index) => isOwn(part) && (fates[index] === 'kept' || wasShown(part)))) return undefined;

  // A stock answer may follow the summary, or more pieces of it. Several answers to the new question are none.
  const sent = hashesOf(parts);
  const areAnswers = quoted.some(({ writer }) => sent.has(askOf(writer)?.hash ?? 0));
  let acknowledged = at;
  while (parts[acknowledged + 1]?.kind === 'reply' && !(areAnswers && acknowledged > at)) acknowledged++;
  const lastKept = origins.findLastIndex((each) => each >= 0);
  // With no turn left, the latest have gone too, whether or not the summariser was shown them.
  const keepsTurn = origins.some((each) => each >= 0 && isModelPart(history[each] as PartDigest));
  const lastGone = keepsTurn
    ? -1
    : withoutAside(store, history, summarizers.prompt).findLastIndex(({ kind }) => kind !== 'user');
  const seam = {
    oldEnd: Math.max(lastGone, ...origins) + 1,
    end: Math.max(acknowledged, lastKept) + 1,
    seenEnd: seenEnd(),
  };
  const [summary, { isSameCaller }] = [{ at, summarizers }, from];
  // The same caller counts most, then a summariser apart from the history, and then how much is shown or kept.
  const score = 2e6 * +isSameCaller + 1e6 * +!isOwnTurn + gone.filter(wasShown).length + history.length - gone.length;
  return { match: summarized(manifest, parts, seam, summary), isSameCaller, summary, score };
}
