// What a request shows of who sends it: the same agent, another that takes the list over, or a router.

import type { Manifest } from '../../model/manifest.js';
import { changed } from '../changed.js';
import { digestOfCaller, isSameSetup, likenessOf } from '../locate/caller.js';
import type { Continuation } from '../locate/continuation.js';
import { requestEndOf } from '../locate/seam.js';
import { speakersOf } from '../locate/speakers.js';
import { standingGoneFrom } from '../locate/summary.js';
import type { RequestObservation } from '../observation.js';
import { isModelPart, isQuestion } from '../parts.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { hasParentGoneOn } from './waiting.js';

/** Whether another agent has been handed the list. Those that share a preamble differ in their tools, as a last step may. */
export function isHandedOver(
  { match, isSameCaller, summary }: Continuation,
  { caller, origin }: RequestObservation,
): boolean {
  const { caller: old } = match.manifest;
  if (!(isSameCaller || summary) || !(match.holdsReply || origin.followsHandoff)) return false;
  const likeness = likenessOf(old, caller);
  return likeness === 'different' || (likeness === 'alike' && !isSameSetup(old, caller));
}

/** The agent that hands a list over may take it up again. Its instructions are not the next one's to lose. */
export const handedOver = (next: Manifest, old: Manifest): Manifest =>
  changed(next, { speakers: speakersOf(old), caller: undefined, counted: undefined });

/** Whether this caller does not send the model's replies back, as a router does not. It then has no history to lose. */
export function dropsReplies(
  store: ManifestReader,
  { match, summary }: Continuation,
  { origin, parts = [] }: RequestObservation,
): boolean | undefined {
  const old = match.manifest;
  if (old.parts.length <= requestEndOf(old)) return old.dropsReplies;
  const wasSideCall = old.waiting && hasParentGoneOn(store, old.waiting);
  if (wasSideCall && (old.waiting?.isAnothers || !match.holdsReply)) return true;
  // An edit goes back to one of its own replies. A call on the last few messages of another's history has none.
  const holdsOwn = (): boolean =>
    old.parts.some(({ hash }, at) => match.fates[at] === 'kept' && old.calls.some((call) => call.hash === hash));
  const hasMovedOn =
    match.isRewound && old.parts.slice(match.oldEnd).some(isQuestion) && (!match.isIntact || match.addedTurns > 0);
  if (!match.isNext) return old.dropsReplies || (hasMovedOn && !summary && !holdsOwn());
  if (origin.followsHandoff || (match.holdsReply && !old.dropsReplies)) return false;
  const turn = match.holdsReply || match.addedTurns > 0 ? parts.findLast(isModelPart)?.hash : undefined;
  // After a regeneration, the user may prefer an earlier answer.
  if (old.calls.some(({ hash }) => hash === turn)) return false;
  // A router is sent another caller's turn, which may have words of its own reply.
  const wroteIt = ({ root, calls }: Manifest): boolean =>
    (!summary || root !== old.root) && calls.at(-1)?.hash === turn;
  if (turn !== undefined && store.find(turn, MAX_CANDIDATES).some(wroteIt)) return true;
  if (match.holdsReply) return false;
  // A summary may have taken the reply in, or a guard withheld it for once.
  if (summary) return turn !== undefined && old.dropsReplies === true;
  return old.dropsReplies === false ? undefined : true;
}

export function withCaller(manifest: Manifest, { caller, origin }: RequestObservation, hasSummary: boolean): Manifest {
  const { standing, caller: old, counted, source } = manifest;
  const isGone = standingGoneFrom(manifest, caller).length > 0;
  const read = digestOfCaller(caller, old);
  const digest =
    read.isChanging && (old?.varies || (!hasSummary && source === 'request')) ? { ...read, varies: true } : read;
  // Another agent has instructions of its own, a summary is none, and an announced compaction tells its own losses.
  const isExpected = isGone || origin.followsHandoff || source !== 'request';
  return changed(manifest, {
    caller: isExpected ? { ...digest, hasLostOne: false } : digest,
    counted: !counted || isSameSetup(old, caller) ? counted : { ...counted, added: Number.NaN },
    standing: isGone ? undefined : standing,
  });
}
