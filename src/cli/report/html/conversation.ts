import type { Contents } from '../content.js';
import { describeCount, formatCount, formatNumber } from '../format.js';
import type { Conversation, SizePoint } from '../model.js';
import { type Row, rowsOf } from '../rows.js';
import { titleOf } from './content.js';
import { contextPlot } from './context-plot.js';
import { tag } from './findings.js';
import { type Content, html, type Markup } from './markup.js';
import { anchorOf } from './places.js';
import { MAX_DROPS, MAX_SPARSE, type Numbered, plot } from './plot.js';
import { compactionTable, type Setting } from './table.js';
import { lossAndPayoff } from './totals.js';

const CLOSE_UP = 20;

/** `table` is for one that only has a card because a finding links to it. */
export type Detail = 'open' | 'closed' | 'table';

/** Thousands of drops merge into a band, so the last few are drawn again. */
function closeUp(compactions: readonly Numbered[], series: readonly SizePoint[]): Content {
  const last = compactions.slice(-CLOSE_UP);
  const since = last.find(({ time }) => time !== undefined)?.time ?? Infinity;
  const recent = series.filter(({ time }) => time >= since);
  return plot(`The last ${CLOSE_UP}`, last, recent);
}

function sizePlots({ series, compactions: all }: Conversation): Content {
  const compactions = all
    .slice(-MAX_DROPS)
    .map((compaction, index, { length }) => ({ ...compaction, number: all.length - length + index + 1 }));
  const caption = all.length > MAX_DROPS ? `The last ${formatNumber(MAX_DROPS)} compactions` : 'Context size';
  return [plot(caption, compactions, series), compactions.length > MAX_SPARSE && closeUp(compactions, series)];
}

function overview(conversation: Conversation, rows: readonly Row[]): Content {
  const { totals, series, compactions } = conversation;
  return [contextPlot(rows, series, totals.modelCalls) || sizePlots(conversation), lossAndPayoff(totals, compactions)];
}

function headline(conversation: Conversation, contents: Contents | undefined): Markup {
  const { id, label, agent, totals, findings, isStalled } = conversation;
  const title = titleOf(conversation, contents);
  const tags = findings.map(({ name, count }) => (count > 1 ? `${name} ×${formatNumber(count)}` : name));
  return html`<b>${title || label}</b> <span class="quiet">${title && `${label} · `}${id === undefined && 'a conversation with no id · '}${agent && `${agent} · `}${describeCount(totals)}</span>
    ${isStalled && tag('still stalled')}${tags.map(tag)}`;
}

export function conversationCard(conversation: Conversation, detail: Detail, setting: Setting): Markup {
  const rows = rowsOf(conversation.compactions);
  return html`<details class="card conversation" ${detail === 'open' && html`open`}>
    <summary>${headline(conversation, setting.contents)}</summary>
    <div id="${anchorOf(setting.conversationIndex)}">${detail !== 'table' && overview(conversation, rows)}${
      rows.length > 0 &&
      html`<details class="list" open><summary>Each compaction</summary>${compactionTable(rows, setting)}</details>`
    }</div>
  </details>`;
}

export const conversationList = (conversations: readonly Conversation[], contents: Contents | undefined): Markup =>
  html`<details class="card others">
    <summary>${formatCount(conversations.length, 'other conversation')}</summary>
    <p class="quiet"><code>--conversation ID</code> draws any one of them.</p>
    <ul>${conversations.map((conversation) => html`<li>${headline(conversation, contents)}</li>`)}</ul>
  </details>`;
