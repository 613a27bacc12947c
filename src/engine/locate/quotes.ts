// Which earlier calls' replies a text holds, whole or in part.

import type { Hash, Manifest, ReplyDigest } from '../../model/manifest.js';
import { hashOfText, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { firstOffsetsOf, MIN_PHRASES_QUOTED, passageWith, phrasesIn } from '../text/phrases.js';
import { historiesEndingIn } from './history.js';
import { isInPrompt, MAX_WRITERS, REPLY_PHRASES } from './reply-signs.js';

/** One phrase may be of the JSON that it came in. */
const WHOLE_SHARE = 1 - 1 / REPLY_PHRASES;
/** Of a reply's phrases between the first and the last that a text quotes, the share that it must have. */
const MIN_DENSITY = 0.7;
/** In characters. A longer message may be a summary that the app got in another way. */
export const MAX_HEADING_LENGTH = 200;
/** In characters: room for a few facts. */
const MAX_SHORT_REPLY = 600;

/** The manifest of a call that has been answered. */
export type Writer = Manifest & { readonly reply: ReplyDigest };

/** An earlier call whose reply is in a text. */
export interface Quote {
  readonly writer: Writer;
  /** Its reply, where that is there word for word; otherwise the message, or the lines of the instructions. */
  readonly text: string;
  /** All of the message, or the instructions, that it stands in. */
  readonly wholeText: string;
  readonly isExact: boolean;
  /** It is sent as the model's own, with nothing around it, as a turn would be. */
  readonly isBare?: boolean;
  /** How many of the reply's phrases are there: at most 1. */
  readonly share: number;
  /** Enough of it is there to tie two requests that have no turn in common. */
  readonly isMuch?: boolean;
}

export const replyOf = ({ calls }: Manifest): Hash => calls.at(-1)?.hash ?? 0;
export const isWriter = (manifest: Manifest | undefined): manifest is Writer => manifest?.reply !== undefined;
export const isWhole = ({ isExact, share }: Quote): boolean => isExact || share >= WHOLE_SHARE;

/** A few lines of a short reply, such as the facts in its JSON. */
export const isExtract = ({ isExact, share, writer }: Quote): boolean =>
  !isExact && share < 3 / 4 && writer.reply.length <= MAX_SHORT_REPLY;

/**
 * Those of a reply's phrases that a text has from it. Short of the whole, they must be rare still, and lie together. Another
 * reply from the same template has some here and there.
 */
export function phrasesHeld(
  store: ManifestReader,
  { phrases, thoughts }: ReplyDigest,
  isThere: (phrase: number) => boolean,
): number[] {
  const held = phrases.filter(isThere);
  const hasAnswer = thoughts !== undefined && phrases.slice(Math.ceil(thoughts * phrases.length)).every(isThere);
  if (hasAnswer || held.length >= WHOLE_SHARE * phrases.length) return held;
  const span = phrases.findLastIndex(isThere) + 1 - phrases.findIndex(isThere);
  return held.length < MIN_DENSITY * span ? [] : held.filter((phrase) => store.timesWritten(phrase) <= MAX_WRITERS);
}

/** Whether half of a reply is there, or what follows its thoughts. A phrase at either end of that may be of a tag. */
export function holdsMuchOf({ phrases, anchors, length, thoughts = 0 }: ReplyDigest, held: readonly number[]): boolean {
  const isThere = (phrase: number): boolean => held.includes(phrase);
  const answer = phrases.slice(Math.floor(thoughts * phrases.length));
  const holdsAnswer = answer.filter(isThere).length >= Math.max(MIN_PHRASES_QUOTED, answer.length - 2);
  const isLong = anchors.length > 1 || length > MAX_HEADING_LENGTH;
  return isLong && (holdsAnswer || 2 * phrases.filter(isThere).length >= phrases.length);
}

/** A reply that only repeats its prompt is not the call's own. */
const isEcho = (writer: Writer): boolean =>
  writer.parts.slice(0, writer.reply.at).some(({ hash, kind }) => kind === 'reply' && hash === replyOf(writer));

/** Whether a call only gave back a few words of its prompt, as it may for a query or a title. */
export const hasCopied = (store: ManifestReader, { id, reply }: Writer): boolean =>
  reply.length <= MAX_HEADING_LENGTH && isInPrompt(store, id, reply);

type Place = SeenPart | 'instructions';

/** It was shown another history, or else it had a long request, and its reply stands in a message. */
const mayBeAskedForSummary = ({ sources, parts, reply }: Writer, place?: Place): boolean =>
  Boolean(sources?.length) || (place !== 'instructions' && (parts[reply.at - 1]?.length ?? 0) > MAX_HEADING_LENGTH);

/** The calls that a text quotes, the best quoted first. */
export const quotesIn = (store: ManifestReader, text: string, place?: Place): Quote[] =>
  quotesOfCalls(store, historiesEndingIn(store, phrasesIn(text).phrases), text, place);

export function quotesOfCalls(
  store: ManifestReader,
  candidates: readonly Manifest[],
  text: string,
  place?: Place,
): Quote[] {
  const writers = candidates.filter(isWriter);
  if (writers.length === 0) return [];
  const offsets = firstOffsetsOf(
    writers.flatMap(({ reply }) => [reply.first, ...reply.phrases]),
    phrasesIn(text),
  );
  const offsetOf = (phrase: number): number => offsets.get(phrase) ?? Number.NaN;
  const found = writers
    .filter((writer) => !isEcho(writer))
    .map((writer) => {
      const { first, lead, length } = writer.reply;
      const [start, hits] = [offsetOf(first) - lead, phrasesHeld(store, writer.reply, (phrase) => offsets.has(phrase))];
      const passage = start >= 0 ? text.slice(start, start + length) : '';
      return { writer, start, passage, hits, isExact: hashOfText(passage, { role: 'assistant' }) === replyOf(writer) };
    });
  // Replies have stock phrases in common. Those within one that is there word for word are that one's.
  const isTaken = (offset: number): boolean =>
    found.some(({ isExact, start, passage }) => isExact && offset >= start && offset < start + passage.length);
  // A question that a call gave back as it was is still the user's.
  const isUsers = (writer: Writer, passage: string): boolean =>
    hasCopied(store, writer) && store.timesSaid(hashOfText(passage, { role: 'user' })) > 0;
  return found
    .filter(({ writer, passage }) => !isUsers(writer, passage))
    .filter(
      ({ isExact, hits }) => isExact || hits.filter((hit) => !isTaken(offsetOf(hit))).length >= MIN_PHRASES_QUOTED,
    )
    .map(({ writer, passage, hits, isExact }): Quote => {
      const { first, phrases: own } = writer.reply;
      const quoted = isExact
        ? passage.trim()
        : (place === 'instructions' && passageWith([first, ...own], text)) || text;
      const isBare = typeof place === 'object' && place.hash === replyOf(writer);
      // What follows the thoughts of a plain answer may be little but a stock footer.
      const reply = mayBeAskedForSummary(writer, place) ? writer.reply : { ...writer.reply, thoughts: 0 };
      const isMuch = holdsMuchOf(reply, hits);
      return { writer, text: quoted, wholeText: text, isExact, isBare, isMuch, share: hits.length / own.length };
    })
    .sort((one, other) => +other.isExact - +one.isExact || (one.isExact ? 0 : other.share - one.share));
}
