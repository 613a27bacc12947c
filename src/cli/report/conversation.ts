import { defined } from '../../base/defined.js';
import * as semconv from '../../semconv.js';
import { countByTime } from './aftermaths.js';
import { bestCalls, type Calls, type CallsBySource, callPoint, MAX_CALL_POINTS } from './calls.js';
import { countCallsAfter, isTransient, markThrashing, typeNewLoss } from './chain.js';
import type { Activity, Aftermath } from './collector.js';
import { findingsOf, type Occurrence, occurrencesIn } from './findings.js';
import type { Compaction, Conversation, Decisions, Payoff, SizePoint } from './model.js';
import { payoffOf } from './payoff.js';
import type { PriceFlags } from './prices.js';
import type { CompactionSpan } from './read-compaction.js';
import { totalsOf } from './totals.js';
import { sum } from './values.js';

export interface ConversationInput {
  readonly id: string | undefined;
  readonly label: string | undefined;
  /** In order. */
  readonly spans: readonly CompactionSpan[];
  readonly activity: Activity | undefined;
  /** One of its inference spans shows a prompt cache. */
  readonly hasCache: boolean;
  readonly aftermathsOf: (compaction: Compaction) => readonly Aftermath[];
  /** Warnings and misses of compactions whose spans are not in the input. */
  readonly strays: readonly Occurrence[];
}

export function conversationOf(input: ConversationInput, prices: PriceFlags): Conversation {
  const { id, label, spans, activity, aftermathsOf, strays } = input;
  const compactions = spans.map(({ compaction }) => compaction);
  const ofConversation = bestCalls(activity?.calls);
  const callsOf = (compaction: Compaction, source: keyof CallsBySource): Calls[] =>
    aftermathsOf(compaction).flatMap(({ calls }) => calls[source] ?? []);
  const source = activity?.calls.event || compactions.some((c) => callsOf(c, 'event')[0]) ? 'event' : 'span';
  const nextCallOf = (compaction: Compaction): Aftermath['nextCall'] =>
    aftermathsOf(compaction).find(({ nextCall }) => nextCall)?.nextCall;
  const calls = ofConversation ? [ofConversation] : compactions.flatMap((compaction) => callsOf(compaction, source));
  const nextCalls = compactions.flatMap((compaction) => nextCallOf(compaction) ?? []);
  const claimedCalls = compactions.flatMap((compaction) => [
    ...callsOf(compaction, 'event'),
    ...callsOf(compaction, 'span'),
  ]);
  const isCacheSeen =
    input.hasCache || [...calls, ...claimedCalls].some((c) => c.usesCache) || nextCalls.some((c) => c.cacheReadTokens);
  const cache = isCacheSeen ? 'used' : inferredCache(calls, compactions);

  const applied = spans.filter(({ compaction }) => compaction.outcome === 'applied');
  markThrashing(applied);
  typeNewLoss(applied);
  const unclaimed = countByTime(
    applied.map(({ compaction }) => compaction),
    activity?.unclaimed[source] ?? [],
  );
  const seenCalls = (compaction: Compaction): number | undefined => {
    const claimed = (from: keyof CallsBySource): number => sum(callsOf(compaction, from).map(({ count }) => count));
    const count = (claimed('event') || claimed('span')) + (unclaimed.get(compaction) ?? 0);
    return count || ((nextCallOf(compaction) && 1) ?? (activity?.calls.event && 0));
  };
  const callsAfter = countCallsAfter(applied, seenCalls);

  for (const compaction of compactions) {
    const nextCall = nextCallOf(compaction);
    compaction.warnings = [...new Set([...compaction.warnings, ...(nextCall?.warnings ?? [])])];
    compaction.misses = aftermathsOf(compaction).flatMap(({ misses }) => misses);
    const model = callsOf(compaction, source)[0]?.model ?? calls[0]?.model;
    const count = callsAfter.get(compaction);
    const payoff = count && payoffOf(compaction, { ...count, model, cache, nextCall }, prices);
    if (payoff) compaction.payoff = payoff;
  }

  const findings = findingsOf([...compactions.flatMap(occurrencesIn), ...strays]);
  for (const finding of findings) finding.conversations = 1;
  const callPoints =
    calls.length > 0
      ? calls.flatMap(({ points }) => points)
      : nextCalls.flatMap(({ time, inputTokens }) => (time && inputTokens ? callPoint(time, inputTokens) : []));
  const stride = Math.ceil(callPoints.length / MAX_CALL_POINTS);
  return defined<Conversation>({
    id,
    label: label ?? `no-id:${(compactions[0]?.id ?? compactions[0]?.spanId ?? '').slice(0, 16)}`,
    agent: spans.find(({ agent }) => agent)?.agent,
    totals: totalsOf(compactions, findings, {
      decisions: decisionsOf(spans, activity?.declined),
      compactedCalls: sum(calls.map(({ compacted }) => compacted)) || undefined,
      modelCalls: activity?.calls.event?.count,
    }),
    findings,
    isStalled: isStalled(compactions),
    compactions,
    series: [...compactions.flatMap(sizePoints), ...callPoints.filter((_, index) => index % stride === 0)].sort(
      (a, b) => a.time - b.time,
    ),
  });
}

/** Without one "not yet", nothing shows that they are reported. ADK's own spans come with none. */
export function decisionsOf(spans: readonly CompactionSpan[], declined: number | undefined): Decisions | undefined {
  if (!declined) return undefined;
  const decided = spans.filter(({ isAdk, compaction }) => !isAdk && !compaction.inferred);
  const applied = decided.filter(({ compaction }) => compaction.outcome === 'applied').length;
  return { total: declined + decided.length, applied, source: 'events' };
}

/** Where none of the agent's own calls shows a prompt cache. */
function inferredCache(calls: readonly Calls[], compactions: readonly Compaction[]): Payoff['cache'] {
  // A first call that read nothing proves nothing: after a compaction it is cold anyway.
  const firstCalls = compactions.filter((c) => c.outcome === 'applied' && !isTransient(c)).length;
  if (sum(calls.map(({ cold }) => cold)) > Math.max(1, firstCalls)) return 'unused';
  return compactions.some(({ summarizer }) => summarizer?.cacheReadTokens || summarizer?.cacheWriteTokens)
    ? 'used'
    : 'assumed';
}

function isStalled(compactions: readonly Compaction[]): boolean {
  const lastApplied = compactions.map(({ outcome }) => outcome).lastIndexOf('applied');
  return compactions
    .slice(lastApplied + 1)
    .some(({ warnings }) => warnings.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_STALLED));
}

function sizePoints(compaction: Compaction, index: number): SizePoint[] {
  const { time, outcome, tokensBefore, tokensAfter, tokensSource: source } = compaction;
  const point = (kind: SizePoint['kind'], tokens: number | undefined): SizePoint[] =>
    time === undefined || tokens === undefined ? [] : [defined({ time, tokens, kind, source, compaction: index })];
  return [...point('before', tokensBefore), ...point('after', outcome === 'applied' ? tokensAfter : undefined)];
}
