// Which of the parts that a request lacks are lost, and whether that makes a compaction.

import type { Manifest, PartDigest } from '../../model/manifest.js';
import type { Fate } from '../diff.js';
import { isSameSetup } from '../locate/caller.js';
import type { Continuation } from '../locate/continuation.js';
import { strangersIn, wasDropped } from '../locate/dropped.js';
import { asksAnew, isRecentReply, type Match } from '../locate/match.js';
import type { Notes } from '../locate/notes.js';
import {
  hashesOf,
  isInput,
  isModelPart,
  isQuestion,
  isText,
  MAX_LABEL_LENGTH,
  MIN_RARE_LENGTH,
  requestEndOf,
  type SeenPart,
} from '../parts.js';
import { offsetAfter } from '../text/hash.js';
import { marksOf, UNMARKED_END } from '../text/phrases.js';

/** In characters. A result that lost no more than this, one turn after it came, lost a reminder that was appended to it. */
const MAX_REMINDER_LENGTH = 400;
/** In characters. A shorter text that comes again may have been said again. */
const MIN_NOTE_LENGTH = 64;
/** A user's text that keeps more than this was only brought up to date, as a block with today's date is. */
const MAX_SHARE_IF_CUT = 0.75;

export type Continued = Pick<Continuation, 'match'> & Partial<Continuation>;

const isUsers = ({ kind }: PartDigest): boolean => kind === 'user' || kind === 'media' || kind === 'other';

/** Whether what a result has lost one turn after it came was appended to it. A long reminder moves on to the newest message. */
function lostReminder({ manifest, origins }: Match, parts: readonly SeenPart[], at: number, cut: number): boolean {
  const { length, marks } = manifest.parts[at] as PartDigest;
  if (cut <= Math.min(MAX_REMINDER_LENGTH, length / 2)) return true;
  const [left, newest] = [parts[origins.indexOf(at)], parts.at(-1) as SeenPart];
  if (!manifest.hasNotes || at !== requestEndOf(manifest) - 1 || !left || left.marks[0] !== marks[0]) return false;
  if (cut <= Math.max(UNMARKED_END * length, isQuestion(newest) ? newest.length : 0)) return true;
  // With as much of that message's end, it is what it was. Rows of one template would match anywhere, so places count.
  const { text } = newest.part;
  const restored = marksOf(left.part.text + text.slice(offsetAfter(text, newest.length - cut)));
  return cut <= newest.length && marks.every((mark) => restored.includes(mark));
}

/** The fates of a match, with `passing` for what was never meant to stay, and so is no part of the context before. */
export function withPassing(
  { match, summary, takesTurn }: Continued,
  { parts: now, caller }: Manifest,
  unlisted: readonly PartDigest[],
  seen: readonly SeenPart[],
): Fate[] {
  const { manifest, fates, origins } = match;
  const isOtherAgent = takesTurn || manifest.caller?.hash !== caller?.hash;
  const old = manifest.parts;
  const replyAt = requestEndOf(manifest);
  const lastTurn = old.findLastIndex((part, index) => index < replyAt && isModelPart(part));
  const holdsAny = (from: number, to: number): boolean =>
    fates.some((fate, index) => index >= from && index < to && fate !== 'removed' && old[index]?.kind !== 'reasoning');
  const [holdsQuestion, holdsReply] = [holdsAny(lastTurn + 1, replyAt), holdsAny(replyAt, old.length)];
  // A user's text that has not settled was for one turn if it is gone from beside the question. So it was if it is gone
  // from the midst of others, unless it has been sent again and its turn is not over.
  const isInMidst = (index: number): boolean =>
    fates[index + 1] === 'kept' && (fates[index - 1] === 'kept' || old[index + 1]?.kind === 'user');
  const isBesideQuestion = (index: number): boolean =>
    unlisted.includes(old[index] as PartDigest) &&
    (old[index - 1]?.kind === 'result' ||
      [old[index - 1], old[index + 1]].some((other) => other && isQuestion(other) && !unlisted.includes(other)));
  // Beside a new question, an old text is a note that moves along with the end. A prompt that every turn keeps is none.
  const added = now.slice(match.end).filter(isQuestion);
  const trailing = added.slice(1).at(-1);
  const isLongNote = ({ hash, length }: PartDigest): boolean =>
    length >= MIN_NOTE_LENGTH && old.filter((part) => part.hash === hash).length === 1;
  const moved = hashesOf(trailing ? [trailing, ...added.filter(isLongNote)] : []);
  // Where neither the history nor this turn has notes, it is a message that a cut has reached.
  const isCutUpTo = (index: number): boolean =>
    !manifest.hasNotes && !trailing && fates[index - 1] === 'removed' && isModelPart(old[index - 1] as PartDigest);
  const endsInNote = (parts: readonly PartDigest[], end: number): boolean =>
    parts[end - 1]?.kind === 'user' && parts[end - 2]?.kind === 'result';
  const notesEachStep = manifest.hasNotes === true && endsInNote(old, replyAt) && endsInNote(now, now.length);
  const wasForOneTurn = (index: number): boolean =>
    isBesideQuestion(index) ||
    (notesEachStep && index === replyAt - 1) ||
    (!isCutUpTo(index) &&
      (index > lastTurn ? holdsQuestion || isInMidst(index) : isInMidst(index) && asksAnew(match, now, summary?.at)));

  // In front of the last question may have stood passages with an answer that the app wrote, or another call's words.
  const asked = old.findLastIndex(isQuestion);
  const [beforeNote, note] = [old[asked - 2], old[asked - 1]];
  const isAnsweredNote = beforeNote?.kind === 'user' && Number.isNaN(note?.seenAt);
  const isOthersNote =
    beforeNote?.kind === 'reply' && note?.kind === 'reply' && note.startsItem && !isRecentReply(manifest, note);
  const noteAt = asked - (isAnsweredNote ? 2 : Number(isOthersNote));
  const isGoneAlone =
    fates[noteAt - 1] === 'kept' &&
    fates[asked] === 'kept' &&
    fates.slice(noteAt, asked).every((fate) => fate === 'removed');

  return fates.map((fate, index) => {
    if (fate === 'kept') return fate;
    if (isGoneAlone && index >= noteAt && index < asked) return 'passing';
    const part = old[index] as PartDigest;
    // What a window has sent again was counted when it first went.
    if (fate === 'removed' && part.isInserted && wasDropped(manifest, part)) return 'passing';
    if (fate === 'removed' && moved.has(part.hash) && (!part.isSettled || part.length >= MIN_RARE_LENGTH))
      return 'passing';
    const isInKeptItem = old[index + 1]?.startsItem === false && fates[index + 1] === 'kept';
    const isCutShort = fate === 'shortened' || (fate === 'removed' && isInKeptItem);
    const cut = isCutShort ? part.length - (now[origins.indexOf(index)]?.length ?? 0) : 0;
    // One agent may be sent each reply with its writer's name around it, and the next without.
    if (isOtherAgent && part.kind === 'reply' && cut > 0 && cut <= MAX_LABEL_LENGTH) return 'passing';
    if (part.isSettled) return fate;
    // A reply that ended the request was the start of the next one, written by the app.
    if (part.kind === 'reply' && index === replyAt - 1 && !isRecentReply(manifest, part)) return 'passing';
    // A part of a reply that never comes back was never in the context.
    if (index >= replyAt)
      return fate === 'shortened' || holdsReply || !summary || part.kind === 'reasoning' || part.kind === 'summary'
        ? 'passing'
        : fate;
    if (fate === 'removed') return part.isInserted || (isUsers(part) && wasForOneTurn(index)) ? 'passing' : fate;
    return isUsers(part) || (part.kind === 'result' && cut > 0 && lostReminder(match, seen, index, cut))
      ? 'passing'
      : fate;
  });
}

