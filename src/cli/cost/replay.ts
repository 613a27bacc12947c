// Plays one history's work again under a policy, and bills each call.

import { median, sum } from '../../base/lists.js';
import { agentOf } from '../agents.js';
import { isApplied, isLastingSummary } from '../report/traits.js';
import { type Habits, isByHand, type Summary, userMessagesLostIn } from './habits.js';
import {
  agentPrices,
  costOf,
  IN_TOKENS,
  type PriceFlags,
  type PriceList,
  summarizerPrices,
  type Usage,
} from './prices.js';
import { ReplayedContext } from './replayed-context.js';
import { MIN_CACHED_TOKENS, realUsage, type Step, usageAt } from './step.js';
import { estimatedUsage, reportedUsage, USUAL_SUMMARY_TOKENS } from './summarizer.js';

/** `threshold` is as the user would set it. */
export type Policy =
  { readonly kind: 'present' } | { readonly kind: 'summarize' | 'clear' | 'window'; readonly threshold: number };

export interface Outcome {
  cost: number;
  /** The part of the cost that is summarisers' whose usage nobody reported. */
  estimatedCost: number;
  compactions: number;
  peakTokens: number;
  userMessagesSummarizedTwice: number;
  userMessagesDropped: number;
}

/** As Anthropic's API and LangChain do by default. */
export const KEPT_RESULTS = 3;

/** One history with its prices, which can be played under any number of policies. */
export class Replay {
  readonly habits: Habits;
  readonly #flags: PriceFlags;
  readonly #prices = new Map<Step['call'], PriceList>();
  /** Its own, or else those of other histories of the same agent. */
  readonly #summaries: readonly Summary[];
  /** What the cache still has of a context whose oldest messages have changed. */
  readonly #shared: number;
  readonly isPriced: boolean = true;

  constructor(habits: Habits, others: readonly Summary[], flags: PriceFlags) {
    const { steps, base } = habits.course;
    this.habits = habits;
    this.#flags = flags;
    this.#summaries = habits.summaries.size > 0 ? [...habits.summaries.values()] : others;
    const measured = median([...habits.summaries.values()].map(({ read }) => read));
    this.#shared = measured ?? (base >= MIN_CACHED_TOKENS ? base : 0);
    for (const { call } of steps) {
      const prices = agentPrices(call, flags);
      this.isPriced &&= !!prices;
      this.#prices.set(call, prices ?? IN_TOKENS);
    }
  }

