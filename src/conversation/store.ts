import type { Hash, Manifest } from '../model/manifest.js';

/** What the search for a history may ask of a store. */
export interface ManifestReader {
  get(id: string): Manifest | undefined;
  /** The newest `limit` manifests that are filed under a key, newest first. */
  find(key: Hash, limit: number): Manifest[];
  /** The openings of the text that a call was shown, which are kept apart, and only for a short while. */
  shownTo(id: string): ArrayLike<number> | undefined;
}

/** Where manifests are kept. It may forget any of them at any time: what follows from it is then absent. */
export interface StateStore extends ManifestReader {
  save(manifest: Manifest, shown?: ArrayLike<number>): void;
  delete(id: string): void;
}
