// How a reply is known again once its text is no longer at hand. Replies from one template have most of their phrases in
// common, so only those count that no other recent reply had.

import type { Hash, PartDigest, ReplyDigest } from '../../model/manifest.js';
import { ReadPart, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { type IsRare, MIN_PHRASES_QUOTED, movedToRare, phrasesIn, smallestOf } from '../text/phrases.js';
import { keysAt, LONG_TAIL_LENGTH } from './keys.js';

/** A reply is known by this many phrases, since an app may keep only a part of it, and filed under half of them. */
export const REPLY_PHRASES = 8;
/** A draft and its check may both have a phrase. One that more replies have is a stock one. */
export const MAX_WRITERS = 2;
/** A block at the start of a reply, in which a model thinks aloud. */
const THOUGHTS = /^<([\w-]+)>.*?<\/\1>(?!$)/s;

export interface ReplySigns {
  readonly digest: ReplyDigest;
  /** All of its phrases, for the tally. */
  readonly phrases: Int32Array;
  /** What follows its thoughts, if it has any. An app may keep only that. */
  readonly answer?: SeenPart | undefined;
  readonly marks?: readonly number[] | undefined;
  /** To file its history under, beside the usual ones. */
  readonly keys: readonly Hash[];
}

/** `text` is that of `reply`, or of a call in its place. `asked` are the parts of the request. */
export function signsOf(
  store: ManifestReader,
  asked: readonly PartDigest[],
  text: string,
  reply: SeenPart | undefined,
): ReplySigns {
  const isRare: IsRare = (phrase) => store.timesWritten(phrase) < MAX_WRITERS;
  const { phrases, offsets } = phrasesIn(text);
  const thoughtsEnd = THOUGHTS.exec(text)?.[0].length ?? 0;
  const answerAt = offsets.findLastIndex((offset) => offset < thoughtsEnd) + 1;
  const [first = 0, lead = 0, last] = [phrases[0], offsets[0], phrases.at(-1)];
  const digest = {
    at: asked.length,
    first,
    lead,
    last,
    length: text.length,
    ...phrasesToKnow(phrases, answerAt, isRare),
  };
  if (!reply) return { digest, phrases, keys: [] };

  const answer = thoughtsEnd
    ? new ReadPart({ kind: 'text', text: text.slice(thoughtsEnd) }, reply.item, true)
    : undefined;
  const { hash, marks } = answer ?? reply;
  const keys = [
    ...(answer ? keysAt([...asked, answer], asked.length) : []),
    ...(store.timesSaid(hash) > 0 ? marksOfLastRareIn(store, asked) : []),
  ];
  return { digest, phrases, answer, marks: movedToRare(marks, phrases.subarray(answerAt), isRare), keys };
}

/** Whether the call of this manifest had the words of its reply in the text that it was shown. */
export const isInPrompt = (store: ManifestReader, id: string, { first, phrases }: ReplyDigest): boolean =>
  [first, ...phrases].every((phrase) => store.shownTo(id)?.includes(phrase));

/** A stock reply leads to no one history, so one that ends in such is found by its last rare question and reply. */
const marksOfLastRareIn = (store: ManifestReader, parts: readonly PartDigest[]): number[] =>
  ['user', 'reply'].flatMap(
    (kind) =>
      parts.slice(-LONG_TAIL_LENGTH).findLast((part) => part.kind === kind && store.timesSaid(part.hash) <= 1)?.marks ??
      [],
  );

/** `answerAt` is the index of the first phrase behind the thoughts. */
function phrasesToKnow(
  phrases: Int32Array,
  answerAt: number,
  isRare: IsRare,
): Pick<ReplyDigest, 'phrases' | 'anchors' | 'thoughts'> {
  const isInThoughts = (phrase: number): boolean => answerAt > 0 && phrases.lastIndexOf(phrase) < answerAt;
  const isEnough = (some: readonly number[]): boolean =>
    some.filter((each) => !isInThoughts(each)).length >= MIN_PHRASES_QUOTED;
  // Each anchor must be the smallest of a long stretch, or a shared store would not be asked for it.
  const anchorsBy = (isTelling: IsRare): number[] =>
    smallestOf(phrases, phrases.length < 4 * REPLY_PHRASES ? 1 : REPLY_PHRASES / 2, isTelling);
  const spread = smallestOf(phrases, REPLY_PHRASES, isRare);
  // Its own words may all stand together, as a name and a number do.
  const own = isEnough(spread) ? spread : smallestOf(phrases.filter(isRare), REPLY_PHRASES, isRare);
  if (isEnough(own))
    return {
      phrases: own,
      anchors: anchorsBy(isRare),
      thoughts: own.filter(isInThoughts).length / own.length || undefined,
    };
  // One that has next to none is known by what it has.
  const isOfAnswer: IsRare = (phrase) => answerAt === phrases.length || !isInThoughts(phrase);
  return {
    phrases: smallestOf(phrases, REPLY_PHRASES, isOfAnswer),
    anchors: [...new Set([...anchorsBy(isOfAnswer), ...anchorsBy(isRare)])],
  };
}
