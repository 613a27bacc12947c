// The words and numbers that the terminal and the page share. The results are raw text: the caller escapes them.

import type { Compaction, Miss, Payoff, PayoffSum, PayoffTotals, Report, Totals } from './model.js';

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const DOLLARS = { style: 'currency', currency: 'USD' } as const;
const CENTS = new Intl.NumberFormat('en-US', DOLLARS);
const SMALL_CHANGE = new Intl.NumberFormat('en-US', { ...DOLLARS, maximumSignificantDigits: 2 });

export const formatNumber = (value: number): string => WHOLE.format(value);

const formatMoney = (usd: number): string => (Math.abs(usd) < 0.1 ? SMALL_CHANGE : CENTS).format(usd);

/** In UTC, to the second. */
export const formatTime = (time: number): string => `${new Date(time).toISOString().slice(0, -5).replace('T', ' ')}Z`;

export const formatCount = (count: number, one: string, many = `${one}s`): string =>
  `${formatNumber(count)} ${count === 1 ? one : many}`;

const formatAmount = (amount: number, unit: Payoff['unit']): string =>
  unit === 'usd' ? formatMoney(amount) : formatCount(amount, 'token');

const join = (parts: readonly (string | false | undefined)[], separator = ', '): string =>
  parts.filter(Boolean).join(separator);

/** `4 tool_result, 2 user_message`, most first. Empty if there are none. */
export const describeRemoved = (removed: Readonly<Record<string, number>>): string =>
  join(
    Object.entries(removed)
      .sort(([, a], [, b]) => b - a)
      .map(([type, count]) => count > 0 && `${formatNumber(count)} ${type}`),
  );

export const describeMiss = ({ type, tool, count }: Miss): string =>
  join([type, tool && `(${tool})`, count > 1 && `×${formatNumber(count)}`], ' ');

/** Why it ran: `token_threshold 2,000`. Empty if unknown. */
export function describeTrigger({ trigger, tokenThreshold, itemThreshold }: Compaction): string {
  const limit =
    trigger === 'token_threshold' ? tokenThreshold : trigger === 'item_threshold' ? itemThreshold : undefined;
  return join([trigger, limit !== undefined && formatNumber(limit)], ' ');
}

/** `~5,200 → ~300 tokens`, where `~` marks an estimate. Empty if neither size is known. */
export function describeSizes({ tokensBefore, tokensAfter, tokensSource }: Compaction): string {
  if (tokensBefore === undefined && tokensAfter === undefined) return '';
  const size = (tokens: number | undefined): string =>
    tokens === undefined ? '?' : `${tokensSource === 'estimate' ? '~' : ''}${formatNumber(tokens)}`;
  return `${size(tokensBefore)} → ${size(tokensAfter)} tokens`;
}

/** What one compaction did and why, without its time, warnings or pay-off. */
export function describeCompaction(compaction: Compaction): string {
  const { outcome, itemsBefore, itemsRemoved, itemsNewlyRemoved, itemsModified, eventCount } = compaction;
  const why = join([
    compaction.inferred && 'inferred',
    describeTrigger(compaction),
    compaction.strategy,
    compaction.effect,
  ]);
  const cause = compaction.errorType ?? compaction.skipReason;
  const outOf = itemsRemoved !== undefined && itemsBefore !== undefined;
  const what = join([
    outcome !== 'applied' && join([outcome, cause], ': '),
    itemsRemoved !== undefined &&
      (outcome === 'applied' || itemsRemoved > 0) &&
      `removed ${outOf ? `${formatNumber(itemsRemoved)} of ` : ''}${formatCount(itemsBefore ?? itemsRemoved, 'item')}`,
    itemsNewlyRemoved !== undefined && `${formatNumber(itemsNewlyRemoved)} newly`,
    !!itemsModified && `shortened ${formatCount(itemsModified, 'item')}`,
    outcome === 'applied' && eventCount !== undefined && `summarised ${formatCount(eventCount, 'event')}`,
    outcome === 'applied' && describeSizes(compaction),
  ]);
  return join([what || outcome, why && `(${why})`], ' ');
}

const VERDICTS: Readonly<Record<Payoff['verdict'], string>> = {
  paid: 'paid',
  not_yet: 'not paid yet',
  did_not_pay: 'did not pay',
  unknown: 'unknown',
};

const NO_CACHE = 'assuming no prompt cache';

const followed = (calls: number, isLowerBound: boolean): string =>
  isLowerBound && calls === 0 ? 'none seen yet' : `${formatNumber(calls)}${isLowerBound ? ' or more' : ''} followed`;

