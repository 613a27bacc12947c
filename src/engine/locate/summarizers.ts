// A summary is text that one call wrote after it was shown much of a history, and that turns up in place of that history.
// Nobody needs to have asked for a "summary".

import { sum } from '../../base/lists.js';
import type { AnsweredCall, Manifest, PartDigest } from '../../model/manifest.js';
import { type Prompt, quotedIn, shownIn, withUnread } from '../judge/shown.js';
import { mayBeSameOwner } from '../observation.js';
import {
  type Comparable,
  hashesOf,
  hashOfText,
  isModelPart,
  isQuestion,
  isText,
  MIN_RARE_LENGTH,
  requestEndOf,
  type SeenPart,
} from '../parts.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { marksWithin } from '../text/phrases.js';
import { TERSE_KEY } from './keys.js';
import { sentAt } from './match.js';
import {
  hasCopied,
  holdsMuchOf,
  isWhole,
  isWriter,
  MAX_HEADING_LENGTH,
  phrasesHeld,
  type Quote,
  replyOf,
  type Writer,
} from './quotes.js';
import { inTextShownTo, isTelling } from './reply-signs.js';
import { isTakenTurn } from './unseen.js';

/** Of what is gone. A call that rewrites a query is shown less, and its reply may come with the passages too. */
const MIN_SHARE_SHOWN = 1 / 3;
const MAX_DRAFTS = 3;

/** The calls that went into one summary. */
export interface Summarizers {
  /** Those whose replies are in it. */
  readonly quotes: readonly Quote[];
  /** With the earlier calls that these built on, such as a draft. */
  readonly manifests: readonly Writer[];
  readonly calls: readonly AnsweredCall[];
  readonly prompt: Prompt;
  /** These built on still earlier calls, which are not known. */
  readonly isPartial: boolean;
}

export const historiesShownTo = (store: ManifestReader, { sources = [] }: Manifest): Manifest[] =>
  sources.flatMap((id) => store.get(id) ?? []);

export function promptOfCalls(store: ManifestReader, manifests: readonly Manifest[]): Prompt {
  return {
    parts: manifests.flatMap((each) => [
      ...(each.standing ? [each.standing] : []),
      ...each.parts.slice(0, requestEndOf(each)),
    ]),
    marks: manifests.map(({ id }) => store.shownTo(id) ?? []),
  };
}

/** Whether a call was shown another's `reply`. A query has most of the words of its question, but not the same end. */
function hasRead(store: ManifestReader, reader: Writer, { reply: digest }: Writer, reply: PartDigest): boolean {
  if (reader.parts.slice(0, reader.reply.at).some(({ hash }) => hash === reply.hash)) return true;
  const isThere = inTextShownTo(store, reader.id);
  const hasEnd = digest.length > MAX_HEADING_LENGTH || digest.last === undefined || isThere(digest.last);
  const hasMarks = hasEnd && shownIn(promptOfCalls(store, [reader]), 'every')(reply);
  return hasMarks || holdsMuchOf(digest, phrasesHeld(store, digest, isThere));
}

/** Whether a call was shown some of what only this history has. */
function wasGiven(store: ManifestReader, call: Writer, history: readonly Comparable[]): boolean {
  // Many users ask in much the same words, so questions count only where nothing else does.
  const rare = history.filter((part) => isTelling(store, part));
  const telling = rare.some(isModelPart) ? rare.filter((part) => !isQuestion(part)) : rare;
  // One that came before the turns that were taken here, and had none of them, wrote the summary that the history came with.
  const isEarlier = history.some(({ seenAt = 0 }) => seenAt > sentAt(call));
  const wasShown = shownIn(promptOfCalls(store, [call]), 'every');
  return telling.some((part) => !(isEarlier && Number.isNaN(part.seenAt)) && wasShown(part));
}

