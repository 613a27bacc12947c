// From a request that lacks something to the cut that the judge is given, if it is a compaction.

import { sumOfUsage } from '../../formats/read-usage.js';
import { isEncrypted } from '../../model/item.js';
import type { Manifest, PartDigest } from '../../model/manifest.js';
import type { CompactionFacts } from '../../model/observation.js';
import { changed, changedPart } from '../changed.js';
import type { Fate } from '../diff.js';
import type { Cut, LostItem, Summary } from '../judge/cut.js';
import { judge, type Verdict } from '../judge/judge.js';
import { pinFatesIn } from '../judge/pins.js';
import { shownIn } from '../judge/shown.js';
import { wasDropped, withDropped } from '../locate/dropped.js';
import { goneIn, type Match } from '../locate/match.js';
import { type Notes, notesIn, unlistedIn } from '../locate/notes.js';
import type { Summarizers } from '../locate/summarizers.js';
import { type FoundSummary, IN_INSTRUCTIONS } from '../locate/summary.js';
import type { Clues, Environment, RequestObservation } from '../observation.js';
import { digestOf, type SeenPart, standingPart } from '../parts.js';
import { type Continued, isCompaction, isRevision, withPassing } from './losses.js';
import { pinsAfter, pinsBefore } from './pins.js';

export interface Inference {
  readonly verdict: Verdict;
  readonly manifest: Manifest;
  /** By their places in the manifest that the request continues. A summary in its instructions is at -1. */
  readonly lost: readonly (LostItem & { readonly isUnsummarized: boolean })[];
  /** How many of the request's first messages are notes for one turn, and so no summary. */
  readonly notesInFront: number;
}

/** The reply to a `compaction_trigger` is the summary alone, so its call was the summariser's. */
function factsOfProvider({ calls }: Manifest): CompactionFacts {
  const { isAskedSummary, model, usage } = calls.at(-1) ?? {};
  return isAskedSummary ? { trigger: 'manual', summarizerModel: model, summarizerUsage: usage } : {};
}

function costOf({ quotes, calls, isPartial }: Summarizers): CompactionFacts {
  const [usage, ...more] = isPartial ? [] : calls.map((call) => call.usage);
  return {
    summarizerModel: quotes[0]?.writer.calls.at(-1)?.model,
    summarizerUsage: usage && more.reduce((all, each) => sumOfUsage(all, each ?? {}), usage),
  };
}

function factsOfSummarizers(summarizers: Summarizers): CompactionFacts {
  const { quotes } = summarizers;
  const endings = quotes.map(({ writer }) => writer.calls.at(-1)?.ending);
  return {
    ...costOf(summarizers),
    summarizerReplies: quotes.map(({ text }) => text),
    summarizerEnding:
      endings.find((ending) => ending === 'filtered' || ending === 'length') ?? endings[0] ?? 'complete',
  };
}

function summaryOf(
  { at, summarizers }: FoundSummary,
  parts: readonly SeenPart[],
): Pick<Summary, 'id' | 'text' | 'stored'> {
  const part = parts[at]?.part;
  const texts = [...new Set(summarizers?.quotes.map(({ text }) => text))];
  const written = texts.filter((text) => !texts.some((other) => other !== text && other.includes(text))).join('\n');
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
  { parts: now, standing: held }: Manifest,
  standing: PartDigest | undefined,
  foundAt: number | undefined,
) {
  const { manifest: old, oldEnd, end } = match;
  const staysStanding = standing !== undefined && standing === old.standing;
  // A log of notes keeps its earlier entries, which then count on neither side.
  const isAddedTo = held !== undefined;
  const before = [...(old.standing ? [old.standing] : []), ...old.parts.slice(0, oldEnd)];
  const after = [...(standing ? [standing] : []), ...now];
  const ofStanding = staysStanding ? 'kept' : isAddedTo ? 'passing' : 'removed';
  const fates: Fate[] = old.standing ? [ofStanding, ...match.fates] : [...match.fates];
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
      // Behind a summary in the same message, it must not join the item that the old history ends with.
      const isApart = !part.startsItem && origins.at(-1) !== before.length - 1;
      origins.push(before.length);
      before.push(isApart ? changedPart(part, { startsItem: true }) : part);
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
  request: Clues & Pick<RequestObservation, 'context' | 'pins'>,
  { newId, countTokens, tokensSource }: Environment,
): Inference | undefined {
  const { match, summary: found } = continuation;
  const { parts = [] } = request;
  const old = match.manifest;
  const notes = notesIn(match);
  const wasShown = found?.summarizers && shownIn(found.summarizers.prompt);
  const unlisted = unlistedIn(old, found?.summarizers?.prompt);
  const lasting = { ...match, fates: withPassing(continuation, next, unlisted, parts) };
  // With a summary in its place, anything that is gone was compacted.
  const losesAny = lasting.fates.includes('removed') || old.standing !== next.standing;
  if (!(found ? losesAny : isCompaction(lasting, notes, next) && !isRevision(match, parts))) return undefined;

  const written = found && summaryOf(found, parts);
  const standing =
    found?.at === IN_INSTRUCTIONS
      ? digestOf(
          standingPart(written?.stored ?? '', { role: 'instruction', parts: [], source: undefined }),
          countTokens,
        )
      : next.standing;
  const { before, after, fates, origins, summaryAt } = sidesOf(lasting, notes, next, standing, found?.at);
  const losesInstructions = next.caller?.hasLostOne === true;
  const rewritesInstructions = old.standing !== standing && Boolean(old.standing ?? continuation.isSameCaller);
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
      summarizerFailed: continuation.summarizerFailed,
      ...(continuation.rewriters && costOf(continuation.rewriters)),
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
    pinBefore: pinsBefore(lasting, request.caller, losesInstructions || rewritesInstructions),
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
    pins: pinsAfter(next.pins, request.pins, pinAfter),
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