/** A loop that refines an answer sends the first question and the latest answer, and quotes both in its next prompt. */
export function isRevision({ fates }: Match, parts: readonly SeenPart[]): boolean {
  if (parts.length !== 3 || parts[1]?.kind !== 'reply' || fates[0] !== 'kept') return false;
  const [question = '', draft = '', prompt = ''] = parts.map(({ part }) => part.text.trim());
  return prompt.includes(question) && prompt.includes(draft);
}

/** It is one if it lacks or shortens a reply, a call or a result, or a user's text or picture that had settled. */
export function isCompaction(match: Match, { swapped }: Notes, { parts: now, caller }: Manifest): boolean {
  const { manifest, origins, fates } = match;
  const old = manifest.parts;
  // Each API has tools of its own, whose calls and results an app translates, or leaves out, for another.
  const isTranslated = manifest.caller?.setup.api !== caller?.setup.api;
  // A first exchange that was not seen entering may be passages, with an answer that the app wrote. So may one behind examples.
  const mayBeApps = (part: PartDigest): boolean =>
    Number.isNaN(part.seenAt) &&
    isText(part) &&
    (old.indexOf(part) < 2 || (isQuestion(part) && manifest.revision === 0));
  const isAnswer = ({ kind }: PartDigest): boolean =>
    kind === 'reply' || (!isTranslated && (kind === 'call' || kind === 'result'));
  // A question that has not settled may have been meant for one turn. Not so the only one, or the last while it is worked on.
  const isSameTurn = caller !== undefined && isSameSetup(manifest.caller, caller) && !asksAnew(match, now);
  const isInWork = (part: PartDigest): boolean =>
    !now.some(isQuestion) || (part === old.findLast(isQuestion) && old.indexOf(part) < requestEndOf(manifest) - 1);
  const hasSettled = (part: PartDigest): boolean =>
    isInput(part) && !part.isInserted && (part.isSettled || (isQuestion(part) && isSameTurn && isInWork(part)));

  const gone = old.filter((_, index) => fates[index] === 'removed');
  const strangers = strangersIn(match, now);
  // Examples and passages that have been swapped for as many others are no loss.
  const outnumbers = (is: (part: PartDigest) => boolean): boolean =>
    gone.filter(is).length > Math.max(0, strangers.filter(is).length - swapped.filter(is).length);
  if (gone.some((part) => isAnswer(part) && isModelPart(part) && !Number.isNaN(part.seenAt))) return true;
  if (outnumbers(isAnswer) || (gone.some(hasSettled) && outnumbers(isInput))) return true;
  return origins.some((origin, index) => {
    const part = old[origin] as PartDigest;
    if (fates[origin] !== 'shortened' || mayBeApps(part)) return false;
    const isCut = part.kind === 'media' || (now[index] as PartDigest).length <= MAX_SHARE_IF_CUT * part.length;
    return isAnswer(part) || (hasSettled(part) && isCut);
  });
}
