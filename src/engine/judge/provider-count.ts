// The provider's last count of a history, kept up with what has been appended since, and the faults that only it can show.

import type { PartDigest, ProviderCount } from '../../model/manifest.js';
import type { TokenUsage } from '../../model/observation.js';

/** A little over half, since a trigger that counts everything twice fires at just half. */
const EARLY = 0.55;
/** What is added after a compaction, and how a provider frames messages, can hide a smaller drop. */
const [MIN_FREED, MIN_FREED_SHARE] = [256, 0.1];

const tokensIn = (parts: readonly PartDigest[]): number =>
  parts.reduce((sum, { tokens, holdsMedia }) => sum + (holdsMedia ? Number.NaN : tokens), 0);

export const withAppended = (
  counted: ProviderCount | undefined,
  parts: readonly PartDigest[],
): ProviderCount | undefined => counted && { input: counted.input, added: counted.added + tokensIn(parts) };

/** Some servers give 0 for a count that they lack. */
export function countOf(usage: TokenUsage | undefined, reply: readonly PartDigest[]): ProviderCount | undefined {
  if (!usage?.inputTokens) return undefined;
  // Reasoning may be encrypted, and then only the provider knows its size.
  const added = reply.some(({ kind }) => kind === 'reasoning') ? (usage.outputTokens ?? Number.NaN) : tokensIn(reply);
  return { input: usage.inputTokens, added };
}

/** The input tokens that the next call would have if nothing were removed. */
export function uncompactedTokens(counted: ProviderCount | undefined): number | undefined {
  const tokens = counted && Math.round(counted.input + counted.added);
  return Number.isFinite(tokens) ? tokens : undefined;
}

/** `own` is our size of the same context. Where that is near the limit, the provider's count is of something else. */
export function firedEarly(counted: ProviderCount | undefined, threshold: number, own = 0): boolean {
  return (uncompactedTokens(counted) ?? Infinity) < EARLY * threshold && own < 0.75 * threshold;
}

/** Whether a request is no smaller for a compaction that, by our count, `freed` too much for that to go unseen. */
export const isNoSmaller = (input: number, { input: before, added }: ProviderCount, freed: number): boolean =>
  input >= before + added && freed >= Math.max(MIN_FREED, MIN_FREED_SHARE * before, added);
