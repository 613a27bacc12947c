// Context size over time. Positions are percentages, so the plot fits any width and its text keeps its size.

import { isTroubled } from '../findings.js';
import { describeCompaction, describeSizes, formatCount } from '../format.js';
import type { Compaction, SizePoint } from '../model.js';
import { type Content, html, type Markup } from './markup.js';
import { type Scale, type Tick, timeAxis, tokenAxis } from './scale.js';

export interface Numbered extends Compaction {
  /** Its place in its conversation, from 1. */
  readonly number?: number;
}

type Timed = Numbered & { readonly time: number };
type Drop = Timed & { readonly tokensBefore: number; readonly tokensAfter: number };
type Scales = { readonly x: Scale; readonly y: Scale };

/** With more compactions than this, each is a hairline with no arrow or label. */
export const MAX_SPARSE = 40;
export const MAX_DROPS = 10_000;
/** One character of a label on a phone, in percent of the plot's width. */
export const CHARACTER_WIDTH = 3;

/** Drawn once for all the plots of a page. */
export const ARROWHEADS = html`<svg class="defs" aria-hidden="true">${['fine', 'trouble'].map(
  (name) =>
    html`<marker id="${name}" class="${name}" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="4" markerHeight="4"
      orient="auto"><path d="M0 0L10 5L0 10z"/></marker>`,
)}</svg>`;

const isTimed = (compaction: Numbered): compaction is Timed => compaction.time !== undefined;

const isDrop = (compaction: Timed): compaction is Drop =>
  compaction.outcome === 'applied' && compaction.tokensBefore !== undefined && compaction.tokensAfter !== undefined;

const tone = (compaction: Compaction): string => (isTroubled(compaction) ? 'trouble' : 'fine');

export function axes(times: readonly Tick[], tokens: readonly Tick[]): Markup {
  const anchor = (at: number): string => (at < 50 ? 'start' : at > 50 ? 'end' : 'middle');
  return html`${tokens.map(
    ({ at, label }) =>
      html`<line class="grid" x2="100%" y1="${at}%" y2="${at}%"/>
        <text x="-8" y="${at}%" dy="4" text-anchor="end">${label}</text>`,
  )}${times.map(
    ({ at, label }) => html`<text class="time" x="${at}%" y="100%" dy="24" text-anchor="${anchor(at)}">${label}</text>`,
  )}`;
}

/** From where one compaction left the context to where the next found it. A transient one leaves nothing behind. */
function growth(compactions: readonly Timed[], { x, y }: Scales): string[] {
  const applied = compactions.filter(({ outcome }) => outcome === 'applied');
  return applied.flatMap((from, index) => {
    const to = applied[index + 1];
    if (!to || !isDrop(from) || !isDrop(to) || from.effect === 'transient') return [];
    if (from.tokensSource !== to.tokensSource) return [];
    return `M${x(from.time)} ${y(from.tokensAfter)}L${x(to.time)} ${y(to.tokensBefore)}`;
  });
}

/** The calls' line breaks at a drop, since a slope across it would show a gradual fall. */
function lines(
  grown: readonly string[],
  calls: readonly SizePoint[],
  drops: readonly Drop[],
  { x, y }: Scales,
): Markup {
  const points = calls.map(({ time, tokens }) => `${x(time)} ${y(tokens)}`);
  const joined = calls.map((call, index) => {
    const last = calls[index - 1];
    const isBreak = !last || drops.some(({ time }) => time >= last.time && time <= call.time);
    return `${isBreak ? 'M' : 'L'}${points[index]}`;
  });
  return html`<svg viewBox="0 0 100 100" preserveAspectRatio="none">
    <path class="growth" d="${grown}"/><path class="calls" d="${joined}"/>
    <path class="dots" d="${points.map((point) => `M${point}h0`)}"/></svg>`;
}

/** A compaction with no drop to show is a mark on the time axis: its size is unknown, not zero. */
function mark(compaction: Timed, { x, y }: Scales, isSparse: boolean): Markup {
  const at = x(compaction.time);
  const title = isSparse && html`<title>${describeCompaction(compaction)}</title>`;
  if (!isDrop(compaction)) {
    const shape = compaction.outcome === 'applied' ? 'unsized' : 'unapplied';
    return html`<circle class="${shape} ${tone(compaction)}" cx="${at}%" cy="100%" r="4">${title}</circle>`;
  }
  const [top, bottom] = [y(compaction.tokensBefore), y(compaction.tokensAfter)];
  return html`<line class="drop ${tone(compaction)}" x1="${at}%" x2="${at}%" y1="${top}%" y2="${bottom}%">${title}</line>`;
}

