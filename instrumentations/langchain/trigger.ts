import { type CompactionFacts, fieldsOf, numberOf } from '../../src/observer/index.js';

/** It is met when all of its limits are reached. */
export interface Condition {
  readonly messages?: number | undefined;
  readonly tokens?: number | undefined;
  /** Of the model's context window. */
  readonly fraction?: number | undefined;
}

/** Any one condition sets it off. */
export type Trigger = Condition | readonly Condition[];

export interface Verdict {
  readonly facts: Pick<CompactionFacts, 'trigger' | 'tokenThreshold' | 'itemThreshold'>;
  /** False also where we cannot tell. */
  readonly isMet: boolean;
}

interface Limits {
  readonly messages: number | undefined;
  /** 0 where there is none, and NaN where it is a fraction of an unknown window. */
  readonly tokens: number;
}

/** Which condition a compaction of this context is owed to. `size.tokens` is LangChain's own count, if seen. */
export function judge(trigger: Trigger, model: unknown, size: { messages: number; tokens?: number }): Verdict {
  const all = [trigger].flat().map((condition) => limitsOf(condition, model));
  const longEnough = all.filter(({ messages = 0 }) => size.messages >= messages);
  const met = longEnough.find(({ tokens }) => (size.tokens ?? 0) >= tokens);
  const limits = met ?? lowestOf(longEnough) ?? all[0];
  if (!limits) return { facts: {}, isMet: false };
  const facts = {
    trigger: limits.tokens === 0 ? 'item_threshold' : 'token_threshold',
    tokenThreshold: limits.tokens || undefined,
    itemThreshold: limits.messages,
  } as const;
  return { facts, isMet: met !== undefined };
}

/** If any token limit was reached, the lowest was. */
function lowestOf(candidates: readonly Limits[]): Limits | undefined {
  if (candidates.length <= 1) return candidates[0];
  const tokens = Math.min(...candidates.map((limits) => limits.tokens));
  return candidates.find((limits) => limits.tokens === tokens) ?? { messages: undefined, tokens };
}

function limitsOf({ messages, tokens = 0, fraction }: Condition, model: unknown): Limits {
  if (fraction === undefined) return { messages, tokens };
  const window = numberOf(fieldsOf(fieldsOf(model).profile).maxInputTokens) ?? Number.NaN;
  return { messages, tokens: Math.max(tokens, Math.floor(window * fraction)) };
}
