import { PACKAGE_NAME } from '../../../base/version.js';
import {
  describeGap,
  describeNoFindings,
  describeUnchecked,
  describeWayToLost,
  formatCount,
  formatNumber,
} from '../format.js';
import type { Finding, Report } from '../model.js';
import { type Content, html, type Markup } from './markup.js';
import type { Place, Places } from './places.js';

const MAX_OPEN_PLACES = 3;

const NO_PROOF = html`<span class="quiet">A fact can still be lost without one: <code>${PACKAGE_NAME} explain TEXT</code> follows it.</span>`;

export const withCode = (text: string): Content =>
  text.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));

/** With spaces, so that a line can break between its words. */
export const inWords = (name: string): string => name.replaceAll('_', ' ');

export const tag = (name: string): Markup => html`<span class="tag">${inWords(name)}</span> `;

export const traceOf = (traceId: string | undefined): Content =>
  traceId && html`<span class="id">trace <code>${traceId}</code></span> `;

const link = ({ conversation, anchor, compaction, number }: Place): Markup =>
  html`<li><a href="#${anchor}">${conversation.label}${number !== undefined && `, compaction ${formatNumber(number)}`}</a>
    ${traceOf(compaction?.traceId)}</li>`;

function links(finding: Finding, places: Places): Content {
  const all = places.of(finding);
  const more = all.slice(MAX_OPEN_PLACES);
  return [
    html`<ul class="places">${all.slice(0, MAX_OPEN_PLACES).map(link)}</ul>`,
    more.length > 0 &&
      html`<details class="places"><summary>${formatNumber(more.length)} more</summary><ul>${more.map(link)}</ul>
        ${places.isPartial(finding) && html`<p><code>--json</code> has the others.</p>`}</details>`,
  ];
}

function entry(finding: Finding, places: Places): Markup {
  const { kind, name, count, conversations, meaning, remedy } = finding;
  return html`<li class="finding">
    <div>
      <h3>${inWords(name)}</h3>
      <p class="quiet">${kind !== name && `${kind}, `}${count === 1 ? 'once' : `${formatNumber(count)} times`}${
        conversations > 1 && `, in ${formatCount(conversations, 'conversation')}`
      }${name.includes('_') && html`<br><code>${name}</code>`}</p>
    </div>
    <div>${meaning && html`<p>${withCode(meaning)}</p>`}${remedy && html`<p><b>Remedy:</b> ${withCode(remedy)}</p>`}
      ${links(finding, places)}</div>
  </li>`;
}

/** `lead` is what the user said that is gone, if anything is. */
export function findingsSection(report: Report, places: Places, lead: Content): Markup {
  const way = !lead && describeWayToLost(report);
  return html`<section><h2>Was it safe?</h2>${lead}${
    report.findings.length > 0
      ? html`<ul class="card findings">${report.findings.map((finding) => entry(finding, places))}</ul>`
      : html`<p class="card">${describeNoFindings(report)} ${!lead && !way && report.overall.applied > 0 && NO_PROOF}</p>`
  }${way && html`<p>${withCode(way)}</p>`}${[describeGap(report), describeUnchecked(report)].map((words) => words && html`<p class="notice">${withCode(words)}</p>`)}</section>`;
}
