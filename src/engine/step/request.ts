// From the store and a request to the next manifest, and to what the request tells.

import type { Item } from '../../model/item.js';
import type { LastCompaction, Manifest, WaitingCut } from '../../model/manifest.js';
import { changed } from '../changed.js';
import { shareHeld } from '../diff.js';
import { summaryWith } from '../judge/judge.js';
import { notePins } from '../judge/pins.js';
import { marksOfPrompt } from '../judge/shown.js';
import { digestOfCaller, isSameSetup } from '../locate/caller.js';
import { type Continuation, continuationOf, STOCK_INSTRUCTIONS } from '../locate/continuation.js';
import { findByIds, historiesEndingIn } from '../locate/history.js';
import { branchPoints, keysAt, removedKey, withKeys } from '../locate/keys.js';
import { type Match, requestEndOf, showsNewLoss } from '../locate/match.js';
import {
  type Environment,
  mayBeSameOwner,
  newManifest,
  ownerOf,
  type RequestObservation,
  type Step,
} from '../observation.js';
import { isModelPart, turnEndsIn } from '../parts.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { advance } from './advance.js';
import { type Inference, inferCompaction } from './infer.js';
import { hasParentGoneOn, isSure, waitingCut, withoutWaiting } from './waiting.js';

/** A summariser is shown one history, and perhaps a few earlier summaries of its chunks. */
const MAX_SOURCES = 8;

export interface RequestStep extends Step {
  readonly continuation?: Continuation | undefined;
  /** The compaction that this request is the first to show. It is to be told now, unless it waits in the manifest. */
  readonly inference?: Inference | undefined;
  /** The cut that this request goes on from, and so shows to have been one. */
  readonly confirmed?: WaitingCut | undefined;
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
  const { manifest, undoes } = step;
  const { last, summaries, parts } = manifest;
  const carried = (): string | undefined =>
    (
      summaryWith(manifest, request.summary ?? Number.NaN) ??
      summaries.findLast(({ hash }) => parts.some((part) => part.hash === hash))
    )?.compactionId;
  const sent = changed(manifest, {
    ending: 'unknown',
    hasOverflowed: undefined,
    last: last?.calls === undefined ? last : { ...last, calls: last.calls + 1 },
  });
  return Object.assign(step, {
    manifest: withKeys(sent),
    runsOn: undoes ? undefined : last?.isInForce ? last.id : carried(),
  });
}

/** The request holds only what is new, so it shows no loss. */
function stepOnServer(store: ManifestReader, request: RequestObservation, { newId }: Environment): RequestStep {
  const found = findByIds(store, request);
  const old = found?.manifest ?? newManifest(newId(), request.origin);
  const { last } = old;
  const carriesOther = request.summary !== undefined && summaryWith(old, request.summary)?.compactionId !== last?.id;
  const isInForce = last?.isInForce === true && last.kind.effect !== 'transient' && !carriesOther;
  const calls = found?.isNext && request.origin.follows !== undefined ? last?.calls : undefined;
  const manifest = changed(old, {
    revision: old.revision + 1,
    source: 'unseen',
    parts: [],
    list: undefined,
    reply: undefined,
    counted: undefined,
    last: last && { ...last, isInForce, calls },
  });
  return { manifest, findings: [] };
}

function stepWithHistory(store: ManifestReader, request: RequestObservation, environment: Environment): RequestStep {
  const continuation = continuationOf(store, request);
  const advanced = advance(continuation?.match, request, environment);
  const { shown, sources } = asSummarizer(store, request, continuation);
  let manifest = changed(withCaller(advanced.manifest, request), {
    source: 'request',
    list: request.list,
    sources,
    pins: notePins(advanced.manifest.pins, request.pins, () => newItemsIn(request, continuation?.match), request.items),
  });
  if (!continuation) return { manifest, findings: [], said: [...(advanced.said ?? []), request.caller.hash], shown };

  const { match, isSameCaller, summary } = continuation;
  const old = match.manifest;
  const retired: string[] = [];
  if (match.isNext && old.parts.length > requestEndOf(old))
    manifest = changed(manifest, { dropsReplies: !match.holdsReply && !summary && !request.origin.followsHandoff });

  // With nothing new to answer and no tools to go on with, it is a look at what was said, unless it is a retry.
  const hasWork = (request.parts?.length ?? 0) > match.end || (match.holdsReply && request.caller.setup.tools !== 0);
  const isTurn = hasWork || request.origin.followsHandoff || old.ending === 'failed' || summary;
  const mayInfer =
    request.infers && old.source === 'request' && !match.isIntact && showsNewLoss(match) && !manifest.dropsReplies;
  const isCancelled = old.waiting !== undefined && hasParentGoneOn(store, old.waiting);
  if (isCancelled) manifest = changed(manifest, { last: undefined, waiting: undefined });
  let inference = mayInfer && isTurn ? inferCompaction(continuation, manifest, request, environment) : undefined;

  const goesOn = isSameCaller && (match.holdsReply || summary || (inference && match.isNext));
  const confirmed = goesOn && !isCancelled ? old.waiting : undefined;
  if (confirmed) retired.push(confirmed.parent.id, ...confirmed.summarizers);

  const announced = inference && announcementOf(store, inference, request);
  const summarizers = summary?.summarizers?.manifests.map(({ id }) => id) ?? [];
  let waits = false;
  if (announced) {
    const { last, summaries, forgotten } = announced;
    manifest = changed(manifest, { last, summaries, forgotten });
    retired.push(announced.id);
    inference = undefined;
  } else if (inference) {
    waits = !isSure(store, continuation, request);
    manifest = inference.manifest;
    if (!waits) retired.push(...summarizers);
  } else if (manifest.last && !isStillInForce(match, manifest)) {
    manifest = changed(manifest, { last: { ...manifest.last, isInForce: false } });
  }
  if (inference && waits)
    manifest = changed(manifest, { waiting: waitingCut(inference.verdict.record, old, summarizers, environment.now) });
  else if (confirmed || inference) manifest = withoutWaiting(manifest);

  const isAside = !isSameCaller || waits || (!isTurn && !match.isIntact && old.source === 'request');
  if (!match.undoesLast && (isAside || !takesItsPlace(match, request)))
    manifest = changed(manifest, { id: environment.newId() });
  // Whether it was the next call is not known in time.
  if (!isSameCaller && !inference && manifest.last)
    manifest = changed(manifest, { last: { ...manifest.last, awaitsNextCall: false } });
  return {
    manifest,
    continuation,
    inference,
    confirmed,
    findings: isSameCaller || waits ? advanced.findings : [],
    others: confirmed && manifest.id !== old.id ? [withoutWaiting(old)] : [],
    retired: retired.filter((id) => id !== manifest.id),
    said: advanced.said,
    shown,
    undoes: match.undoesLast ? old.last : undefined,
  };
}

