// Which compaction each later event and call belongs to.

import { byTime, keyOf } from '../../base/lists.js';
import * as semconv from '../../semconv.js';
import type { Aftermath } from './aftermath.js';
import type { Compaction } from './model.js';
import type { CompactionSpan } from './read-compaction.js';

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

/**
 * A fork may miss what its parent's compaction lost, so its misses go to the one compaction with that id. Those of the
 * conversation that `label` names stay in it, since its own report would otherwise be an all-clear.
 */
export function withForkMissesMoved(aftermath: Aftermath, find: FindSpan, label: string | undefined): Aftermath[] {
  const { conversationId, id, misses } = aftermath;
  const parent = misses && !find(conversationId, id) && find(undefined, id);
  if (!parent || label === conversationId || label?.startsWith(`${conversationId}@`)) return [aftermath];
  return [
    { ...aftermath, misses: [] },
    { conversationId: parent.conversationId, id, forkMisses: misses },
  ];
}

/** An overflow whose event names neither a conversation nor a compaction. */
export interface UnnamedOverflow extends Aftermath {
  readonly time: number | undefined;
}

/** A provider also compacts at its hard limit without refusing anything, so an announced compaction must follow closely. */
const MAX_MS_AFTER_OVERFLOW = 60_000;

/**
 * Before a history's first compaction, an overflow has nothing to name. The compaction that it caused says so in its
 * trigger, and takes the latest one before it.
 */
export function nameOverflows(overflows: readonly UnnamedOverflow[], spans: readonly CompactionSpan[]): Aftermath[] {
  const caused = spans
    .filter(({ conversationId, previousId }) => !conversationId && !previousId)
    .map(({ compaction }) => compaction)
    .filter(({ id, trigger }) => id && trigger === semconv.GEN_AI_COMPACTION_TRIGGER_VALUE_CONTEXT_OVERFLOW)
    .sort(byTime);
  const coming = overflows.toSorted((a, b) => byTime(b, a));
  const waiting: UnnamedOverflow[] = [];
  const named: Aftermath[] = [];
  for (const { id, time = 0, inferred } of caused) {
    while (coming.length > 0 && (coming.at(-1)?.time ?? 0) <= time) waiting.push(...coming.splice(-1));
    const latest = waiting.at(-1);
    if (!latest || (!inferred && time - (latest.time ?? 0) > MAX_MS_AFTER_OVERFLOW)) continue;
    waiting.pop();
    named.push({ ...latest, id });
  }
  return [...named, ...waiting, ...coming.reverse()];
}

/** Gives each call, by its end, to the latest compaction. One that ends during a compaction may be its summariser's. */
export function countByTime(applied: readonly Compaction[], ends: readonly number[]): Map<Compaction, number> {
  const coming = applied.filter(({ time }) => time !== undefined).sort((a, b) => byTime(b, a));
  const counts = new Map<Compaction, number>();
  let latest: Compaction | undefined;
  for (const end of [...ends].sort((a, b) => a - b)) {
    while ((coming.at(-1)?.time ?? Infinity) <= end) latest = coming.pop();
    if (latest?.time && end > latest.time + (latest.durationMs ?? 0)) counts.set(latest, (counts.get(latest) ?? 0) + 1);
  }
  return counts;
}
