// An edit leaves the branch that it grew from in place, and a later regeneration may go on from that one, which does
// not know that the user has given an identifier again.

import { LRUCache } from 'lru-cache';
import { combine, hashOf } from '../engine/text/hash.js';
import type { Hash, Manifest, Miss } from '../model/manifest.js';

const MAX_TOLD = 1024;

/** The identifiers whose misses this process has lately told of. */
export class ToldMisses {
  readonly #told = new LRUCache<Hash, true>({ max: MAX_TOLD });

  /** Notes a miss, and says whether no branch of its conversation has had it. A fork is another conversation. */
  isFirst({ compactionId, identifiers }: Miss, { root, owner }: Manifest): boolean {
    if (!identifiers) return true;
    const where = hashOf(`${root} ${owner?.conversation} ${compactionId}`);
    const untold = identifiers.map((hash) => combine(where, hash >>> 0)).filter((key) => !this.#told.has(key));
    for (const key of untold) this.#told.set(key, true);
    return untold.length > 0;
  }
}
