// A turn that no call here was seen to take may have been served by another process, which then told what it lost. Or the
// app wrote it, as a guard's refusal. That is likely where the same words come again, no model has been seen to say them,
// and the history has no other such turn. It is sure where the turn has only moved along with the end, as the answer to
// the files in front of each question does.

import type { Hash, PartDigest } from '../../model/manifest.js';
import { changed, changedPart } from '../changed.js';
import { shareHeld } from '../diff.js';
import {
  type Comparable,
  identityOf,
  isModelPart,
  isQuestion,
  MAX_LABEL_LENGTH,
  MIN_RARE_LENGTH,
  replyBeforeQuestion,
  type SeenPart,
} from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { unseenKey } from './keys.js';
import { type Match, matchAt, skipsTurns } from './match.js';

/** Only this many of a history's last parts are looked at, since each request does it. */
const RECENT_PARTS = 16;

/** Whether a model was seen to write it, in any history. */
export const isTakenTurn = (store: ManifestReader, part: Comparable): boolean =>
  isModelPart(part) && store.timesSaid(identityOf(part)) > 0;

/** The recent replies of a history that no call here wrote, as far as a request keeps them in their places. */
function keptUnseenIn({ manifest: { parts: old }, fates, origins }: Match): Hash[] {
  const unseen: Hash[] = [];
  let isBehindSeen = false;
  for (let at = Math.max(0, old.length - RECENT_PARTS); at < old.length; at++) {
    const { kind, seenAt, hash } = old[at] as PartDigest;
    if (!Number.isNaN(seenAt)) isBehindSeen = true;
    else if (isBehindSeen && kind === 'reply' && fates[at] === 'kept' && origins.at(-1) !== at) unseen.push(hash);
  }
  return unseen;
}

/** For the tally: those that have outlasted their turn, as an "Understood." behind the turn's passages does not. */
export const saidUnseen = (match: Match, parts: readonly SeenPart[]): Hash[] =>
  parts.findLastIndex(isQuestion) < match.end ? [] : keptUnseenIn(match).map(unseenKey);

/** Whether a reply only spells out the arguments of the history's last call, as a structured answer is kept. */
function repeatsCall({ manifest }: Match, reply: SeenPart): boolean {
  const call = manifest.parts.at(-1);
  if (call?.kind !== 'call' || reply.kind !== 'reply' || call.length < MIN_RARE_LENGTH) return false;
  return (
    reply.length >= call.length &&
    reply.length <= call.length + MAX_LABEL_LENGTH &&
    shareHeld(call, reply.part.text) === 1
  );
}

/**
 * The place of the last reply that no call here wrote, if it has left where no cut reaches: from before the last question, or
 * from the midst. Otherwise -1.
 */
function liftedIn({ manifest: { parts: old }, fates, origins }: Match, parts: readonly SeenPart[]): number {
  const at = old.findLastIndex(({ kind, seenAt }) => kind === 'reply' && Number.isNaN(seenAt));
  const isInMidst = fates[at - 2] === 'kept' && fates[at + 1] === 'kept';
  const next = origins.indexOf(at + 1);
  const hasLeft = [1, 2].some((back) => parts[next - back]?.hash !== old[at + 1 - back]?.hash);
  return hasLeft && (isInMidst || at === replyBeforeQuestion(old)) ? at : -1;
}

/** The same match, as the history's next request if the app has written every turn since. */
export function pastAppsTurns(store: ManifestReader, match: Match, parts: readonly SeenPart[]): Match {
  if (!match.holdsReply || !skipsTurns(match)) return match;
  const isStock = ({ hash }: SeenPart): boolean =>
    store.timesSaid(unseenKey(hash)) > 0 &&
    store.timesSaid(hash) === 0 &&
    keptUnseenIn(match).every((each) => each === hash);
  const { manifest } = match;
  const liftedAt = liftedIn(match, parts);
  const hasMoved = (part: SeenPart): boolean =>
    part.hash === manifest.parts[liftedAt]?.hash && !isTakenTurn(store, part);
  const unseen = parts.slice(match.end).filter(isModelPart);
  if (!unseen.every((part) => hasMoved(part) || isStock(part) || repeatsCall(match, part))) return match;
  const seenEnd = parts.findLastIndex(isModelPart) + 1;
  if (!unseen.some(hasMoved)) return matchAt(manifest, parts, { ...match, seenEnd });
  // What it answers is a note.
  const noted = manifest.parts.map((part, at) =>
    at === liftedAt - 1 && isQuestion(part) ? changedPart(part, { isInserted: true, isSettled: false }) : part,
  );
  return matchAt(changed(manifest, { parts: noted }), parts, { ...match, end: seenEnd, seenEnd });
}