  /** From the usage that was reported, and nothing else. */
  actual(): Pick<Outcome, 'cost' | 'compactions' | 'peakTokens'> {
    const { steps, idle } = this.habits.course;
    const outcome = { cost: this.#idleCost(), compactions: idle.filter(isApplied).length, peakTokens: 0 };
    for (const step of steps) {
      outcome.cost += this.#cost(step, realUsage(step)) + this.#reportedCost(step.cuts, step);
      outcome.compactions += step.cuts.length;
      outcome.peakTokens = Math.max(outcome.peakTokens, step.call.input);
    }
    return outcome;
  }

  /** In the provider's tokens. An app that counts by itself counts the history alone. */
  sizeAt(threshold: number): number {
    const { trigger, course } = this.habits;
    return trigger?.declared
      ? course.base + ((trigger.threshold - course.base) * threshold) / trigger.declared
      : threshold;
  }

  run(policy: Policy): Outcome {
    const { work, trigger, summaries, course } = this.habits;
    const isPresent = policy.kind === 'present';
    const limit = isPresent ? (trigger?.explainsAll ? trigger.threshold : Infinity) : this.sizeAt(policy.threshold);
    // An agent that summarises goes on clearing and trimming as it did.
    const keepsOtherCuts = isPresent || (policy.kind === 'summarize' && (!!trigger || !!agentOf(course.framework)));
    const context = new ReplayedContext(course.base);
    const outcome = { cost: this.#idleCost(), estimatedCost: 0, compactions: 0, peakTokens: 0 };
    const rereadShare = shareReread(this.#summaries);
    let [last, made, owed] = [0, 0, 0];
    for (const step of work) {
      const { call, cuts, added } = step;
      const results = call.results.map(({ tokens }) => tokens * course.scale);
      if (added < 0) context.takeBack((-added * context.history) / Math.max(1, call.input - added - course.base));
      context.add(Math.max(0, added) + owed, call.userMessages, added > 0 ? results : []);
      let intact = owed > 0 ? last : Infinity;
      let reread: Summary['reread'] | undefined;

      const real = summaries.get(call);
      const [before, isOver] = [context.size, (trigger?.isLate ? last : context.size) > limit];
      const isDue = isOver && (call.userMessages > 0 || !trigger?.isAtTurn);
      const isAsReal = !!real && (cuts.some(isByHand) || (isPresent && limit === Infinity));
      if (isAsReal || (isDue && (isPresent || policy.kind === 'summarize'))) {
        const summary =
          (isAsReal ? real : this.#summaries[made % this.#summaries.length]) ?? this.#assumedSummary(step, context);
        const left = this.#leftBy(summary, context.history);
        if (left < context.history) {
          const cost = this.#summaryCost(summary, step, context.history);
          outcome.cost += cost;
          if (summary.isEstimated) outcome.estimatedCost += cost;
          context.summarize(left, summary.keptUserMessages);
          [intact, reread] = [this.#shared, summary.reread];
          made++;
        }
      } else if (context.size > limit && (policy.kind === 'clear' || policy.kind === 'window')) {
        if (policy.kind === 'clear') intact = Math.min(intact, context.clear(KEPT_RESULTS));
        else context.slide(limit);
        if (policy.kind === 'window' && context.size < before) intact = this.#shared;
        reread = rereadShare(before - context.size);
      } else if (keepsOtherCuts && cuts.length > 0 && !cuts.some(isLastingSummary) && step.freed > 0) {
        if (cuts.every(({ itemsRemoved }) => itemsRemoved === 0)) context.clear(0, step.freed);
        if (isPresent) context.cut(Math.max(0, context.size - before + step.freed), userMessagesLostIn(cuts));
        intact = call.read;
        outcome.cost += this.#reportedCost(cuts, step);
      }
      if (context.size < before) outcome.compactions++;

      outcome.cost += this.#cost(step, usageAt(step, context.size, intact));
      if (reread?.calls) {
        const again = usageAt({ ...step, fresh: step.isCaching ? 0 : undefined }, context.size);
        outcome.cost += reread.calls * this.#cost(step, { ...again, output: reread.output / reread.calls });
      }
      [last, owed] = [context.size, reread?.tokens ?? 0];
      outcome.peakTokens = Math.max(outcome.peakTokens, last);
    }
    return { ...outcome, userMessagesSummarizedTwice: context.summarizedTwice, userMessagesDropped: context.dropped };
  }

  #cost({ call }: Step, usage: Usage): number {
    return costOf(usage, this.#prices.get(call) ?? IN_TOKENS);
  }

  #summarizerCost(model: string | undefined, step: Step, usage: Usage): number {
    const prices = this.isPriced && summarizerPrices(model, step.call, this.#flags);
    return prices ? costOf(usage, prices) : this.#cost(step, usage);
  }

  #reportedCost(cuts: Step['cuts'], step: Step): number {
    return cuts.reduce((cost, cut) => {
      const usage = reportedUsage(cut);
      return cost + (usage ? this.#summarizerCost(cut.summarizer?.model, step, usage) : 0);
    }, 0);
  }

  #idleCost(): number {
    const { idle, steps } = this.habits.course;
    return this.#reportedCost(idle, steps.at(-1) as Step);
  }

  #leftBy({ left, before }: Summary, history: number): number {
    return left + (agentOf(this.habits.course.framework)?.keptShare ?? 0) * (history - before);
  }

  /** A summariser that was shown only some of what it removed is shown that share of any more. */
  #summaryCost({ usage, before, left, model }: Summary, step: Step, history: number): number {
    const slope = Math.min(1, usage.input / Math.max(1, before - left));
    const input = Math.max(0, usage.input + slope * (history - before));
    const growth = input / Math.max(1, usage.input);
    const read = step.fresh === undefined ? Math.min(usage.read * growth, step.call.read) : usage.read * growth;
    const writing = { written: usage.written * growth, writtenForHour: usage.writtenForHour * growth };
    return this.#summarizerCost(model, step, { input, output: usage.output, read, ...writing });
  }

  /** Where the recording has no summary at all. */
  #assumedSummary(step: Step, { size, history }: ReplayedContext): Summary {
    const tokens = Math.min(USUAL_SUMMARY_TOKENS, history / 10);
    return {
      before: history,
      left: tokens + Math.max(0, step.added),
      read: this.#shared,
      keptUserMessages: step.call.userMessages,
      model: undefined,
      usage: estimatedUsage(this.habits.course.framework, usageAt(step, size), tokens),
      isEstimated: true,
      reread: { tokens: 0, calls: 0, output: 0 },
    };
  }
}

/** What is read again of so many removed tokens, at the rate that followed the summaries. */
function shareReread(summaries: readonly Summary[]): (removed: number) => Summary['reread'] {
  const all = sum(summaries.map(({ before, left }) => before - left));
  const rate = (key: keyof Summary['reread']): number =>
    all > 0 ? sum(summaries.map(({ reread }) => reread[key])) / all : 0;
  const [tokens, calls, output] = [rate('tokens'), rate('calls'), rate('output')];
  return (removed) => ({ tokens: tokens * removed, calls: calls * removed, output: output * removed });
}
