// Whether a compaction paid: the calls that followed it, billed with it and without it.

import { sum } from '../../base/lists.js';
import {
  agentPrices,
  costOf,
  IN_TOKENS,
  type PriceFlags,
  type Served,
  summarizerPrices,
  type Usage,
} from '../cost/prices.js';
import { type Billed, realUsage, type Step, usageAt } from '../cost/step.js';
import { estimatedUsage, reportedUsage, USUAL_SUMMARY_TOKENS } from '../cost/summarizer.js';
import type { NextCall } from './aftermath.js';
import type { CallsAfter } from './chain.js';
import { lean } from './lean.js';
import type { Compaction, Payoff } from './model.js';
import { frameworkOf, hasNoSummarizer, hasWarning, isTransient } from './traits.js';
import { movesPrefix } from './window.js';

/** What followed a compaction. */
export interface Sequel extends CallsAfter, Pick<Payoff, 'model' | 'cache'> {
  readonly provider: string | undefined;
  readonly nextCall: NextCall | undefined;
  /** So many of the calls after it, where a recording has them. */
  steps(count: number): readonly Step[];
  /** What the earlier steps of its window go on saving in each call. */
  readonly carriedTokens: number;
}

/** Keeps an exact quotient from being rounded up by the error of floating point. */
const TOLERANCE = 1e-9;

/** Of an applied compaction. */
export function payoffOf(compaction: Compaction, sequel: Sequel, flags: PriceFlags): Payoff | undefined {
  const payoff = estimate(compaction, sequel, flags);
  // Our own sizes leave pictures out, so they show only the least that was saved.
  const isSized = payoff?.isMeasured || compaction.tokensSource === 'provider';
  if (compaction.mediaRemoved && !isSized && payoff?.verdict !== 'paid') return undefined;
  if (payoff?.cache !== 'assumed' || payoff.unit !== 'usd') return payoff;
  // A cache that the input does not show would make the saving smaller, often tenfold.
  const cached = estimate(compaction, { ...sequel, cache: 'used' }, flags);
  return lean<Payoff>({
    ...payoff,
    breakEvenCallsIfCached: cached?.breakEvenCalls,
    verdict: payoff.verdict === 'paid' && cached?.verdict !== 'paid' ? 'unknown' : payoff.verdict,
  });
}

/** The size that it left, and how far it fell. The provider's counts come first: ours run low. */
function sizesOf(
  compaction: Compaction,
  nextCall?: NextCall,
  next?: Step,
): { left: number; drop: number; isMeasured?: true } | undefined {
  const { tokensBefore, tokensAfter } = compaction;
  const { inputTokens, uncompactedTokens } = nextCall ?? {};
  if (inputTokens && uncompactedTokens)
    return { left: tokensAfter ?? inputTokens, drop: uncompactedTokens - inputTokens, isMeasured: true };
  if (tokensBefore !== undefined && tokensAfter !== undefined)
    return { left: tokensAfter, drop: tokensBefore - tokensAfter };
  return next?.freed && !isTransient(compaction)
    ? { left: next.call.input, drop: next.freed, isMeasured: true }
    : undefined;
}

/** Where the input has no single calls, one of the next call's size stands for them all. `cold` missed the cache. */
function standIn(served: Served, input: number, cold: number, isCaching: boolean): Billed {
  const read = isCaching ? Math.max(0, input - cold) : 0;
  const call = { ...served, input, output: 0, read, written: undefined, writtenForHour: 0 };
  return { call, fresh: isCaching ? 0 : undefined, isCaching };
}

