// From a manifest and a request to the next manifest, and to what the request tells.

import { namesOf } from '../analysis/accounting/make-record.js';
import { isModelPart } from '../analysis/digest.js';
import { openingsIn, passageWith } from '../analysis/openings.js';
import { defined } from '../base/defined.js';
import type { Item } from '../model/item.js';
import type { KnownSummary, LastCompaction, Manifest, UnconfirmedCompaction } from '../model/manifest.js';
import type { CompactionRecord } from '../model/record.js';
import { advance } from './advance.js';
import { turnEndsIn } from './align.js';
import { changed } from './changed.js';
import { summaryInInstructions, summaryWith } from './compacted.js';
import { type Continuation, continuationOf } from './continuation.js';
import { type Inference, inferCompaction } from './infer.js';
import { asksAboutConversation, asksForSummary, digestOfInstructions } from './instructions.js';
import { removedKey, withKeys } from './keys.js';
import { findByIds, type Match, showsNewLoss } from './match.js';
import type { Miss } from './misses.js';
import { type Environment, mayBeSameOwner, newManifest, ownerOf, type RequestObservation } from './observation.js';
import { hashOfPin, notePins } from './pins.js';
import type { ManifestReader } from './store.js';

export interface InferredCompaction {
  readonly record: CompactionRecord;
  /** Epoch milliseconds. */
  readonly time: number;
}

export interface RequestStep {
  readonly manifest: Manifest;
  /** The history that it continues. */
  readonly match?: Match | undefined;
  /** The openings of a request that holds only text, and so may be showing a summariser a history. */
  readonly shown?: readonly number[] | undefined;
  /** Manifests that nothing will continue. */
  readonly retired: readonly string[];
  readonly inferred: readonly InferredCompaction[];
  /** The inferred compaction that this request is the first to show, even if it is not reported yet. */
  readonly loss?: { readonly continuation: Continuation; readonly inference: Inference } | undefined;
  readonly misses: readonly Miss[];
  /** The id of the compaction on whose context it runs. */
  readonly runsOn?: string | undefined;
  /** It is the first request to hold again what this compaction removed. */
  readonly undoes?: LastCompaction | undefined;
}

export function stepForRequest(
  store: ManifestReader,
  request: RequestObservation,
  environment: Environment,
): RequestStep {
  const step = request.parts ? stepWithHistory(store, request, environment) : stepOnServer(store, request, environment);
  const { manifest, match, shown, retired, inferred, loss, misses, undoes } = step;
  const { last } = manifest;
  const calls = last?.calls === undefined ? undefined : last.calls + 1;
  const carried = (): KnownSummary | undefined =>
    summaryWith(manifest, request.summary ?? Number.NaN) ??
    manifest.summaries.findLast(({ hash }) => manifest.parts.some((part) => part.hash === hash));
  const isInForce = last?.isInForce && !manifest.unconfirmed;
  return {
    match,
    shown,
    retired,
    inferred,
    loss,
    misses,
    undoes,
    manifest: withKeys(
      changed(manifest, {
        ending: 'unknown',
        hasOverflowed: undefined,
        wordlessReply: undefined,
        last: last && { ...last, calls },
      }),
    ),
    runsOn: undoes ? undefined : isInForce ? last.id : carried()?.compactionId,
  };
}

/** The request holds only what is new, so it shows no loss. */
function stepOnServer(store: ManifestReader, request: RequestObservation, { newId }: Environment): RequestStep {
  const found = findByIds(store, request);
  const old = found?.manifest ?? newManifest(newId(), request.origin);
  const { last } = old;
  const carriesOther = request.summary !== undefined && summaryWith(old, request.summary)?.compactionId !== last?.id;
  const isInForce = last?.isInForce === true && last.kind.effect !== 'transient' && !carriesOther;
  const manifest: Manifest = {
    ...old,
    revision: old.revision + 1,
    source: 'unseen',
    parts: [],
    list: undefined,
    reply: undefined,
    counted: undefined,
    last: last && {
      ...last,
      isInForce,
      calls: found?.isNext && request.origin.follows !== undefined ? last.calls : undefined,
    },
  };
  return { manifest, retired: [], inferred: [], misses: [] };
}