/** The writers, and the calls outside the history whose replies they were shown, such as the summaries of its chunks. */
function withEarlierCalls(store: ManifestReader, writers: readonly Writer[], history: readonly Comparable[]): Writer[] {
  const own = hashesOf(history);
  // A turn may be in the history without its thoughts.
  const isTurn = ({ hash, marks }: Comparable): boolean =>
    own.has(hash) ||
    history.some(
      (part) => part.kind === 'reply' && marks.length > 1 && marks.every((mark) => part.marks.includes(mark)),
    );
  const all = new Map(writers.map((writer) => [writer.id, writer]));
  for (const writer of all.values()) {
    for (const source of historiesShownTo(store, writer).filter(isWriter)) {
      const reply = source.parts.find(({ hash }) => hash === replyOf(source));
      if (!reply || isTurn(reply) || all.has(source.id) || all.size >= MAX_CANDIDATES) continue;
      // A guard's one word is in any prompt, and another user's conversation may have gone much the same way.
      const otherTurns = source.parts.filter((part) => isModelPart(part) && !own.has(part.hash));
      if (reply.length < MIN_RARE_LENGTH || otherTurns.length > MAX_DRAFTS) continue;
      const hasOwnWords = replyOf(source) === replyOf(writer) || !hasCopied(store, source);
      if (hasOwnWords && hasRead(store, writer, source, reply) && wasGiven(store, source, history))
        all.set(source.id, source);
    }
  }
  return [...all.values()];
}

/** A writer's last call, and those that it made before that since it left the history, such as one for a draft. */
function callsOutside({ calls, parts }: Manifest, history: readonly Comparable[]): AnsweredCall[] {
  const own = new Set(history.flatMap(({ hash, kind }) => (kind === 'user' ? [] : hash)));
  // It may have been the first to be sent the history's last reply without its thoughts.
  const { seenAt: repliedAt } = history.findLast(isModelPart) ?? {};
  const since = parts.slice(
    parts.findLastIndex((part) => own.has(part.hash) || (isModelPart(part) && part.seenAt === repliedAt)) + 1,
  );
  return calls.filter((call) => call === calls.at(-1) || since.some(({ hash }) => hash === call.hash));
}

export function summarizersOf(
  store: ManifestReader,
  quotes: readonly Quote[],
  history: readonly Comparable[],
): Summarizers {
  const manifests = withEarlierCalls(
    store,
    quotes.map(({ writer }) => writer),
    history,
  );
  // A draft may be both a manifest of its own and an earlier call of the next.
  const calls = new Map(
    manifests
      .flatMap((each) => callsOutside(each, history))
      .map((call) => [`${call.hash} ${call.sentAt} ${call.usage?.inputTokens}`, call]),
  );
  const lacksSource = ({ sources = [] }: Writer): boolean => store.isPartial && sources.some((id) => !store.get(id));
  const isPartial = manifests.length >= MAX_CANDIDATES || manifests.slice(quotes.length).some(lacksSource);
  const prompt = promptOfCalls(store, manifests);
  return { quotes, manifests, calls: [...calls.values()], prompt: isPartial ? withUnread(prompt) : prompt, isPartial };
}

/** Whether it is one call on turns that were taken elsewhere, as for a chunk's summary, and so no history of its own. */
export const isOneLook = (store: ManifestReader, { revision, parts }: Manifest): boolean =>
  revision === 0 && parts.some((part) => Number.isNaN(part.seenAt) && isTakenTurn(store, part));

/**
 * Whether a call was another agent's turn, and so asked nothing of its own. It answered the last question as the history
 * did, or else its last reply, from a window that had moved on.
 */
function isTurnOf(store: ManifestReader, writer: Writer, history: readonly Comparable[]): boolean {
  const asked = writer.parts.slice(0, writer.reply.at);
  const [own, held] = [hashesOf(history), hashesOf(asked)];
  const holds = (at: number): boolean => held.has(history.at(at)?.hash ?? 0);
  // A summariser's stretch may end at that question too, but it has no turns of its own behind it.
  const isAtOnce = asked.at(-1)?.hash === history.findLast(isQuestion)?.hash && !isOneLook(store, writer);
  return (isAtOnce || (holds(-1) && !holds(0))) && asked.filter(isQuestion).every(({ hash }) => own.has(hash));
}

/** A text that has the history itself quotes every turn of it, and is no summary. */
const isTranscript = (text: string, gone: readonly Comparable[], unquoted: readonly Comparable[]): boolean =>
  text.length >= sum(gone.map(({ length }) => length)) && !unquoted.some(isText) && 2 * unquoted.length < gone.length;

