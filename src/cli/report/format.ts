// The words and numbers that the terminal and the page share. The results are raw text: the caller escapes them.

import { PACKAGE_NAME } from '../../base/version.js';
import { asArgument } from '../terminal.js';
import type { Compaction, Miss, Payoff, Report, Totals } from './model.js';
import { itemWords, plainWords } from './terms.js';
import { compactionsIn, untypedIn } from './totals.js';
import { isApplied, isTransient } from './traits.js';

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const DOLLARS = { style: 'currency', currency: 'USD' } as const;
const CENTS = new Intl.NumberFormat('en-US', DOLLARS);
const SMALL_CHANGE = new Intl.NumberFormat('en-US', { ...DOLLARS, maximumSignificantDigits: 2 });

export const formatNumber = (value: number): string => WHOLE.format(value);

export const formatMoney = (usd: number): string => (Math.abs(usd) < 0.1 ? SMALL_CHANGE : CENTS).format(usd);

/** In UTC, to the second. */
export const formatTime = (time: number): string => `${new Date(time).toISOString().slice(0, -5).replace('T', ' ')}Z`;

export const formatCount = (count: number, one: string, many = `${one}s`): string =>
  `${formatNumber(count)} ${count === 1 ? one : many}`;

export const formatMedia = (count: number): string => formatCount(count, 'image or file', 'images or files');

export const formatAmount = (amount: number, unit: Payoff['unit']): string =>
  unit === 'usd' ? formatMoney(amount) : formatCount(amount, 'token');

/** One that does not apply is left out. */
type Phrase = string | false | undefined;

export const join = (phrases: readonly Phrase[], separator = ', '): string => phrases.filter(Boolean).join(separator);

export const spaced = (...phrases: Phrase[]): string => join(phrases, ' ');

export const sentence = (text: string): string => text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** `4 tool results, 2 user messages`, most first. Empty if there are none. */
export const describeRemoved = (removed: Readonly<Record<string, number>>): string =>
  join(
    Object.entries(removed)
      .sort(([, a], [, b]) => b - a)
      .map(([type, count]) => count > 0 && formatCount(count, ...itemWords(type))),
  );

export const describeMiss = ({ type, tool, count }: Miss): string =>
  spaced(type, tool && `(${tool})`, count > 1 && `×${formatNumber(count)}`);

/** Why it ran: `at a limit of 2,000 tokens`. Empty if unknown. */
function describeTrigger({ trigger, tokenThreshold, itemThreshold }: Compaction): string {
  const [limit, unit] =
    trigger === 'token_threshold'
      ? [tokenThreshold, 'token']
      : [trigger === 'item_threshold' ? itemThreshold : undefined, 'item'];
  return limit === undefined ? plainWords('trigger', trigger) : `at a limit of ${formatCount(limit, unit)}`;
}

/** `skipped: it changed nothing`. */
export const describeOutcome = ({ outcome, errorType, skipReason }: Compaction): string =>
  join([outcome, errorType ?? plainWords('skipReason', skipReason)], ': ');

/** How and why it ran, a phrase each. */
export const describeKind = (compaction: Compaction): string[] =>
  [
    compaction.outcome === 'applied' && plainWords('strategy', compaction.strategy),
    describeTrigger(compaction),
    compaction.inferred && 'inferred from the requests',
    compaction.outcome === 'applied' && plainWords('effect', compaction.effect),
  ].flatMap((phrase) => phrase || []);

/** `~5,200 → ~300 tokens`, where `~` marks an estimate. Empty if neither size is known. */
export function describeSizes({ tokensBefore, tokensAfter, tokensSource }: Compaction): string {
  if (tokensBefore === undefined && tokensAfter === undefined) return '';
  const size = (tokens: number | undefined): string =>
    tokens === undefined ? '?' : `${tokensSource === 'estimate' ? '~' : ''}${formatNumber(tokens)}`;
  return `${size(tokensBefore)} → ${size(tokensAfter)} tokens`;
}

export const describeShortened = (count: number | undefined): string =>
  count ? `shortened or cleared ${formatCount(count, 'item')}` : '';

/** What one compaction did and why, without its time, warnings or pay-off. */
export function describeCompaction(compaction: Compaction): string {
  const { outcome, itemsBefore, itemsRemoved, itemsNewlyRemoved, itemsModified, eventCount } = compaction;
  const why = join(describeKind(compaction), '; ');
  const outOf = itemsRemoved !== undefined && itemsBefore !== undefined;
  const what = join([
    outcome !== 'applied' && describeOutcome(compaction),
    itemsRemoved !== undefined &&
      (itemsRemoved > 0 || (outcome === 'applied' && !itemsModified)) &&
      `removed ${outOf ? `${formatNumber(itemsRemoved)} of ` : ''}${formatCount(itemsBefore ?? itemsRemoved, 'item')}`,
    itemsNewlyRemoved !== undefined && itemsRemoved !== 0 && `${formatNumber(itemsNewlyRemoved)} for the first time`,
    describeShortened(itemsModified),
    outcome === 'applied' && eventCount !== undefined && `summarised ${formatCount(eventCount, 'event')}`,
    outcome === 'applied' && describeSizes(compaction),
  ]);
  return spaced(what || outcome, why && `(${why})`);
}