/** Any request but a history's plain next turn may be a summariser's, so what it is shown, and whose that is, is noted. */
function asSummarizer(
  store: ManifestReader,
  { parts = [], caller }: RequestObservation,
  continuation: Continuation | undefined,
): Pick<Step, 'shown'> & Pick<Manifest, 'sources'> {
  const { match, isSameCaller } = continuation ?? {};
  // The check of a draft goes on from the call that was shown the history.
  if (match?.isNext && isSameCaller)
    return { sources: match.manifest.revision === 0 ? match.manifest.sources : undefined };
  const isStock = caller.hash === match?.manifest.caller?.hash || store.timesSaid(caller.hash) >= STOCK_INSTRUCTIONS;
  const texts = parts.flatMap(({ kind, part }, index) =>
    kind === 'user' && (match?.origins[index] ?? -1) < 0 ? part.text : [],
  );
  const shown = marksOfPrompt(isStock ? texts : [...caller.instructions(), ...texts]);
  const keys = parts.some(isModelPart) ? keysAt(parts, branchPoints(parts)[0] as number) : [];
  const asItems = keys.flatMap((key) => (store.count(key) > MAX_CANDIDATES ? [] : store.find(key, MAX_SOURCES)));
  const all = [...(match ? [match.manifest] : []), ...asItems, ...historiesEndingIn(store, shown)];
  return { shown, sources: [...new Set(all.map(({ id }) => id))].slice(0, MAX_SOURCES) };
}

function withCaller(manifest: Manifest, { caller, origin }: RequestObservation): Manifest {
  const { standing, caller: old, counted, source } = manifest;
  const isGone = standing && old?.hash !== caller.hash && shareHeld(standing, caller.instructions().join('\n')) < 1;
  const digest = digestOfCaller(caller, old);
  // Another agent has instructions of its own, a summary is none, and an announced compaction tells its own losses.
  const isExpected = isGone || origin.followsHandoff || source !== 'request';
  return changed(manifest, {
    caller: isExpected ? { ...digest, hasLostOne: false } : digest,
    counted: !counted || isSameSetup(old, caller) ? counted : { ...counted, added: Number.NaN },
    standing: isGone ? undefined : standing,
  });
}

function newItemsIn({ items, parts = [], caller }: RequestObservation, match: Match | undefined): readonly Item[] {
  if (match?.manifest.caller?.hash !== caller.hash) return items();
  return [...new Set(parts.filter((_, index) => (match.origins[index] ?? -1) < 0).map(({ item }) => item))];
}

function isStillInForce({ manifest: old, origins, isIntact, fates }: Match, next: Manifest): boolean {
  // What a compaction with no known result left can only be told by what the request lacks.
  if (old.source === 'unseen') return fates.some((fate) => fate !== 'kept');
  return isIntact || !next.parts.some((part, index) => origins[index] === -1 && isModelPart(part));
}

/** Otherwise it is a branch, which leaves the manifest in place for the request that may yet continue that. */
function takesItsPlace(
  { manifest, isNext, isIntact, oldEnd, end }: Match,
  { parts = [] }: RequestObservation,
): boolean {
  const isRegeneration = isIntact && oldEnd === requestEndOf(manifest) && end === parts.length;
  const leavesRefusal = manifest.ending === 'failed' && turnEndsIn(manifest.parts, oldEnd).length === 0;
  return isNext || isRegeneration || leavesRefusal;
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
