// What a request shows of who sends it: the same agent, another that takes the list over, or a router.

import type { Manifest } from '../../model/manifest.js';
import { changed } from '../changed.js';
import { digestOfCaller, isSameSetup, likenessOf } from '../locate/caller.js';
import { asksBesideResult, type Continuation } from '../locate/continuation.js';
import { isRecentReply } from '../locate/match.js';
import { speakersOf } from '../locate/speakers.js';
import { standingGoneFrom } from '../locate/summary.js';
import type { RequestObservation } from '../observation.js';
import { isModelPart, requestEndOf } from '../parts.js';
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
  // An edit has had its own replies sent back. A call on the last few messages of another's history has not.
  const hasOwnTurn = (): boolean =>
    old.parts.some(
      (part, at) =>
        (match.fates[at] === 'kept' || (at >= match.oldEnd && at < requestEndOf(old))) && isRecentReply(old, part),
    );
  const hasMovedOn = match.isRewound && (!match.isIntact || match.addedTurns > 0);
  if (!match.isNext) return old.dropsReplies || (hasMovedOn && !summary && !hasOwnTurn());
  if (origin.followsHandoff) return false;
  const turn = match.holdsReply || match.addedTurns > 0 ? parts.findLast(isModelPart) : undefined;
  // After a regeneration, the user may prefer an earlier answer.
  if (turn && isRecentReply(old, turn)) return false;
  // A second call may have polished a reply. But an agent's reply may as well have the words of a router, or of its call.
  const isRewritten =
    match.holdsReply && !old.dropsReplies && (turn?.kind !== 'reply' || old.parts.at(-1)?.kind !== 'call');
  if (isRewritten) return false;
  const wroteIt = ({ root, calls }: Manifest): boolean =>
    (!summary || root !== old.root) && calls.at(-1)?.hash === turn?.hash;
  if (turn && store.find(turn.hash, MAX_CANDIDATES).some(wroteIt)) return true;
  if (match.holdsReply) return false;
  // A summary may have taken the reply in.
  if (summary) return turn !== undefined && old.dropsReplies === true;
  // A guard may withhold one, so a caller whose replies had come back is only in doubt.
  return old.dropsReplies === false ? undefined : true;
}

export function withCaller(manifest: Manifest, request: RequestObservation, continuation?: Continuation): Manifest {
  const { standing, caller: old, counted, source } = manifest;
  const [{ caller, origin }, summary] = [request, continuation?.summary];
  // A summariser that is the first to be sent a result has no use for the agent's instructions.
  const isAside = continuation && !summary && asksBesideResult(continuation.match, request);
  const isGone = !isAside && standingGoneFrom(manifest, caller, summary).length > 0;
  const digest = digestOfCaller(caller, old, summary !== undefined || source !== 'request');
  // Another agent has instructions of its own, a summary is none, and an announced compaction tells its own losses.
  const isExpected = isGone || origin.followsHandoff || source !== 'request';
  return changed(manifest, {
    caller: isExpected ? { ...digest, hasLostOne: false } : digest,
    counted: !counted || isSameSetup(old, caller) ? counted : { ...counted, added: Number.NaN },
    standing: isGone ? undefined : standing,
  });
}
