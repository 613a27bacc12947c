// A conversation that begins as a copy of another has that one's past: what it forgot may be missed in either.

import type { Manifest } from '../model/manifest.js';
import { changed } from './changed.js';
import { withKeys } from './keys.js';
import { historiesOf, MAX_CANDIDATES, matchOf } from './match.js';
import { type Clues, ownerOf } from './observation.js';
import type { ManifestReader } from './store.js';

/** The first manifest of a new conversation, if it goes on from a summary that another of the same user holds. */
export function forkedManifest(store: ManifestReader, clues: Clues, id: string): Manifest | undefined {
  const { parts = [], origin } = clues;
  const owner = ownerOf(origin.conversation);
  const summary = parts.findLast(({ kind }) => kind === 'summary');
  if (!owner || !summary || historiesOf(store, clues).length > 0) return undefined;
  const [best] = store
    .find(summary.hash, MAX_CANDIDATES)
    .filter((other) => other.owner && other.owner.user === owner.user && other.owner.app === owner.app)
    .map((other) => matchOf(other, parts))
    .sort((one, other) => other.shared - one.shared || +other.isNext - +one.isNext);
  return best && withKeys(changed(best.manifest, { id, owner, list: undefined, handle: undefined }));
}