function stepWithHistory(store: ManifestReader, request: RequestObservation, environment: Environment): RequestStep {
  const { parts = [], instructions } = request;
  const continuation = withUndoingNoted(continuationOf(store, request), request);
  const match = continuation?.match;
  const advanced = advance(match, request, environment);
  const question = parts.slice(match?.end).findLast(({ kind }) => kind === 'user');
  const isTextOnly = !parts.some(isModelPart);
  const prompts = [question?.part.text ?? '', ...(match ? [] : instructions.texts)];
  let manifest = changed(withInstructions(advanced.manifest, request), {
    source: 'request',
    list: request.list,
    asks: prompts.some(asksForSummary)
      ? 'summary'
      : asksAboutConversation(prompts[0] ?? '')
        ? 'about conversation'
        : undefined,
    pins: notePins(advanced.manifest.pins, request.pins, () => newItemsIn(request, match), request.items),
  });
  const step = {
    retired: [] as string[],
    inferred: [] as InferredCompaction[],
    misses: continuation?.isDoubtful ? [] : advanced.misses,
  };
  const shown = isTextOnly ? [...instructions.texts, ...parts.map(({ part }) => part.text)].flatMap(openingsIn) : [];
  if (!continuation || !match) return { ...step, manifest, shown };

  const old = match.manifest;
  if (old.unconfirmed && !manifest.unconfirmed) {
    const parent = store.get(old.unconfirmed.parent.id);
    if (parent && parent.revision !== old.unconfirmed.parent.revision) manifest = { ...manifest, last: undefined };
    else {
      step.inferred.push(confirmed(old.unconfirmed, manifest, request));
      step.retired.push(old.unconfirmed.parent.id, ...old.unconfirmed.summarizers);
    }
  }

  const hasLost = !match.isExtension && (match.shared < match.oldEnd || match.origins.some(isChanged));
  function isChanged(origin: number, index: number): boolean {
    return origin >= 0 && old.parts[origin]?.hash !== parts[index]?.hash;
  }
  // With nothing new to answer, it is a look at what was said, unless it is the retry of one that was refused.
  const isTurn =
    parts.length > match.end ||
    request.origin.followsHandoff === true ||
    old.ending === 'failed' ||
    continuation.summary !== undefined;
  const mayInfer = request.infers && old.source === 'request' && showsNewLoss(match) && isTurn && hasLost;
  const inference = mayInfer ? inferCompaction(continuation, manifest, request, environment) : undefined;
  const announced = inference && announcementOf(store, inference, request);
  const summarizers = continuation.summary?.summarizers.map(({ call }) => call.id) ?? [];
  if (announced) {
    const { last, summaries, forgotten } = announced;
    manifest = { ...manifest, last, summaries, forgotten };
    step.retired.push(announced.id);
  } else if (inference && continuation.isDoubtful) {
    manifest = { ...inference.manifest, unconfirmed: unconfirmed(inference.record, old, summarizers, environment) };
  } else if (inference) {
    manifest = inference.manifest;
    step.inferred.push({ record: inference.record, time: environment.now });
    step.retired.push(...summarizers);
  } else if (manifest.last && !isStillInForce(match, manifest, hasLost)) {
    manifest = { ...manifest, last: { ...manifest.last, isInForce: false } };
  }

  if (isBranch(continuation, request, hasLost && !isTurn)) manifest = { ...manifest, id: environment.newId() };
  // Whether it was the next call is not known in time.
  if (continuation.isDoubtful && manifest.last)
    manifest = { ...manifest, last: { ...manifest.last, awaitsNextCall: false } };
  const retired = step.retired.filter((id) => id !== manifest.id);
  const loss = inference && !announced ? { continuation, inference } : undefined;
  const undoes = match.undoesLast ? old.last : undefined;
  return { manifest, match, retired, inferred: step.inferred, loss, misses: step.misses, undoes };
}

/** The old history may also come back some calls later, as from a store that the compaction never reached. */
function withUndoingNoted(
  found: Continuation | undefined,
  { parts = [] }: RequestObservation,
): Continuation | undefined {
  if (!found || found.isDoubtful || found.match.isExtension || !found.match.isNext) return found;
  const { manifest, origins, end } = found.match;
  const sample = manifest.last?.isInForce && !manifest.last.awaitsNextCall ? manifest.last.removedSample : [];
  if (sample.length === 0) return found;
  const back = new Set(
    parts.flatMap(({ hash }, index) =>
      index < end && parts[index]?.hash !== manifest.parts[origins[index] as number]?.hash ? hash : [],
    ),
  );
  const isUndone = 2 * sample.filter((hash) => back.has(hash)).length > sample.length;
  return isUndone ? { ...found, match: { ...found.match, undoesLast: true } } : found;
}

