// Which tools' results fill the context, and what they cost after the model had read them.

import { entryOf } from '../../base/lists.js';
import type { ToolResults } from '../report/model.js';
import type { Course } from './course.js';
import { agentPrices, costOf, type PriceFlags } from './prices.js';
import { usageAt } from './step.js';

const MAX_LISTED = 5;

interface Held {
  readonly tool: string;
  /** By our own count. */
  readonly tokens: number;
  readonly time: number;
  /** What one token had cost by the time that this was read. */
  readonly paidBefore: number;
}

type Total = ToolResults['tools'][number];
type Entry = ToolResults['largest'][number];

/** Each result stays until a request has less room for results than it and the newer ones take. */
function* resultsOf({ steps, scale }: Course, flags: PriceFlags): Iterable<Entry> {
  const held: Held[] = [];
  let [head, tokens, paid] = [0, 0, 0];
  const leave = (): Entry => {
    const { tool, tokens: own, time, paidBefore } = held[head++] as Held;
    tokens -= own;
    const clearingSaves = own * scale * (paid - paidBefore);
    return { tool, tokens: Math.round(own * scale), time, ...(clearingSaves >= 0 && { clearingSaves }) };
  };
  for (const step of steps) {
    const { call } = step;
    const added = call.results.reduce((sum, result) => sum + result.tokens, 0);
    while (head < held.length && tokens + added - (held[head] as Held).tokens / 2 > call.ownResults) yield leave();
    const prices = agentPrices(call, flags);
    // Within its price tier, and with no price the sum is unknown from here on.
    const rates = prices?.(call.input);
    const [more, same] = [1, 0].map((extra) => rates && costOf(usageAt(step, call.input + extra), () => rates));
    paid += (more ?? Number.NaN) - (same ?? Number.NaN);
    for (const result of call.results) held.push({ ...result, time: call.time, paidBefore: paid });
    tokens += added;
  }
  while (head < held.length) yield leave();
}

export function toolResultsOf(courses: readonly Course[], flags: PriceFlags): ToolResults | undefined {
  const tools = new Map<string, Total>();
  let largest: Entry[] = [];
  const top = <Sized extends { tokens: number }>(all: Iterable<Sized>): Sized[] =>
    [...all].sort((a, b) => b.tokens - a.tokens).slice(0, MAX_LISTED);
  let tokens = 0;
  for (const course of courses) {
    for (const result of resultsOf(course, flags)) {
      const total = entryOf(tools, result.tool, (): Total => ({ tool: result.tool, results: 0, tokens: 0 }));
      total.results++;
      total.tokens += result.tokens;
      if (result.clearingSaves !== undefined) total.clearingSaves = (total.clearingSaves ?? 0) + result.clearingSaves;
      tokens += result.tokens;
      if (result.tokens > (largest[MAX_LISTED - 1]?.tokens ?? 0)) largest = top([...largest, result]);
    }
  }
  return tokens > 0 ? { tokens, tools: top(tools.values()), largest } : undefined;
}
