// From the store and a request to the next manifest, and to what the request tells.

import { once } from '../../base/once.js';
import type { LastCompaction, Manifest, WaitingCut } from '../../model/manifest.js';
import { changed } from '../changed.js';
import { summaryWith } from '../judge/judge.js';
import { marksOfPrompt } from '../judge/shown.js';
import { asksAside, type Continuation } from '../locate/continuation.js';
import { findByIds, historiesEndingIn } from '../locate/history.js';
import { branchPoints, keysAt, removedKey, rootKey, withKeys } from '../locate/keys.js';
import { asksAnew, isRepeat, type Match, showsNewLoss } from '../locate/match.js';
import { MAX_HEADING_LENGTH } from '../locate/quotes.js';
import { hasRepliesInARow } from '../locate/speakers.js';
import { isStockCaller } from '../locate/summary.js';
import { saidUnseen } from '../locate/unseen.js';
import {
  type Environment,
  mayBeSameOwner,
  newManifest,
  ownerOf,
  type RequestObservation,
  type Step,
} from '../observation.js';
import { hashesOf, isModelPart, type SeenPart, turnEndsIn } from '../parts.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { joined, phrasesIn } from '../text/phrases.js';
import { advance } from './advance.js';
import { type Inference, inferCompaction } from './infer.js';
import { pinsInRequest } from './pins.js';
import { dropsReplies, handedOver, isHandedOver, withCaller } from './sender.js';
import { hasParentGoneOn, isSureAtOnce, waitingCut, withoutWaiting } from './waiting.js';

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

/** `continuation` is what `continuationOf` gave for it. */
export function stepForRequest(
  store: ManifestReader,
  request: RequestObservation,
  continuation: Continuation | undefined,
  environment: Environment,
): RequestStep {
  const step = request.parts
    ? stepWithHistory(store, request, continuation, environment)
    : stepOnServer(store, request, environment);
  const { manifest, undoes } = step;
  const { last, summaries, parts } = manifest;
  const carried = (): string | undefined =>
    (
      summaryWith(manifest, request.summary ?? Number.NaN) ??
      summaries.findLast(({ hash }) => parts.some((part) => part.hash === hash))
    )?.compactionId;
  const sent = changed(manifest, {
    ending: 'unknown',
    failedAt: undefined,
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
    reply: undefined,
    counted: undefined,
    last: last && { ...last, isInForce, calls },
  });
  return { manifest, findings: [] };
}

function stepWithHistory(
  store: ManifestReader,
  request: RequestObservation,
  continuation: Continuation | undefined,
  environment: Environment,
): RequestStep {
  const { manifest: moved, findings, said = [] } = advance(continuation?.match, request, environment);
  const advanced =
    continuation && isHandedOver(continuation, request) ? handedOver(moved, continuation.match.manifest) : moved;
  const next = changed(withCaller(advanced, request, continuation), {
    source: 'request',
    labels: request.labels,
    speakers: continuation?.isSameCaller || continuation?.summary ? advanced.speakers : undefined,
    pins: pinsInRequest(store, advanced, request, continuation?.match),
    dropsReplies: continuation && dropsReplies(store, continuation, request),
  });
  if (!continuation) {
    const { shown, sources } = whatItIsShown(store, request);
    return { manifest: changed(next, { sources }), findings: [], said: [...said, request.caller.hash], shown };
  }

  const { match, isSameCaller } = continuation;
  const old = match.manifest;
  const { manifest: cut, inference, confirmed, retired } = withCuts(store, continuation, next, request, environment);
  const waits = inference !== undefined && cut.waiting !== undefined;
  const onlyLooks = !match.isIntact && old.source === 'request' && !asksForWork(continuation, request);
  // A history that has been cut must not stay to be cut again.
  const isInPlace = takesItsPlace(match, request) || inference !== undefined;
  const isBranch = !match.undoesLast && (!isSameCaller || waits || onlyLooks || !isInPlace);
  // A cut that waits may be a summariser's call, with the last summary in its request.
  const mayUpdate = waits && (request.parts?.at(-1)?.length ?? 0) > MAX_HEADING_LENGTH;
  // The check of a draft goes on from the call that was shown the history.
  const { shown, sources } =
    match.isNext && isSameCaller && !mayUpdate
      ? { shown: undefined, sources: old.revision === 0 ? old.sources : undefined }
      : whatItIsShown(store, request, match);
  const manifest = changed(cut, {
    id: isBranch ? environment.newId() : cut.id,
    sources,
    // Another caller's request may be a side call, so it gives no `next_call`.
    last: !isSameCaller && !inference && cut.last ? { ...cut.last, awaitsNextCall: false } : cut.last,
  });
  return {
    manifest,
    continuation,
    inference,
    confirmed,
    findings: isSameCaller || waits ? findings : [],
    others: confirmed && manifest.id !== old.id ? [withoutWaiting(old)] : [],
    retired: retired.filter((id) => id !== manifest.id),
    // What a router is shown has been said in the history that it looks at.
    said: next.dropsReplies ? [] : said.concat(saidUnseen(match, request.parts ?? [])),
    shown,
    undoes: match.undoesLast ? old.last : undefined,
  };
}

