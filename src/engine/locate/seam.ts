// Where, in a context, a history ends and what was added begins. Its last reply may have come back in another form.

import { groupBy } from '../../base/lists.js';
import type { Manifest, PartDigest } from '../../model/manifest.js';
import { isRetold, shareHeld } from '../diff.js';
import {
  type Comparable,
  identityOf,
  isModelPart,
  isQuestion,
  isText,
  MAX_LABEL_LENGTH,
  MAX_STOCK_LENGTH,
  MIN_RARE_LENGTH,
  requestEndOf,
  type SeenPart,
  turnEndsIn,
} from '../parts.js';
import { MIN_PHRASES_QUOTED, phrasesIn } from '../text/phrases.js';

/** A piece of a reply may have this many fewer of the phrases that were picked from it than its share. */
const SAMPLING_ERROR = 2;

/** Where the old history ends and what was added begins, on either side. */
export interface Seam {
  /** The parts of the manifest from here on are not in the context: it has dropped the end, if there are any. */
  readonly oldEnd: number;
  /** The parts of the context from here on were added since. */
  readonly end: number;
  /** Where the added turns end, if they are other agents' or the rest of its reply, and so no sign of an unseen request. */
  readonly seenEnd?: number | undefined;
}

/** The last part that the two share, on either side. */
type Anchor = readonly [old: number, now: number];

export function seamOf(manifest: Manifest, parts: readonly SeenPart[]): Seam {
  const old = manifest.parts;
  const anchor = uniqueAnchor(old, parts) ?? repeatedAnchor(manifest, parts);
  let [oldLast, last] = anchor ?? [-1, -1];
  // Equal parts, such as "thanks", take their places behind the anchor.
  const places = groupBy([...old.keys()].slice(oldLast + 1), (index) => old[index]?.hash);
  for (let index = last + 1; anchor && index < parts.length && oldLast < old.length - 1; index++) {
    const part = parts[index] as SeenPart;
    const place = places.get(part.hash)?.find((each) => each > oldLast);
    if (place !== undefined) [oldLast, last] = [place, index];
    else if (turnEndsIn(parts, last + 1, index + 1).length > 0 && part.kind === 'user') break;
  }
  const split = oldLast < requestEndOf(manifest) ? splitReply(manifest, parts, last) : undefined;
  if (split) return split;
  const [replyEnd = oldLast, turnEnd = last] =
    oldLast < requestEndOf(manifest)
      ? (retoldReply(manifest, parts, [oldLast, last]) ?? changedReply(manifest, parts, last))
      : [];
  return { oldEnd: replyEnd + 1, end: endOfSteps(manifest, parts, turnEnd + 1) };
}

/** An app may put a reply into the message of the turn's earlier calls. Those, or their results, then stand behind it. */
function endOfSteps(manifest: Manifest, parts: readonly SeenPart[], from: number): number {
  const replyAt = requestEndOf(manifest);
  if (from === 0 || !parts[from]?.callId || replyAt === manifest.parts.length) return from;
  const steps = groupBy(manifest.parts.slice(0, replyAt), ({ callId }) => callId);
  for (const { callId } of manifest.parts.slice(replyAt)) steps.delete(callId);
  const isEarlierStep = ({ callId, hash }: SeenPart): boolean =>
    callId !== 0 && steps.get(callId)?.some((part) => part.hash === hash) === true;
  let end = from;
  while (end < parts.length && isEarlierStep(parts[end] as SeenPart)) end++;
  return end;
}

/** The place of each part by the lower bits of its identity, which are quicker to look up; -1 where several have them. */
function solePlacesIn(parts: readonly Comparable[]): Map<number, number> {
  const places = new Map<number, number>();
  parts.forEach((part, index) => {
    const key = identityOf(part) | 0;
    places.set(key, places.has(key) ? -1 : index);
  });
  return places;
}

/** The last part of the manifest that is once on each side. */
function uniqueAnchor(old: readonly PartDigest[], parts: readonly SeenPart[]): Anchor | undefined {
  const [oldPlaces, places] = [solePlacesIn(old), solePlacesIn(parts)];
  let anchor: Anchor | undefined;
  for (let index = old.length - 1; index >= 0; index--) {
    const part = old[index] as PartDigest;
    const key = identityOf(part) | 0;
    const place = places.get(key) ?? -1;
    if (oldPlaces.get(key) !== index || parts[place]?.hash !== part.hash) continue;
    // A message that ends the context may be a note, or the start of a reply, that moves along with the end.
    if (place < parts.length - 1 || !isText(part) || (index === old.length - 1 && part.kind !== 'user'))
      return [index, place];
    anchor = [index, place];
  }
  return repeatsEnd(old, parts) ? undefined : anchor;
}

