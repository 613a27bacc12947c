import { defined } from '../../base/defined.js';
import { byTime, sum } from '../../base/lists.js';
import { noIdLabel } from '../../base/no-id-label.js';
import * as semconv from '../../semconv.js';
import type { PriceFlags } from '../cost/prices.js';
import type { Step } from '../cost/step.js';
import { type Aftermath, type NextCall, nextCallIn, withMiss } from './aftermath.js';
import { countByTime } from './attribution.js';
import { bestCalls, type Calls, type CallsBySource, callPoint, MAX_CALL_POINTS } from './calls.js';
import { countCallsAfter, markThrashing } from './chain.js';
import type { Activity } from './collector.js';
import { occurrencesIn, Tally } from './findings.js';
import type { Compaction, Conversation, Decisions, Payoff, SizePoint, Totals } from './model.js';
import { payoffOf, uncachedOf } from './payoff.js';
import type { CompactionSpan } from './read-compaction.js';
import type { Occurrence } from './remedies.js';
import { totalsOf } from './totals.js';
import { hasWarning, isApplied, isTransient } from './traits.js';
import { carriesSaving, countNewLoss, countNewlyModified, markCacheBusting, typeNewLoss } from './window.js';

export interface ConversationInput {
  readonly id: string | undefined;
  readonly label: string | undefined;
  /** In order. */
  readonly spans: readonly CompactionSpan[];
  readonly gap: Totals['gap'];
  readonly activity: Activity | undefined;
  /** One of its inference spans shows a prompt cache. */
  readonly hasCache: boolean;
  readonly aftermathsOf: (compaction: Compaction) => readonly Aftermath[];
  /** So many of the calls that followed it, where a recording has them. */
  readonly stepsAfter: (compaction: Compaction, count: number) => readonly Step[];
  /** The findings of events that have no compaction's span in the input. */
  readonly strays: readonly Occurrence[];
}

/** Adds its findings to `overall`. */
export function conversationOf(input: ConversationInput, prices: PriceFlags, overall: Tally): Conversation {
  const { id, label, spans, gap, activity, aftermathsOf, strays } = input;
  const compactions = spans.map(({ compaction }) => compaction);
  const ofConversation = bestCalls(activity?.calls);
  const callsOf = (compaction: Compaction, source: keyof CallsBySource): Calls[] =>
    aftermathsOf(compaction).flatMap((aftermath) => aftermath[source] ?? []);
  const source = activity?.calls.event || compactions.some((c) => callsOf(c, 'event')[0]) ? 'event' : 'span';
  const nextCallOf = (compaction: Compaction): NextCall | undefined => nextCallIn(aftermathsOf(compaction));
  const calls = ofConversation ? [ofConversation] : compactions.flatMap((compaction) => callsOf(compaction, source));
  const nextCalls = compactions.flatMap((compaction) => nextCallOf(compaction) ?? []);
  const claimedCalls = compactions.flatMap((each) => [...callsOf(each, 'event'), ...callsOf(each, 'span')]);
  const isCacheSeen =
    input.hasCache || [...calls, ...claimedCalls].some((c) => c.usesCache) || nextCalls.some((c) => c.cacheReadTokens);
  const cache = isCacheSeen ? 'used' : inferredCache(calls, compactions);

  const appliedSpans = spans.filter(({ compaction }) => isApplied(compaction));
  const applied = compactions.filter(isApplied);
  markThrashing(appliedSpans, gap !== undefined);
  if (gap) countNewLoss(appliedSpans);
  typeNewLoss(applied);
  countNewlyModified(applied);
  const unclaimed = countByTime(applied, activity?.unclaimed[source] ?? []);
  const seenCalls = (compaction: Compaction): number | undefined => {
    const claimed = (from: keyof CallsBySource): number => sum(callsOf(compaction, from).map(({ count }) => count));
    const count = (claimed('event') || claimed('span')) + (unclaimed.get(compaction) ?? 0);
    return count || ((nextCallOf(compaction) && 1) ?? (activity?.calls.event && 0));
  };
  const callsAfter = countCallsAfter(appliedSpans, seenCalls);

  let carriedTokens = 0;
  for (const compaction of compactions) {
    for (const aftermath of aftermathsOf(compaction)) absorb(compaction, aftermath);
    const count = callsAfter.get(compaction);
    if (!count) continue;
    if (!carriesSaving(compaction)) carriedTokens = 0;
    const [served] = [...callsOf(compaction, source), ...calls].filter(({ model }) => model);
    const steps = (most: number): readonly Step[] => input.stepsAfter(compaction, most);
    const { model, provider } = served ?? {};
    const sequel = { ...count, model, provider, steps, cache, nextCall: nextCallOf(compaction), carriedTokens };
    const payoff = payoffOf(compaction, sequel, prices);
    if (payoff) compaction.payoff = payoff;
    const goesOn = carriesSaving(compaction) && compaction.callsServed === undefined;
    carriedTokens = goesOn ? Math.max(0, payoff?.tokensSavedPerCall ?? carriedTokens) : 0;
  }
  if (cache === 'used') {
    const isCold = (compaction: Compaction): boolean => callsOf(compaction, source).some(({ cold }) => cold > 0);
    markCacheBusting(
      applied,
      (step) => uncachedOf(step, step.tokensAfter, nextCallOf(step)) ?? (isCold(step) ? step.tokensAfter : undefined),
    );
  }

  const tally = new Tally();
  for (const compaction of compactions) {
    // After the pay-off, which has none of a fork's savings either.
    const forkMisses = aftermathsOf(compaction).flatMap((aftermath) => aftermath.forkMisses ?? []);
    compaction.misses = forkMisses.reduce(withMiss, compaction.misses);
    tally.add(occurrencesIn(compaction));
    tally.add(aftermathsOf(compaction).flatMap(({ overflows }) => overflows ?? []));
  }
  tally.add(strays);
  for (const total of tally.totals) total.conversations = 1;
  overall.add(tally.totals);
  const { findings } = tally;
  const callPoints =
    calls.length > 0
      ? calls.flatMap(({ points }) => points)
      : nextCalls.flatMap(({ time, inputTokens }) => (time && inputTokens ? callPoint(time, inputTokens) : []));
  const conversation = defined<Omit<Conversation, 'series'>>({
    id,
    label: label ?? noIdLabel(compactions[0]?.id ?? compactions[0]?.spanId ?? ''),
    agent: spans.find(({ agent }) => agent)?.agent,
    totals: totalsOf(compactions, findings, {
      decisions: decisionsOf(spans, activity?.declined),
      compactedCalls: sum(calls.map(({ compacted }) => compacted)) || undefined,
      modelCalls: activity?.calls.event?.count,
      gap,
    }),
    findings,
    isStalled: isStalled(compactions),
    compactions,
  });
  return withSeries(conversation, callPoints);
}

