// Replays a recording under each policy, and picks one.

import { defined } from '../../base/defined.js';
import { groupBy, median, sum } from '../../base/lists.js';
import { agentOf } from '../agents.js';
import type { CallLog } from '../cost/call-log.js';
import type { Course } from '../cost/course.js';
import { habitsOf } from '../cost/habits.js';
import { listingOf, type PriceFlags } from '../cost/prices.js';
import { type Policy, Replay } from '../cost/replay.js';
import { isLastingSummary } from '../report/traits.js';
import { billOf, type Choice, type Figures, lossOf, type Option, type Tuning, type Tunings } from './model.js';
import { ladderOf, type Room, roomOf } from './thresholds.js';
import { assumptionsOf, settingOf } from './words.js';

export interface Question {
  readonly prices: PriceFlags;
  /** By default, round ones that suit the recording. */
  readonly thresholds?: readonly number[] | undefined;
  /** The provider has refused a request as too long. */
  readonly hasOverflowed: boolean;
}

/** In the longest history. */
const MIN_CALLS = 12;
/** Of the present cost. A smaller difference is within the replay's error. */
const SAME_COST = 0.05;
/** A policy that costs the same is worth a change if it loses less than this share of what the present one does. */
const LESS_LOSS = 0.75;
/** Up to this many times the present loss is no more than that: it hangs on just where each summary falls. */
const SAME_LOSS = 1.1;
/** Of the real bill. A replay of the present policy that is further off says nothing of any other. */
const MAX_ERROR = 0.2;
/** With fewer calls than this to a summary on average, some will follow each other at once. */
const MIN_CALLS_TO_A_SUMMARY = 4;

export function tuningsOf(courses: readonly Course[], log: CallLog, question: Question): Tunings {
  const byAgent = groupBy(courses, ({ framework }) => agentOf(framework));
  const groups = [...byAgent.values()].map((group) => {
    const habits = group.map((course) => habitsOf(course, log.rereads));
    const summaries = habits.flatMap((each) => [...each.summaries.values()]);
    return habits.map((each) => new Replay(each, summaries, question.prices));
  });
  const whole = { version: 1, ...tuningOf(groups.flat(), question, log.unsized) } as const;
  // The side calls of an agent that was recorded from outside do not name it.
  const agents = groups.filter((group) => group.some(isLong));
  if (agents.length < 2) return whole;
  const each = agents.map((group) => tuningOf(group, question, 0));
  return { ...whole, agents: each.sort((a, b) => b.calls - a.calls) };
}

const callsIn = ({ habits }: Replay): number => habits.course.steps.length;
const isLong = (replay: Replay): boolean => callsIn(replay) >= MIN_CALLS;

const commonest = <Value>(values: readonly Value[]): Value | undefined =>
  [...groupBy(values, (value) => value)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];

