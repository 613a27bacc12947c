// What happens next tells a cut from a side call. A cut that is not sure waits in a branch, beside the history that it was
// cut from. It is dropped if that history goes on, and told if the branch does, or when nothing has happened in time.

import { defined } from '../../base/defined.js';
import type { Hash, Manifest, PartDigest, WaitingCut } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import { changed } from '../changed.js';
import { hashOfPin, namesOf } from '../judge/pins.js';
import { idsOf } from '../judge/record.js';
import { answersCall, type Continuation } from '../locate/continuation.js';
import { sideCallKey } from '../locate/keys.js';
import type { RequestObservation, Step } from '../observation.js';
import { isModelPart, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { hashOf } from '../text/hash.js';

/** What marks a cut as a side call, once another with the same question, or on the same history, has been one. */
export const signsOfSideCall = ({ root }: Manifest, parts: readonly SeenPart[]): Hash[] =>
  [hashOf(root), parts.at(-1)?.hash ?? 0].map(sideCallKey);

/** Whether a cut cannot be a side call, and so need not wait. */
export function isSureAtOnce(
  store: ManifestReader,
  continuation: Continuation,
  { parts = [], origin }: RequestObservation,
): boolean {
  const { match, summary, isSameCaller } = continuation;
  const { manifest, fates, origins, end } = match;
  const { last, ending, hasOverflowed } = manifest;
  if (origin.isTurn || origin.followsHandoff) return true;
  if (!isSameCaller) return false;
  if (summary) {
    // Any reply can be put before a guard, or pasted into a new conversation.
    const isOwnReply = summary.summarizers?.quotes.some(({ writer }) => writer.id === manifest.id);
    const keepsTurn = origins.some((each) => each >= 0 && isModelPart(manifest.parts[each] as PartDigest));
    return !isOwnReply || keepsTurn || last?.kind.strategy === 'summarize';
  }
  const isRetry = ending === 'failed' && (hasOverflowed || end === parts.length);
  if (isRetry || answersCall(match, parts)) return true;
  // A window cuts a little on every turn, where a side call takes the last exchange and asks a stock question.
  const question = parts.at(-1)?.hash ?? 0;
  const isStock = store.timesSaid(question) > 1 || store.timesSaid(sideCallKey(question)) > 0;
  const keepsHalf = 2 * fates.filter((fate) => fate !== 'removed').length >= fates.length;
  return last?.isInferred === true && last.kind.strategy !== 'summarize' && keepsHalf && !isStock;
}

/** It waits in the manifest, which holds no content and no readable id. */
export function waitingCut(
  told: CompactionRecord,
  { id, revision }: Manifest,
  summarizers: readonly string[],
  time: number,
): WaitingCut {
  const {
    conversationId,
    userId,
    appName,
    isLabeled,
    agentName,
    lostPins = [],
    rewordedPins = [],
    part,
    ...record
  } = told;
  const { content, id: providersId, ...facts } = part;
  return {
    record: { ...record, part: facts },
    time,
    lostPins: lostPins.map(hashOfPin),
    rewordedPins: rewordedPins.map(hashOfPin),
    parent: { id, revision },
    summarizers,
    findings: [],
  };
}

/** A history that is no longer known may have gone on too. */
export const hasParentGoneOn = (store: ManifestReader, { parent }: WaitingCut): boolean =>
  store.get(parent.id)?.revision !== parent.revision;

export const withoutWaiting = (manifest: Manifest): Manifest => changed(manifest, { waiting: undefined });

/** What a call finds while its cut waits shares that cut's fate. */
export function withFindingsDeferred(step: Step): Step {
  const { manifest, findings } = step;
  if (!manifest.waiting || findings.length === 0) return step;
  const waiting = { ...manifest.waiting, findings: [...manifest.waiting.findings, ...findings] };
  return { ...step, manifest: changed(manifest, { waiting }), findings: [] };
}

/** No request has told what a waiting cut was, so it is taken for a compaction, unless such cuts have been side calls. */
export function stepForSilence(
  store: ManifestReader,
  manifestId: string,
  compactionId: string,
  signs: readonly Hash[] = [],
): (Step & { readonly confirmed: WaitingCut }) | undefined {
  const manifest = store.get(manifestId);
  const cut = manifest?.waiting;
  if (!manifest || cut?.record.id !== compactionId || hasParentGoneOn(store, cut)) return undefined;
  if (cut.isAnothers || signs.some((sign) => store.timesSaid(sign) > 0)) return undefined;
  const parent = store.get(cut.parent.id) as Manifest;
  // A window that slides past the instructions keeps most of the history, and a call for a title does not.
  const { itemsBefore = 0, itemsAfter = 0 } = cut.record;
  if (manifest.caller?.hash === 0 && parent.caller?.hash !== 0 && 2 * itemsAfter < itemsBefore) return undefined;
  // The history that it was cut from stays, since only its going on can still show that this was a side call.
  return {
    manifest: withoutWaiting(manifest),
    others: [changed(parent, { source: 'unseen' })],
    findings: [],
    confirmed: cut,
  };
}

/** The record of a cut that another process saw, filled in from the request that goes on from it. */
export function restoredRecord(
  { record, lostPins, rewordedPins }: WaitingCut,
  { summaries }: Manifest,
  { origin, pins, parts = [] }: Pick<RequestObservation, 'origin' | 'pins' | 'parts'>,
): CompactionRecord {
  const named = (hashes: readonly Hash[]) => namesOf(pins.filter((pin) => hashes.includes(hashOfPin(pin))));
  const summary = summaries.find(({ compactionId }) => compactionId === record.id);
  return defined({
    ...record,
    ...idsOf(origin),
    agentName: origin.agentName,
    lostPins: named(lostPins),
    rewordedPins: named(rewordedPins),
    part: defined({ ...record.part, content: parts.find(({ hash }) => hash === summary?.hash)?.part.text }),
  });
}
