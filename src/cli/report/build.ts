import * as semconv from '../../semconv.js';
import { byCompaction } from './aftermaths.js';
import { bestCalls } from './calls.js';
import { groupByConversation } from './chain.js';
import type { Aftermath, Collector } from './collector.js';
import { conversationOf, decisionsOf } from './conversation.js';
import type { Counters } from './counters.js';
import { byGravity, findingsOf, type Occurrence, occurrencesIn } from './findings.js';
import type { Conversation, Decisions, Finding, Report } from './model.js';
import type { PriceFlags } from './prices.js';
import type { CompactionSpan } from './read-compaction.js';
import { totalsOf } from './totals.js';
import { entryOf, keyOf, sum } from './values.js';

export function buildReport(collector: Collector, input: Report['input'], prices: PriceFlags): Report {
  const { activities, aftermaths, overall, counters } = collector;
  const spans = withoutAdkTwins([...collector.spans.values()]);
  const groups = groupByConversation(spans);
  const aftermathsOf = byCompaction(aftermaths.values(), spans);
  const strays = straysOf(aftermathsOf.get(undefined) ?? []);
  const names = namesOf(spans, collector, strays.keys());
  for (const key of names.keys()) entryOf(groups, key, () => []);

  const conversations = [...groups]
    .map(([key, spans]) => {
      const name = typeof key === 'string' ? names.get(key) : undefined;
      return conversationOf(
        {
          id: name?.id,
          label: name?.label,
          spans,
          activity: typeof key === 'string' ? activities.get(key) : undefined,
          hasCache: name !== undefined && collector.hasCache(name.id),
          aftermathsOf: (compaction) => aftermathsOf.get(compaction) ?? [],
          strays: (name && !name.owner && strays.get(name.id)) || [],
        },
        prices,
      );
    })
    .filter(
      ({ compactions, findings, totals }) => compactions[0] || findings[0] || totals.decisions || totals.compactedCalls,
    )
    .sort(worstFirst);

  const seen = [...conversations.flatMap(({ findings }) => findings), ...(strays.get(undefined) ?? [])];
  const findings = findingsOf([...seen, ...onlyCounted(counters, seen)]);
  const totals = totalsOf(
    spans.map(({ compaction }) => compaction),
    findings,
    {
      decisions: decisionsOf(spans, overall.declined) ?? countedDecisions(counters),
      compactedCalls: bestCalls(overall.calls)?.compacted || undefined,
      modelCalls: overall.calls.event?.count,
    },
  );
  return { version: 1, input, overall: totals, findings, conversations };
}

interface Name {
  readonly id: string;
  readonly owner: string | undefined;
  /** With the owner, where several have the id. */
  readonly label: string;
}

/** Of each conversation that has an id, by its key. */
function namesOf(
  spans: readonly CompactionSpan[],
  { activities }: Collector,
  strayIds: Iterable<string | undefined>,
): Map<string, Name> {
  const ownersById = new Map<string, Set<string | undefined>>();
  const add = (id: string | undefined, owner?: string): unknown =>
    id && entryOf(ownersById, id, () => new Set()).add(owner);
  for (const { conversationId, owner } of spans) add(conversationId, owner);
  for (const { conversationId = '', owner, calls, declined } of activities.values()) {
    // The app's own inference spans name no owner. Beside a recording, they repeat its calls.
    if (calls.event || declined || !ownersById.has(conversationId)) add(conversationId, owner);
  }
  for (const id of strayIds) add(id);

  const names = new Map<string, Name>();
  for (const [id, owners] of ownersById) {
    for (const owner of owners)
      names.set(keyOf(id, owner), { id, owner, label: owner && owners.size > 1 ? `${id}@${owner}` : id });
  }
  return names;
}

/** Where ADK's span is directly around or inside one of the convention's, both tell of one compaction. */
function withoutAdkTwins(spans: readonly CompactionSpan[]): CompactionSpan[] {
  const own = spans.filter(({ isAdk }) => !isAdk);
  const ids = new Set(own.flatMap(({ compaction }) => compaction.spanId ?? []));
  const parents = new Set(own.flatMap(({ parentSpanId }) => parentSpanId ?? []));
  return spans.filter(
    ({ isAdk, parentSpanId = '', compaction: { spanId = '' } }) =>
      !isAdk || !(ids.has(parentSpanId) || parents.has(spanId)),
  );
}

/** By conversation id, the warnings and misses of compactions whose spans are not in the input. */
function straysOf(aftermaths: readonly Aftermath[]): Map<string | undefined, Occurrence[]> {
  const strays = new Map<string | undefined, Occurrence[]>();
  for (const { conversationId, nextCall, misses } of aftermaths) {
    const found = occurrencesIn({ warnings: nextCall?.warnings ?? [], misses });
    if (found.length > 0) entryOf(strays, conversationId, () => []).push(...found);
  }
  return strays;
}

/** What the counters have beyond the spans and events, which may have been sampled or not exported. */
function onlyCounted(counters: Counters, seen: readonly Occurrence[]): Occurrence[] {
  const beyond = (kind: Finding['kind'], name: string, counted = 0): Occurrence[] => {
    const same = seen.filter((other) => other.kind === kind && (kind === 'failure' || other.name === name));
    const count = counted - sum(same.map((other) => other.count));
    return count > 0 ? [{ kind, name, count }] : [];
  };
  return [
    ...[...counters.totals(semconv.METRIC_GEN_AI_COMPACTION_WARNINGS)].flatMap((entry) => beyond('warning', ...entry)),
    ...[...counters.totals(semconv.METRIC_GEN_AI_COMPACTION_MISSES)].flatMap((entry) => beyond('miss', ...entry)),
    ...beyond('failure', 'failed', counters.totals(semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS).get('failed')),
  ];
}

function countedDecisions(counters: Counters): Decisions | undefined {
  const byOutcome = counters.totals(semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS);
  const total = sum([...byOutcome.values()]);
  return total > 0 ? { total, applied: byOutcome.get('applied') ?? 0, source: 'metric' } : undefined;
}

function worstFirst(a: Conversation, b: Conversation): number {
  const [[worstOfA], [worstOfB]] = [a.findings, b.findings];
  return (
    (worstOfA && worstOfB ? byGravity(worstOfA, worstOfB) : b.findings.length - a.findings.length) ||
    (b.totals.itemsRemoved ?? 0) - (a.totals.itemsRemoved ?? 0) ||
    b.compactions.length - a.compactions.length
  );
}