const repeatsEnd = (old: readonly PartDigest[], parts: readonly SeenPart[]): boolean =>
  parts.slice(0, -1).some(({ hash }) => hash === old.at(-1)?.hash);

/** Where every part repeats, or has another id, the manifest is taken to end one turn ago. */
function repeatedAnchor(manifest: Manifest, parts: readonly SeenPart[]): Anchor | undefined {
  const old = manifest.parts;
  const hashes = parts.map(({ hash }) => hash);
  const hash = old.at(-1)?.hash ?? Number.NaN;
  const isAnswered = old.length > requestEndOf(manifest);
  const beforeUnseenReply = isAnswered ? -1 : hashes.lastIndexOf(hash, turnEndsIn(parts).at(-1) ?? 0);
  const index = beforeUnseenReply >= 0 ? beforeUnseenReply : hashes.lastIndexOf(hash);
  return index < 0 ? undefined : [old.length - 1, index];
}

/** An app may fold a turn into the user's message: the question, and right behind it the reply. */
function retoldReply(
  { parts: old, reply }: Manifest,
  parts: readonly SeenPart[],
  [oldLast, last]: Anchor,
): Anchor | undefined {
  const [written, seen] = [old.at(-1), parts[last + 1]];
  const isBehindQuestion = reply && oldLast === old.findLastIndex(isQuestion);
  return isBehindQuestion && written && seen && isRetold(written, seen) ? [old.length - 1, last + 1] : undefined;
}

/** An app whose tools are called in text may send a reply back in pieces, each with a result behind it. */
function splitReply(manifest: Manifest, parts: readonly SeenPart[], last: number): Seam | undefined {
  const { parts: old, reply } = manifest;
  const turnEnds = turnEndsIn(parts, last + 1);
  const [first = 0, final = 0] = [turnEnds[0], turnEnds.at(-1)];
  const has = (at: number, phrase = 0): boolean => phrasesIn(parts[at]?.part.text ?? '').phrases.includes(phrase);
  const hasEnds = first < final && has(first, reply?.first) && !has(first, reply?.last) && has(final, reply?.last);
  // Any two replies may open and close with stock phrases.
  const pieces = (): string =>
    parts
      .slice(first, final + 1)
      .flatMap((each) => (isModelPart(each) ? each.part.text : []))
      .join('\n');
  return hasEnds && isFormOf(manifest, old.findLast(isText) as PartDigest, pieces())
    ? { oldEnd: old.length, end: first + 1, seenEnd: final + 1 }
    : undefined;
}

/** An app may trim a reply, merge it into its neighbour, or keep only the answer from its thoughts, its JSON or its call. */
function changedReply(manifest: Manifest, parts: readonly SeenPart[], last: number): Anchor | [] {
  const turnEnds = turnEndsIn(parts, last + 1);
  const now = (last < 0 ? turnEnds.at(-1) : turnEnds[0]) ?? -1;
  const seen = parts[now];
  if (!seen) return [];
  const { text } = seen.part;
  const isSame = (old: PartDigest): boolean => {
    if (seen.kind === 'call') return old.kind === 'call' && old.callId === seen.callId;
    // A router's one word may be in any reply.
    const isChance =
      old.length < MIN_RARE_LENGTH && (manifest.dropsReplies || seen.length > old.length + MAX_LABEL_LENGTH);
    if (!isModelPart(old) || isChance) return false;
    return isFormOf(manifest, old, text);
  };
  const old = manifest.parts.slice(requestEndOf(manifest)).findLastIndex(isSame);
  return old < 0 ? [] : [requestEndOf(manifest) + old, now];
}

/** Whether a text is a part of the last reply in another form. Long answers from one template have half their marks in common. */
const isFormOf = (manifest: Manifest, old: PartDigest, text: string): boolean =>
  shareHeld(old, text) >= (old.length > MAX_STOCK_LENGTH ? 0.75 : 0.5) || isExcerpt(manifest, text);

/** Whether a text has as many of the last reply's phrases as a piece of it would, or else, being a small one, its end. */
function isExcerpt({ reply }: Manifest, text: string): boolean {
  if (!reply) return false;
  const { phrases } = phrasesIn(text);
  const held = reply.phrases.filter((phrase) => phrases.includes(phrase)).length;
  const expected = reply.phrases.length * Math.min(1, text.length / reply.length);
  return held >= expected - SAMPLING_ERROR && (held >= MIN_PHRASES_QUOTED || phrases.includes(reply.last ?? 0));
}
