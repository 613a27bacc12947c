// One compaction may be archived twice under different ids: as it happened, and by an import of its transcript.

import { groupBy, keyOf } from '../../base/lists.js';
import type { ArchiveEntry } from '../../model/archive.js';

type Entry = Omit<ArchiveEntry, 'items'>;

/** An entry with no `sourceId` has no twin. */
const twinKeyOf = (entry: Entry): string | Entry =>
  entry.sourceId === undefined ? entry : keyOf(entry.appName, entry.userId, entry.conversationId, entry.sourceId);

/** Only the live one knows the pins. */
const pinsIn = ({ lostPins = [] }: Entry): number => lostPins.length;

/** Keeps one of each set of twins, in the place of the first, and mends the chain of `previousId` around the others. */
export function withoutTwins<Each extends Entry>(entries: readonly Each[]): Each[] {
  const byKey = groupBy(entries, twinKeyOf);
  const sets = [...byKey.values()];
  const twinsById = new Map<string | undefined, Each[] | undefined>();
  for (const entry of entries)
    if (entry.sourceId !== undefined) twinsById.set(entry.compactionId, byKey.get(twinKeyOf(entry)));
  for (const twins of sets) twins.sort((one, other) => pinsIn(other) - pinsIn(one));
  return sets.map((twins) => {
    const kept = twins[0] as Each;
    const named = twins.find((twin) => twin.previousId !== undefined)?.previousId;
    const previousId = twinsById.get(named)?.[0]?.compactionId ?? named;
    return previousId === kept.previousId ? kept : { ...kept, previousId };
  });
}
