/** Maps a value to a percentage of the plot's width or height. */
export type Scale = (value: number) => number;

export interface Tick {
  readonly at: number;
  readonly label: string;
}

export interface Axis {
  readonly scale: Scale;
  readonly ticks: readonly Tick[];
}

export const SHORT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });
const DAY_MS = 86_400_000;
/** Keeps the first and last marks off the edges, in percent. */
const MARGIN = 4;

export const percent = (share: number): number => Math.round(share * 10_000) / 100;

export const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** From zero at the bottom, so that a height is a share. It reaches at least to `least`. */
export function axisFromZero(values: readonly number[], label: (value: number) => string, least = 4): Axis {
  const most = Math.max(largest(values), least);
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 5 >= most) ?? 10);
  const steps = Math.ceil(most / step);
  const scale: Scale = (value) => percent(1 - Math.max(value, 0) / (steps * step));
  const marks = Array.from({ length: steps + 1 }, (_, index) => index * step);
  return { scale, ticks: marks.map((value) => ({ at: scale(value), label: label(value) })) };
}

export const tokenAxis = (sizes: readonly number[]): Axis => axisFromZero(sizes, SHORT.format);

/** In UTC, as precise as their range needs. The first has its date, and all do if they lie in different days. */
export function timeTicks(points: readonly { readonly at: number; readonly time: number }[]): Tick[] {
  const times = points.map(({ time }) => time);
  const range = Math.max(...times) - Math.min(...times);
  const isOneDay = new Set(times.map((time) => Math.floor(time / DAY_MS))).size === 1;
  const end = range >= DAY_MS ? -8 : range > 0 && range < 10_000 ? -1 : -5;
  return points.map(({ at, time }, index) => ({
    at,
    label: new Date(time)
      .toISOString()
      .replace('T', ' ')
      .slice(isOneDay && index > 0 ? -13 : 0, end),
  }));
}

export function timeAxis(times: readonly number[]): Axis {
  const first = times.reduce((a, b) => Math.min(a, b));
  const range = largest(times) - first;
  const scale: Scale = (time) =>
    range === 0 ? 50 : percent((MARGIN + ((100 - 2 * MARGIN) * (time - first)) / range) / 100);
  const values = (range === 0 ? [0] : [0, 0.5, 1]).map((share) => first + share * range);
  return { scale, ticks: timeTicks(values.map((time) => ({ at: scale(time), time }))) };
}
