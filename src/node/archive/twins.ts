// One compaction may be archived twice under different ids: as it happened, and by an import of its transcript.

import type { ArchiveEntry } from '../../model/archive.js';

type Entry = Omit<ArchiveEntry, 'items'>;

const keyOf = ({ appName, userId, conversationId, sourceId }: Entry): string =>
  JSON.stringify([appName, userId, conversationId, sourceId]);

/** Only the live one knows the pins. */
const pinsIn = ({ lostPins = [] }: Entry): number => lostPins.length;

/** Keeps one of each set of twins, in the place of the first, and mends the chain of `previousId` around the others. */
export function withoutTwins<Each extends Entry>(entries: readonly Each[]): Each[] {
  const twinsByKey = new Map<string, Each[]>();
  const twinsById = new Map<string | undefined, Each[]>();
  const sets: Each[][] = [];
  for (const entry of entries) {
    const known = entry.sourceId === undefined ? undefined : twinsByKey.get(keyOf(entry));
    const twins = known ?? [];
    twins.push(entry);
    if (!known) sets.push(twins);
    if (entry.sourceId === undefined) continue;
    twinsByKey.set(keyOf(entry), twins);
    twinsById.set(entry.compactionId, twins);
  }
  for (const twins of sets) twins.sort((one, other) => pinsIn(other) - pinsIn(one));
  return sets.map((twins) => {
    const kept = twins[0] as Each;
    const named = twins.find((twin) => twin.previousId !== undefined)?.previousId;
    const previousId = twinsById.get(named)?.[0]?.compactionId ?? named;
    return previousId === kept.previousId ? kept : { ...kept, previousId };
  });
}
