import { setTimeout } from 'node:timers/promises';
import type { Archive, ArchiveEntry } from '../../src/model/archive.js';

/** Keeps entries in memory, but only after a pause in which a write that did not wait for it would overtake it. */
export function slowArchive() {
  const entries = new Map<string, ArchiveEntry>();
  const archive: Archive = {
    async write(entry) {
      await setTimeout(40);
      entries.set(entry.compactionId, entry);
      return entry.compactionId;
    },
    read: async (ref) => entries.get(ref),
    search: async () => [],
  };
  /** The SDK's own items in each entry. */
  const kept = () => [...entries.values()].map(({ items }) => items.map(({ item }) => item));
  return { archive, entries, kept };
}

/** Answers no write until it is released. An agent that waited for it would outlast the test. */
export function heldArchive() {
  const written: unknown[][] = [];
  let release = () => {};
  const ref = new Promise<string>((resolve) => {
    release = () => resolve('ref');
  });
  const write: Archive['write'] = ({ items }) => {
    written.push(items.map(({ item }) => item));
    return ref;
  };
  return { config: { archive: { ...slowArchive().archive, write }, archiveTimeoutMs: 600_000 }, written, release };
}
