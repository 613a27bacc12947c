// Whether what a request lacks is a compaction. Announced compactions skip this check.

import { sumOfUsage } from '../../formats/read-usage.js';
import type { Pin } from '../../model/config.js';
import { isEncrypted } from '../../model/item.js';
import type { Manifest, PartDigest, PinFate } from '../../model/manifest.js';
import type { CompactionFacts } from '../../model/observation.js';
import { changed } from '../changed.js';
import type { Fate } from '../diff.js';
import type { Cut, LostItem, Summary } from '../judge/cut.js';
import { judge, type Verdict } from '../judge/judge.js';
import { hashOfPin, notedOf, pinFatesIn } from '../judge/pins.js';
import { shownIn } from '../judge/shown.js';
import { isSameSetup, likenessOf } from '../locate/caller.js';
import type { Continuation } from '../locate/continuation.js';
import { strangersIn, wasDropped, withDropped } from '../locate/dropped.js';
import { asksAnew, goneIn, type Match, requestEndOf } from '../locate/match.js';
import { type Notes, notesIn, unlistedIn } from '../locate/notes.js';
import { hasRepliesInARow } from '../locate/speakers.js';
import type { Summarizers } from '../locate/summarizers.js';
import { type FoundSummary, IN_INSTRUCTIONS } from '../locate/summary.js';
import type { Caller, Environment, RequestObservation } from '../observation.js';
import { digestOf, isModelPart, isQuestion, isText, type SeenPart, standingPart } from '../parts.js';

/** In characters. A result that lost no more than this, one turn after it came, lost a reminder that was appended to it. */
const MAX_REMINDER_LENGTH = 400;
/** One agent may be sent each reply with its writer's name around it, and the next without. */
const MAX_LABEL_LENGTH = 64;
/** A user's text that keeps more than this was only brought up to date, as a block with today's date is. */
const MAX_SHARE_IF_CUT = 0.75;

type Continued = Pick<Continuation, 'match' | 'summary' | 'takesTurn'>;

export interface Inference {
  readonly verdict: Verdict;
  readonly manifest: Manifest;
  /** By their places in the manifest that the request continues. A summary in its instructions is at -1. */
  readonly lost: readonly (LostItem & { readonly isUnsummarized: boolean })[];
  /** How many of the request's first messages are notes for one turn, and so no summary. */
  readonly notesInFront: number;
}

const isUsers = ({ kind }: PartDigest): boolean => kind === 'user' || kind === 'media' || kind === 'other';

/** The fates of a match, with `passing` for what was never meant to stay, and so is no part of the context before. */
function withPassing(
  { match, summary, takesTurn }: Continued,
  { parts: now, caller }: Manifest,
  unlisted: readonly PartDigest[],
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
    [old[index - 1], old[index + 1]].some((other) => other && isQuestion(other) && !unlisted.includes(other));
  const wasForOneTurn = (index: number): boolean =>
    isBesideQuestion(index) ||
    (index > lastTurn ? holdsQuestion || isInMidst(index) : isInMidst(index) && asksAnew(match, now, summary?.at));

  return fates.map((fate, index) => {
    if (fate === 'kept') return fate;
    const part = old[index] as PartDigest;
    // What a window has sent again was counted when it first went.
    if (fate === 'removed' && part.isInserted && wasDropped(manifest, part)) return 'passing';
    const isInKeptItem = old[index + 1]?.startsItem === false && fates[index + 1] === 'kept';
    const isCutShort = fate === 'shortened' || (fate === 'removed' && isInKeptItem);
    const cut = isCutShort ? part.length - (now[origins.indexOf(index)]?.length ?? 0) : 0;
    if (isOtherAgent && part.kind === 'reply' && cut > 0 && cut <= MAX_LABEL_LENGTH) return 'passing';
    if (part.isSettled) return fate;
    // A part of a reply that never comes back was never in the context.
    if (index >= replyAt)
      return fate === 'shortened' || holdsReply || !summary || part.kind === 'reasoning' || part.kind === 'summary'
        ? 'passing'
        : fate;
    if (fate === 'removed') return part.isInserted || (isUsers(part) && wasForOneTurn(index)) ? 'passing' : fate;
    const isReminder = part.kind === 'result' && cut > 0 && cut <= Math.min(MAX_REMINDER_LENGTH, part.length / 2);
    return isUsers(part) || isReminder ? 'passing' : fate;
  });
}

