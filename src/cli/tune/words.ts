// The sentences about a tuning that the terminal and the page share. They are raw text, with names in backticks.

import { sum } from '../../base/lists.js';
import type { CompactionFramework } from '../../semconv.js';
import { agentOf, labelOfAgent } from '../agents.js';
import type { PriceFlags } from '../cost/prices.js';
import { KEPT_RESULTS, type Replay } from '../cost/replay.js';
import { formatCount, formatMoney, formatNumber, join, sentence, spaced } from '../report/format.js';
import { type ByFramework, LIMIT } from '../report/remedies.js';
import { billOf, type Choice, lossOf, type Option, type Tuning } from './model.js';

const CLEARING: ByFramework = {
  anthropic: "In Anthropic's API, that is the edit `clear_tool_uses_20250919`, with its `trigger`.",
  langchain: 'In LangChain, that is `contextEditingMiddleware` with a `ClearToolUsesEdit` and its `trigger`.',
  vercel_ai: 'In the AI SDK, call `pruneMessages` in `prepareStep`.',
  openai_agents: 'In the Agents SDK, do it in `callModelInputFilter`.',
};

const SLIDING: ByFramework = {
  langchain: 'In LangChain, call `trimMessages` in a middleware.',
  vercel_ai: 'In the AI SDK, cut the messages in `prepareStep`.',
  openai_agents: 'In the Agents SDK, do it in `callModelInputFilter`.',
};

function nameOf({ policy, tokenThreshold }: Option): string {
  const size = tokenThreshold === undefined ? '' : formatNumber(tokenThreshold);
  const about = tokenThreshold !== undefined && `about ${formatNumber(Number(tokenThreshold.toPrecision(3)))}`;
  if (policy === 'present') return join(['present', about]);
  return `${{ summarize: 'summarise at', clear: 'clear results at', window: 'window of' }[policy]} ${size}`;
}

/** `isAppsOwn`: its summaries were inferred, so no SDK has the setting that made them. */
export function settingOf(
  { policy, tokenThreshold = 0 }: Option,
  framework: string | undefined,
  window: number | undefined,
  isAppsOwn: boolean,
): string | undefined {
  const agent = agentOf(framework);
  if (agent) return `In ${agent.name}, set ${agent.limit} to ${agent.setTo(tokenThreshold, window)}.`;
  const settings = { clear: CLEARING, window: SLIDING, summarize: isAppsOwn ? {} : LIMIT, present: {} }[policy];
  return (settings as ByFramework)[framework as CompactionFramework];
}

export function assumptionsOf(replays: readonly Replay[], { agent: rates }: PriceFlags): string[] {
  const summaries = replays.flatMap(({ habits }) => [...habits.summaries.values()]);
  const reread = sum(summaries.map((summary) => summary.reread.tokens)) / summaries.length;
  const isCaching = replays.some(({ habits }) => habits.course.steps[0]?.isCaching);
  return [
    'The agent does the same work, in the same calls, under each policy.',
    summaries.length > 0
      ? `Each summary is like the ${summaries.length === 1 ? 'one' : formatNumber(summaries.length)} that the recording has.`
      : 'The recording has no summary, so one is taken to be 2,000 tokens, or a tenth of a shorter history.',
    summaries.some(({ isEstimated }) => isEstimated) &&
      "The summariser's usage was not reported, and is estimated from the sizes.",
    reread > 0
      ? `After a summary the agent reads ${formatCount(reread, 'token')} again, as it did. After other cuts it does so in proportion.`
      : 'Nothing is read again after a cut, since the recording shows none.',
    isCaching
      ? 'The prompt cache expires and misses where it really did.'
      : 'There is no prompt cache, since no call used one.',
    isCaching &&
      !!rates &&
      rates.cacheRead === rates.input &&
      'A cached token costs as much as any other, since `--price` has no lower third number.',
    replays.some(({ habits }) => habits.course.steps.some(({ cuts }) => cuts.length > 1)) &&
      'Compactions with no call between them count as one.',
  ].flatMap((text) => text || []);
}

export function describeBill({ framework, model, calls, callsLeftOut, actual, replayed }: Tuning): string {
  const who = join([labelOfAgent(framework), model], ' on ');
  const { cost = 0, estimatedCost } = replayed;
  const what = spaced(
    formatCount(calls, 'model call'),
    who && `of ${who}`,
    `with ${formatCount(actual.compactions, 'compaction')}`,
    actual.compactions !== replayed.compactions && `(${formatNumber(replayed.compactions)} in the replay)`,
  );
  return spaced(
    sentence(what),
    callsLeftOut > 0 && `${formatNumber(callsLeftOut)} more had no usage or no price.`,
    actual.cost !== undefined &&
      `Their usage comes to ${formatMoney(actual.cost)}, and the replay of the present policy to ${formatMoney(cost)}${
        estimatedCost ? `, of which ${formatMoney(estimatedCost)} is for summarisers that reported none` : ''
      }.`,
  );
}

/** One that fits, if any does. Of those that cost the same, the highest threshold. */
const cheapestOf = (options: readonly Option[], policy: Option['policy']): Option | undefined =>
  options
    .filter((option) => option.policy === policy)
    .reverse()
    .sort((a, b) => +b.fits - +a.fits || billOf(a) - billOf(b))[0];

