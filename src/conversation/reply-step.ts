// From the manifest of a request, and its reply, to the manifest that the next request will continue.

import { digestOf, hashOfReference, partsOf, type SeenPart } from '../analysis/digest.js';
import { hashOf } from '../analysis/hash.js';
import { landmarksOf } from '../analysis/openings.js';
import type { Pin } from '../model/config.js';
import type { Item } from '../model/item.js';
import type { Hash, Manifest } from '../model/manifest.js';
import type { ModelReply, TokenUsage } from '../model/observation.js';
import { changed } from './changed.js';
import { summaryWith } from './compacted.js';
import { countOf } from './counted.js';
import { hashOfSummary } from './decision-step.js';
import { withKeys } from './keys.js';
import { type Miss, missesIn } from './misses.js';
import type { Environment } from './observation.js';
import { notePins } from './pins.js';
import { argumentWordsIn } from './wordless-summarizer.js';

export interface ReplyObservation {
  /** Unknown where the reply was not ours to read. */
  readonly items: readonly Item[] | undefined;
  readonly model: string | undefined;
  readonly usage: TokenUsage | undefined;
  readonly ending: ModelReply['ending'];
  readonly handle: string | undefined;
  /** Summaries that it gave twice, under different ciphertexts. */
  readonly repeatedSummaries: readonly (readonly [first: Item, again: Item])[];
  readonly pins: readonly Pin[];
}

/** The Responses API lets an app send a reference in place of an item of its reply. */
const referencesTo = (parts: readonly SeenPart[]): [Hash, Hash][] =>
  parts
    .filter(({ item, startsItem }) => startsItem && item.id)
    .map(({ item, hash }) => [hashOfReference(item.id as string), hash]);

export function stepForReply(
  old: Manifest,
  { items, model, usage, ending, handle, repeatedSummaries, pins }: ReplyObservation,
  { now, countTokens }: Environment,
): { manifest: Manifest; misses: readonly Miss[] } {
  const again = repeatedSummaries.map(([first, other]): [Hash, Hash] => [hashOfSummary(other), hashOfSummary(first)]);
  const firstForms = new Map(again);
  const written = partsOf(items ?? []);
  // A compaction in the reply that has been announced is in the manifest already, and what came before it is gone.
  const announcedAt = written.findLastIndex(
    ({ kind, hash }) => kind === 'summary' && summaryWith(old, firstForms.get(hash) ?? hash),
  );
  const added = written.slice(announcedAt + 1);
  const digests = added.map((part) => digestOf(part, countTokens, { seenAt: now, isNew: true }));

  // A tool that the provider runs has its result in the reply.
  const { misses, forgotten } = missesIn(old.forgotten, old.parts, added, digests);
  const text = added.findLast(({ kind }) => kind === 'reply')?.part.text.trim() ?? '';
  const { openings, lead } = landmarksOf(text);
  const manifest = changed(old, {
    parts: old.parts.concat(digests),
    ending: items ? 'replied' : 'unknown',
    reply: digests.length > 0 ? { at: old.parts.length, openings, lead, model, usage, ending } : undefined,
    wordlessReply:
      items && old.asks === 'summary' && text === '' && !written.some(({ kind }) => kind === 'summary')
        ? { at: old.parts.length, openings: argumentWordsIn(added), lead: 0, model, usage, ending }
        : undefined,
    aliases: [...again, ...referencesTo(written)],
    handle: handle === undefined ? old.handle : hashOf(handle),
    pins: notePins(old.pins, pins, () => items ?? []),
    forgotten,
    // After a compaction in the reply, the count may be of either context.
    counted: old.source === 'request' ? countOf(usage, items && digests) : undefined,
  });
  // After a compaction in the reply, the next request may still bring the context that it replaced.
  return { manifest: withKeys(manifest, old.source === 'request' ? [] : old.keys), misses };
}