function estimate(compaction: Compaction, sequel: Sequel, flags: PriceFlags): Payoff | undefined {
  const { misses, callsServed, time, summarizer } = compaction;
  const { model, provider, cache } = sequel;
  const { callsAfter, isLowerBound } = callsServed ? { callsAfter: callsServed, isLowerBound: false } : sequel;
  const isUndoneAtOnce = hasWarning(compaction, 'not_applied') && callsServed === undefined;
  const tookEffect = !hasWarning(compaction, 'next_call_refused') && !isUndoneAtOnce;
  const isNoSmaller = hasWarning(compaction, 'no_reduction');
  const steps = tookEffect ? sequel.steps(callsAfter ?? 0) : [];
  // A request that grew may have done so by what the app attached, which is not the compaction's doing.
  const sizes = tookEffect && !isNoSmaller ? sizesOf(compaction, sequel.nextCall, steps[0]) : sizesOf(compaction);
  if (!sizes) return undefined;
  const drop = isNoSmaller ? Math.min(0, sizes.drop) : sizes.drop + sequel.carriedTokens;

  // A price tier goes by the whole request, whose instructions and tools a compaction's own sizes leave out.
  const input = Math.max(sizes.isMeasured ? 0 : sizes.left, (tookEffect && sequel.nextCall?.inputTokens) || 0);
  const isServed = tookEffect && (callsAfter !== 0 || isLowerBound);
  const cold =
    isServed && movesPrefix(compaction) ? (uncachedOf(compaction, sizes.left, sequel.nextCall) ?? sizes.left) : 0;
  const first = steps[0] ?? standIn({ model, provider, time }, input, cold, cache === 'used');
  const calls = steps.length > 0 ? steps : [first];

  const reported = reportedUsage(compaction);
  const summaryTokens = steps[0]?.call.ownSummary || Math.min(sizes.left, USUAL_SUMMARY_TOKENS);
  const estimated = estimatedUsage(frameworkOf(compaction), usageAt(first, first.call.input + drop), summaryTokens);
  const usage = reported ?? (compaction.strategy === 'summarize' ? estimated : undefined);
  // All prices or none: dollars and tokens cannot be added.
  const ofSummarizer = summarizerPrices(usage && summarizer?.model, first.call, flags);
  const isPriced = !!ofSummarizer && calls.every(({ call }) => agentPrices(call, flags));
  const bill = ({ call }: Billed, of: Usage): number => costOf(of, (isPriced && agentPrices(call, flags)) || IN_TOKENS);

  const warm = (step: Billed): number =>
    Math.min(bill(step, usageAt(step, step.call.input)), bill(step, realUsage(step)));
  const saved = sum(calls.map((step) => bill(step, usageAt(step, Math.max(0, step.call.input + drop))) - warm(step)));
  const savingPerCall = tookEffect ? saved / calls.length : 0;
  const coldCacheCost = bill(first, realUsage(first)) - warm(first);
  const summarizerCost = usage
    ? costOf(usage, isPriced ? ofSummarizer : IN_TOKENS)
    : hasNoSummarizer(compaction)
      ? 0
      : undefined;
  const refetched = sum(misses.map(({ refetchedTokens = 0 }) => refetchedTokens));
  const refetchCost = bill(first, { ...usageAt(first, refetched, 0), output: 0 });
  const cost = summarizerCost === undefined ? undefined : summarizerCost + coldCacheCost + refetchCost;

  const breakEvenCalls =
    cost !== undefined && savingPerCall > 0 ? Math.max(1, Math.ceil(cost / savingPerCall - TOLERANCE)) : undefined;
  return lean<Payoff>({
    unit: isPriced ? 'usd' : 'tokens',
    tokensSavedPerCall: tookEffect ? drop : 0,
    isMeasured: sizes.isMeasured,
    cost,
    summarizerCost,
    isSummarizerEstimated: usage && !reported ? true : undefined,
    coldCacheCost: isPriced ? coldCacheCost : undefined,
    refetchCost: refetchCost || undefined,
    savingPerCall,
    breakEvenCalls,
    callsAfter,
    isLowerBound,
    net: cost === undefined || callsAfter === undefined ? undefined : callsAfter * savingPerCall - cost,
    verdict: savingPerCall > 0 ? verdictOf(breakEvenCalls, { callsAfter, isLowerBound }) : 'did_not_pay',
    model,
    prices: isPriced ? (flags.agent || flags.summarizer ? 'flags' : 'library') : undefined,
    cache,
  });
}

function verdictOf(breakEvenCalls: number | undefined, { callsAfter, isLowerBound }: CallsAfter): Payoff['verdict'] {
  if (breakEvenCalls === undefined || callsAfter === undefined) return 'unknown';
  if (callsAfter >= breakEvenCalls) return 'paid';
  return isLowerBound ? 'not_yet' : 'did_not_pay';
}

/**
 * What the next call did not read from the cache, where the provider said, less the new turn, which no cache could hold.
 * Where the size of that turn is unknown, it is at most `left`, the size of the context that the compaction left.
 */
export function uncachedOf(
  compaction: Compaction,
  left: number | undefined,
  nextCall: NextCall | undefined,
): number | undefined {
  const { inputTokens, cacheReadTokens, uncompactedTokens } = nextCall ?? {};
  if (inputTokens === undefined || cacheReadTokens === undefined) return undefined;
  const uncached = Math.max(0, inputTokens - cacheReadTokens);
  const { previousInputTokens } = compaction;
  // Without a transient compaction, a call would also hold what the earlier ones left out.
  if (!uncompactedTokens || !previousInputTokens || isTransient(compaction))
    return Math.min(left ?? uncached, uncached);
  return Math.max(0, uncached - Math.max(0, uncompactedTokens - previousInputTokens));
}
