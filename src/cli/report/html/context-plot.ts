// What fills the context: a bar for each model call, split by item type, with the compactions between the bars.

import { sum } from '../../../base/lists.js';
import { calibrationOf } from '../../cost/calibration.js';
import { isTroubled } from '../findings.js';
import { describeCompaction, formatCount, formatNumber, formatTime, join } from '../format.js';
import type { SizePoint } from '../model.js';
import { describeWindow, isWindow, type Row } from '../rows.js';
import { ITEM_TYPES, itemWords } from '../terms.js';
import { type Content, html, type Markup } from './markup.js';
import { axes, CHARACTER_WIDTH } from './plot.js';
import { percent, type Scale, timeTicks, tokenAxis } from './scale.js';

const REST = 'rest';
const LAYERS = [REST, ...ITEM_TYPES];
/** Of a bar's place, the share that stays empty on each side. */
const GAP = 0.08;
const MAX_MARKS = 200;

export const colorClass = (type: string): string => (LAYERS.includes(type) ? type : REST);

const nameOf = (layer: string): string => (layer === REST ? 'instructions and tools' : itemWords(layer)[1]);

/** By `LAYERS`. The items fill what the provider counted beyond `base`, so an error of our count is spread over them. */
function layersOf({ tokens, byType = {} }: SizePoint, base: number): number[] {
  const counted = sum(Object.values(byType));
  const rest = counted === 0 ? tokens : base < tokens ? base : 0;
  return LAYERS.map((layer) => (layer === REST ? rest : ((byType[layer] ?? 0) * (tokens - rest)) / (counted || 1)));
}

function bar(call: SizePoint, index: number, count: number, y: Scale, base: number): Markup {
  const layers = layersOf(call, base);
  const shares = LAYERS.map((layer, at) => !!layers[at] && `${nameOf(layer)} ~${formatCount(layers[at], 'token')}`);
  const [x, width] = [percent((index + GAP) / count), percent((1 - 2 * GAP) / count)];
  return html`<g class="call"><title>${formatTime(call.time)}: ${join(shares)}</title>${LAYERS.map((layer, at) => {
    const [bottom, top] = [y(sum(layers.slice(0, at))), y(sum(layers.slice(0, at + 1)))];
    return (
      bottom > top &&
      html`<rect class="${layer}" x="${x}%" width="${width}%" y="${top}%" height="${percent((bottom - top) / 100)}%"/>`
    );
  })}</g>`;
}

const hasTrouble = ({ compactions }: Row): boolean => compactions.some(isTroubled);

/** A line for a compaction and a bracket for a window, with the table's numbers where there is room. */
function marks(rows: readonly Row[], x: Scale): Content {
  const taken: number[] = [];
  const timed = rows.filter(({ compactions: [{ time, outcome }] }) => time !== undefined && outcome === 'applied');
  const chosen = [...timed.filter(hasTrouble), ...timed.filter((row) => !hasTrouble(row)).reverse()];
  return chosen.slice(0, MAX_MARKS).map((row) => {
    const [first] = row.compactions;
    const [from, to] = [x(first.time ?? 0), x(row.compactions.at(-1)?.time ?? first.time ?? 0)];
    const label = `${isWindow(row) ? 'window' : row.number}${hasTrouble(row) ? '!' : ''}`;
    const middle = (from + to) / 2;
    const hasRoom = taken.every((other) => Math.abs(other - middle) >= (label.length + 0.5) * CHARACTER_WIDTH);
    if (hasRoom) taken.push(middle);
    return html`<g class="${hasTrouble(row) ? 'trouble' : 'fine'}">
      <title>${isWindow(row) ? describeWindow(row) : describeCompaction(first)}</title>
      <line class="cut" x1="${from}%" x2="${from}%" y2="100%"/>
      ${isWindow(row) && html`<line class="window" x1="${from}%" x2="${to}%"/>`}
      ${hasRoom && html`<text class="label" x="${middle}%" dy="-7">${label}</text>`}</g>`;
  });
}

/** `false` unless the input tells what the calls held, as a recording does. */
export function contextPlot(rows: readonly Row[], series: readonly SizePoint[], modelCalls = 0): Markup | false {
  const calls = series.filter(({ kind }) => kind === 'call');
  const [first, last] = [calls[0], calls.at(-1)];
  if (!first || !last || !calls.some(({ byType }) => byType)) return false;

  const { base } = calibrationOf(
    calls.map((call) => ({ input: call.tokens, own: sum(Object.values(call.byType ?? {})) })),
  );
  const tokens = tokenAxis(calls.map((call) => call.tokens));
  const between: Scale = (time) => percent(calls.filter((call) => call.time <= time).length / calls.length);
  const ends = [{ at: calls.length === 1 ? 50 : 0, time: first.time }];
  if (calls.length > 1) ends.push({ at: 100, time: last.time });
  const used = LAYERS.filter((_, at) => calls.some((call) => layersOf(call, base)[at]));
  const which =
    modelCalls > calls.length
      ? `${formatCount(calls.length, 'call')} out of ${formatNumber(modelCalls)}`
      : 'each model call';
  return html`<figure>
    <figcaption>What fills the context <span class="quiet">tokens in ${which}; the shares are estimates; UTC</span></figcaption>
    <div class="frame"><svg role="img" aria-label="The tokens of ${formatCount(calls.length, 'model call')}, by item type">
      ${axes(timeTicks(ends), tokens.ticks)}${calls.map((call, index) => bar(call, index, calls.length, tokens.scale, base))}
      ${marks(rows, between)}
    </svg></div>
    <ul class="legend">${used.map((layer) => html`<li><b class="${layer}">■</b> ${nameOf(layer)}</li>`)}
      <li><b>┆</b> a compaction</li>${rows.some(hasTrouble) && html`<li><b>!</b> with a finding</li>`}</ul>
  </figure>`;
}
