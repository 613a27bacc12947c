// Processes that race on a conversation may write to different manifests. So each claims what it found, by a hash that
// is the same for all of them, and only the first tells of it.

import type { Hash, Manifest, Miss } from '../../model/manifest.js';
import { findMatch } from '../locate/history.js';
import type { Keyed } from '../locate/keys.js';
import { type Clues, ownerOf } from '../observation.js';
import { combine, hashOf } from '../text/hash.js';
import type { ManifestReader } from './store.js';

/** Of the step from one state of a history to the next. Two manifests that a race has left alike have the same. */
export const claimOfStep = ({ root, revision, parts }: Manifest): Hash =>
  combine(hashOf(`${root} ${revision}`), parts.at(-1)?.hash ?? 0);

/**
 * Of one loss from one turn of a history. Rivals may differ in the reply and in how far they cut, but not in where the cut
 * begins. An app that does not store its compactions loses the same again, from a context with more questions.
 * `lost` has the places of the lost parts in `before`.
 */
export function claimOfLoss(history: string, before: readonly Keyed[], lost: readonly number[]): Hash | undefined {
  const isQuestion = (part: Keyed | undefined): boolean => part?.kind === 'user' || part?.kind === 'summary';
  // One who did not see the summariser takes an earlier summary for rewritten, and not for lost.
  const from = lost.find((index) => !isQuestion(before[index])) ?? lost[0];
  if (from === undefined) return undefined;
  // One who infers the loss has the history without its new question.
  const answered = before.slice(
    0,
    Math.max(
      from,
      before.findLastIndex((part) => !isQuestion(part)),
    ) + 1,
  );
  const place = hashOf(`${history} ${answered.filter(isQuestion).length}`);
  // One part alone may be a stock reply.
  return answered.slice(from, from + 3).reduce((all, { hash }) => combine(all, hash), place);
}

export const claimOfMiss = ({ compactionId, hash = 0 }: Miss): Hash => combine(hashOf(compactionId), hash);

/** What a history is called in a claim, whether or not the store has a rival's step by now. */
export function nameOfHistory(store: ManifestReader, clues: Clues, manifest: Manifest): string {
  const { owner, root } = manifest.owner ? manifest : (findMatch(store, clues)?.manifest ?? manifest);
  // One rival may be sure of the owner where another has only the label.
  const name = owner ?? ownerOf(clues.origin.label);
  return name ? JSON.stringify(name) : root;
}