/** The series repeats each compaction's sizes, so it is made when it is read. */
function withSeries(conversation: Omit<Conversation, 'series'>, allCalls: readonly SizePoint[]): Conversation {
  const stride = Math.ceil(allCalls.length / MAX_CALL_POINTS);
  const calls = allCalls.filter((_, index) => index % stride === 0);
  const get = (): SizePoint[] => [...conversation.compactions.flatMap(sizePoints), ...calls].sort(byTime);
  return Object.defineProperty(conversation as Conversation, 'series', { get, enumerable: true });
}

function absorb(compaction: Compaction, { warnings, misses, callsServed, nextCall }: Aftermath): void {
  if (warnings) compaction.warnings = [...new Set([...compaction.warnings, ...warnings])];
  if (misses) compaction.misses = [...compaction.misses, ...misses];
  if (callsServed) compaction.callsServed = callsServed;
  if (nextCall?.inputTokens && warnings?.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_NO_REDUCTION))
    compaction.grewTo = nextCall.inputTokens;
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
  const firstCalls = compactions.filter((c) => isApplied(c) && !isTransient(c)).length;
  if (sum(calls.map(({ cold }) => cold)) > Math.max(1, firstCalls)) return 'unused';
  return compactions.some(({ summarizer }) => summarizer?.cacheReadTokens || summarizer?.cacheWriteTokens)
    ? 'used'
    : 'assumed';
}

function isStalled(compactions: readonly Compaction[]): boolean {
  const lastApplied = compactions.findLastIndex(isApplied);
  return compactions.slice(lastApplied + 1).some((each) => hasWarning(each, 'stalled'));
}

function sizePoints(compaction: Compaction, index: number): SizePoint[] {
  const { time, outcome, tokensBefore, tokensAfter, tokensSource: source } = compaction;
  const point = (kind: SizePoint['kind'], tokens: number | undefined): SizePoint[] =>
    time === undefined || tokens === undefined ? [] : [defined({ time, tokens, kind, source, compaction: index })];
  return [...point('before', tokensBefore), ...point('after', outcome === 'applied' ? tokensAfter : undefined)];
}
