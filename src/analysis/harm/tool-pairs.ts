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

/** Whether the answer to a request for approval has just lost that request. */
export function breaksApproval(before: readonly Item[], after: readonly Item[]): boolean {
  const asked = new Set(before.flatMap(({ approvals = [] }) => approvals));
  if (asked.size === 0) return false;
  for (const { approvals = [] } of after) for (const id of approvals) asked.delete(id);
  return after.some(({ parts }) => parts.some(({ kind, id = '' }) => kind === 'tool_result' && asked.has(id)));
}

const STORED_ID = /^(?:rs|fc|msg)_/;

export function storedIdOf({ part, item }: { readonly part: Part; readonly item: Item }): string | undefined {
  // Reasoning that carries its ciphertext is not looked up on the server.
  const id = part.blob ? undefined : (part.storedId ?? item.id);
  // Anthropic's messages have such ids too, but its reasoning has none of its own.
  return id !== undefined && STORED_ID.test(id) && (part.kind === 'reasoning') === id.startsWith('rs_')
    ? id
    : undefined;
}

/**
 * Whether reasoning and the model's next part have been parted. OpenAI refuses either without the other, where they
 * carry its ids.
 */
export function partsReasoning(
  before: readonly { readonly kind: string; readonly isStored: boolean }[],
  stays: (index: number) => boolean,
): boolean {
  return before.some(({ kind, isStored }, index) => {
    const next = before[index + 1];
    if (kind !== 'reasoning' || !isStored || !next?.isStored || next.kind === 'reasoning') return false;
    return stays(index) !== stays(index + 1);
  });
}
