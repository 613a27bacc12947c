// The provider's last count of a history, kept up with what has been appended since.

import type { PartDigest, ProviderCount } from '../model/manifest.js';
import type { TokenUsage } from '../model/observation.js';

const tokensIn = (parts: readonly PartDigest[]): number =>
  parts.reduce((sum, { tokens, holdsMedia }) => sum + (holdsMedia ? Number.NaN : tokens), 0);

export const withAppended = (
  counted: ProviderCount | undefined,
  parts: readonly PartDigest[],
): ProviderCount | undefined => counted && { input: counted.input, added: counted.added + tokensIn(parts) };

/** `reply` is unknown where it was not ours to read. Some servers give 0 for a count that they lack. */
export function countOf(
  usage: TokenUsage | undefined,
  reply: readonly PartDigest[] | undefined,
): ProviderCount | undefined {
  if (!usage?.inputTokens) return undefined;
  // Reasoning may be encrypted, and then only the provider knows its size.
  const added = reply?.some(({ kind }) => kind === 'reasoning')
    ? (usage.outputTokens ?? Number.NaN)
    : tokensIn(reply ?? []);
  return { input: usage.inputTokens, added };
}
