import type { Hash, Manifest } from '../../model/manifest.js';

/** If more than this many histories share a key, it tells none of them apart. */
export const MAX_CANDIDATES = 24;

/** What the search for a history may ask of a store. */
export interface ManifestReader {
  /** It has only what was fetched for this step, so a manifest that it lacks may yet exist. */
  readonly isPartial: boolean;
  get(id: string): Manifest | undefined;
  /** The newest `limit` manifests that are filed under a key, newest first. */
  find(key: Hash, limit: number): Manifest[];
  /** How many are filed under a key. It reads none of them. */
  count(key: Hash): number;
  /** The marks of the text that a call was shown, which are kept apart, and only for a short while. */
  shownTo(id: string): Int32Array | undefined;
  /** How often this process has lately seen something said. */
  timesSaid(hash: Hash): number;
  /** How many recent replies had this phrase. */
  timesWritten(phrase: number): number;
}

/** Where manifests are kept. It may forget any of them at any time: what follows from it is then absent. */
export interface StateStore extends ManifestReader {
  save(manifest: Manifest, shown?: Int32Array): void;
  delete(id: string): void;
  noteSaid(hashes: readonly Hash[], history: Manifest['parts'], written?: Int32Array): void;
}
