// The provider's last count of a history, kept up with what has been appended since, and the faults that only it can show.

import type { Manifest, PartDigest, ProviderCount } from '../../model/manifest.js';
import type { TokenUsage } from '../../model/observation.js';

/** A little over half, since a trigger that counts everything twice fires at just half. */
const EARLY = 0.55;
/** What is added after a compaction, and how a provider frames messages, can hide a smaller drop. */
const [MIN_FREED, MIN_FREED_SHARE] = [256, 0.1];

/** A count that is at most this many times the last has not risen. */
const FLAT = 1.05;
/** A server that counts only what it has not cached, or gives a fixed number, shows fewer rises, or a smaller count. */
const [MIN_RISES, MIN_WINDOW] = [3, 1000];

/** The manifest of a request, with the count of the one before. */
type Sent = Pick<Manifest, 'parts' | 'counted'>;

const tokensIn = (parts: readonly PartDigest[]): number =>
  parts.reduce((sum, { tokens, holdsMedia }) => sum + (holdsMedia ? Number.NaN : tokens), 0);

export const withAppended = (
  counted: ProviderCount | undefined,
  parts: readonly PartDigest[],
): ProviderCount | undefined =>
  counted && { input: counted.input, added: counted.added + tokensIn(parts), peak: counted.peak };

/** Some servers give 0 for a count that they lack. */
export function countOf(
  sent: Sent,
  usage: TokenUsage | undefined,
  reply: readonly PartDigest[],
): ProviderCount | undefined {
  if (!usage?.inputTokens) return undefined;
  // Reasoning may be encrypted, and then only the provider knows its size.
  const added = reply.some(({ kind }) => kind === 'reasoning') ? (usage.outputTokens ?? Number.NaN) : tokensIn(reply);
  const [input, size] = [usage.inputTokens, sizeOf(sent)];
  const { peak = [0, 0, 0] } = sent.counted ?? {};
  return { input, added, peak: input > FLAT * peak[0] ? [input, size, peak[2] + 1] : peak };
}

/** Providers leave out old reasoning by themselves. */
const sizeOf = ({ parts }: Sent): number =>
  parts.reduce((sum, part) => sum + (part.kind === 'reasoning' ? 0 : part.tokens), 0) || 0;

/** Whether a count that used to rise with the history has stayed flat while the history grew well past it. */
export function isTruncated(sent: Sent, input = 0): boolean {
  const [peak, sizeAtPeak, rises] = sent.counted?.peak ?? [0, 0, 0];
  if (rises < MIN_RISES || peak < MIN_WINDOW || input > FLAT * peak || input < 0.75 * peak) return false;
  return sizeOf(sent) >= Math.max(sizeAtPeak + peak / 2, 1.5 * peak);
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
