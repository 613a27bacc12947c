// How a reply is known again once its text is no longer at hand. Replies from one template have most of their phrases in
// common, so only those count that no other recent reply had.

import type { Hash, Manifest, PartDigest, ReplyDigest } from '../../model/manifest.js';
import { type Comparable, identityOf, ReadPart, type SeenPart } from '../parts.js';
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
  /** What follows its thoughts, where the app may keep only that. */
  readonly answer?: SeenPart | undefined;
  readonly marks?: readonly number[] | undefined;
  /** To file its history under, beside the usual ones. */
  readonly keys: readonly Hash[];
}

/** `text` is that of `reply`, or of a call in its place. */
export function signsOf(
  store: ManifestReader,
  request: Manifest,
  text: string,
  reply: SeenPart | undefined,
): ReplySigns {
  const asked = request.parts;
  const isRare: IsRare = (phrase) => store.timesWritten(phrase) < MAX_WRITERS;
  const { phrases, offsets } = phrasesIn(text);
  const thoughtsEnd = THOUGHTS.exec(text)?.[0].length ?? 0;
  const answerAt = offsets.findLastIndex((offset) => offset < thoughtsEnd) + 1;
  // Where replies come back whole, the block may be the answer, and the rest a footer.
  const isStripped = thoughtsEnd > 0 && !sendsRepliesWhole(request);
  const kept = isStripped && answerAt < phrases.length ? phrases.subarray(answerAt) : phrases;

  const { own, anchors: ofAll } = sampleOf(phrases, kept, isRare);
  const anchors = answerAt ? [...new Set([...ofAll, ...anchorsIn(phrases.subarray(answerAt), isRare)])] : ofAll;
  const thoughts = answerAt && own.filter((each) => phrases.lastIndexOf(each) < answerAt).length / own.length;
  const [first = 0, lead = 0, last] = [phrases[0], offsets[0], phrases.at(-1)];
  const digest = {
    at: asked.length,
    phrases: own,
    anchors,
    first,
    lead,
    length: text.length,
    last,
    thoughts: thoughts || undefined,
  };
  if (!reply) return { digest, phrases, keys: [] };

  const answer = isStripped
    ? new ReadPart({ kind: 'text', text: text.slice(thoughtsEnd) }, reply.item, true)
    : undefined;
  const { hash, marks } = answer ?? reply;
  const keys = [
    ...(answer ? keysAt([...asked, answer], asked.length) : []),
    ...(store.timesSaid(hash) > 0 ? marksOfLastRareIn(store, asked) : []),
  ];
  return { digest, phrases, answer, marks: movedToRare(marks, kept, isRare), keys };
}

function sendsRepliesWhole({ parts, sources, revision }: Manifest): boolean {
  // The replies in a summariser's request are another caller's.
  if (sources && revision !== 1) return false;
  const written = parts.filter(({ kind, seenAt }) => kind === 'reply' && !Number.isNaN(seenAt));
  return written.length > 0 && !written.some(({ isShortened }) => isShortened);
}

/** Whether a text with a part's marks has it from that history alone. A reply may be new in its thoughts only. */
export const isTelling = (store: ManifestReader, part: Comparable): boolean =>
  store.timesSaid(identityOf(part)) <= 1 &&
  (part.kind !== 'reply' || part.marks.some((mark) => store.timesWritten(mark) < MAX_WRITERS));

/** Whether a phrase is in the text that the call of this manifest was shown. */
export function inTextShownTo(store: ManifestReader, id: string): (phrase: number) => boolean {
  const shown = store.shownTo(id);
  return (phrase) => shown?.includes(phrase) === true;
}

/** Whether the call of this manifest had the words of its reply in the text that it was shown. */
export const isInPrompt = (store: ManifestReader, id: string, { first, phrases, last = 0 }: ReplyDigest): boolean =>
  [first, ...phrases, last].every(inTextShownTo(store, id));

/** A stock reply leads to no one history, so one that ends in such is found by its last rare question and reply. */
const marksOfLastRareIn = (store: ManifestReader, parts: readonly PartDigest[]): number[] =>
  ['user', 'reply'].flatMap(
    (kind) =>
      parts.slice(-LONG_TAIL_LENGTH).findLast((part) => part.kind === kind && store.timesSaid(part.hash) <= 1)?.marks ??
      [],
  );

/** Each anchor must be the smallest of a long stretch, or a shared store would not be asked for it. */
const anchorsIn = (phrases: Int32Array, isRare?: IsRare): number[] =>
  smallestOf(phrases, phrases.length < 4 * REPLY_PHRASES ? 1 : REPLY_PHRASES / 2, isRare);

/** The phrases to know a reply by. Some must be among the `kept`, since the app may drop the rest. */
function sampleOf(phrases: Int32Array, kept: Int32Array, isRare: IsRare): { own: number[]; anchors: number[] } {
  const isEnough = (some: readonly number[]): boolean =>
    some.filter((each) => kept.includes(each)).length >= MIN_PHRASES_QUOTED;
  const anchors = anchorsIn(phrases, isRare);
  const spread = smallestOf(phrases, REPLY_PHRASES, isRare);
  // Its own words may all stand together, as a name and a number do.
  const own = isEnough(spread) ? spread : smallestOf(phrases.filter(isRare), REPLY_PHRASES);
  if (isEnough(own)) return { own, anchors };
  // One that has next to none is known by what it has.
  return { own: smallestOf(kept, REPLY_PHRASES), anchors: [...new Set([...anchorsIn(kept), ...anchors])] };
}
