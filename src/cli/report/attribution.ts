// Which compaction each later event and call belongs to.

import type { Aftermath } from './aftermath.js';
import type { Compaction } from './model.js';
import type { CompactionSpan } from './read-compaction.js';
import { keyOf } from './values.js';

export type FindSpan = (conversationId: string | undefined, id: string | undefined) => CompactionSpan | undefined;

/** Other conversations may use an id too. Where either side names no conversation, an id serves only if it is unique. */
export function spanFinder(spans: readonly CompactionSpan[]): FindSpan {
  const byId = new Map<string | undefined, CompactionSpan | undefined>();
  for (const span of spans) byId.set(span.compaction.id, byId.has(span.compaction.id) ? undefined : span);
  const ambiguous = spans.filter(({ compaction: { id } }) => id !== undefined && !byId.get(id));
  const exact = new Map(ambiguous.map((span) => [keyOf(span.conversationId, span.compaction.id), span]));
  return (conversationId, id) => {
    if (id === undefined) return undefined;
    const only = byId.get(id);
    if (!only) return exact.get(keyOf(conversationId, id));
    return conversationId && only.conversationId && conversationId !== only.conversationId ? undefined : only;
  };
}

/** A compaction has two where only some of its signals name the conversation. `undefined` has those with no span. */
export function byCompaction(
  aftermaths: Iterable<Aftermath>,
  find: FindSpan,
): Map<Compaction | undefined, Aftermath | Aftermath[]> {
  const groups = new Map<Compaction | undefined, Aftermath | Aftermath[]>();
  for (const aftermath of aftermaths) {
    const compaction = find(aftermath.conversationId, aftermath.id)?.compaction;
    const known = groups.get(compaction);
    // Nearly all have one, which needs no list.
    if (Array.isArray(known)) known.push(aftermath);
    else groups.set(compaction, known ? [known, aftermath] : aftermath);
  }
  return groups;
}

/** Gives each call, by its end, to the latest compaction. One that ends during a compaction may be its summariser's. */
export function countByTime(applied: readonly Compaction[], ends: readonly number[]): Map<Compaction, number> {
  const coming = applied.filter(({ time }) => time !== undefined).sort((a, b) => (b.time ?? 0) - (a.time ?? 0));
  const counts = new Map<Compaction, number>();
  let latest: Compaction | undefined;
  for (const end of [...ends].sort((a, b) => a - b)) {
    while ((coming.at(-1)?.time ?? Infinity) <= end) latest = coming.pop();
    if (latest?.time && end > latest.time + (latest.durationMs ?? 0)) counts.set(latest, (counts.get(latest) ?? 0) + 1);
  }
  return counts;
}
