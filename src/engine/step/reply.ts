// From the manifest of a request, and how its call ended, to the manifest that the next request will continue.

import type { Pin } from '../../model/config.js';
import type { Item } from '../../model/item.js';
import type { Hash, LastCompaction, Manifest, NextCall } from '../../model/manifest.js';
import type { ModelReply, TokenUsage } from '../../model/observation.js';
import { changed } from '../changed.js';
import { summaryWith } from '../judge/judge.js';
import { missesIn } from '../judge/misses.js';
import { countOf, isNoSmaller, uncompactedTokens } from '../judge/provider-count.js';
import { withKeys } from '../locate/keys.js';
import { MAX_HEADING_LENGTH } from '../locate/quotes.js';
import { isInPrompt, signsOf } from '../locate/reply-signs.js';
import type { Environment, Step } from '../observation.js';
import { digestOf, hashOfSummary, isBlank, partsOf, referenceTo, type SeenPart, saidBy } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { hashOf } from '../text/hash.js';
import { unescaped } from '../text/identifiers.js';
import { pinsWithReply } from './pins.js';

/** Enough for a draft, its check and the turn before them. */
const MAX_CALLS = 3;

/** What the request of a call has shown. */
export interface SentCall {
  /** Epoch milliseconds. */
  readonly sentAt: number;
  /** The id of the compaction on whose context it runs. */
  readonly runsOn: string | undefined;
  /** The compactions on whose context it is the first, unless another call is answered sooner. */
  readonly firstAfter: readonly string[];
  /** The compaction whose removed items it holds again. */
  readonly undoes: LastCompaction | undefined;
}

export interface ReplyObservation extends Omit<ModelReply, 'output'> {
  /** Unknown where the reply was not ours to read. */
  readonly items: readonly Item[] | undefined;
  readonly pins: readonly Pin[];
}

const referencesTo = (parts: readonly SeenPart[]): [Hash, Hash][] =>
  parts.flatMap((seen) => {
    const reference = referenceTo(seen);
    return reference ? [[reference, seen.hash]] : [];
  });

export function stepForReply(
  store: ManifestReader,
  sent: Manifest,
  call: SentCall,
  reply: ReplyObservation,
  { now, countTokens }: Environment,
): Step {
  const { items, model, usage, ending, handle, isAskedSummary, repeatedSummaries = [], pins } = reply;
  const { manifest: old, findings } = asNextCall(sent, call, usage);
  const again = repeatedSummaries.map(([first, other]): [Hash, Hash] => [hashOfSummary(other), hashOfSummary(first)]);
  const firstForms = new Map(again);
  const written = partsOf(items ?? []).filter(({ part }) => !isBlank(part));
  // A compaction in the reply that has been announced is in the manifest already, and what came before it is gone.
  const announcedAt = written.findLastIndex(
    ({ kind, hash }) => kind === 'summary' && summaryWith(old, firstForms.get(hash) ?? hash),
  );
  const added = written.slice(announcedAt + 1);
  const text = added.findLast(({ kind }) => kind === 'reply');
  const signs = signsOf(store, old, text?.part.text.trim() ?? answerByCall(old, added), text);
  const digests = added.map((part) =>
    digestOf(part, countTokens, { seenAt: now, marks: part === text ? signs.marks : undefined }),
  );

  // A tool that the provider runs has its result in the reply.
  const { misses, forgotten } = missesIn(old.forgotten, old.parts, added, digests);
  const answered = {
    hash: (text ?? added.at(-1))?.hash ?? 0,
    sentAt: call.sentAt,
    model,
    usage,
    ending,
    isAskedSummary,
    tools: old.caller?.setup.tools,
  };
  // The check of a good draft gives it back, which does not make it a stock reply.
  const isNew = store.timesSaid((signs.answer ?? answered).hash) !== 1 || !isInPrompt(store, old.id, signs.digest);
  const { last } = old;
  const manifest = changed(old, {
    parts: old.parts.concat(digests),
    ending: items ? 'replied' : 'unknown',
    reply: items && (added.length > 0 || announcedAt < 0) ? signs.digest : undefined,
    calls: items ? [...old.calls, answered].slice(-MAX_CALLS) : old.calls,
    aliases: [...again, ...referencesTo(written)],
    handle: handle === undefined ? old.handle : hashOf(handle),
    pins: pinsWithReply(old, pins, items ?? []),
    forgotten,
    // After a compaction in the reply, the count may be of either context.
    counted: old.source === 'request' ? countOf(old, usage, digests) : undefined,
    last: last && last.id === call.runsOn ? { ...last, callsServed: last.callsServed + 1 } : last,
  });
  return {
    // After a compaction in the reply, the next request may still bring the context that it replaced.
    manifest: withKeys(manifest, old.source === 'request' ? signs.keys : old.keys),
    findings: [...findings, ...misses],
    said: isNew ? saidBy(signs.answer ? [...digests, signs.answer] : digests) : [],
    written: isNew ? signs.phrases : undefined,
  };
}

