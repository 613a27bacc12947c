// What was removed and whether it paid, for one conversation or for all.

import { describeShortened, formatAmount, formatCount, formatNumber, sentence } from '../format.js';
import type { Compaction, Totals } from '../model.js';
import { describeWorth, sumsOf } from '../payoff-words.js';
import { itemWords } from '../terms.js';
import { untypedIn } from '../totals.js';
import { colorClass } from './context-plot.js';
import { type Content, html, type Markup } from './markup.js';
import { largest, percent } from './scale.js';

interface Bar {
  readonly label: string;
  readonly value: number;
  readonly text: string;
  readonly color: string;
}

function bars(rows: readonly Bar[]): Markup {
  const most = largest(rows.map(({ value }) => value)) || 1;
  return html`<dl class="bars">${rows.map(
    ({ label, value, text, color }) =>
      html`<dt>${label}</dt><dd><svg aria-hidden="true"><rect class="${color}" width="${percent(value / most)}%"
        height="100%" rx="2"/></svg></dd><dd>${text}</dd>`,
  )}</dl>`;
}

function removedByType(totals: Totals): Content {
  const { itemsRemoved, itemsModified, removed, uncounted } = totals;
  const typed = Object.entries(removed).sort(([, a], [, b]) => b - a);
  const rows = [...typed, ['of unknown type', untypedIn(totals)] as const]
    .filter(([, count]) => count > 0)
    .map(([type, value]) => ({ label: itemWords(type)[1], value, text: formatNumber(value), color: colorClass(type) }));
  return [
    rows.length > 0 && bars(rows),
    itemsRemoved === 0 && html`<p>No whole item was removed.</p>`,
    !!itemsModified && html`<p>${sentence(describeShortened(itemsModified))}</p>`,
    uncounted > 0 && html`<p class="quiet">Unknown for ${formatCount(uncounted, 'compaction')}.</p>`,
  ];
}

/** The bars are the two amounts whose difference is the verdict. */
function worth(totals: Totals, compactions: readonly Compaction[]): Content {
  const { verdict, details } = describeWorth(totals, compactions);
  const amounts = sumsOf(totals.payoff).map(
    ([{ cost, saved }, unit]) =>
      cost > 0 &&
      saved >= 0 &&
      bars([
        { label: 'cost', value: cost, text: formatAmount(cost, unit), color: 'trouble' },
        { label: 'saved', value: saved, text: formatAmount(saved, unit), color: 'fine' },
      ]),
  );
  return html`<p class="verdict"><b>${verdict}</b></p>${amounts}<p class="quiet">${details.map((text) => [text, ' '])}</p>`;
}

export const lossAndPayoff = (totals: Totals, compactions: readonly Compaction[]): Content =>
  totals.applied > 0 &&
  html`<div class="pair">
    <div><h3>Items removed, by type</h3>${removedByType(totals)}</div>
    <div><h3>Did it pay? <span class="quiet">estimated</span></h3>${worth(totals, compactions)}</div>
  </div>`;