/** Where it is unknown whether the user can change more than a threshold. */
function describeClearing({ framework, recommended, options }: Tuning): string[] {
  const cost = recommended?.cost ?? 0;
  const best = cheapestOf(options, 'clear');
  if (framework || recommended?.policy === 'clear' || !best?.fits || (best.cost ?? Infinity) >= 0.9 * cost) return [];
  return [
    `If the code is yours, ${nameOf(best)} tokens instead, which saves ${formatMoney(cost - billOf(best))} more.`,
  ];
}

const savingOf = ({ saves }: Choice): string => `${saves > 0 ? 'saves' : 'adds'} about ${formatMoney(Math.abs(saves))}`;

function describeSafest({ safest, recommended }: Tuning): string[] {
  if (!safest || !recommended) return [];
  if (safest.policy === 'present') return ['To forget the least, keep the present setting.'];
  const lost = lossOf(safest);
  const effect = `${lost === 0 ? 'none' : formatNumber(lost)} of the user's messages would be dropped or summarised twice`;
  return [
    spaced(`To forget the least, ${nameOf(safest)} tokens: ${effect}, and it ${savingOf(safest)}.`, safest.setting),
  ];
}

export const describeAdvice = (tuning: Tuning): string[] =>
  [describeChoice, describeSafest, describeClearing].flatMap((describe) => describe(tuning));

export const WHY_NO_USAGE =
  'A streamed chat completion has them only with `stream_options: { include_usage: true }`, and the sessions of older versions of Copilot CLI have none.';

type Count = 'compactions' | 'userMessagesSummarizedTwice' | 'userMessagesDropped';

function describeChoice(tuning: Tuning): string[] {
  const { verdict, recommended, replayed, userMessages, options, calls, callsLeftOut } = tuning;
  if (verdict === 'no_price')
    return ['The model has no list price at its provider, so nothing is recommended. Give `--price`.'];
  if (verdict === 'unlike')
    return [
      'The replay of the present policy is too far from the real usage, so nothing is recommended. Do not rely on its figures.',
    ];
  if (!recommended && callsLeftOut > calls)
    return [`Too few calls have their input tokens to recommend anything. ${WHY_NO_USAGE}`];
  if (!recommended) return ['The data is too thin to recommend anything. Record or import longer conversations.'];
  if (verdict === 'keep' && options.length === 0) return ['Keep the present setting. No other threshold has room.'];
  if (verdict === 'keep')
    return ['Keep the present setting. Of those tried, none that it can be set to is clearly better.'];
  const { saves, setting, policy } = recommended;
  const share = Math.round((100 * Math.abs(saves)) / (replayed.cost || 1));
  const change = (key: Count, what: string): string | false =>
    recommended[key] !== replayed[key] &&
    `${formatNumber(recommended[key])} ${what}, in place of ${formatNumber(replayed[key])}`;
  const ofUser = `of the user's ${formatCount(userMessages, 'message')}`;
  const changes = [
    change('compactions', recommended.compactions === 1 ? 'compaction' : 'compactions'),
    change('userMessagesSummarizedTwice', `${ofUser} through two summaries or more`),
    change('userMessagesDropped', `${ofUser} dropped`),
  ];
  const effects = join(changes, '; ');
  return [
    sentence(`${nameOf(recommended)} tokens. That ${savingOf(recommended)} (${share}%)`),
    setting ??
      'Set it where your agent decides to compact. For a coding agent, `import` its sessions, and `tune` names the setting.',
    effects && `It means ${effects}.`,
    policy === 'clear' &&
      `The agent then sees only its last ${KEPT_RESULTS} tool results, and must fetch older ones again.`,
    recommended.userMessagesSummarizedTwice > replayed.userMessagesSummarizedTwice &&
      'The risk is that a second summary drops a rule: keep rules in the instructions, and check with `lost`.',
  ].flatMap((text) => text || []);
}

export const COLUMNS = ['Policy', 'Cost', 'Compactions', 'Largest', 'Twice', 'Dropped'] as const;

export const COLUMN_KEY =
  "Largest is the largest request, in tokens. Twice counts the user's messages that pass through two summaries or more, and Dropped those that go with none. One that thrashes summarises every few calls. One may not fit if it passes the largest request so far, and two thirds of the model's window, which also has to hold the reply.";

/** The present policy, each threshold, and of the other policies the cheapest, unless there are few. */
export function tableOf({ replayed, options, recommended, safest }: Tuning): { cells: string[]; note: string }[] {
  const is = (option: Option, choice: Choice | undefined): boolean => !!choice && nameOf(option) === nameOf(choice);
  const isShown = (option: Option): boolean =>
    option.policy === 'summarize' ||
    options.filter(({ policy }) => policy === option.policy).length <= 3 ||
    option === cheapestOf(options, option.policy) ||
    is(option, recommended) ||
    is(option, safest);
  return [replayed, ...options.filter(isShown)].map((option) => {
    const { cost, compactions, peakTokens, userMessagesSummarizedTwice, userMessagesDropped, fits, thrashes } = option;
    const counts = [compactions, peakTokens, userMessagesSummarizedTwice, userMessagesDropped].map(formatNumber);
    const note = is(option, recommended) ? 'recommended' : !fits ? 'may not fit' : thrashes ? 'thrashes' : '';
    return { cells: [nameOf(option), cost === undefined ? '' : formatMoney(cost), ...counts], note };
  });
}