/** A summariser may be made to answer with a tool's arguments. */
function answerByCall({ parts }: Manifest, added: readonly SeenPart[]): string {
  const { kind, text = '' } = added.at(-1)?.part ?? {};
  return kind === 'tool_call' && parts.at(-1)?.kind === 'user' && text.length > MAX_HEADING_LENGTH
    ? unescaped(text)
    : '';
}

/** A call that failed has no usage, so the one after it is the next call, unless it already shows a fault. */
export function stepForFailure(sent: Manifest, call: SentCall): Step {
  const { manifest, findings } = asNextCall(sent, { ...call, firstAfter: [] }, undefined);
  return {
    manifest: withKeys(changed(manifest, { ending: 'failed', failedAt: call.sentAt }), manifest.keys),
    findings,
  };
}

/** The provider would not take the request. `isOverflow`: it was too long. */
export function stepForRefusal(sent: Manifest, { firstAfter }: SentCall, isOverflow: boolean): Step {
  const { last } = sent;
  if (!last?.awaitsNextCall || last.wasRefused || !firstAfter.includes(last.id))
    return { manifest: changed(sent, { hasOverflowed: isOverflow }), findings: [] };
  return {
    manifest: changed(sent, { hasOverflowed: isOverflow, last: { ...last, wasRefused: true } }),
    findings: [
      { type: 'next_call', compactionId: last.id, kind: last.kind, usage: undefined, warnings: ['next_call_refused'] },
    ],
  };
}

export const notApplied = ({ id, kind, callsServed }: LastCompaction, usage?: TokenUsage): NextCall => ({
  type: 'next_call',
  compactionId: id,
  usage,
  warnings: ['not_applied'],
  kind,
  callsServed: callsServed || undefined,
});

/** What a call shows of the compactions before it. `sent` still has the provider's count from before those. */
function asNextCall(sent: Manifest, { firstAfter, undoes }: SentCall, usage: TokenUsage | undefined): Step {
  const { last, counted } = sent;
  const findings = firstAfter.map((compactionId): NextCall => {
    const told = { type: 'next_call', compactionId, usage } as const;
    const input = usage?.inputTokens;
    if (last?.id !== compactionId || last.freed === undefined || !counted || !input)
      return { ...told, warnings: [], kind: undefined };
    const warnings = isNoSmaller(input, counted, last.freed) ? (['no_reduction'] as const) : [];
    return { ...told, warnings, kind: last.kind, uncompactedTokens: uncompactedTokens(counted) };
  });
  if (undoes) findings.push(notApplied(undoes, usage));
  if (!last || !findings.some(({ compactionId }) => compactionId === last.id)) return { manifest: sent, findings };
  // What a lasting compaction removed may yet come back.
  const removedSample = !undoes && last.kind.effect !== 'transient' ? last.removedSample : [];
  return { manifest: changed(sent, { last: { ...last, awaitsNextCall: false, removedSample } }), findings };
}
