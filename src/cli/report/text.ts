// The report for a terminal. Every line goes through `paragraph`, which makes it safe and makes it fit.

import { plain } from '../terminal.js';
import * as format from './format.js';
import type { Compaction, Conversation, Finding, Report, Totals } from './model.js';
import { sum } from './values.js';

const { formatCount, formatNumber, formatTime } = format;

const WIDTH = 80;
const MAX_FINDINGS = 15;
const MAX_CONVERSATIONS = 5;
const MAX_COMPACTIONS = 3;
const MAX_NAMES = 3;

/** Breaks only between words, so that an id can be copied. Give a list of them where one may hold spaces. */
function paragraph(text: string | readonly string[], indent = 0, hang = 0): string[] {
  const lines: string[] = [];
  for (const word of (typeof text === 'string' ? text.split(' ') : text).filter(Boolean).map(plain)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && longer.length <= WIDTH) lines[lines.length - 1] = longer;
    else lines.push(' '.repeat(indent + (lines.length > 0 ? hang : 0)) + word);
  }
  return lines;
}

const sentence = (text: string): string => text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** `isWhole` lists every compaction. */
export function renderText(report: Report, isWhole: boolean): string {
  const { overall, findings, conversations, input } = report;
  const read = `${formatCount(input.spans, 'span')} in ${formatCount(input.files, 'file')}`;
  const hasSpans = overall.applied + overall.skipped + overall.failed > 0;
  if (!hasSpans && !overall.decisions && !overall.compactedCalls && findings.length === 0) {
    if (overall.modelCalls)
      return paragraph(`The recording has ${formatCount(overall.modelCalls, 'model call')} and no compaction.`).join(
        '\n',
      );
    const advice = 'That does not show that nothing was forgotten: check that the instrumentation was on.';
    return paragraph(`There is no compaction telemetry among ${read}. ${advice}`).join('\n');
  }
  const sections = [
    ['WAS IT SAFE?', ...safety(report)],
    ['WHAT WAS FORGOTTEN?', ...forgotten(report)],
    overall.applied > 0 ? ['DID IT PAY?', ...payoff(overall)] : [],
    ...conversations.slice(0, MAX_CONVERSATIONS).map((conversation) => conversationLines(conversation, isWhole)),
    rest(conversations.slice(MAX_CONVERSATIONS)),
    paragraph(`Read ${read}${input.skippedLines ? `; skipped ${formatCount(input.skippedLines, 'line')}` : ''}.`),
    input.isIncomplete ? paragraph('Part of the input could not be read, so this may not be all.') : [],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}

function safety(report: Report): string[] {
  const { findings } = report;
  if (findings.length === 0) {
    const unknown = 'Unknown: this telemetry cannot carry warnings or misses.';
    return paragraph(format.canWarn(report) ? 'No warnings, misses or failures.' : unknown, 2);
  }
  const more = findings.length - MAX_FINDINGS;
  return [
    ...findings.slice(0, MAX_FINDINGS).flatMap(findingLines),
    ...(more > 0 ? paragraph(`${formatCount(more, 'more kind')} in --json.`, 2) : []),
  ];
}

function findingLines({ kind, name, count, conversations, meaning = '', remedy }: Finding): string[] {
  const where = conversations > 0 ? ` in ${formatCount(conversations, 'conversation')}` : '';
  return [
    ...paragraph(`${kind === name ? name : `${kind} ${name}`}: ${formatCount(count, 'time')}${where}`, 2),
    ...paragraph(meaning, 4),
    ...paragraph(remedy ? `Remedy: ${remedy}` : '', 4),
  ];
}

function forgotten({ overall, conversations }: Report): string[] {
  const who = (what: string, which: readonly Conversation[]): string[] => {
    const names = which.slice(0, MAX_NAMES).map(({ label }) => label);
    if (which.length > MAX_NAMES) names.push(`and ${formatNumber(which.length - MAX_NAMES)} more`);
    return names.length > 0 ? [`${what}:`, ...names.map((name, at) => name + (at < names.length - 1 ? ',' : '.'))] : [];
  };
  const thrashing = conversations.filter(({ totals }) => totals.thrashing > 0);
  const stalled = conversations.filter(({ isStalled }) => isStalled);
  return [
    summary(overall),
    format.lacksDecisions(overall)
      ? 'Out of how many decisions is unknown: the input has no count of the declined ones.'
      : '',
    who(
      'Thrashing',
      thrashing.sort((a, b) => b.totals.thrashing - a.totals.thrashing),
    ),
    who('Stalled', stalled),
  ].flatMap((text) => paragraph(text, 2));
}

function summary(totals: Totals): string {
  const { applied, compactedCalls } = totals;
  if (applied > 0 || !compactedCalls)
    return `${sentence(format.describeRate(totals))} ${sentence(format.describeLoss(totals))}`;
  const others = totals.decisions || totals.skipped || totals.failed ? sentence(format.describeRate(totals)) : '';
  return `${formatCount(compactedCalls, 'model call')} ran on a compacted context; no span says what it lost. ${others}`;
}

function payoff({ payoff }: Totals): string[] {
  if (!payoff) return paragraph('Unknown: no compaction has both of its sizes.', 2);
  return [
    ...format.describePayoffTotals(payoff),
    payoff.tokens ? 'Tokens are counted alike, cached or not. For dollars, give --price.' : '',
    payoff.verdicts.unknown > 0
      ? "An unknown one lacks a size, the summariser's cost or a count of later calls, or paid only if there is no prompt cache."
      : '',
    format.PAYOFF_CAVEAT,
  ].flatMap((text) => paragraph(text, 2));
}

const trouble = ({ warnings, misses, outcome, isThrashing }: Compaction): number =>
  2 * (warnings.length + misses.length) + Number(outcome === 'failed') + Number(isThrashing);

function conversationLines({ label, agent, totals, compactions }: Conversation, isWhole: boolean): string[] {
  const worst = new Set([...compactions].sort((a, b) => trouble(b) - trouble(a)).slice(0, MAX_COMPACTIONS));
  const shown = compactions.filter((compaction) => isWhole || worst.has(compaction));
  const more = compactions.length - shown.length;
  return [
    ...paragraph([`CONVERSATION ${label}`, agent ? `(${agent})` : ''], 0, 2),
    ...paragraph(summary(totals), 2),
    ...shown.flatMap((compaction) => compactionLines(compaction, isWhole)),
    ...(more > 0 ? paragraph(`${formatNumber(more)} more: see --conversation.`, 2) : []),
  ];
}

function compactionLines(compaction: Compaction, isWhole: boolean): string[] {
  const { time, warnings, misses, isThrashing, payoff, removedFrom, removedTo, archiveRef, id } = compaction;
  const problems = [...warnings, ...misses.map(format.describeMiss), ...(isThrashing ? ['thrashing'] : [])];
  const range = removedFrom && removedTo && `items date from ${formatTime(removedFrom)} to ${formatTime(removedTo)}`;
  const details = [
    format.describeRemoved(compaction.removed),
    range,
    id && [`id ${id}`],
    archiveRef && [`archive ${archiveRef}`],
  ];
  return [
    ...paragraph(`- ${time ? formatTime(time) : ''} ${format.describeCompaction(compaction)}`, 2, 2),
    ...[
      problems[0] && `! ${problems.join(', ')}`,
      ...(isWhole ? details : []),
      payoff && format.describePayoff(payoff),
    ].flatMap((text) => paragraph(text || '', 4)),
  ];
}

function rest(conversations: readonly Conversation[]): string[] {
  if (conversations.length === 0) return [];
  const total = (key: 'applied' | 'warnings' | 'misses'): number => sum(conversations.map(({ totals }) => totals[key]));
  const counts = `${formatCount(total('applied'), 'compaction')}, ${formatCount(total('warnings'), 'warning')} and ${formatCount(total('misses'), 'miss', 'misses')}`;
  return paragraph(
    `${formatCount(conversations.length, 'more conversation')} with ${counts}. See --conversation ID, --json or --html FILE.`,
  );
}
