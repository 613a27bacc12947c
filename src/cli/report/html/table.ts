import {
  describeMiss,
  describePayoff,
  describeRemoved,
  describeSizes,
  describeTrigger,
  formatCount,
  formatNumber,
  formatTime,
} from '../format.js';
import type { Compaction } from '../model.js';
import { tag } from './findings.js';
import { type Content, html, type Markup } from './markup.js';
import { isTroubled, type Numbered } from './plot.js';

const MAX_ROWS = 50;

const detail = (text: string | false | undefined): Content => !!text && html`<small>${text}</small>`;

function when({ time, traceId }: Compaction): Content {
  return [time !== undefined && formatTime(time), detail(traceId && `trace ${traceId}`)];
}

function what(compaction: Compaction): Content {
  const { outcome, strategy, effect, errorType, skipReason, warnings, misses, isThrashing, summarizer } = compaction;
  const words = outcome === 'applied' ? [strategy ?? outcome, effect] : [outcome, errorType ?? skipReason];
  const tags = [...warnings, ...misses.map(describeMiss), ...(isThrashing ? ['thrashing'] : [])];
  return [
    words.filter(Boolean).join(', '),
    detail(describeTrigger(compaction) || (compaction.inferred && 'inferred')),
    detail(summarizer?.model && `by ${summarizer.model}`),
    tags.map(tag),
  ];
}

function loss(compaction: Compaction): Content {
  const { itemsBefore, itemsRemoved, itemsNewlyRemoved, itemsModified, itemsUnsummarized } = compaction;
  const { eventCount, removedFrom, removedTo } = compaction;
  const outOf = itemsBefore === undefined ? '' : ` of ${formatNumber(itemsBefore)}`;
  return [
    itemsRemoved !== undefined && `${formatNumber(itemsRemoved)}${outOf}`,
    detail(describeRemoved(compaction.removed)),
    detail(itemsNewlyRemoved !== undefined && `${formatNumber(itemsNewlyRemoved)} newly`),
    detail(!!itemsModified && `${formatNumber(itemsModified)} shortened`),
    detail(!!itemsUnsummarized && `${formatNumber(itemsUnsummarized)} never shown to the summariser`),
    detail(eventCount !== undefined && `${formatCount(eventCount, 'event')} given to the summariser`),
    detail(removedFrom !== undefined && `from ${formatTime(removedFrom)}`),
    detail(removedTo !== undefined && `to ${formatTime(removedTo)}`),
  ];
}

const COLUMNS: readonly (readonly [string, (compaction: Compaction) => Content])[] = [
  ['When', when],
  ['What and why', what],
  ['Items removed', loss],
  ['Size', describeSizes],
  ['Pay-off, estimated', ({ payoff }) => payoff && describePayoff(payoff)],
];

const row = (compaction: Numbered): Markup =>
  html`<tr><th scope="row">${compaction.number}${isTroubled(compaction) && '!'}</th>${COLUMNS.map(
    ([name, cell]) => html`<td data-name="${name}">${cell(compaction)}</td>`,
  )}</tr>`;

/** The latest, with those in trouble chosen first, in their own order. */
function choose(compactions: readonly Numbered[]): Numbered[] {
  const chosen = new Set(compactions.toSorted((a, b) => +isTroubled(a) - +isTroubled(b)).slice(-MAX_ROWS));
  return compactions.filter((compaction) => chosen.has(compaction));
}

export const compactionTable = (compactions: readonly Numbered[]): Markup =>
  html`<table>
    <thead><tr><th>#</th>${COLUMNS.map(([name]) => html`<th>${name}</th>`)}</tr></thead>
    <tbody>${choose(compactions).map(row)}</tbody>
  </table>${
    compactions.length > MAX_ROWS &&
    html`<p class="quiet">These are ${MAX_ROWS} of ${formatNumber(compactions.length)}: the latest, and those with a
      finding before others. <code>--json</code> has them all.</p>`
  }`;
