// The provider's sizes of a compaction. A transcript has the one before it; the one after it is the next call's input.

import { tokensOf } from '../../engine/parts.js';
import { estimateTokens } from '../../engine/tokens/estimate.js';
import type { CallStep, CompactionStep, Step } from '../../formats/transcript/steps.js';
import { holdsMedia } from '../../model/item.js';

export type SizedStep = CallStep | (CompactionStep & { readonly tokensAfter?: number | undefined });

/** What was added before the next call is in its count too, and may hide no more than this share of the drop. */
const MAX_ADDED_SHARE = 0.05;
/** How many steps may come before the next answered call: failed attempts, and those of sub-agents. */
const MAX_WAITING = 200;

/** Claude's own `postTokens` will not do: it leaves out the system prompt and the tools, which the size before has. */
function tokensAfter(step: CompactionStep, next: Step | undefined): number | undefined {
  const { tokensBefore, settled: after = step.after } = step;
  if (next?.type !== 'call' || !after || !tokensBefore || !next.context?.startsWith(after)) return undefined;
  const input = next.usage?.inputTokens;
  const added = next.context.items.slice(after.length);
  if (!input || added.some(({ parts }) => parts.some(holdsMedia))) return undefined;
  const addedTokens = added
    .flatMap(({ parts }) => parts)
    .reduce((sum, part) => sum + tokensOf(part, estimateTokens), 0);
  return added.length === 0 || addedTokens <= MAX_ADDED_SHARE * (tokensBefore - input) ? input : undefined;
}

/** Takes the steps from the front of `waiting` that need wait no longer. */
function release(waiting: Step[], isEnd: boolean): SizedStep[] {
  const released: SizedStep[] = [];
  for (let first = waiting[0]; first; first = waiting[0]) {
    const { type, conversationId } = first;
    const tells = (step: Step): boolean =>
      step !== first && step.conversationId === conversationId && !(step.type === 'call' && step.error);
    const next = type === 'compaction' ? waiting.find(tells) : undefined;
    if (type === 'compaction' && !next && !isEnd && waiting.length <= MAX_WAITING) break;
    waiting.shift();
    released.push(first.type === 'call' ? first : { ...first, tokensAfter: tokensAfter(first, next) });
  }
  return released;
}

/** The same steps in the same order. A compaction waits for the call that tells its size. */
export async function* withSizes(steps: AsyncIterable<Step>): AsyncGenerator<SizedStep> {
  const waiting: Step[] = [];
  for await (const step of steps) {
    waiting.push(step);
    for (const sized of release(waiting, false)) yield sized;
  }
  yield* release(waiting, true);
}
