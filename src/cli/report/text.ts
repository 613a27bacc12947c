// The report for a terminal. Every line goes through `paragraph`, which makes it safe and makes it fit.

import { sum } from '../../base/lists.js';
import { commandFor } from '../command.js';
import { asArgument, fromSections, paragraph, table } from '../terminal.js';
import { isTroubled, occurrencesIn } from './findings.js';
import * as format from './format.js';
import type { Compaction, Conversation, Finding, Report, Totals } from './model.js';
import { describeOwnWorth, describeWorth, PAYOFF_CAVEAT } from './payoff-words.js';
import { bustsCache, describeWindow, isWindow, type Row, rowsOf, totalsOfRow } from './rows.js';
import { describeToolResults, toolResultTables } from './tool-words.js';
import { compactionsIn, newLossByType } from './totals.js';

const { formatCount, formatNumber, formatTime, sentence } = format;

const MAX_FINDINGS = 15;
const MAX_CONVERSATIONS = 5;
const MAX_COMPACTIONS = 3;
const MAX_NAMES = 3;

/** `isWhole` lists every compaction. */
export function renderText(report: Report, isWhole: boolean): string {
  const { overall, conversations, input } = report;
  const incomplete = paragraph(input.isIncomplete && format.INCOMPLETE);
  const empty = format.describeEmpty(report);
  if (empty) return fromSections([[...paragraph(empty), ...incomplete], toolResultLines(report)]);
  return fromSections([
    ['WAS IT SAFE?', ...safety(report)],
    paragraph(format.describeGap(report), 2),
    paragraph(format.describeUnchecked(report), 2),
    ['WHAT WAS FORGOTTEN?', ...forgotten(report)],
    overall.applied > 0 ? ['DID IT PAY?', ...payoff(report)] : [],
    toolResultLines(report),
    ...conversations.slice(0, MAX_CONVERSATIONS).map((conversation) => conversationLines(conversation, isWhole)),
    rest(conversations.slice(MAX_CONVERSATIONS)),
    paragraph(sentence(format.describeInput(input))),
    incomplete,
  ]);
}

function safety(report: Report): string[] {
  const { findings, overall } = report;
  const [lost, way] = [format.describeLostStatements(overall), format.describeWayToLost(report)];
  const more = findings.length - MAX_FINDINGS;
  return [
    ...paragraph(lost && `${lost} ${way}`, 2),
    ...paragraph(findings.length === 0 && format.describeNoFindings(report), 2),
    ...findings.slice(0, MAX_FINDINGS).flatMap(findingLines),
    ...paragraph(more > 0 && `${formatCount(more, 'more kind')} in --json.`, 2),
    ...paragraph(!lost && way, 2),
  ];
}

function findingLines({ kind, name, count, conversations, meaning, remedy }: Finding): string[] {
  const where = conversations > 0 ? ` in ${formatCount(conversations, 'conversation')}` : '';
  return [
    ...paragraph(`${kind === name ? name : `${kind} ${name}`}: ${formatCount(count, 'time')}${where}`, 2),
    ...paragraph(meaning, 4),
    ...paragraph(remedy && `Remedy: ${remedy}`, 4),
  ];
}

function forgotten({ overall, conversations }: Report): string[] {
  const who = (what: string, which: readonly Conversation[]): string[] => {
    const names = which.slice(0, MAX_NAMES).map(({ label }) => label);
    if (which.length > MAX_NAMES) names.push(`and ${formatNumber(which.length - MAX_NAMES)} more`);
    return names.length > 0 ? [`${what}:`, ...names.map((name, at) => name + (at < names.length - 1 ? ',' : '.'))] : [];
  };
  const thrashing = conversations.filter(({ totals }) => totals.thrashing);
  thrashing.sort((a, b) => (b.totals.thrashing ?? 0) - (a.totals.thrashing ?? 0));
  const stalled = conversations.filter(({ isStalled }) => isStalled);
  const { tool_call: calls = 0, tool_result: results = 0 } = overall.removed;
  const hasParallelCalls = calls > 0 && results > calls;
  return [
    summary(overall),
    hasParallelCalls && 'Tool calls that share a message count as one.',
    format.lacksDecisions(overall) && format.UNKNOWN_RATE,
    who('Thrashing', thrashing),
    who('Stalled', stalled),
  ].flatMap((text) => paragraph(text, 2));
}

const summary = (totals: Totals): string =>
  `${sentence(format.describeCount(totals))} ${sentence(format.describeLoss(totals))}`;

