import type { Hash, Manifest } from './manifest.js';

export interface StoredManifest {
  readonly manifest: Manifest;
  /** The openings of the text that its call was shown, where that may be a summariser's. */
  readonly shown?: Int32Array | undefined;
}

/** What is filed under one key. */
export interface Listing {
  /** The newest first: each manifest's id, and then its companions'. */
  readonly entries: readonly (readonly string[])[];
  /** There are more, or there have been, so the key tells none of them apart. */
  readonly isCrowded: boolean;
}

export interface ManifestChange {
  readonly id: string;
  /** The manifest as it was read. Absent for a new one. */
  readonly base: Manifest | undefined;
  /** Absent to delete it. */
  readonly next: StoredManifest | undefined;
  /** The keys that lead to it from now on, and those that no longer do. */
  readonly keys: readonly Hash[];
  readonly formerKeys: readonly Hash[];
  /** Other manifests that whoever reads this one will need. */
  readonly companions: readonly string[];
  /** What the change stands for. For some minutes, only the first change with such a claim is to be told. */
  readonly claims: readonly Hash[];
}

export interface Written {
  /** Only if the manifest was still the change's `base`. */
  readonly isSaved: boolean;
  /** The claims that no other change had made. */
  readonly won: readonly Hash[];
}

/**
 * Where several processes keep their manifests. `redisState` makes one; its methods are no public interface.
 * Each of them takes one round trip.
 */
export interface SharedState {
  find(keys: readonly Hash[]): Promise<Listing[]>;
  read(ids: readonly string[]): Promise<(StoredManifest | undefined)[]>;
  write(change: ManifestChange): Promise<Written>;
}
