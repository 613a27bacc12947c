// What fills the context, and cost and loss against the threshold. A table beside each plot has its numbers.

import { labelOfAgent } from '../../agents.js';
import { billOf, type Option, type Tuning, type Tunings } from '../../tune/model.js';
import { COLUMN_KEY, COLUMNS, describeAdvice, describeBill, tableOf } from '../../tune/words.js';
import { formatMoney, formatNumber } from '../format.js';
import type { ToolResults } from '../model.js';
import { describeToolResults, toolResultTables } from '../tool-words.js';
import { withCode } from './findings.js';
import { type Content, html, type Markup } from './markup.js';
import { axes } from './plot.js';
import { axisFromZero, largest, percent, SHORT } from './scale.js';

function numbers([headings = [], ...rows]: readonly (readonly string[])[]): Markup {
  return html`<div class="numbers" tabindex="0" role="group" aria-label="${headings[0]}"><table>
    <thead><tr>${headings.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
    <tbody>${rows.map(([name, ...cells]) => html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

export const toolResultsSection = (results: ToolResults | undefined): Content =>
  results &&
  html`<section id="tools"><h2>What fills the context?</h2><div class="card">
    <p>${describeToolResults(results)}</p><div class="pair">${toolResultTables(results).map(numbers)}</div>
  </div></section>`;

function curve(
  caption: string,
  tuning: Tuning,
  measure: (option: Option) => number,
  label: (value: number) => string,
  least?: number,
): Markup {
  const { options, replayed, recommended, verdict } = tuning;
  const line = options.filter(({ policy }) => policy === 'summarize');
  const marked = [{ option: replayed, name: 'present', tone: 'trouble', dy: -10 }];
  if (verdict === 'change' && recommended)
    marked.push({ option: recommended, name: 'recommended', tone: 'fine', dy: 20 });
  const shown = [...line, ...marked.map(({ option }) => option)];
  const thresholdOf = ({ tokenThreshold, peakTokens }: Option): number => tokenThreshold ?? peakTokens;
  const [from, to] = [Math.min(...shown.map(thresholdOf)), largest(shown.map(thresholdOf))];
  const x = (threshold: number): number => percent(0.1 + (0.8 * (threshold - from)) / (to - from || 1));
  const { scale: y, ticks } = axisFromZero(shown.map(measure), label, least);
  const points = line.map((option) => `${x(thresholdOf(option))} ${y(measure(option))}`);
  const ends = [from, to].map((threshold) => ({
    at: x(threshold),
    label: SHORT.format(Number(threshold.toPrecision(3))),
  }));
  return html`<figure><figcaption>${caption} <span class="quiet">by threshold</span></figcaption>
    <div class="frame"><svg role="img" aria-label="${caption} by threshold. The table below has the numbers.">${axes(ends, ticks)}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="calls" d="M${points.join('L')}"/>
        <path class="dots" d="${points.map((point) => `M${point}h0`)}"/></svg>
      ${marked.map(({ option, name, tone, dy }) => {
        const [left, top] = [x(thresholdOf(option)), y(measure(option))];
        return html`<g class="${tone}"><circle class="unsized" cx="${left}%" cy="${top}%" r="5"/>
          <text class="label" x="${left}%" y="${top}%" dy="${dy}">${name}</text></g>`;
      })}</svg></div>
  </figure>`;
}

const costLabel = (cost: number): string => formatMoney(cost).replace(/\.00$/, '');

function card(tuning: Tuning): Markup {
  const [advice = '', ...details] = describeAdvice(tuning);
  const rows = tableOf(tuning).map(({ cells: [name, ...cells], note }) => [`${name}${note && ` (${note})`}`, ...cells]);
  const agent = labelOfAgent(tuning.framework);
  const plots =
    tuning.options.some(({ cost, userMessagesSummarizedTwice }) => cost || userMessagesSummarizedTwice) &&
    html`<div class="pair">
      ${tuning.actual.cost !== undefined && curve('Cost', tuning, billOf, costLabel, 0.004)}
      ${curve('Messages summarised twice', tuning, (option) => option.userMessagesSummarizedTwice, formatNumber)}
    </div>`;
  return html`<div class="card"><p>${agent && `${agent}: `}<b>${withCode(advice)}</b> ${details.map((text) => [withCode(text), ' '])}</p>
    ${plots}${numbers([COLUMNS, ...rows])}
    <p class="quiet">${COLUMN_KEY} ${describeBill(tuning)} ${tuning.assumptions.map((text) => [text, ' '])}</p></div>`;
}

export function tuningSection(tunings: Tunings | undefined): Content {
  const shown = tunings ? (tunings.agents ?? [tunings]).filter(({ verdict }) => verdict !== 'too_thin') : [];
  return shown.length > 0 && html`<section id="tune"><h2>What should I set?</h2>${shown.map(card)}</section>`;
}