/** A request with no new input and no tools only inspects the history, unless it is a retry. */
function asksForWork(
  { match, summary, isSameCaller, takesTurn }: Continuation,
  { parts = [], caller, origin }: RequestObservation,
): boolean {
  const answersReply = (): boolean =>
    takesTurn || (isSameCaller && match.holdsReply && hasRepliesInARow(match.manifest));
  const hasInput = parts.length > match.end || answersReply() || (isSameCaller && asksAnew(match, parts));
  const hasWork = hasInput || ((match.holdsReply || isSameCaller) && caller.setup.tools !== 0);
  return hasWork || origin.followsHandoff === true || match.manifest.ending === 'failed' || summary !== undefined;
}

type Cuts = Pick<RequestStep, 'manifest' | 'inference' | 'confirmed'> & { readonly retired: readonly string[] };

/** Settles the cut that was waiting in this history, and finds the one that this request shows. */
function withCuts(
  store: ManifestReader,
  continuation: Continuation,
  given: Manifest,
  request: RequestObservation,
  environment: Environment,
): Cuts {
  const { match, isSameCaller, summary } = continuation;
  const { waiting, source } = match.manifest;
  const wasSideCall = waiting !== undefined && hasParentGoneOn(store, waiting);
  const next = wasSideCall ? changed(given, { last: undefined, waiting: undefined }) : given;
  const lacksAny = source === 'request' && (!match.isIntact || summary !== undefined) && showsNewLoss(match);
  const mayBeCut = request.infers && lacksAny && !next.dropsReplies && asksForWork(continuation, request);
  const inference =
    mayBeCut && (summary || !asksAside(match, request))
      ? inferCompaction(continuation, next, request, environment)
      : undefined;

  const goesOn = (isSameCaller && (match.holdsReply || summary)) || (inference && match.isNext);
  const confirmed = goesOn && !wasSideCall ? waiting : undefined;
  const retired = confirmed ? [confirmed.parent.id, ...confirmed.summarizers] : [];
  const settled = confirmed ? withoutWaiting(next) : next;
  if (!inference) {
    const last = next.last && !isStillInForce(match, next) ? { ...next.last, isInForce: false } : next.last;
    return { manifest: changed(settled, { last }), confirmed, retired };
  }
  const announced = announcementOf(store, inference, request);
  if (announced) {
    const { id, last, summaries, forgotten } = announced;
    return { manifest: changed(settled, { last, summaries, forgotten }), confirmed, retired: [...retired, id] };
  }
  const summarizers = summary?.summarizers?.manifests.map(({ id }) => id) ?? [];
  if (isSureAtOnce(store, continuation, request))
    return {
      manifest: withoutWaiting(inference.manifest),
      inference,
      confirmed,
      retired: [...retired, ...summarizers],
    };
  const cut = waitingCut(inference.verdict.record, match.manifest, summarizers, environment.now);
  const isAnothers = (!isSameCaller && ![0, match.manifest.caller?.hash].includes(request.caller.hash)) || undefined;
  return { manifest: changed(inference.manifest, { waiting: { ...cut, isAnothers } }), inference, confirmed, retired };
}