function tuningOf(all: readonly Replay[], question: Question, unsized: number): Tuning {
  const hasPrices = all.some((replay) => replay.isPriced && (isLong(replay) || !all.some(isLong)));
  const replays = hasPrices ? all.filter(({ isPriced }) => isPriced) : all;
  const calls = replays.flatMap(({ habits }) => habits.course.steps.map(({ call }) => call));
  const framework = commonest(replays.flatMap(({ habits: { course } }) => course.steps.map(() => course.framework)));
  const model = commonest(calls.map((call) => call.model));
  const room = roomOf(replays, question.hasOverflowed);
  const optionOf = (policy: Policy): Option => replayAll(replays, policy, room, hasPrices);

  const triggers = replays.flatMap(({ habits: { trigger } }) =>
    trigger ? (trigger.declared ?? trigger.threshold) : [],
  );
  const present = median(triggers);
  const replayed = { ...optionOf({ kind: 'present' }), ...(present && { tokenThreshold: Math.round(present) }) };
  const lowest = agentOf(framework)?.lowestThreshold ?? 0;
  const thresholds = question.thresholds ?? ladderOf(replays, room, lowest);
  const options = (['summarize', 'clear', 'window'] as const).flatMap((kind) =>
    thresholds.map((threshold) => optionOf({ kind, threshold })),
  );

  // An app that summarises and names no SDK may be someone else's, in which only the threshold can be set.
  const canBeSet = ({ policy, tokenThreshold = 0 }: Option): boolean =>
    (policy === 'summarize' && tokenThreshold >= lowest) || (!agentOf(framework) && (!present || !!framework));
  const isThin = !replays.some(isLong) || [replayed, ...options].every(({ compactions }) => compactions === 0);
  // None may drop more of the user's messages.
  // Of thresholds that come to the same, the highest is named.
  const open = options
    .toReversed()
    .filter(
      (each) =>
        canBeSet(each) && each.fits && !each.thrashes && each.userMessagesDropped <= replayed.userMessagesDropped,
    );
  const actual = totalOf(
    replays.map((replay) => replay.actual()),
    hasPrices,
  );
  const bill = billOf(actual);
  const isOff = Math.abs(billOf(replayed) - (replayed.estimatedCost ?? 0) - bill) > MAX_ERROR * bill;
  const best = isThin || !hasPrices || isOff ? undefined : choose(replayed, open);
  const [safest] = (replayed.thrashes ? open : [replayed, ...open]).toSorted(
    (a, b) => lossOf(a) - lossOf(b) || billOf(a) - billOf(b),
  );
  const isSafer = best && safest && lossOf(safest) < LESS_LOSS * lossOf(best);
  const window = listingOf(calls.findLast((call) => call.model === model) ?? {}).window;
  const isAppsOwn = replays.some(({ habits }) =>
    habits.course.steps.some(({ cuts }) => cuts.some((cut) => cut.inferred && isLastingSummary(cut))),
  );
  const asChoice = (option: Option): Choice =>
    defined({
      ...option,
      saves: billOf(replayed) - billOf(option),
      setting: option === replayed ? undefined : settingOf(option, framework, window, isAppsOwn),
    });
  return defined<Tuning>({
    framework,
    model,
    calls: calls.length,
    callsLeftOut: unsized + sum(all.map(callsIn)) - calls.length,
    userMessages: sum(calls.map(({ userMessages }) => userMessages)),
    actual,
    replayed,
    options,
    verdict: isThin ? 'too_thin' : isOff ? 'unlike' : !best ? 'no_price' : best === replayed ? 'keep' : 'change',
    recommended: best && asChoice(best),
    safest: isSafer ? asChoice(safest) : undefined,
    assumptions: assumptionsOf(replays, question.prices),
  });
}

const totalOf = (figures: readonly Required<Figures>[], hasPrices: boolean): Figures => ({
  ...(hasPrices && { cost: sum(figures.map(({ cost }) => cost)) }),
  compactions: sum(figures.map(({ compactions }) => compactions)),
  peakTokens: Math.round(figures.reduce((most, { peakTokens }) => Math.max(most, peakTokens), 0)),
});

function replayAll(replays: readonly Replay[], policy: Policy, room: Room, hasPrices: boolean): Option {
  const outcomes = replays.map((replay) => replay.run(policy));
  const total = (key: keyof (typeof outcomes)[number]): number => sum(outcomes.map((outcome) => outcome[key]));
  const threshold = policy.kind === 'present' ? undefined : policy.threshold;
  const fits = (replay: Replay, at: number): boolean =>
    threshold === undefined ||
    Math.max(outcomes[at]?.peakTokens ?? 0, isLong(replay) ? replay.sizeAt(threshold) : 0) <= room(replay);
  const isSummarizing =
    policy.kind === 'summarize' || (policy.kind === 'present' && total('userMessagesSummarizedTwice') > 0);
  return defined<Option>({
    policy: policy.kind,
    tokenThreshold: threshold,
    ...totalOf(outcomes, hasPrices),
    estimatedCost: (hasPrices && total('estimatedCost')) || undefined,
    userMessagesSummarizedTwice: total('userMessagesSummarizedTwice'),
    userMessagesDropped: total('userMessagesDropped'),
    fits: replays.every(fits),
    thrashes: isSummarizing && MIN_CALLS_TO_A_SUMMARY * total('compactions') > sum(replays.map(callsIn)),
  });
}

/** A change that loses more is the answer only where no other is worth making. */
function choose(present: Option, open: readonly Option[]): Option {
  const [first, ...others] = open;
  if (present.thrashes && first) return bestOf(first, others);
  const safe = bestOf(
    present,
    open.filter((each) => lossOf(each) <= SAME_LOSS * lossOf(present)),
  );
  return safe === present ? bestOf(present, open) : safe;
}

/** Of those that cost about the least, the one that loses least. */
function bestOf(present: Option, options: readonly Option[]): Option {
  const open = [present, ...options];
  const most = Math.min(...open.map(billOf)) + SAME_COST * billOf(present);
  const cheap = open.filter((each) => billOf(each) <= most);
  const [best = present] = cheap.toSorted(
    (a, b) => lossOf(a) - lossOf(b) || a.compactions - b.compactions || billOf(a) - billOf(b),
  );
  return cheap.includes(present) && lossOf(best) >= LESS_LOSS * lossOf(present) ? present : best;
}
