import type { Item } from '../model/item.js';
import { advance } from './advance.js';
import type { Past } from './decision-step.js';
import { type Inference, inferCompaction } from './infer.js';
import type { Miss } from './misses.js';
import type { Clues, Environment } from './observation.js';

/**
 * What was already gone from the list that an SDK showed its compactor. The next request cannot tell it, since that
 * follows the announced compaction.
 */
export function lossBefore(
  { match }: Past,
  clues: Clues,
  items: readonly Item[],
  environment: Environment,
): (Inference & { readonly misses: readonly Miss[] }) | undefined {
  if (!match?.isNext || match.manifest.source !== 'request' || match.shared === match.oldEnd) return undefined;
  const { manifest, misses } = advance(match, clues, environment);
  const request = {
    ...clues,
    items: () => items,
    instructions: { texts: [], hash: 0, setup: 0 },
    pins: [],
    infers: true,
  };
  const inference = inferCompaction({ match, isDoubtful: false }, manifest, request, environment);
  return inference && { ...inference, misses };
}
