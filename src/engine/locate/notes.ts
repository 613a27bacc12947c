// A note stands among older messages for one turn, as a retrieved passage or today's date does. Some apps put the question
// itself there, in front of the history, and move it to its place on the next turn. What follows a note is the next note.

import type { PartDigest } from '../../model/manifest.js';
import type { Match } from './match.js';

export interface Notes {
  /** Those of the last request that have given up their places. */
  readonly swapped: readonly PartDigest[];
  /** How many of them stood in front of the history. */
  readonly inFront: number;
}

export const isNote = ({ isInserted, isSettled }: PartDigest): boolean => isInserted && !isSettled;

export function notesIn({ manifest: { parts: old }, origins, fates }: Match): Notes {
  const historyAt = old.findIndex((part) => !isNote(part) && part.kind !== 'summary');
  const hasMoved = (at: number): boolean =>
    at < historyAt && old[at]?.kind === 'user' && fates[at] === 'kept' && origins[at] !== at;
  const places = old.flatMap((part, at) => (isNote(part) && (fates[at] === 'removed' || hasMoved(at)) ? at : []));
  return {
    swapped: places.map((at) => old[at] as PartDigest),
    inFront: places.filter((at) => at < historyAt).length,
  };
}
