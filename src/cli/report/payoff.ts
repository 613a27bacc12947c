// The formula is in docs/report.md.

import * as semconv from '../../semconv.js';
import type { NextCall } from './aftermath.js';
import { isTransient } from './chain.js';
import { lean } from './lean.js';
import type { Compaction, Payoff } from './model.js';
import { listRates, type PriceFlags, type Rates } from './prices.js';
import { sum } from './values.js';
import { hasNoSummarizer, movesPrefix } from './window.js';

/** What followed a compaction. */
export interface Sequel extends Pick<Payoff, 'model' | 'cache' | 'callsAfter' | 'isLowerBound'> {
  readonly nextCall: NextCall | undefined;
  /** What the earlier steps of its window go on saving in each call. */
  readonly carriedTokens: number;
}

const IN_TOKENS: Rates = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 };

/** Keeps an exact quotient from being rounded up by the error of floating point. */
const TOLERANCE = 1e-9;

export function payoffOf(compaction: Compaction, sequel: Sequel, flags: PriceFlags): Payoff | undefined {
  const payoff = estimate(compaction, sequel, flags);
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
  { tokensBefore, tokensAfter }: Compaction,
  nextCall: NextCall | undefined,
): { left: number; drop: number; isMeasured?: true } | undefined {
  const { inputTokens, uncompactedTokens } = nextCall ?? {};
  if (inputTokens && uncompactedTokens)
    return { left: tokensAfter ?? inputTokens, drop: uncompactedTokens - inputTokens, isMeasured: true };
  return tokensBefore === undefined || tokensAfter === undefined
    ? undefined
    : { left: tokensAfter, drop: tokensBefore - tokensAfter };
}

function estimate(compaction: Compaction, sequel: Sequel, flags: PriceFlags): Payoff | undefined {
  const { warnings, misses, callsServed } = compaction;
  const tookEffect =
    !warnings.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_NEXT_CALL_REFUSED) &&
    (!warnings.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_NOT_APPLIED) || callsServed !== undefined);
  const isNoSmaller = warnings.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_NO_REDUCTION);
  // A request that grew may have done so by what the app attached, which is not the compaction's doing.
  const sizes = sizesOf(compaction, tookEffect && !isNoSmaller ? sequel.nextCall : undefined);
  if (compaction.outcome !== 'applied' || !sizes) return undefined;
  const { model, cache } = sequel;
  const { callsAfter, isLowerBound } = callsServed ? { callsAfter: callsServed, isLowerBound: false } : sequel;
  const drop = isNoSmaller ? Math.min(0, sizes.drop) : sizes.drop + sequel.carriedTokens;
  // A price tier goes by the whole request, whose instructions and tools a compaction's own sizes leave out.
  const requestAfter = Math.max(sizes.isMeasured ? 0 : sizes.left, (tookEffect && sequel.nextCall?.inputTokens) || 0);
  const requestBefore = requestAfter + drop;
  const priced = pricesOf(compaction, model, flags, requestBefore, requestAfter);
  const { before, after, summarizer } = priced ?? { before: IN_TOKENS, after: IN_TOKENS, summarizer: IN_TOKENS };

  const tokensSavedPerCall = tookEffect ? drop : 0;
  const rate = cache === 'used' ? 'cacheRead' : 'input';
  // Below a tier, the tokens that stay get cheaper too.
  const savingPerCall = tookEffect
    ? tokensSavedPerCall * before[rate] + requestAfter * (before[rate] - after[rate])
    : 0;

  const coldTokens =
    cache === 'used' && tookEffect && movesPrefix(compaction)
      ? (uncachedOf(compaction, sizes.left, sequel.nextCall) ?? sizes.left)
      : 0;
  const coldCacheCost = coldTokens * Math.max(0, after.cacheWrite - after.cacheRead);
  const summarizerCost = summarizerCostOf(compaction, summarizer);
  const refetched = sum(misses.map(({ refetchedTokens = 0 }) => refetchedTokens));
  const refetchCost = refetched * (cache === 'used' ? after.cacheWrite : after.input);
  const cost = summarizerCost === undefined ? undefined : summarizerCost + coldCacheCost + refetchCost;

  const breakEvenCalls =
    cost !== undefined && savingPerCall > 0 ? Math.max(1, Math.ceil(cost / savingPerCall - TOLERANCE)) : undefined;
  return lean<Payoff>({
    unit: priced ? 'usd' : 'tokens',
    tokensSavedPerCall,
    isMeasured: sizes.isMeasured,
    cost,
    summarizerCost,
    coldCacheCost: priced && coldCacheCost,
    refetchCost: refetchCost || undefined,
    savingPerCall,
    breakEvenCalls,
    callsAfter,
    isLowerBound,
    net: cost === undefined || callsAfter === undefined ? undefined : callsAfter * savingPerCall - cost,
    verdict: savingPerCall > 0 ? verdictOf(breakEvenCalls, callsAfter, isLowerBound) : 'did_not_pay',
    model,
    prices: priced && (flags.agent || flags.summarizer ? 'flags' : 'library'),
    cache,
  });
}

function verdictOf(
  breakEvenCalls: number | undefined,
  callsAfter: number | undefined,
  isLowerBound: boolean,
): Payoff['verdict'] {
  if (breakEvenCalls === undefined || callsAfter === undefined) return 'unknown';
  if (callsAfter >= breakEvenCalls) return 'paid';
  return isLowerBound ? 'not_yet' : 'did_not_pay';
}

/** The agent's rates for a request of each size, and the summariser's. All or none: dollars and tokens cannot be added. */
function pricesOf(
  { time, summarizer: writer }: Compaction,
  model: string | undefined,
  flags: PriceFlags,
  requestBefore: number,
  requestAfter: number,
): Record<'before' | 'after' | 'summarizer', Rates> | undefined {
  const [before, after] = [requestBefore, requestAfter].map((size) => flags.agent ?? listRates(model, size, time));
  if (!before || !after) return undefined;
  if (writer?.inputTokens === undefined) return { before, after, summarizer: before };
  const summarizer =
    flags.summarizer ??
    (writer.model === model ? flags.agent : undefined) ??
    listRates(writer.model, writer.inputTokens, time) ??
    flags.agent;
  return summarizer && { before, after, summarizer };
}

function summarizerCostOf(compaction: Compaction, rates: Rates): number | undefined {
  if (hasNoSummarizer(compaction)) return 0;
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = compaction.summarizer ?? {};
  if (inputTokens === undefined || outputTokens === undefined) return undefined;
  const read = Math.min(cacheReadTokens, inputTokens);
  const written = Math.min(cacheWriteTokens, inputTokens - read);
  const uncached = inputTokens - read - written;
  const forHour = Math.min(compaction.summarizer?.hourCacheWriteTokens ?? 0, written);
  const writing = (written - forHour) * rates.cacheWrite + forHour * (rates.hourCacheWrite ?? rates.cacheWrite);
  return uncached * rates.input + read * rates.cacheRead + writing + outputTokens * rates.output;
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
