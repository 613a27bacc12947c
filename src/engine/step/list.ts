// The steps for a list that an SDK or the app shows us without compacting it.

import { asPassages, type Item } from '../../model/item.js';
import { changed } from '../changed.js';
import { isReadable, type Located } from '../locate/announced.js';
import { historiesOf } from '../locate/history.js';
import { withKeys } from '../locate/keys.js';
import { matchOf } from '../locate/match.js';
import { type Clues, type Environment, ownerOf, type Step } from '../observation.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { advance } from './advance.js';
import { type Inference, inferCompaction } from './infer.js';

/** A compactor was shown this list and left it. Where requests are seen, they tell more. */
export function stepForLook({ manifest, match }: Located, clues: Clues, environment: Environment): Step | undefined {
  if (!isReadable(clues) || (match?.isNext && manifest?.ending !== undefined)) return undefined;
  const step = advance(match, clues, environment);
  const { id, last } = step.manifest;
  const looked = changed(step.manifest, {
    id: match?.isRewound ? environment.newId() : id,
    source: 'decision',
    last: last && match?.undoesLast ? { ...last, removedSample: [] } : last,
  });
  return { ...step, manifest: withKeys(looked) };
}

/** The first manifest of a new conversation, if it goes on from a summary that another of the same user holds. */
export function stepForFork(store: ManifestReader, clues: Clues, { newId }: Environment): Step | undefined {
  const { parts = [], origin } = clues;
  const owner = ownerOf(origin.conversation);
  const summary = parts.findLast(({ kind }) => kind === 'summary');
  if (!owner || !summary || historiesOf(store, clues).length > 0) return undefined;
  const [best] = store
    .find(summary.hash, MAX_CANDIDATES)
    .filter((other) => other.owner && other.owner.user === owner.user && other.owner.app === owner.app)
    .map((other) => matchOf(other, parts))
    .sort((one, other) => other.end - one.end || +other.isNext - +one.isNext);
  const manifest = best && changed(best.manifest, { id: newId(), owner, handle: undefined });
  return manifest && { manifest: withKeys(manifest), findings: [] };
}

/**
 * What was already gone from the list that an SDK showed its compactor. The next request cannot tell it, since that
 * follows the announced compaction.
 */
export function stepForEarlierLoss(
  { match }: Located,
  clues: Clues,
  items: readonly Item[],
  environment: Environment,
): (Step & { readonly inference: Inference }) | undefined {
  if (!match?.isNext || match.manifest.source !== 'request' || !match.fates.includes('removed')) return undefined;
  const { manifest, findings } = advance(match, clues, environment);
  const inference = inferCompaction(
    { match },
    manifest,
    { ...clues, context: () => asPassages(items), pins: [] },
    environment,
  );
  const last = inference?.manifest.last;
  return (
    last && { inference, findings, manifest: changed(inference.manifest, { last: { ...last, awaitsNextCall: false } }) }
  );
}
