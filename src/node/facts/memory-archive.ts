import type { Archive } from '../../model/archive.js';
import { type PastCompaction, pastCompaction } from './past-compaction.js';

/** Hands each entry over as text, and stores none. It gives no ref, so a span has that of the app's own archive, or none. */
export const archiveInto = (take: (compaction: PastCompaction) => void): Archive => ({
  async write(entry, { context }) {
    take(pastCompaction(entry, context));
    return null;
  },
  read: async () => undefined,
  search: async () => [],
});
