// What a history shows of how its agent compacts: when, what a summary leaves and costs, and what is then read again.

import { median, sum } from '../../base/lists.js';
import type { Compaction } from '../report/model.js';
import { newLossByType } from '../report/totals.js';
import { isLastingSummary } from '../report/traits.js';
import type { CallLog, Reread } from './call-log.js';
import type { Course } from './course.js';
import type { Usage } from './prices.js';
import { type Step, usageAt } from './step.js';
import { estimatedUsage, reportedUsage, USUAL_SUMMARY_TOKENS } from './summarizer.js';

/** A summary that was really made. A replay makes its own in the same way. */
export interface Summary {
  /** The history before it, and as the next call had it. Both leave out the base. */
  readonly before: number;
  readonly left: number;
  /** What that call read from the prompt cache. */
  readonly read: number;
  /** The newest of the user's messages that stayed as they were. `Infinity` if none was removed. */
  readonly keptUserMessages: number;
  readonly model: string | undefined;
  readonly usage: Usage;
  readonly isEstimated: boolean;
  /** What was fetched again after it, and the calls that did nothing else. */
  readonly reread: { tokens: number; calls: number; output: number };
}

/** When it summarises. `threshold` is in the provider's tokens. */
export interface Trigger {
  readonly threshold: number;
  /** It goes by the last request, and not by the one that it is about to send. */
  readonly isLate: boolean;
  /** It waits for the user's next message. */
  readonly isAtTurn: boolean;
  /** One threshold explains every summary, and every call that had none. */
  readonly explainsAll: boolean;
  /** The threshold as the app has set it, where that is in a count of its own. */
  readonly declared?: number | undefined;
}

export interface Habits {
  readonly course: Course;
  /** The steps without what was only read again. */
  readonly work: readonly Step[];
  /** By the call that followed each. */
  readonly summaries: ReadonlyMap<Step['call'], Summary>;
  /** Absent if it never summarised by itself. */
  readonly trigger: Trigger | undefined;
}

export const isByHand = (cut: Compaction): boolean => isLastingSummary(cut) && cut.trigger === 'manual';

export const userMessagesLostIn = (cuts: readonly Compaction[]): number =>
  sum(cuts.map((cut) => newLossByType(cut).user_message ?? 0));

export function habitsOf(course: Course, rereads: CallLog['rereads']): Habits {
  const { steps, base, scale, framework } = course;
  const summaries = new Map<Step['call'], Summary>();
  const work: Step[] = [];
  let userMessages = 0;
  let [reread, coming]: [Summary['reread'] | undefined, Reread[]] = [undefined, []];
  for (const [at, step] of steps.entries()) {
    const { call, cuts, added, fresh } = step;
    const removed = userMessagesLostIn(cuts);
    userMessages = Math.max(0, userMessages + call.userMessages - removed);
    const [cut, last] = [cuts.findLast(isLastingSummary), steps[at - 1]];
    if (cut && last) {
      const size = last.call.input + added;
      const summaryTokens = scale * call.ownSummary || USUAL_SUMMARY_TOKENS;
      const request = usageAt({ ...step, fresh: step.isCaching ? added : undefined }, size);
      const reported = reportedUsage(cut);
      reread = { tokens: 0, calls: 0, output: 0 };
      summaries.set(call, {
        before: size - base,
        left: Math.max(0, call.input - base),
        read: call.read,
        keptUserMessages: removed === 0 && cut.itemsRemoved ? Infinity : userMessages,
        model: cut.summarizer?.model,
        usage: reported ?? estimatedUsage(framework, request, summaryTokens),
        isEstimated: !reported,
        reread,
      });
      coming = [...coming, ...(rereads.get(cut.id) ?? [])].sort((a, b) => b.time - a.time);
    }
    const here = coming.splice(coming.findLastIndex(({ time }) => time > call.time) + 1);
    if (!reread || here.length === 0 || cuts.length > 0 || added <= 0) {
      work.push(step);
      continue;
    }
    const isOnlyReread = here.length >= call.results.length && call.userMessages === 0 && fresh !== undefined;
    const tokens = isOnlyReread ? added : Math.min(added, scale * sum(here.map((each) => each.tokens)));
    reread.tokens += tokens;
    if (isOnlyReread) {
      reread.calls++;
      reread.output += call.output;
    } else work.push({ ...step, added: added - tokens, fresh: fresh && Math.max(0, fresh - tokens) });
  }
  return { course, work, summaries, trigger: triggerOf(steps) };
}

/** Summaries that all came with a user's message did so by chance if that is likelier than this. */
const CHANCE = 0.15;

function triggerOf(steps: readonly Step[]): Trigger | undefined {
  const moments = steps.flatMap(({ call, cuts, added }, at) => {
    const last = steps[at - 1]?.call.input;
    if (last === undefined || cuts.some(isByHand)) return [];
    return {
      last,
      next: cuts.some(isLastingSummary) ? last + added : call.input,
      isTurn: call.userMessages > 0,
      cut: cuts.find(isLastingSummary),
    };
  });
  const fired = moments.filter(({ cut }) => cut);
  if (fired.length === 0) return undefined;
  const declared = median(fired.flatMap(({ cut }) => cut?.tokenThreshold ?? []));
  const mayBeAtTurn = fired.every(({ isTurn }) => isTurn);
  const turnShare = moments.filter(({ isTurn }) => isTurn).length / moments.length;
  const isAtTurnLikely = fired.length > 1 && turnShare ** fired.length < CHANCE;
  const ways = (mayBeAtTurn ? [isAtTurnLikely, !isAtTurnLikely] : [false]).flatMap((isAtTurn) =>
    [false, true].map((isLate) => {
      let [above, below] = [0, Infinity];
      for (const { last, next, isTurn, cut } of moments) {
        if (cut) below = Math.min(below, isLate ? last : next);
        else if (isTurn || !isAtTurn) above = Math.max(above, isLate ? last : next);
      }
      return { isAtTurn, isLate, above, below, explainsAll: above < below };
    }),
  );
  const exact =
    declared === undefined ? undefined : ways.find(({ above, below }) => above <= declared && declared < below);
  if (exact && declared) return { ...exact, threshold: declared };
  const way = ways.find(({ explainsAll }) => explainsAll);
  if (way) return { ...way, threshold: (way.above + way.below) / 2, declared };
  const threshold = median(fired.map(({ last, next }) => (last + next) / 2)) ?? 0;
  return { isAtTurn: mayBeAtTurn && isAtTurnLikely, isLate: false, explainsAll: false, threshold, declared };
}
