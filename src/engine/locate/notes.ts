// A note stands among older messages for one turn, as a retrieved passage or today's date does. Some apps put the question
// itself there, in front of the history, and move it to its place on the next turn. What follows a note is the next note.

import type { DigestKind, Manifest, PartDigest } from '../../model/manifest.js';
import { type Prompt, shownIn } from '../judge/shown.js';
import { isModelPart, isQuestion, type SeenPart } from '../parts.js';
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
  const givesWay = (at: number): boolean =>
    at < historyAt && old[at]?.kind === 'user' && fates[at] === 'kept' && origins[at] !== at;
  const isSwapped = (part: PartDigest, at: number): boolean =>
    isNote(part) && (fates[at] === 'removed' || givesWay(at));
  return { swapped: old.filter(isSwapped), inFront: old.slice(0, Math.max(0, historyAt)).filter(isSwapped).length };
}

/** Whether a user's text has the model's reply behind it, as a passage in front of the question has not. */
export const isAnswered = (parts: readonly SeenPart[], at: number): boolean =>
  parts[at]?.kind !== 'user' || parts[at + 1]?.kind !== 'user';

/** A passage of the first request was not seen being inserted. It shows as one when other words stand in its place. */
export function isNextPassage({ manifest, origins }: Match, parts: readonly SeenPart[], at: number): boolean {
  const old = manifest.parts[origins[at] as number];
  if (old?.kind !== 'user' || old.hash === parts[at]?.hash) return false;
  // The app may have written an answer to it.
  return isAnswered(parts, at) ? origins[at] === 0 && Number.isNaN(old.seenAt) : !old.isSettled;
}

/** Whether what seemed a note in front of the history was the question, and has now moved to its reply. */
export function isMovedQuestion({ manifest, origins }: Match, parts: readonly SeenPart[], at: number): boolean {
  if (!isAnswered(parts, at) || parts[at - 1]?.kind === 'user') return false;
  return (origins[at] as number) < manifest.parts.findIndex(isModelPart) && at > parts.findIndex(isModelPart);
}

/** Whether a text of the last turn has been cut short, or has gone from beside its question or from behind a result. */
export const showsNotes = ({ manifest: { parts: old }, fates, isIntact, isNext, isRewound }: Match): boolean =>
  (isNext || isRewound) &&
  !isIntact &&
  fates.some((fate, at) => {
    if (fate === 'kept' || old[at]?.kind !== 'user' || old[at].isSettled) return false;
    const isKept = (step: number, kind: DigestKind): boolean =>
      old[at + step]?.kind === kind && fates[at + step] === 'kept';
    const isBehind = isKept(-1, 'user') || isKept(-1, 'result');
    return fate === 'shortened' || isBehind || (isKept(1, 'user') && fates[at - 1] !== 'removed');
  });

/**
 * The user's texts of the last turn that a summariser was not shown whole, though it was shown the answer or the text in front.
 * In a history that has notes, the app's list never had them as sent: they are notes, or a question with its passages in it.
 */
export function unlistedIn({ parts, hasNotes }: Manifest, prompt: Prompt | undefined): PartDigest[] {
  if (!hasNotes || !prompt) return [];
  const [isShown, isShownWhole] = [shownIn(prompt), shownIn(prompt, 'every')];
  return parts.filter((part, at) => {
    if (!isQuestion(part) || part.isSettled || isShownWhole(part) !== false) return false;
    const [before, answer] = [parts[at - 1], parts.slice(at).find(isModelPart)];
    return (answer && isShown(answer)) || (before && isQuestion(before) && !before.isSettled && isShownWhole(before));
  });
}