/** How often: `3 compactions in 40 checks of whether to compact (8%), 1 skipped`. */
function describeRate({ applied, inferred = 0, skipped, failed, decisions }: Totals): string {
  const percent = decisions?.total ? (100 * decisions.applied) / decisions.total : 0;
  const share = percent > 0 && percent < 1 ? '<1' : formatNumber(percent);
  const outOf = decisions && `${formatCount(decisions.total, 'check')} of whether to compact (${share}%)`;
  const agrees = decisions?.applied === applied - inferred;
  // Some sources, such as a transcript, show no check but those that compacted.
  const hasRate = agrees && decisions.applied !== decisions.total;
  const count = inferred > 0 && applied === inferred ? 'no other' : formatCount(applied - inferred, 'compaction');
  const announced = `${count}${hasRate ? ` in ${outOf}` : ''}`;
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

/** How often it compacted. Calls that are only flagged as compacted do not tell. */
export function describeCount(totals: Totals): string {
  const { applied, compactedCalls, decisions, skipped, failed } = totals;
  if (applied > 0 || !compactedCalls) return describeRate(totals);
  const flagged = `${formatCount(compactedCalls, 'model call')} ran on a compacted context; how often it was compacted and what it lost is unknown`;
  return join([flagged, !!(decisions || skipped || failed) && `apart from those, ${describeRate(totals)}`], '; ');
}

export const UNKNOWN_RATE =
  'How often it checked whether to compact is unknown: the input does not count the checks that said no.';

/** Whether the input has announced compactions, or none at all, and does not say out of how many decisions. */
export const lacksDecisions = ({ applied, inferred, skipped, failed, decisions }: Totals): boolean =>
  !decisions && applied + skipped + failed !== inferred;

/** How much: `removed 30 items (20 tool results, 10 user messages)`. Empty if no compaction says. */
export function describeLoss(totals: Totals): string {
  const shortened = describeShortened(totals.itemsModified);
  const removed = shortened && totals.itemsRemoved === 0 ? '' : describeItems(totals);
  const media = totals.mediaRemoved && `${formatMedia(totals.mediaRemoved)} went with them`;
  return join([removed, shortened, media || '', describeIdentifiers(totals)], '; ');
}

function describeIdentifiers({ identifiers }: Totals): string {
  if (!identifiers) return '';
  const { removed, lost } = identifiers;
  const share = Math.floor((100 * (removed - lost)) / removed);
  return `kept ${formatNumber(removed - lost)} of the ${formatCount(removed, 'identifier')} in them (${share}%)`;
}

function describeItems(totals: Totals): string {
  const { itemsRemoved, removed, uncounted } = totals;
  if (itemsRemoved === undefined) return '';
  const untyped = untypedIn(totals);
  const typed = describeRemoved(removed);
  const types = typed && join([typed, untyped > 0 && `${formatNumber(untyped)} of unknown type`]);
  return spaced(
    `removed ${uncounted > 0 ? 'at least ' : ''}${formatCount(itemsRemoved, 'item')}`,
    types && `(${types})`,
  );
}

/** Whether no findings means that all is well. ADK's own spans and upstream's flag cannot carry a warning. */
export const canWarn = ({ overall, conversations }: Report): boolean =>
  overall.decisions !== undefined || conversations.some(({ compactions }) => compactions.some(({ id }) => id));

export const INCOMPLETE = 'The input is incomplete: part of it could not be read, so this may not be all.';

const GAPS = {
  split: 'Several processes served the same conversation, and nothing shows that they shared what they saw.',
  partial: 'Some turns of a conversation went unseen, as they do where several processes serve it.',
};

/** What a report cannot show, and the remedy. Empty where every turn was seen. */
export function describeGap({ overall: { gap }, conversations }: Report): string {
  if (!gap) return '';
  const hasUnjoined = conversations.filter(({ id, totals }) => id === undefined && totals.gap).length > 1;
  return spaced(
    GAPS[gap],
    'So losses, warnings, misses and thrashing may be missing here.',
    hasUnjoined && 'Without an id, one conversation may be listed as several.',
    'Processes share what they see through the `state` option, while its store answers: see docs/replicas.md.',
  );
}

/** A transient compaction is checked only for its new loss, which takes the request before it to know. */
export function isUnchecked(report: Report): boolean {
  const applied = appliedIn(report);
  return (
    applied.length > 0 && applied.every((c) => isTransient(c) && c.itemsRemoved && c.itemsNewlyRemoved === undefined)
  );
}

const appliedIn = (report: Report): Compaction[] => compactionsIn(report).filter(isApplied);

const isClaude = (framework: unknown): boolean => framework === 'claude_agent_sdk' || framework === 'claude_code';

/** Takes the framework of each applied compaction whose items are unknown. */
export function describeItemless(frameworks: readonly unknown[]): string {
  if (frameworks.length === 0) return '';
  return spaced(
    `What ${formatCount(frameworks.length, 'compaction')} removed is unknown, so ${frameworks.length === 1 ? 'it was' : 'they were'} not checked for lost pins, lost identifiers, broken tool pairs or misses.`,
    frameworks.some(isClaude) &&
      'Only a whole transcript has the items of a Claude session: leave `persistSession` on, and await `flush()` before `process.exit()`.',
    !frameworks.every(isClaude) && 'A provider or compactor did not show its items.',
  );
}

/** Of the spans that can carry a warning. */
const itemlessIn = (report: Report): Compaction[] =>
  appliedIn(report).filter(({ id, itemsRemoved }) => id !== undefined && itemsRemoved === undefined);

/** Whether all compactions are Claude's, and lacked their transcript. A provider's edits never have items to miss. */
export function lacksTranscripts(report: Report): boolean {
  const { length } = itemlessIn(report).filter(({ framework }) => isClaude(framework));
  return length > 0 && length === appliedIn(report).length;
}

/** What could not be checked in compactions that do not show what they removed, and why. Empty if all do. */
export const describeUnchecked = (report: Report): string =>
  describeItemless(itemlessIn(report).map(({ framework }) => framework));

/** What it means that a report has no findings. */
export function describeNoFindings(report: Report): string {
  if (!canWarn(report)) return 'Unknown: this telemetry cannot carry warnings or misses.';
  if (report.overall.gap || itemlessIn(report).length > 0)
    return 'Unknown: there is no warning, miss or failure in what could be seen.';
  if (isUnchecked(report))
    return 'Unknown: the requests before these compactions were not seen, so their losses were not checked.';
  const { statements, uncheckedUserMessages, mediaRemoved } = report.overall;
  const where = report.input.isIncomplete ? ' in the part that could be read' : '';
  if (statements?.lost || statements?.unknown) return `Beyond that, there is no warning, miss or failure${where}.`;
  const but = join(
    [
      !!uncheckedUserMessages && `${formatCount(uncheckedUserMessages, 'message')} of the user's`,
      !!mediaRemoved && formatMedia(mediaRemoved),
    ],
    ' and ',
  );
  return `No warnings, misses or failures${where}${but && `, but the model no longer has ${but}`}.`;
}

const lostCommand = ({ dir }: Report['input']): string =>
  `\`${PACKAGE_NAME} lost${dir === undefined ? '' : ` --dir ${asArgument(dir)}`}\``;

/** What the archive shows to be gone of what the user said. Empty if nothing is. */
export function describeLostStatements({ statements }: Totals): string {
  const { lost = 0, rules = 0, unknown = 0 } = statements ?? {};
  const asRules = `${formatNumber(rules)} ${rules === 1 ? 'reads as a rule, a decision or a fact' : 'read as rules, decisions or facts'}`;
  return spaced(
    lost > 0 &&
      `The agent has lost ${formatCount(lost, 'statement')} of the user's: ${rules > 0 ? asRules : 'none reads as a rule'}.`,
    unknown > 0 &&
      `It is unknown whether ${formatCount(unknown, lost > 0 ? 'more statement' : 'statement')} of the user's survived, since not all that the context holds can be read.`,
  );
}

/** How to learn what the user said that is gone. Empty if none of it was removed, or all of it survived. */
export function describeWayToLost({ overall: { statements, uncheckedUserMessages }, input }: Report): string {
  if (statements?.lost) return `${lostCommand(input)} lists them, and says how to hand them back.`;
  return uncheckedUserMessages
    ? `To see whether what the user said survived, record or import with \`--archive\`, then run ${lostCommand(input)}.`
    : '';
}

export const describeInput = ({ spans, files, skippedLines }: Report['input']): string =>
  `read ${formatCount(spans, 'span')} in ${formatCount(files, 'file')}${skippedLines ? `; skipped ${formatCount(skippedLines, 'line')}` : ''}`;

/** All that there is to say of a report with no compaction telemetry. `undefined` for any other. */
export function describeEmpty(report: Report): string | undefined {
  const { overall, findings, input } = report;
  const { applied, skipped, failed, decisions, compactedCalls, modelCalls } = overall;
  if (applied + skipped + failed > 0 || decisions || compactedCalls || findings.length > 0) return undefined;
  if (modelCalls)
    return spaced(`The recording has ${formatCount(modelCalls, 'model call')} and no compaction.`, describeGap(report));
  const read = `${formatCount(input.spans, 'span')} in ${formatCount(input.files, 'file')}`;
  return `There is no compaction telemetry among ${read}. That does not show that nothing was forgotten: check that the instrumentation was on, and that \`state\` is set if several processes serve a conversation.`;
}

/** Where nothing was seen, which is no proof that nothing was forgotten. */
export const SEE_LIMITS = 'For what cannot be seen, read Limits in docs/what-is-seen.md.';
