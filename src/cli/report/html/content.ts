// For each compaction: what the user had said, what took the history's place, and all that was removed.

import { sum } from '../../../base/lists.js';
import { PACKAGE_NAME } from '../../../base/version.js';
import { markerOf, type Stretch } from '../../../node/facts/marks.js';
import type { PastCompaction } from '../../../node/facts/past-compaction.js';
import { placeOf } from '../../../node/facts/wording.js';
import type { Fate } from '../../lost/follow.js';
import { byRank } from '../../lost/statements.js';
import { clipped, describeRest, forReading } from '../../lost/words.js';
import type { Contents } from '../content.js';
import { formatCount, formatNumber, formatTime, join } from '../format.js';
import type { Conversation, Report } from '../model.js';
import { describeWindow, isWindow, type Row, rowsOf } from '../rows.js';
import { isPlainCut } from '../traits.js';
import { tag } from './findings.js';
import { type Content, html, type Markup, prose } from './markup.js';
import { anchorOf } from './places.js';

const MAX_OPEN = 3;
const MAX_PREVIEW_LENGTH = 70;

export const CONTENT_NOTICE = html`<p class="notice">This page holds conversations. Share it only with those who may read them.</p>`;

export const contentAnchorOf = (conversationIndex: number, { number }: Row): string =>
  `${anchorOf(conversationIndex, number)}-text`;

/** With content, a conversation goes by its project and first prompt. Empty if neither is known. */
export const titleOf = ({ compactions }: Conversation, contents: Contents | undefined): string =>
  compactions.map((each) => contents?.followed.get(each)?.title).find(Boolean) ?? '';

const marked = ({ text, lost }: Stretch): Markup =>
  lost ? html`<mark class="${lost}" title="lost ${lost}">${prose(text)}</mark>` : prose(text);

const statement = ({ fate, text }: Fate): Markup =>
  html`<li><span class="tag ${fate}">${fate}</span> <span dir="auto">${text}</span></li>`;

function statements(fates: readonly Fate[]): Content {
  const { listed, rest } = forReading(fates);
  if (fates.length === 0) return html`<p class="quiet">It removed none of the user's own words.</p>`;
  return [
    html`<ul class="said">${listed.map(statement)}</ul>`,
    rest.length > 0 &&
      html`<details><summary class="quiet">${describeRest(rest)}</summary><ul class="said">${rest.map(statement)}</ul></details>`,
  ];
}

function messages(entry: PastCompaction): Content {
  const mark = markerOf(entry);
  return entry.removed.map((item) => {
    const { type, fate, text, truncated, wasShown } = item;
    const facts = [
      placeOf(type),
      fate === 'modified' && 'as it was before it was shortened',
      truncated && 'the archive has only its start',
    ];
    const label = html`${join(facts, '; ')} ${wasShown === false && tag('never shown to the summariser')}`;
    const body = html`<div class="text" dir="auto" data-type="${type}">${mark(item).map(marked)}</div>`;
    return type === 'user_message' || type === 'assistant_message'
      ? html`<li class="message"><small>${label}</small>${body}</li>`
      : html`<li class="message"><details><summary class="quiet">${label} ${clipped(text.slice(0, 2 * MAX_PREVIEW_LENGTH), MAX_PREVIEW_LENGTH)}</summary>${body}</details></li>`;
  });
}

function replacement({ compactions: [first] }: Row, last: PastCompaction | undefined): Markup {
  const text = last?.summary ?? last?.added?.join('\n\n');
  if (text !== undefined)
    return html`<div class="text summary-text" dir="auto" data-type="summary">${prose(text)}</div>`;
  return isPlainCut(first)
    ? html`<p class="quiet">Nothing did.</p>`
    : html`<p class="quiet">The archive has no summary. It may be encrypted, or the entry may be from before summaries were archived.</p>`;
}

function comparison(label: string | false, anchor: string, row: Row, contents: Contents, isOpen: boolean): Markup {
  const [{ time, outcome }] = row.compactions;
  const entries = row.compactions.flatMap((each) => contents.entries.get(each) ?? []);
  const fates = row.compactions.flatMap((each) => contents.followed.get(each)?.fates.get(each.id ?? '') ?? []);
  // In a window, a statement may be kept by one step and dropped by a later one.
  const latest = [...new Map(fates.map((each) => [each.number, each])).values()].sort(byRank);
  const count = formatCount(sum(entries.map(({ removed }) => removed.length)), 'item');
  const facts = [
    time !== undefined && formatTime(time),
    count,
    outcome !== 'applied' && `${outcome}, so they may still be there`,
  ];
  return html`<details class="card comparison" ${isOpen && html`open`}>
    <summary><b>${label && `${label}, `}${isWindow(row) ? describeWindow(row) : `compaction ${formatNumber(row.number)}`}</b>
      <span class="quiet">${join(facts, ' · ')}</span> <span class="tag found"></span></summary>
    <div class="pair" id="${anchor}">
      <div><h3>What the user had said</h3>${outcome === 'applied' && statements(latest)}</div>
      <div class="replacement"><h3>What took the history's place</h3>${replacement(row, entries.at(-1))}</div>
    </div>
    <details class="removed"><summary>All that was removed: ${count}</summary>
      <p class="quiet">What is lost is marked: <mark class="identifier">an identifier</mark>, <mark class="pin">a pin</mark>.</p>
      <ul class="messages">${entries.map(messages)}</ul></details>
  </details>`;
}

export function contentSection({ conversations }: Report, contents: Contents): Markup {
  const { entries, missing, leftOut } = contents;
  let count = 0;
  const comparisons = conversations.map((conversation, index) => {
    const label = conversations.length > 1 && (titleOf(conversation, contents) || conversation.label);
    return rowsOf(conversation.compactions).map(
      (row) =>
        row.compactions.some((compaction) => entries.has(compaction)) &&
        comparison(label, contentAnchorOf(index, row), row, contents, count++ < MAX_OPEN),
    );
  });
  return html`<section id="content"><h2>What each compaction kept and dropped</h2>
    ${
      count > 0 &&
      html`<div class="search"><input type="search" aria-label="Search what was removed and the summaries"
        placeholder="Search for a fact, such as allergy" autocomplete="off" spellcheck="false">
        <output class="quiet"></output></div>`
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
