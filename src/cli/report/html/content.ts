// The removed messages beside their summaries. No other part of the page holds any of a conversation's text.

import { PACKAGE_NAME } from '../../../base/version.js';
import { markerOf, type Stretch } from '../../../node/facts/marks.js';
import type { PastCompaction } from '../../../node/facts/past-compaction.js';
import { placeOf } from '../../../node/facts/wording.js';
import type { Contents } from '../content.js';
import { formatCount, formatNumber, formatTime, join } from '../format.js';
import type { Report } from '../model.js';
import { describeWindow, isWindow, type Row, rowsOf } from '../rows.js';
import { tag } from './findings.js';
import { type Content, html, type Markup, prose } from './markup.js';
import { anchorOf } from './places.js';

const MAX_OPEN = 10;

export const CONTENT_NOTICE = html`<p class="notice">This page holds conversations. Share it only with those who may read them.</p>`;

export const contentAnchorOf = (conversationIndex: number, { number }: Row): string =>
  `${anchorOf(conversationIndex, number)}-text`;

const marked = ({ text, lost }: Stretch): Markup =>
  lost ? html`<mark class="${lost}" title="lost ${lost}">${prose(text)}</mark>` : prose(text);

function messages(entry: PastCompaction): Content {
  const mark = markerOf(entry);
  return entry.removed.map(({ type, fate, text, truncated, wasShown }) => {
    const facts = [
      placeOf(type),
      fate === 'modified' && 'as it was before it was shortened',
      truncated && 'the archive has only its start',
    ];
    return html`<li class="message"><small>${join(facts, '; ')} ${wasShown === false && tag('never shown to the summariser')}</small>
      <div class="text" dir="auto">${mark(text).map(marked)}</div></li>`;
  });
}

function whyNoSummary({ compactions: [{ strategy }] }: Row): string {
  if (strategy === 'truncate' || strategy === 'prune') return 'There is none: nothing took the place of these.';
  return 'The archive has none. It may be encrypted, or the entry may be from before summaries were archived.';
}

function comparison(
  label: string | false,
  anchor: string,
  row: Row,
  entries: PastCompaction[],
  isOpen: boolean,
): Markup {
  const [{ time, outcome }] = row.compactions;
  const summary = entries.at(-1)?.summary;
  const count = entries.reduce((total, { removed }) => total + removed.length, 0);
  const facts = [
    time !== undefined && formatTime(time),
    formatCount(count, 'item'),
    outcome !== 'applied' && `${outcome}, so they may still be there`,
  ];
  return html`<details class="card comparison" ${isOpen && html`open`}>
    <summary><b>${label && `${label}, `}${isWindow(row) ? describeWindow(row) : `compaction ${formatNumber(row.number)}`}</b>
      <span class="quiet">${join(facts, ' · ')}</span> <span class="tag found"></span></summary>
    <div class="pair" id="${anchor}">
      <div><h3>Removed</h3><ul class="messages">${entries.map(messages)}</ul></div>
      <div class="replacement"><h3>The summary in their place</h3>${
        summary === undefined
          ? html`<p class="quiet">${whyNoSummary(row)}</p>`
          : html`<div class="text summary-text" dir="auto">${prose(summary)}</div>`
      }</div>
    </div>
  </details>`;
}

export function contentSection({ conversations }: Report, { entries, missing, leftOut }: Contents): Markup {
  let count = 0;
  const comparisons = conversations.map((conversation, index) =>
    rowsOf(conversation.compactions).map((row) => {
      const own = row.compactions.flatMap((compaction) => entries.get(compaction) ?? []);
      return (
        own.length > 0 &&
        comparison(
          conversations.length > 1 && conversation.label,
          contentAnchorOf(index, row),
          row,
          own,
          count++ < MAX_OPEN,
        )
      );
    }),
  );
  return html`<section id="content"><h2>What was removed, word for word</h2>
    ${
      count > 0 &&
      html`<div class="search"><input type="search" aria-label="Search what was removed and the summaries"
        placeholder="Search for a fact, such as allergy" autocomplete="off" spellcheck="false">
        <output class="quiet"></output>
        <span class="quiet">Marked if lost: <mark class="identifier">an identifier</mark>
          <mark class="pin">pinned text</mark></span></div>`
    }${comparisons}
    ${missing > 0 && html`<p class="card">The archive has nothing of ${formatCount(missing, 'compaction')}. <code>record --archive</code> keeps what they remove, and <code>--dir</code> names another folder.</p>`}
    ${leftOut > 0 && html`<p class="notice">The page is full, so it and its search leave out ${formatCount(leftOut, 'compaction')}. Use <code>--conversation ID</code>, or <code>${PACKAGE_NAME} explain TEXT</code>.</p>`}
  </section>`;
}

/** For a page without content. */
export function contentHint({ conversations }: Report): Markup {
  const isArchived = conversations.some(({ compactions }) => compactions.some(({ archiveRef }) => archiveRef));
  return html`<p class="quiet hint">This page holds no conversation text. To read what was removed beside each summary,
    ${!isArchived && html`first keep an archive with <code>${PACKAGE_NAME} record --archive -- node app.js</code>, then`} run
    <code>${PACKAGE_NAME} report --html report.html --with-content</code> or <code>${PACKAGE_NAME} show</code>.</p>`;
}
