import type { Archive } from '../../model/archive.js';

/** Global, since the command line and the app each have a copy of this package. */
export const STORES_EVERYTHING = Symbol.for('otel-compaction.stores-everything');

/** For an archive of one developer's own run, which is deleted as a whole. It also takes losses with no sure owner. */
export const storingEverything = <Kind extends Archive>(archive: Kind): Kind =>
  Object.assign(archive, { [STORES_EVERYTHING]: true });
