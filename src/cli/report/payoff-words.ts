// Whether it paid, in the sentences that the terminal and the page share.

import { groupBy } from '../../base/lists.js';
import { formatAmount, formatCount, formatNumber, join, sentence, spaced } from './format.js';
import type { Compaction, Payoff, PayoffSum, PayoffTotals, Totals } from './model.js';
import { hasWarning, isApplied } from './traits.js';

const VERDICTS: Readonly<Record<Payoff['verdict'], string>> = {
  paid: 'paid',
  not_yet: 'not paid yet',
  did_not_pay: 'did not pay',
  unknown: 'the pay-off is unknown',
};

const amountOrNothing = (amount: number, unit: Payoff['unit']): string =>
  amount === 0 ? 'nothing' : formatAmount(amount, unit);

const NO_CACHE = 'assuming no prompt cache';
const SUMMARIZER_ESTIMATED = "with the summariser's part estimated from the sizes";
const NO_PRICE =
  'The model has no list price at its provider, so tokens are counted, all alike. For dollars, give --price.';

export const PAYOFF_CAVEAT =
  'All estimates: sizes marked ~ are approximate, prices are list prices or your flags, and the agent is taken to make the same calls either way. A saving counts up to the next lasting compaction.';

const followed = (calls: number, isLowerBound: boolean): string =>
  isLowerBound && calls === 0 ? 'none seen yet' : `${formatNumber(calls)}${isLowerBound ? ' or more' : ''} followed`;

/** `paid: cost $0.012, saves $0.004 a call; breaks even after 3 calls, 14 followed`. */
export function describePayoff(payoff: Payoff): string {
  const { unit, cost, savingPerCall, breakEvenCalls, breakEvenCallsIfCached, callsAfter } = payoff;
  const money = join([
    cost !== undefined &&
      `cost ${amountOrNothing(cost, unit)}${payoff.isSummarizerEstimated ? ' (summariser estimated)' : ''}`,
    !!payoff.refetchCost &&
      cost !== undefined &&
      `of which ${formatAmount(payoff.refetchCost, unit)} to fetch things again`,
    savingPerCall > 0 && `saves ${formatAmount(savingPerCall, unit)} a call`,
    savingPerCall === 0 && 'saves nothing',
    savingPerCall < 0 && `the context grew, which adds ${formatAmount(-savingPerCall, unit)} to each call`,
  ]);
  const calls = join([
    breakEvenCalls !== undefined && `breaks even after ${formatCount(breakEvenCalls, 'call')}`,
    breakEvenCalls !== undefined && callsAfter !== undefined && followed(callsAfter, payoff.isLowerBound),
  ]);
  const ifCached = !!breakEvenCallsIfCached && `with one it takes ${formatCount(breakEvenCallsIfCached, 'call')}`;
  const cache = unit === 'usd' && payoff.cache === 'assumed' ? ` (${join([NO_CACHE, ifCached], '; ')})` : '';
  const why = payoff.verdict === 'unknown' ? `, since ${whyUnknown({ payoff })}` : '';
  return `${VERDICTS[payoff.verdict]}${why}: ${join([money, calls], '; ')}${cache}`;
}

function whyUnknown({ payoff, mediaRemoved }: Pick<Compaction, 'payoff' | 'mediaRemoved'>): string {
  if (!payoff) return mediaRemoved ? 'images and files have no size' : 'the size before or after was not reported';
  if (payoff.cost === undefined) return 'the input does not show whether a summariser ran';
  if (payoff.callsAfter === undefined) return 'the input does not show how many calls followed';
  return 'breaking a prompt cache would cost more than it saved, and the input does not show whether there is one';
}

const isHarmful = ({ warnings, misses, isSummaryUnrelated }: Compaction): boolean =>
  warnings.length + misses.length > 0 || !!isSummaryUnrelated;

/** Of one compaction. A saving is never told without the harm that came with it. */
export function describeOwnWorth(compaction: Compaction): string {
  const { outcome, payoff, warnings, misses } = compaction;
  if (outcome !== 'applied') return '';
  if (!payoff) return sentence(`${VERDICTS.unknown}, since ${whyUnknown(compaction)}`);
  if (payoff.callsAfter === 0 && !payoff.isLowerBound && payoff.cost === 0)
    return 'It cost nothing, and no call ran on what it left.';
  const words = describePayoff(payoff);
  if (payoff.verdict !== 'paid' || !isHarmful(compaction)) return sentence(words);
  const harm =
    warnings.length > 0
      ? formatCount(warnings.length, 'warning')
      : compaction.isSummaryUnrelated
        ? 'an unrelated summary'
        : formatCount(misses.length, 'kind of miss', 'kinds of miss');
  return sentence(words.replace(VERDICTS.paid, `cheaper, but with ${harm}`));
}