function withInstructions(manifest: Manifest, { instructions, origin }: RequestObservation): Manifest {
  const standing = summaryInInstructions(manifest);
  const hasChanged = manifest.instructions?.hash !== instructions.hash;
  const openings = standing && hasChanged ? new Set(instructions.texts.flatMap(openingsIn)) : undefined;
  const isGone = openings && !standing?.openings?.every((opening) => openings.has(opening));
  const digest = digestOfInstructions(instructions, manifest.instructions);
  // Another agent has instructions of its own, a summary is none, and an announced compaction tells its own losses.
  const isExpected = isGone || origin.followsHandoff || manifest.source !== 'request';
  const isSameSetup = manifest.instructions?.setup === instructions.setup;
  return changed(manifest, {
    instructions: isExpected ? { ...digest, hasLostOne: false } : digest,
    counted: isSameSetup || !manifest.counted ? manifest.counted : { ...manifest.counted, added: Number.NaN },
    summaries: isGone ? manifest.summaries.map((each) => ({ ...each, openings: undefined })) : manifest.summaries,
  });
}

function newItemsIn(
  { items, parts = [], instructions }: RequestObservation,
  match: Match | undefined,
): readonly Item[] {
  if (match?.manifest.instructions?.hash !== instructions.hash) return items();
  return [...new Set(parts.filter((_, index) => match.origins[index] === -1).map(({ item }) => item))];
}

function isStillInForce(
  { manifest: old, origins, end, isExtension }: Match,
  next: Manifest,
  hasLost: boolean,
): boolean {
  // What a compaction with no known result left can only be told by what the request lacks.
  if (old.source === 'unseen') return hasLost;
  return isExtension || !next.parts.some((part, index) => index < end && origins[index] === -1 && isModelPart(part));
}

/** A branch leaves the manifest that it grew from in place, for the request that may yet continue that. */
function isBranch({ match, isDoubtful }: Continuation, { parts = [] }: RequestObservation, isLook: boolean): boolean {
  const { manifest, isNext, oldEnd, end, shared } = match;
  const isRetry = oldEnd === manifest.reply?.at && end === parts.length && shared === oldEnd;
  const leavesRefusal = manifest.ending === 'failed' && turnEndsIn(manifest.parts, oldEnd).length === 0;
  return (
    !match.undoesLast &&
    (isDoubtful || (isLook && manifest.source === 'request') || !(isNext || isRetry || leavesRefusal))
  );
}

/** An announcement that did not find this history, or found a branch of it, has left a manifest of its own. */
function announcementOf(store: ManifestReader, { lost }: Inference, request: RequestObservation): Manifest | undefined {
  const sent = new Set(request.parts?.map(({ hash }) => hash));
  const owner = ownerOf(request.origin.conversation);
  const leftThis = ({ last, source, parts, owner: other }: Manifest): boolean =>
    last?.awaitsNextCall === true &&
    source !== 'request' &&
    mayBeSameOwner(owner, other) &&
    (source === 'unseen' || parts.every(({ hash }) => sent.has(hash)));
  const recent = lost.slice(-32).flatMap(({ parts }) => parts);
  return recent.flatMap(({ hash }) => store.find(removedKey(hash), 4)).find(leftThis);
}

/** It waits in the manifest, which holds no content and no readable id. */
function unconfirmed(
  told: CompactionRecord,
  { id, revision }: Manifest,
  summarizers: readonly string[],
  { now }: Environment,
): UnconfirmedCompaction {
  const { conversationId, userId, appName, agentName, lostPins = [], rewordedPins = [], part, ...record } = told;
  const { content, id: providersId, ...facts } = part;
  return {
    record: { ...record, part: facts },
    time: now,
    lostPins: lostPins.map(hashOfPin),
    rewordedPins: rewordedPins.map(hashOfPin),
    parent: { id, revision },
    summarizers,
  };
}

function confirmed(
  { record, time, lostPins, rewordedPins }: UnconfirmedCompaction,
  manifest: Manifest,
  { origin: { conversation, agentName }, pins, parts = [], instructions }: RequestObservation,
): InferredCompaction {
  const named = (hashes: readonly number[]) => namesOf(pins.filter((pin) => hashes.includes(hashOfPin(pin))));
  const ids = { conversationId: conversation?.id, userId: conversation?.userId, appName: conversation?.appName };
  // This request has the summary too.
  const summary = manifest.summaries.find(({ compactionId }) => compactionId === record.id);
  const held = parts.find(({ hash }) => hash === summary?.hash)?.part;
  const content = summary?.openings ? passageWith(summary.openings, instructions.texts.join('\n')) : held?.text;
  const part = defined({ ...record.part, id: held?.kind === 'summary' ? held.id : undefined, content });
  return {
    record: defined({
      ...record,
      ...ids,
      agentName,
      lostPins: named(lostPins),
      rewordedPins: named(rewordedPins),
      part,
    }),
    time,
  };
}