/** Numbers that match the table's, and a `!` for trouble. Those that would overlap are left out, fine ones first. */
function labels(compactions: readonly Timed[], { x, y }: Scales, isSparse: boolean): Content {
  const taken: number[] = [];
  const fine = isSparse ? compactions.filter((compaction) => !isTroubled(compaction)) : [];
  return [...compactions.filter(isTroubled), ...fine].map((compaction) => {
    const at = x(compaction.time);
    const text = `${(isSparse && compaction.number) || ''}${isTroubled(compaction) ? '!' : ''}`;
    if (!text || taken.some((other) => Math.abs(other - at) < (text.length + 0.5) * CHARACTER_WIDTH)) return false;
    taken.push(at);
    const top = !isSparse ? 0 : isDrop(compaction) ? y(Math.max(compaction.tokensBefore, compaction.tokensAfter)) : 100;
    return html`<text class="label ${tone(compaction)}" x="${at}%" y="${top}%" dy="-9">${text}</text>`;
  });
}

/** The sizes of an only drop, on its roomier side. */
function annotation(drop: Drop, { x, y }: Scales): Markup {
  const at = x(drop.time);
  const middle = y((drop.tokensBefore + drop.tokensAfter) / 2);
  return html`<text class="sizes" x="${at}%" y="${middle}%" dx="${at > 50 ? -10 : 10}"
    text-anchor="${at > 50 ? 'end' : 'start'}">${describeSizes(drop)}</text>`;
}

function legend(compactions: readonly Timed[], hasGrowth: boolean, hasCalls: boolean): Markup {
  const drops = compactions.filter(isDrop);
  const others = compactions.filter((compaction) => !isDrop(compaction));
  const isEstimated = drops.some(({ tokensSource }) => tokensSource === 'estimate');
  const keys: [boolean, string, string][] = [
    [drops.length > 0, '↓', `a compaction, before to after${isEstimated ? ' (estimated)' : ''}`],
    [compactions.some(isTroubled), '!', 'with a finding'],
    [hasGrowth, '┄', 'growth between two'],
    [hasCalls, '–•–', "the provider's count for a call, instructions and tools included"],
    [others.some(({ outcome }) => outcome === 'applied'), '●', 'size unknown'],
    [others.some(({ outcome }) => outcome !== 'applied'), '○', 'skipped or failed'],
  ];
  return html`<ul class="legend">${keys.map(
    ([isUsed, symbol, meaning]) => isUsed && html`<li><b>${symbol}</b> ${meaning}</li>`,
  )}</ul>`;
}

/** `series` is given for one conversation. Without it the compactions are unrelated, and nothing joins them. */
export function plot(caption: string, compactions: readonly Numbered[], series?: readonly SizePoint[]): Content {
  const timed = compactions.filter(isTimed);
  const drops = timed.filter(isDrop);
  const calls = series?.filter(({ kind }) => kind === 'call') ?? [];
  const sizes = [
    ...drops.flatMap((drop) => [drop.tokensBefore, drop.tokensAfter]),
    ...calls.map((call) => call.tokens),
  ];
  if (sizes.length === 0) return html`<p class="quiet">There are no sizes to plot.</p>`;

  const time = timeAxis([...timed, ...calls].map((point) => point.time));
  const tokens = tokenAxis(sizes);
  const scales = { x: time.scale, y: tokens.scale };
  const isSparse = timed.length <= MAX_SPARSE;
  // Where the calls show how the context grew, a straight line would only contradict them.
  const grown = series && isSparse && calls.length <= timed.length ? growth(timed, scales) : [];
  const [only] = drops.length === 1 ? drops : [];
  const marks = (inTrouble: boolean): Content =>
    timed.filter((each) => isTroubled(each) === inTrouble).map((each) => mark(each, scales, isSparse));
  return html`<figure class="${isSparse ? 'sparse' : 'dense'}">
    <figcaption>${caption} <span class="quiet">tokens over time, UTC</span></figcaption>
    <div class="frame"><svg role="img" aria-label="${caption}: ${formatCount(drops.length, 'drop')}">
      ${axes(time.ticks, tokens.ticks)}<g class="band">${marks(false)}</g>${marks(true)}${lines(grown, calls, drops, scales)}
      ${labels(timed, scales, isSparse)}${only && annotation(only, scales)}
    </svg></div>
    ${legend(timed, grown.length > 0, calls.length > 0)}
  </figure>`;
}
