// A window that keeps whichever old messages fit sends some again that it had dropped. Those are no other conversation's,
// and no summary.

import type { Manifest } from '../../model/manifest.js';
import { type Comparable, requestEndOf } from '../parts.js';
import { shortHash } from '../text/hash.js';
import { sketchOfHashes } from '../text/identifier-loss.js';
import type { Match } from './match.js';

const MAX_DROPPED = 256;

export function withDropped({ dropped = '' }: Manifest, gone: readonly Comparable[]): string {
  const added = sketchOfHashes(gone.slice(-MAX_DROPPED).map(({ hash }) => shortHash(hash)));
  return (dropped + added).slice(-2 * MAX_DROPPED);
}

export const wasDropped = ({ dropped = '' }: Manifest, { hash }: Comparable): boolean =>
  dropped.includes(sketchOfHashes([shortHash(hash)]));

/** The parts among the older ones that the history has never had. */
export const strangersIn = <Part extends Comparable>(
  { manifest, origins }: Match,
  parts: readonly Part[],
  summaryAt?: number,
): Part[] => parts.filter((part, index) => origins[index] === -1 && index !== summaryAt && !wasDropped(manifest, part));

/**
 * The older replies that the history has never had in these words. Only its last may come back in other ones.
 * One that opens the context answers nothing, and may be a summary.
 */
export const foreignRepliesIn = <Part extends Comparable>(
  manifest: Manifest,
  origins: readonly number[],
  parts: readonly Part[],
): Part[] =>
  parts.filter((part, at) => {
    const origin = origins[at] ?? Infinity;
    const isOther = origin < requestEndOf(manifest) && manifest.parts[origin]?.hash !== part.hash;
    return at > 0 && part.kind === 'reply' && isOther && !wasDropped(manifest, part);
  });
