// How a reply is known again once its text is no longer at hand. Replies from one template have most of their phrases in
// common, so only those count that no other recent reply had.

import type { Hash, PartDigest, ReplyDigest } from '../../model/manifest.js';
import { ReadPart, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { type IsRare, MIN_PHRASES_QUOTED, movedToRare, type Phrases, phrasesIn, smallestOf } from '../text/phrases.js';
import { keysAt, LONG_TAIL_LENGTH } from './keys.js';

/** A reply is known by this many phrases, since an app may keep only a part of it, and filed under half of them. */
export const REPLY_PHRASES = 8;
/** A draft and its check may both have a phrase. One that more replies have is a stock one. */
export const MAX_WRITERS = 2;
/** A block at the start of a reply, in which a model thinks aloud. */
const THOUGHTS = /^<([\w-]+)>.*?<\/\1>(?!$)/s;

const isAny: IsRare = () => true;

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
  const scanned = phrasesIn(text);
  const thoughtsEnd = THOUGHTS.exec(text)?.[0].length ?? 0;
  const digest = digestOf(asked.length, text.length, thoughtsEnd, scanned, isRare);
  const { phrases, offsets } = scanned;
  if (!reply) return { digest, phrases, keys: [] };

  const answer = thoughtsEnd
    ? new ReadPart({ kind: 'text', text: text.slice(thoughtsEnd) }, reply.item, true)
    : undefined;
  const { hash, marks } = answer ?? reply;
  const ofAnswer = phrases.subarray(offsets.findIndex((offset) => offset >= thoughtsEnd));
  const keys = [
    ...(answer ? keysAt([...asked, answer], asked.length) : []),
    ...(store.timesSaid(hash) > 0 ? marksOfLastRareIn(store, asked) : []),
  ];
  return { digest, phrases, answer, marks: movedToRare(marks, ofAnswer, isRare), keys };
}

/** A stock reply leads to no one history, so one that ends in such is found by an earlier reply. */
const marksOfLastRareIn = (store: ManifestReader, parts: readonly PartDigest[]): readonly number[] =>
  parts.slice(-LONG_TAIL_LENGTH).findLast(({ kind, hash }) => kind === 'reply' && store.timesSaid(hash) <= 1)?.marks ??
  [];

function digestOf(
  at: number,
  length: number,
  thoughtsEnd: number,
  { phrases, offsets }: Phrases,
  isRare: IsRare,
): ReplyDigest {
  const isInThoughts = (phrase: number): boolean =>
    thoughtsEnd > 0 && (offsets[phrases.indexOf(phrase)] as number) < thoughtsEnd;
  const isEnough = (some: readonly number[]): boolean =>
    some.filter((each) => !isInThoughts(each)).length >= MIN_PHRASES_QUOTED;
  let [own, isTelling] = [smallestOf(phrases, REPLY_PHRASES, isRare), isRare];
  // Its own words may all stand together, as a name and a number do. One that has none is known by what it has.
  if (!isEnough(own)) own = smallestOf(phrases.filter(isRare), REPLY_PHRASES, isRare);
  if (!isEnough(own)) [own, isTelling] = [smallestOf(phrases, REPLY_PHRASES, isAny), isAny];
  // Each anchor must be the smallest of a long stretch, or a shared store would not be asked for it.
  const anchors = smallestOf(phrases, phrases.length < 4 * REPLY_PHRASES ? 1 : REPLY_PHRASES / 2, isTelling);
  const [first = 0, lead = 0] = [phrases[0], offsets[0]];
  const inThoughts = own.filter(isInThoughts).length;
  const thoughts = inThoughts ? inThoughts / own.length : undefined;
  return { at, phrases: own, anchors, first, lead, length, last: phrases.at(-1), thoughts };
}