/** Those of the quoted calls that summarised what is `gone` from `history`. Of several alike, the one that was shown most. */
export function summarizersAmong(
  store: ManifestReader,
  quotes: readonly Quote[],
  history: readonly Comparable[],
  gone: readonly Comparable[],
): Summarizers | undefined {
  const countShown = ({ prompt }: Summarizers): number => gone.filter(shownIn(prompt)).length;
  const shownTo = (some: readonly Quote[]): number => countShown(summarizersOf(store, some, history));
  const rated = quotes
    // An ordinary turn was shown the history too, and a summary may take up its words.
    .filter(({ writer }) => !history.some(({ hash, kind }) => hash === replyOf(writer) && kind !== 'summary'))
    .filter(({ writer, isBare }) => !(isBare && isTurnOf(store, writer, history)))
    .map((quote) => ({ quote, shown: shownTo([quote]) }))
    .filter(({ shown }) => shown > 0)
    .sort(
      (one, other) =>
        +other.quote.isExact - +one.quote.isExact ||
        +isWhole(other.quote) - +isWhole(one.quote) ||
        other.shown - one.shown ||
        sentAt(other.quote.writer) - sentAt(one.quote.writer),
    );
  const { wholeText, writer: best } = rated[0]?.quote ?? {};
  if (wholeText === undefined || !best) return undefined;
  const isQuoted = quotedIn(wholeText, 'every');
  const unquoted = gone.filter((part) => isQuoted(part) === false);
  // What the app has copied in beside a summary, its summariser need not have been shown. That excuses no call
  // that was made before those turns, such as one for a title.
  const isLatest = !gone.some(({ seenAt = 0 }) => seenAt > sentAt(best));
  const enough = MIN_SHARE_SHOWN * (isLatest ? unquoted : gone).filter(isText).length;
  const found: Quote[] = [];
  for (const { quote, shown } of rated) {
    // What the app has merged, as lists of facts or the summaries of two stretches, may not be there word for word.
    const mayJoin =
      quote.isExact || (isWhole(quote) && (shown >= enough || shownTo([...found, quote]) > shownTo(found)));
    const isAnother = found.every(({ writer }) => replyOf(writer) !== replyOf(quote.writer));
    if (found.length === 0 || (mayJoin && isAnother)) found.push(quote);
  }
  const summarizers = summarizersOf(store, found, history);
  const wasShownEnough = summarizers.isPartial || countShown(summarizers) >= enough;
  if (!wasShownEnough || isTranscript(wholeText, gone, unquoted)) return undefined;
  // One phrase of each part may be there by chance.
  return gone.some(shownIn(summarizers.prompt, 'half')) ? summarizers : undefined;
}

/**
 * A summariser that gave next to no words leaves nothing to quote, and the app stores its heading alone. It is known by
 * having been shown every message that is gone.
 */
export function terseSummarizerOf(
  store: ManifestReader,
  { owner, parts }: Manifest,
  gone: readonly PartDigest[],
  heading: readonly SeenPart[],
): Summarizers | undefined {
  const text = heading.map(({ part }) => part.text).join('\n');
  const messages = gone.filter(isText);
  if (text.length > MAX_HEADING_LENGTH || messages.length < 2) return undefined;
  const writer = store
    .find(TERSE_KEY, MAX_CANDIDATES)
    .filter(isWriter)
    // A router is shown it all too, time after time, and answers with a call.
    .filter((each) => each.parts.at(-1)?.kind !== 'call' || (!each.dropsReplies && heading.length > 0))
    .find((each) => {
      const marks = mayBeSameOwner(each.owner, owner) ? messages.map(shownIn(promptOfCalls(store, [each]))) : [];
      return marks.includes(true) && !marks.includes(false) && !gone.some(({ hash }) => hash === replyOf(each));
    });
  if (!writer) return undefined;
  // A summary may also come as a tool's arguments, or in a few words.
  const within = marksWithin(text);
  const hasWords = writer.parts.slice(writer.reply.at).some(({ marks }) => marks.some((mark) => within.includes(mark)));
  const isAnswer = writer.reply.length > 0 && !hasWords && !holdsShortReply(text, writer);
  if (isAnswer) return undefined;
  return summarizersOf(
    store,
    [{ writer, text: hasWords ? text : '', wholeText: text, isExact: false, share: 0 }],
    parts.filter(({ hash }) => hash !== replyOf(writer)),
  );
}

function holdsShortReply(text: string, writer: Writer): boolean {
  const { length } = writer.reply;
  return Array.from(text, (_, at) => hashOfText(text.slice(at, at + length), { role: 'assistant' })).includes(
    replyOf(writer),
  );
}
