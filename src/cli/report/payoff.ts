// The formula is in docs/report.md.

import { defined } from '../../base/defined.js';
import * as semconv from '../../semconv.js';
import { isTransient } from './chain.js';
import type { Aftermath } from './collector.js';
import type { Compaction, Payoff } from './model.js';
import { listRates, type PriceFlags, type Rates } from './prices.js';

/** What followed a compaction. */
export interface Sequel extends Pick<Payoff, 'model' | 'cache' | 'callsAfter' | 'isLowerBound'> {
  readonly nextCall: Aftermath['nextCall'];
}

const IN_TOKENS: Rates = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 };

/** Keeps an exact quotient from being rounded up by the error of floating point. */
const TOLERANCE = 1e-9;

export function payoffOf(compaction: Compaction, sequel: Sequel, flags: PriceFlags): Payoff | undefined {
  const payoff = estimate(compaction, sequel, flags);
  if (payoff?.cache !== 'assumed' || payoff.unit !== 'usd') return payoff;
  // A cache that the input does not show would make the saving smaller, often tenfold.
  const cached = estimate(compaction, { ...sequel, cache: 'used' }, flags);
  return defined<Payoff>({
    ...payoff,
    breakEvenCallsIfCached: cached?.breakEvenCalls,
    verdict: payoff.verdict === 'paid' && cached?.verdict !== 'paid' ? 'unknown' : payoff.verdict,
  });
}

function estimate(compaction: Compaction, sequel: Sequel, flags: PriceFlags): Payoff | undefined {
  const { tokensBefore, tokensAfter, warnings } = compaction;
  if (compaction.outcome !== 'applied' || tokensBefore === undefined || tokensAfter === undefined) return undefined;
  const { model, cache, callsAfter, isLowerBound } = sequel;
  const tookEffect = !warnings.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_NOT_APPLIED);
  // A price tier goes by the whole request, whose instructions and tools a compaction's own sizes leave out.
  const requestAfter = Math.max(tokensAfter, (tookEffect && sequel.nextCall?.inputTokens) || 0);
  const requestBefore = requestAfter + tokensBefore - tokensAfter;
  const priced = pricesOf(compaction, model, flags, requestBefore, requestAfter);
  const { before, after, summarizer } = priced ?? { before: IN_TOKENS, after: IN_TOKENS, summarizer: IN_TOKENS };

  const tokensSavedPerCall = tookEffect ? tokensBefore - tokensAfter : 0;
  const rate = cache === 'used' ? 'cacheRead' : 'input';
  // Below a tier, the tokens that stay get cheaper too.
  const savingPerCall = tookEffect
    ? tokensSavedPerCall * before[rate] + requestAfter * (before[rate] - after[rate])
    : 0;

  const coldTokens = cache === 'used' && tookEffect ? coldTokensOf(compaction, tokensAfter, sequel) : 0;
  const coldCacheCost = coldTokens * Math.max(0, after.cacheWrite - after.cacheRead);
  const summarizerCost = summarizerCostOf(compaction, summarizer);
  const cost = summarizerCost === undefined ? undefined : summarizerCost + coldCacheCost;

  const breakEvenCalls =
    cost !== undefined && savingPerCall > 0 ? Math.max(1, Math.ceil(cost / savingPerCall - TOLERANCE)) : undefined;
  return defined<Payoff>({
    unit: priced ? 'usd' : 'tokens',
    tokensSavedPerCall,
    cost,
    summarizerCost,
    coldCacheCost: priced && coldCacheCost,
    savingPerCall,
    breakEvenCalls,
    callsAfter,
    isLowerBound,
    net: cost === undefined || callsAfter === undefined ? undefined : callsAfter * savingPerCall - cost,
    verdict: savingPerCall > 0 ? verdictOf(breakEvenCalls, sequel) : 'did_not_pay',
    model,
    prices: priced && (flags.agent || flags.summarizer ? 'flags' : 'library'),
    cache,
  });
}

function verdictOf(breakEvenCalls: number | undefined, { callsAfter, isLowerBound }: Sequel): Payoff['verdict'] {
  if (breakEvenCalls === undefined || callsAfter === undefined) return 'unknown';
  if (callsAfter >= breakEvenCalls) return 'paid';
  return isLowerBound ? 'not_yet' : 'did_not_pay';
}

const hasNoSummarizer = ({ strategy, summarizer }: Compaction): boolean =>
  !summarizer && (strategy === 'truncate' || strategy === 'prune');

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
  return uncached * rates.input + read * rates.cacheRead + written * rates.cacheWrite + outputTokens * rates.output;
}

function coldTokensOf(compaction: Compaction, tokensAfter: number, { nextCall }: Sequel): number {
  // The same cut as in the last request leaves the cached prefix as it was.
  if (isTransient(compaction) && compaction.itemsNewlyRemoved === 0 && !compaction.itemsModified) return 0;
  const { inputTokens, cacheReadTokens } = nextCall ?? {};
  if (inputTokens === undefined || cacheReadTokens === undefined) return tokensAfter;
  return Math.min(tokensAfter, Math.max(0, inputTokens - cacheReadTokens));
}
