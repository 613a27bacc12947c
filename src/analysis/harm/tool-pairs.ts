import type { Item, Part } from '../../model/item.js';

export interface PlacedPart {
  readonly part: Part;
  /** Of its item in the context. */
  readonly index: number;
}

export interface ToolPair {
  readonly key: string;
  readonly call?: PlacedPart;
  result?: PlacedPart;
}

/** Gemini may give neither side an id, and then pairs them by name and order. */
const pairKeyOf = (part: Part): string => part.id ?? part.toolName ?? '';

/** Each call with its result, in order. One without its partner is a pair with a side missing. */
export function toolPairsIn(items: readonly Item[]): ToolPair[] {
  const pairs: ToolPair[] = [];
  const unanswered = new Map<string, { pairs: ToolPair[]; next: number }>();
  items.forEach(({ parts }, index) => {
    for (const part of parts) {
      if (part.kind !== 'tool_call' && part.kind !== 'tool_result') continue;
      const key = pairKeyOf(part);
      const queue = unanswered.get(key) ?? { pairs: [], next: 0 };
      if (part.kind === 'tool_call') {
        const pair = { key, call: { part, index } };
        pairs.push(pair);
        queue.pairs.push(pair);
        unanswered.set(key, queue);
      } else if (queue.next < queue.pairs.length) (queue.pairs[queue.next++] as ToolPair).result = { part, index };
      else pairs.push({ key, result: { part, index } });
    }
  });
  return pairs;
}

/** Whether a call or a result that had its partner has just lost it. Providers refuse such a request. */
export function breaksToolPair(
  before: readonly ToolPair[],
  after: readonly ToolPair[],
  lost: readonly Item[],
): boolean {
  const singles = new Map<string, number>();
  const count = (pairs: readonly ToolPair[], step: number): void => {
    for (const { key, call, result } of pairs) if (!call || !result) singles.set(key, (singles.get(key) ?? 0) + step);
  };
  count(after, 1);
  if (singles.size === 0) return false;
  count(before, -1);
  const hasLeftPartner = (part: Part): boolean =>
    (part.kind === 'tool_call' || part.kind === 'tool_result') && (singles.get(pairKeyOf(part)) ?? 0) > 0;
  return lost.some((item) => item.parts.some(hasLeftPartner));
}