/** It is one if it lacks or shortens a reply, a call or a result, or a user's text that had settled. */
function isCompaction(match: Match, { swapped }: Notes, { parts: now, caller }: Manifest): boolean {
  const { manifest, origins, fates } = match;
  const old = manifest.parts;
  // Each API has tools of its own, whose calls and results an app translates, or leaves out, for another.
  const isTranslated = manifest.caller?.setup.api !== caller?.setup.api;
  // A first exchange that was not seen entering may be passages, with an answer that the app wrote.
  const mayBeApps = (part: PartDigest): boolean => Number.isNaN(part.seenAt) && isText(part) && old.indexOf(part) < 2;
  const isAnswer = ({ kind }: PartDigest): boolean =>
    kind === 'reply' || (!isTranslated && (kind === 'call' || kind === 'result'));
  // A question that has not settled may have been meant for one turn. Not so the only one, or the last while it is worked on.
  const isSameTurn = caller !== undefined && isSameSetup(manifest.caller, caller) && !asksAnew(match, now);
  const isInWork = (part: PartDigest): boolean =>
    !now.some(isQuestion) || (part === old.findLast(isQuestion) && old.indexOf(part) < requestEndOf(manifest) - 1);
  const hasSettled = (part: PartDigest): boolean =>
    isQuestion(part) && !part.isInserted && (part.isSettled || (isSameTurn && isInWork(part)));

  const gone = old.filter((_, index) => fates[index] === 'removed');
  const strangers = strangersIn(match, now);
  // Examples and passages that have been swapped for as many others are no loss.
  const outnumbers = (is: (part: PartDigest) => boolean): boolean =>
    gone.filter(is).length > Math.max(0, strangers.filter(is).length - swapped.filter(is).length);
  if (gone.some((part) => isAnswer(part) && isModelPart(part) && !Number.isNaN(part.seenAt))) return true;
  if (outnumbers(isAnswer) || (gone.some(hasSettled) && outnumbers(isQuestion))) return true;
  return origins.some((origin, index) => {
    const part = old[origin] as PartDigest;
    if (fates[origin] !== 'shortened' || mayBeApps(part)) return false;
    return isAnswer(part) || (hasSettled(part) && (now[index] as PartDigest).length <= MAX_SHARE_IF_CUT * part.length);
  });
}

/** The reply to a `compaction_trigger` is the summary alone, so its call was the summariser's. */
function factsOfProvider({ calls }: Manifest): CompactionFacts {
  const { isAskedSummary, model, usage } = calls.at(-1) ?? {};
  return isAskedSummary ? { trigger: 'manual', summarizerModel: model, summarizerUsage: usage } : {};
}

function factsOfSummarizers({ quotes, calls }: Summarizers): CompactionFacts {
  const last = quotes[0]?.writer.calls.at(-1);
  const endings = quotes.map(({ writer }) => writer.calls.at(-1)?.ending);
  const [usage, ...more] = calls.map((call) => call.usage);
  return {
    summarizerModel: last?.model,
    summarizerUsage: usage && more.reduce((all, each) => sumOfUsage(all, each ?? {}), usage),
    summarizerReplies: quotes.map(({ text }) => text),
    summarizerEnding:
      endings.find((ending) => ending === 'filtered' || ending === 'length') ?? last?.ending ?? 'complete',
  };
}

function summaryOf(
  { at, summarizers }: FoundSummary,
  parts: readonly SeenPart[],
): Pick<Summary, 'id' | 'text' | 'stored'> {
  const part = parts[at]?.part;
  const written = [...new Set(summarizers?.quotes.map(({ text }) => text))].join('\n');
  return {
    id: part?.kind === 'summary' ? part.id : undefined,
    text: part && isEncrypted(part) ? undefined : written || part?.text,
    stored: part?.text ?? written,
  };
}

/**
 * The two contexts as an announcement would give them. The one before is the last request, its reply and what has been added
 * since. A summary that stands in the instructions is the first part of its side. `foundAt` is the new summary's place.
 */
function sidesOf(
  match: Match,
  notes: Notes,
  now: readonly PartDigest[],
  standing: PartDigest | undefined,
  foundAt: number | undefined,
) {
  const { manifest: old, oldEnd, end } = match;
  const staysStanding = standing !== undefined && standing === old.standing;
  const before = [...(old.standing ? [old.standing] : []), ...old.parts.slice(0, oldEnd)];
  const after = [...(standing ? [standing] : []), ...now];
  const fates: Fate[] = [...(old.standing ? ([staysStanding ? 'kept' : 'removed'] as const) : []), ...match.fates];
  const origins = standing ? [staysStanding ? 0 : -1] : [];
  const offset = before.length - oldEnd;
  // What has taken the place of a note would have been sent anyway.
  const isSwapping = notes.swapped.length > 0;
  for (const [index, part] of now.entries()) {
    const origin = match.origins[index] ?? -1;
    if (origin >= 0 && match.fates[origin] !== 'passing') origins.push(origin + offset);
    else if (index === foundAt || (origin < 0 && index < end && !isSwapping && !wasDropped(old, part)))
      origins.push(-1);
    else {
      origins.push(before.length);
      before.push(part);
      fates.push('kept');
    }
  }
  const summaryAt =
    foundAt === undefined ? undefined : foundAt === IN_INSTRUCTIONS ? 0 : foundAt + after.length - now.length;
  return { before, after, fates, origins, summaryAt };
}