/** `paid: cost $0.012, saves $0.004 a call; breaks even after 3 calls, 14 followed`. */
export function describePayoff(payoff: Payoff): string {
  const { unit, cost, savingPerCall, breakEvenCalls, breakEvenCallsIfCached, callsAfter } = payoff;
  const money = join([
    cost === undefined ? "the summariser's cost is unknown" : `cost ${formatAmount(cost, unit)}`,
    savingPerCall > 0 ? `saves ${formatAmount(savingPerCall, unit)} a call` : 'saves nothing',
  ]);
  const calls = join([
    breakEvenCalls !== undefined && `breaks even after ${formatCount(breakEvenCalls, 'call')}`,
    callsAfter === undefined ? 'later calls unknown' : followed(callsAfter, payoff.isLowerBound),
  ]);
  const ifCached = breakEvenCallsIfCached && `with one it takes ${formatCount(breakEvenCallsIfCached, 'call')}`;
  return `${payoff.verdict === 'unknown' ? '' : `${VERDICTS[payoff.verdict]}: `}${money}; ${calls}${unit === 'usd' && payoff.cache === 'assumed' ? ` (${join([NO_CACHE, ifCached || undefined], '; ')})` : ''}`;
}

function describeSum(sum: PayoffSum, unit: Payoff['unit']): string {
  const { compactions, cost, saved, breakEvenCalls, callsAfter, isLowerBound } = sum;
  const amounts = `cost ${formatAmount(cost, unit)} and saved ${isLowerBound && saved > 0 && !sum.assumesNoCache ? 'at least ' : ''}${formatAmount(saved, unit)}`;
  const calls = join([
    breakEvenCalls !== undefined && `${formatCount(breakEvenCalls, 'call')} to break even`,
    followed(callsAfter, isLowerBound),
  ]);
  const which = `${formatCount(compactions, 'compaction')}${unit === 'tokens' ? ' with no known price' : ''}`;
  return `${which} ${amounts}${sum.assumesNoCache ? `, ${NO_CACHE} where none shows` : ''}. ${compactions > 1 ? 'Median:' : 'It takes'} ${calls}.`;
}

/** Up to three sentences: the verdicts, then the sums in money and in tokens. */
export const describePayoffTotals = ({ verdicts, usd, tokens }: PayoffTotals): string[] => [
  `${join(
    Object.entries(VERDICTS).map(([verdict, words]) => {
      const count = verdicts[verdict as Payoff['verdict']];
      return count > 0 && `${formatNumber(count)} ${words}`;
    }),
  )}.`,
  ...(usd ? [describeSum(usd, 'usd')] : []),
  ...(tokens ? [describeSum(tokens, 'tokens')] : []),
];

export const PAYOFF_CAVEAT =
  'All estimates: sizes marked ~ are approximate, prices are list prices or your flags, and the agent is taken to make the same calls either way.';

/** How often: `3 compactions in 40 decisions (8%), 1 skipped`. */
export function describeRate({ applied, inferred = 0, skipped, failed, decisions }: Totals): string {
  const percent = decisions?.total ? (100 * decisions.applied) / decisions.total : 0;
  const share = percent > 0 && percent < 1 ? '<1' : formatNumber(percent);
  const outOf = decisions && `${formatCount(decisions.total, 'decision')} (${share}%)`;
  const agrees = decisions?.applied === applied - inferred;
  const announced = `${formatCount(applied - inferred, 'compaction')}${agrees ? ` in ${outOf}` : ''}`;
  return join([
    inferred > 0 && formatCount(inferred, 'inferred compaction'),
    (inferred === 0 || applied > inferred || agrees) && announced,
    skipped > 0 && `${formatNumber(skipped)} skipped`,
    failed > 0 && `${formatNumber(failed)} failed`,
    decisions &&
      !agrees &&
      `the ${decisions.source === 'metric' ? 'metric counts' : 'events count'} ${formatNumber(decisions.applied)} in ${outOf}`,
  ]);
}

/** Whether the input has announced compactions, or none at all, and does not say out of how many decisions. */
export const lacksDecisions = ({ applied, inferred, skipped, failed, decisions }: Totals): boolean =>
  !decisions && applied + skipped + failed !== inferred;

/** How much: `removed 30 items (20 tool_result, 10 user_message)`. Empty if no compaction says. */
export function describeLoss({ itemsRemoved, removed, uncounted }: Totals): string {
  if (itemsRemoved === undefined) return '';
  const untyped = itemsRemoved - Object.values(removed).reduce((sum, count) => sum + count, 0);
  const typed = describeRemoved(removed);
  const types = typed && join([typed, untyped > 0 && `${formatNumber(untyped)} of unknown type`]);
  return join(
    [`removed ${uncounted > 0 ? 'at least ' : ''}${formatCount(itemsRemoved, 'item')}`, types && `(${types})`],
    ' ',
  );
}

/** Whether no findings means that all is well. ADK's own spans and upstream's flag cannot carry a warning. */
export const canWarn = ({ overall, conversations }: Report): boolean =>
  overall.decisions !== undefined || conversations.some(({ compactions }) => compactions.some(({ id }) => id));
