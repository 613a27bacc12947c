// A compactor that keeps skipping while its history grows is stuck.

import type { Manifest, Skips } from '../../model/manifest.js';
import type { CompactionFacts } from '../../model/observation.js';
import { changed } from '../changed.js';

const STALL_LENGTH = 3;

/** A conversation may have several compactors, and one that works says nothing of another that is stuck. */
const compactorOf = ({ framework, trigger }: CompactionFacts): string => `${framework} ${trigger}`;

export const withoutSkips = (manifest: Manifest, facts: CompactionFacts): Manifest =>
  manifest.skips?.compactor === compactorOf(facts) ? changed(manifest, { skips: undefined }) : manifest;

/** The run of skips, should this compactor skip a history of `size` items. */
export function skipsAfter(
  { skips }: Manifest,
  facts: CompactionFacts,
  size: number,
): { run: Skips; isStalled: boolean } {
  const compactor = compactorOf(facts);
  const count = skips?.compactor === compactor && size > skips.size ? skips.count + 1 : 1;
  return { run: { compactor, count, size }, isStalled: count >= STALL_LENGTH };
}