/** `next` is the manifest of the request, as it would be if nothing were lost. */
export function inferCompaction(
  continuation: Continued,
  next: Manifest,
  request: Omit<RequestObservation, 'caller'> & { readonly caller?: Caller },
  { newId, countTokens, tokensSource }: Environment,
): Inference | undefined {
  const { match, summary: found } = continuation;
  const old = match.manifest;
  const notes = notesIn(match);
  const wasShown = found?.summarizers && shownIn(found.summarizers.prompt);
  const unlisted = unlistedIn(old, found?.summarizers?.prompt);
  const lasting = { ...match, fates: withPassing(continuation, next, unlisted) };
  // With a summary in its place, anything that is gone was compacted.
  if (
    found ? !lasting.fates.includes('removed') && old.standing === next.standing : !isCompaction(lasting, notes, next)
  )
    return undefined;

  const written = found && summaryOf(found, request.parts ?? []);
  const standing =
    found?.at === IN_INSTRUCTIONS
      ? digestOf(
          standingPart(written?.stored ?? '', { role: 'instruction', parts: [], source: undefined }),
          countTokens,
        )
      : next.standing;
  const { before, after, fates, origins, summaryAt } = sidesOf(lasting, notes, next.parts, standing, found?.at);
  const losesInstructions = next.caller?.hasLostOne === true;
  // Another agent or mode has instructions of its own, whether the history is cut or not.
  const { caller } = request;
  const isSameAgent =
    caller &&
    isSameSetup(old.caller, caller) &&
    likenessOf(old.caller, caller) !== 'different' &&
    !hasRepliesInARow(old);
  const losesStanding = old.standing !== undefined && old.standing !== standing;
  const pinBefore = (pin: Pin): PinFate => {
    const [, fate = 'lost', giver] = notedOf(old.pins, pin) ?? [];
    const at = old.parts.findIndex(({ hash }) => hash === giver);
    if (at >= 0) return lasting.fates[at] === 'passing' ? 'lost' : fate;
    return !giver || losesInstructions || losesStanding || (isSameAgent && giver === old.caller?.hash) ? fate : 'lost';
  };
  const pinAfter = pinFatesIn(request.context);
  const { conversation, label, framework, agentName } = request.origin;
  const cut: Cut = {
    id: newId(),
    outcome: 'applied',
    isUnchanged: false,
    facts: {
      conversation,
      label,
      framework,
      agentName,
      inferred: true,
      ...(found && (found.summarizers ? factsOfSummarizers(found.summarizers) : factsOfProvider(old))),
    },
    before,
    after,
    diff: { fates, origins },
    summary: written && {
      ...written,
      at: summaryAt,
      hash: after[summaryAt as number]?.hash ?? 0,
      wasShown: wasShown && ((part) => (unlisted.some(({ hash }) => hash === part.hash) ? undefined : wasShown(part))),
    },
    context: request.context(),
    isNewnessKnown: true,
    pins: request.pins,
    pinBefore,
    pinAfter,
    losesInstructions,
  };
  const verdict = judge(cut, next, tokensSource);
  const { past, after: left = after } = verdict;
  const manifest = changed(next, {
    ...past,
    // What a window leaves out it may well send again, but what was summarised should stay away.
    last: { ...past.last, isInferred: true, removedSample: found ? past.last.removedSample : [] },
    dropped: found ? undefined : withDropped(old, goneIn(lasting)),
    standing: standing && left[0],
    parts: standing ? left.slice(1) : left,
    pins: request.pins.map((pin) => {
      const noted = notedOf(next.pins, pin);
      return noted?.[1] === pinAfter(pin) ? noted : [hashOfPin(pin), pinAfter(pin)];
    }),
    caller: next.caller && { ...next.caller, hasLostOne: false },
  });
  const unsummarized = new Set(verdict.unsummarized);
  const lost = (verdict.lost ?? []).map((item) => ({
    ...item,
    at: item.at - (old.standing ? 1 : 0),
    isUnsummarized: unsummarized.has(item),
  }));
  return { verdict, manifest, lost, notesInFront: notes.inFront };
}