/** `saved $0.54 so far`, `cost $0.54 extra`. */
function describeNet({ cost, saved, isLowerBound, assumesNoCache }: PayoffSum, unit: Payoff['unit']): string {
  const net = saved - cost;
  const amount = net < 0 ? `cost ${formatAmount(-net, unit)} extra` : `saved ${amountOrNothing(net, unit)}`;
  return spaced(
    amount,
    isLowerBound && saved > 0 && 'so far',
    assumesNoCache && net > 0 && 'if there is no prompt cache',
  );
}

function describeSum(sum: PayoffSum, unit: Payoff['unit']): string {
  const { compactions, cost, saved, breakEvenCalls, callsAfter, isLowerBound } = sum;
  const saving =
    saved < 0
      ? `left the context larger, which added ${formatAmount(-saved, unit)} to later calls`
      : `saved ${amountOrNothing(saved, unit)}`;
  const amounts = `${formatCount(compactions, 'compaction')} cost ${amountOrNothing(cost, unit)} and ${saving}`;
  const calls =
    compactions === 1 &&
    cost > 0 &&
    breakEvenCalls !== undefined &&
    `it takes ${formatCount(breakEvenCalls, 'call')} to break even, and ${followed(callsAfter, isLowerBound)}`;
  const caveats = [
    sum.isSummarizerEstimated && SUMMARIZER_ESTIMATED,
    sum.assumesNoCache && `${NO_CACHE} where none shows`,
  ];
  return spaced(sentence(join([amounts, ...caveats])), calls && sentence(calls));
}

export const sumsOf = (totals: PayoffTotals | undefined): (readonly [PayoffSum, Payoff['unit']])[] =>
  (['usd', 'tokens'] as const).flatMap((unit) => (totals?.[unit] ? [[totals[unit], unit] as const] : []));

/** Those that are known not to have paid, but not by how much. */
function describeLeftOut(compactions: readonly Compaction[]): string {
  const leftOut = compactions.filter(({ payoff }) => payoff?.verdict === 'did_not_pay' && payoff.net === undefined);
  if (leftOut.length === 0) return '';
  const areRefused = leftOut.every((each) => hasWarning(each, 'next_call_refused'));
  const why = areRefused ? 'the provider refused the next request' : 'no later call was smaller';
  return `The net leaves out ${formatCount(leftOut.length, 'compaction')} that saved nothing, since ${why}.`;
}

export interface Worth {
  /** The net of all, which a count of those that paid could contradict. */
  readonly verdict: string;
  readonly details: readonly string[];
}

/** Of several compactions, whose totals these are. */
export function describeWorth({ payoff, applied }: Totals, compactions: readonly Compaction[]): Worth {
  const sums = sumsOf(payoff);
  const all = compactions.filter(isApplied);
  const harmful = all.filter(isHarmful).length;
  const unknown = all.filter((each) => (each.payoff?.verdict ?? 'unknown') === 'unknown');
  const reasons = [...groupBy(unknown, whyUnknown)].map(([why, { length }]) =>
    sentence(`${VERDICTS.unknown}${length < applied ? ` for ${formatCount(length, 'compaction')}` : ''}, since ${why}`),
  );
  const verdicts = (['paid', 'not_yet', 'did_not_pay'] as const).map(
    (verdict) => !!payoff?.verdicts[verdict] && `${formatNumber(payoff.verdicts[verdict])} ${VERDICTS[verdict]}`,
  );
  const counts = sentence(join(verdicts) && `one by one: ${join(verdicts)}`);
  if (sums.length === 0) {
    const futile = payoff?.verdicts.did_not_pay;
    if (futile) reasons.unshift(`${formatCount(futile, 'compaction')} did not pay, since later calls were no smaller.`);
    const [verdict = sentence(VERDICTS.unknown), ...details] = reasons;
    return { verdict, details };
  }

  const summed = sums.reduce((count, [sum]) => count + sum.compactions, 0);
  const net = sums.map(([sum, unit]) => describeNet(sum, unit)).join(', and where there is no price ');
  const hidesHarm = harmful > 0 && sums.some(([{ saved, cost }]) => saved > cost);
  const verdict = join([
    `net: ${net}`,
    summed < applied && `for ${formatNumber(summed)} of ${formatCount(applied, 'compaction')}`,
    hidesHarm && `but ${applied === 1 ? 'it' : formatCount(harmful, 'compaction')} had a warning or a miss`,
  ]);
  return {
    verdict: sentence(verdict),
    details: [
      ...sums.map(([sum, unit]) => describeSum(sum, unit)),
      applied > 1 && !hidesHarm ? counts : '',
      describeLeftOut(compactions),
      ...reasons,
      payoff?.tokens ? NO_PRICE : '',
    ].filter(Boolean),
  };
}