/** Any request but a history's plain next turn may be a summariser's, so what it is shown, and whose that is, is noted. */
function whatItIsShown(
  store: ManifestReader,
  { parts = [], caller }: RequestObservation,
  match?: Match,
): Pick<Step, 'shown'> & Pick<Manifest, 'sources'> {
  const isStock = caller.hash === match?.manifest.caller?.hash || isStockCaller(store, caller);
  // A prompt may also be given as the start of the model's own reply.
  const isPrompt = ({ kind }: SeenPart, index: number): boolean =>
    kind === 'user' || (kind === 'reply' && index === parts.length - 1);
  const texts = parts.flatMap((seen, index) =>
    isPrompt(seen, index) && (match?.origins[index] ?? -1) < 0 ? seen.part.text : [],
  );
  const shown = marksOfPrompt(isStock ? texts : [...caller.instructions(), ...texts]);
  const keys = parts.some(isModelPart) ? keysAt(parts, branchPoints(parts)[0] as number) : [];
  const asItems = keys.flatMap((key) => (store.count(key) > MAX_CANDIDATES ? [] : store.find(key, MAX_SOURCES)));
  // It may be shown only a history's start.
  const firstReplies = parts
    .filter(({ kind }) => kind === 'reply')
    .slice(0, 2)
    .map(({ part }) => phrasesIn(part.text).phrases);
  const inText = historiesEndingIn(store, joined([shown, ...firstReplies]));
  // A side call on each turn leaves a branch behind, and those may be all that the start of a history leads to.
  const latest = inText.slice(0, 1).flatMap(({ root }) => store.find(rootKey(root), 2));
  const all = [...(match ? [match.manifest] : []), ...asItems, ...inText.slice(0, 1), ...latest, ...inText];
  return { shown, sources: [...new Set(all.map(({ id }) => id))].slice(0, MAX_SOURCES) };
}

function isStillInForce({ manifest: old, origins, isIntact, fates }: Match, next: Manifest): boolean {
  // What a compaction with no known result left can only be told by what the request lacks.
  if (old.source === 'unseen') return fates.some((fate) => fate !== 'kept');
  return isIntact || !next.parts.some((part, index) => origins[index] === -1 && isModelPart(part));
}

/** Otherwise it is a branch, which leaves the manifest in place for the request that may yet continue that. */
function takesItsPlace(match: Match, { parts = [] }: RequestObservation): boolean {
  const { manifest, isNext, oldEnd } = match;
  const leavesRefusal = manifest.ending === 'failed' && turnEndsIn(manifest.parts, oldEnd).length === 0;
  return isNext || isRepeat(match, parts) || leavesRefusal;
}

/** An announcement that did not find this history, or found a branch of it, has left a manifest of its own. */
function announcementOf(store: ManifestReader, { lost }: Inference, request: RequestObservation): Manifest | undefined {
  const sent = once(() => hashesOf(request.parts ?? []));
  const owner = ownerOf(request.origin.conversation);
  const leftThis = ({ last, source, parts, owner: other }: Manifest): boolean =>
    last?.awaitsNextCall === true &&
    source !== 'request' &&
    mayBeSameOwner(owner, other) &&
    (source === 'unseen' || parts.every(({ hash }) => sent().has(hash)));
  const recent = lost.slice(-32).flatMap(({ parts }) => parts);
  return recent.flatMap(({ hash }) => store.find(removedKey(hash), 4)).find(leftThis);
}
