// A turn that no call here was seen to take may have been served by another process, which then told what it lost. Or the
// app wrote it, as a guard's refusal. That shows when the same words come again, and no model has been seen to say them.

import type { Hash } from '../../model/manifest.js';
import { isModelPart, isQuestion, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { unseenKey } from './keys.js';
import { type Match, matchAt, skipsTurns } from './match.js';

/** Only this many of a history's last parts are looked at, since each request does it. */
const RECENT_PARTS = 16;

/** For the tally: such replies that have outlasted their turn, as an "Understood." behind the turn's passages does not. */
export function saidUnseen({ manifest: { parts: old }, fates, end }: Match, parts: readonly SeenPart[]): Hash[] {
  const said: Hash[] = [];
  if (parts.findLastIndex(isQuestion) < end) return said;
  let isBehindSeen = false;
  for (let at = Math.max(0, old.length - RECENT_PARTS); at < old.length; at++) {
    const { kind, seenAt, hash } = old[at] as (typeof old)[number];
    if (!Number.isNaN(seenAt)) isBehindSeen = true;
    else if (isBehindSeen && kind === 'reply' && fates[at] === 'kept') said.push(unseenKey(hash));
  }
  return said;
}

/** The same match, as the history's next request if the app has written every turn since. */
export function pastStockReplies(store: ManifestReader, match: Match, parts: readonly SeenPart[]): Match {
  if (!match.holdsReply || !skipsTurns(match)) return match;
  const isApps = ({ hash }: SeenPart): boolean => store.timesSaid(unseenKey(hash)) > 0 && store.timesSaid(hash) === 0;
  const unseen = parts.slice(match.end).filter(isModelPart);
  if (!unseen.every(isApps)) return match;
  return matchAt(match.manifest, parts, { ...match, seenEnd: parts.findLastIndex(isModelPart) + 1 });
}