function payoff(report: Report): string[] {
  const { overall, input } = report;
  const { verdict, details } = describeWorth(overall, compactionsIn(report));
  const way = !!overall.modelCalls && `To compare other thresholds, run: ${commandFor('tune', input.dir)}`;
  return [verdict, ...details, ...(overall.payoff ? [PAYOFF_CAVEAT, way] : [])].flatMap((text) => paragraph(text, 2));
}

const toolResultLines = ({ toolResults }: Report): string[] =>
  toolResults
    ? [
        'WHAT FILLS THE CONTEXT?',
        ...paragraph(describeToolResults(toolResults), 2),
        ...toolResultTables(toolResults).flatMap(table),
      ]
    : [];

const trouble = ({ compactions }: Row): number =>
  sum(compactions.map((compaction) => occurrencesIn(compaction).length));

function conversationLines({ label, agent, totals, compactions }: Conversation, isWhole: boolean): string[] {
  const rows = rowsOf(compactions);
  const worst = new Set(rows.toSorted((a, b) => trouble(b) - trouble(a)).slice(0, MAX_COMPACTIONS));
  const shown = rows.filter((row) => isWhole || worst.has(row));
  const more = rows.length - shown.length;
  return [
    ...paragraph([`CONVERSATION ${label}`, agent ? `(${agent})` : ''], 0, 2),
    ...paragraph(`${summary(totals)} ${format.describeLostStatements(totals)}`, 2),
    ...shown.flatMap((row) =>
      isWindow(row) ? windowLines(row, isWhole) : compactionLines(row.compactions[0], isWhole),
    ),
    ...paragraph(more > 0 && `${formatNumber(more)} more: see --conversation ${asArgument(label)}`, 2),
  ];
}

/** Its steps that have a finding follow it. */
function windowLines(row: Row, isWhole: boolean): string[] {
  const { compactions } = row;
  const [{ time }] = compactions;
  const totals = totalsOfRow(row);
  const troubled = compactions.filter(isTroubled);
  const shown = troubled.slice(0, isWhole ? undefined : 1);
  const more = troubled.length - shown.length;
  const kind = format.describeKind(compactions[0]).join('; ');
  const what = format.join([describeWindow(row), format.describeLoss(totals)], ': ');
  return [
    ...paragraph(`- ${time ? formatTime(time) : ''} ${what}${kind && ` (${kind})`}`, 2, 2),
    ...paragraph(bustsCache(row) && '! cache_busted', 4),
    ...paragraph(describeWorth(totals, compactions).verdict, 4),
    ...shown.flatMap((compaction) => compactionLines(compaction, isWhole, 4)),
    ...paragraph(more > 0 && `${formatNumber(more)} more with a finding: see --conversation.`, 4),
  ];
}

function compactionLines(compaction: Compaction, isWhole: boolean, indent = 2): string[] {
  const { time, warnings, misses, isThrashing, payoff, removedFrom, removedTo, archiveRef, id, traceId } = compaction;
  const problems = format.join([
    ...warnings,
    ...misses.map(format.describeMiss),
    isThrashing && 'thrashing',
    compaction.isSummaryUnrelated && 'summary_unrelated',
  ]);
  const range = removedFrom && removedTo && `items date from ${formatTime(removedFrom)} to ${formatTime(removedTo)}`;
  const details = [range, id && [`id ${id}`], archiveRef && [`archive ${archiveRef}`], traceId && [`trace ${traceId}`]];
  return [
    ...paragraph(`- ${time ? formatTime(time) : ''} ${format.describeCompaction(compaction)}`, indent, 2),
    ...[
      problems && `! ${problems}`,
      (isWhole || problems) && format.describeRemoved(newLossByType(compaction)),
      ...(isWhole ? details : []),
      (isWhole || (payoff && payoff.verdict !== 'unknown')) && describeOwnWorth(compaction),
    ].flatMap((text) => paragraph(text || '', indent + 2)),
  ];
}

function rest(conversations: readonly Conversation[]): string[] {
  if (conversations.length === 0) return [];
  const total = (key: 'applied' | 'warnings' | 'misses'): number =>
    sum(conversations.map(({ totals }) => totals[key] ?? 0));
  const counts = `${formatCount(total('applied'), 'compaction')}, ${formatCount(total('warnings'), 'warning')} and ${formatCount(total('misses'), 'miss', 'misses')}`;
  return paragraph(
    `${formatCount(conversations.length, 'more conversation')} with ${conversations.some(({ totals }) => totals.gap) ? 'at least ' : ''}${counts}. See --conversation ID, --json or --html FILE.`,
  );
}
