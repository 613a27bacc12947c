import type { Contents } from '../content.js';
import { isTroubled } from '../findings.js';
import * as format from '../format.js';
import type { Compaction } from '../model.js';
import { describeOwnWorth, describeWorth } from '../payoff-words.js';
import { bustsCache, describeWindow, isWindow, type Row, totalsOfRow } from '../rows.js';
import { newLossByType } from '../totals.js';
import { contentAnchorOf } from './content.js';
import { inWords, tag, traceOf } from './findings.js';
import { type Content, html, type Markup } from './markup.js';
import { anchorOf, type Places } from './places.js';

const { formatCount, formatNumber, formatTime } = format;

/** What a conversation's table needs to know of the page around it. */
export interface Setting {
  readonly conversationIndex: number;
  readonly places: Places;
  /** The rows that a finding links to come on top of these. */
  readonly maxRows: number;
  readonly contents: Contents | undefined;
}

const COLUMNS = ['When', 'What and why', 'Items removed', 'Size', 'Did it pay?'] as const;
type Cells = Readonly<Record<(typeof COLUMNS)[number], Content>>;

const detail = (text: string | false | undefined): Content => !!text && html`<small>${text}</small>`;

const when = (time: number | undefined): Content => time !== undefined && formatTime(time);

function loss(compaction: Compaction): Content {
  const { itemsBefore, itemsRemoved, itemsNewlyRemoved, itemsModified, itemsUnsummarized } = compaction;
  const { eventCount, removedFrom, removedTo, identifiersLost, mediaRemoved } = compaction;
  const outOf = itemsBefore === undefined ? '' : ` of ${formatNumber(itemsBefore)}`;
  const newTypes = format.describeRemoved(newLossByType(compaction));
  const isRepeated = itemsNewlyRemoved !== undefined && itemsNewlyRemoved !== itemsRemoved;
  return [
    itemsRemoved !== undefined && `${formatNumber(itemsRemoved)}${outOf}`,
    detail(format.describeRemoved(compaction.removed)),
    detail(isRepeated && format.join([`${formatNumber(itemsNewlyRemoved)} for the first time`, newTypes], ': ')),
    detail(!!identifiersLost && `${formatCount(identifiersLost, 'identifier')} lost`),
    detail(!!mediaRemoved && format.formatMedia(mediaRemoved)),
    detail(!!itemsModified && `${formatNumber(itemsModified)} shortened`),
    detail(!!itemsUnsummarized && `${formatNumber(itemsUnsummarized)} never shown to the summariser`),
    detail(eventCount !== undefined && `${formatCount(eventCount, 'event')} given to the summariser`),
    detail(removedFrom !== undefined && `from ${formatTime(removedFrom)}`),
    detail(removedTo !== undefined && `to ${formatTime(removedTo)}`),
  ];
}

function cellsOfOne(compaction: Compaction): Cells {
  const { outcome, summarizer } = compaction;
  const [what = outcome, ...why] = [
    ...(outcome === 'applied' ? [] : [format.describeOutcome(compaction)]),
    ...format.describeKind(compaction),
  ];
  return {
    When: when(compaction.time),
    'What and why': [what, why.map(detail), detail(summarizer?.model && `summarised by ${summarizer.model}`)],
    'Items removed': loss(compaction),
    Size: format.describeSizes(compaction),
    'Did it pay?': describeOwnWorth(compaction),
  };
}

function cellsOfWindow(row: Row): Cells {
  const [first] = row.compactions;
  const last = row.compactions.at(-1) ?? first;
  const totals = totalsOfRow(row);
  const sizes = format.describeSizes(last);
  return {
    When: [when(first.time), detail(last.time !== undefined && `to ${formatTime(last.time)}`)],
    'What and why': [describeWindow(row), format.describeKind(first).map(detail)],
    'Items removed': format.describeLoss(totals).replace(/^removed /, ''),
    Size: [sizes, detail(sizes && 'the last time')],
    'Did it pay?': describeWorth(totals, row.compactions).verdict,
  };
}

function notes(compaction: Compaction): Content {
  const { warnings, misses, isThrashing, traceId, id } = compaction;
  const tags = [
    ...warnings.map(tag),
    ...misses.map(
      (miss) => html`<span class="tag">${format.describeMiss({ ...miss, type: inWords(miss.type) })}</span> `,
    ),
    compaction.isSummaryUnrelated && tag('summary_unrelated'),
    isThrashing && tag('thrashing'),
  ];
  return [tags, traceOf(traceId), id && html`<span class="id">id <code>${id}</code></span>`];
}

/** A window's steps have no rows, so a link to one of them leads to a line in the window's. */
const stepNotes = ({ number, compactions }: Row, { conversationIndex, places }: Setting): Content =>
  compactions.map(
    (step, index) =>
      places.isLinked(step) &&
      html`<p id="${anchorOf(conversationIndex, number + index)}">${format.join([`Compaction ${number + index}`, format.describeRemoved(newLossByType(step))], ' removed ')}
        ${notes(step)}</p>`,
  );

const contentLink = (row: Row, { conversationIndex, contents }: Setting): Content =>
  row.compactions.some((compaction) => contents?.entries.has(compaction)) &&
  html`<a href="#${contentAnchorOf(conversationIndex, row)}">Read what it removed</a> `;

function rowMarkup(row: Row, setting: Setting): Markup {
  const { number, compactions } = row;
  const [first] = compactions;
  const cells = isWindow(row) ? cellsOfWindow(row) : cellsOfOne(first);
  return html`<tbody ${!isWindow(row) && html`id="${anchorOf(setting.conversationIndex, number)}"`}>
    <tr><th scope="row" rowspan="2">${number}${isWindow(row) && html`–<wbr>${number + compactions.length - 1}`}${
      compactions.some(isTroubled) && '!'
    }</th>${COLUMNS.map((name) => html`<td data-name="${name}">${cells[name]}</td>`)}</tr>
    <tr><td class="notes" colspan="${COLUMNS.length}">${contentLink(row, setting)}${bustsCache(row) && tag('cache_busted')}${isWindow(row) ? stepNotes(row, setting) : notes(first)}</td></tr>
  </tbody>`;
}

/** Those that a finding links to, and then the latest, in their own order. */
function choose(rows: readonly Row[], { places, maxRows }: Setting): Row[] {
  return rows.filter(
    ({ compactions }, at) => at >= rows.length - maxRows || compactions.some((each) => places.isLinked(each)),
  );
}

export function compactionTable(rows: readonly Row[], setting: Setting): Markup {
  const chosen = choose(rows, setting);
  return html`<table>
    <thead><tr><th>#</th>${COLUMNS.map((name) => html`<th>${name}</th>`)}</tr></thead>
    ${chosen.map((row) => rowMarkup(row, setting))}
  </table>${
    chosen.length < rows.length &&
    html`<p class="quiet">These are ${formatNumber(chosen.length)} of ${formatCount(rows.length, 'row')}: the latest, and
      those that a finding links to. <code>--json</code> has them all.</p>`
  }`;
}
