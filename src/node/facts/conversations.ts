import type { ArchiveEntry, ArchiveScope } from '../../model/archive.js';

export type Chained = ArchiveScope & Pick<ArchiveEntry, 'compactionId' | 'previousId'>;

/** Those with no id are of one conversation only where one names the other as the one before it. Takes oldest first. */
export function conversationsAmong<Entry extends Chained>(compactions: readonly Entry[]): [Entry, ...Entry[]][] {
  const byKey = new Map<string, [Entry, ...Entry[]]>();
  const keys = new Map<string | undefined, string>();
  for (const compaction of compactions) {
    const { compactionId, previousId, conversationId, userId, appName } = compaction;
    const key =
      conversationId === undefined
        ? (keys.get(previousId) ?? compactionId)
        : JSON.stringify([conversationId, userId, appName]);
    if (conversationId === undefined) keys.set(compactionId, key);
    const conversation = byKey.get(key);
    if (conversation) conversation.push(compaction);
    else byKey.set(key, [compaction]);
  }
  return [...byKey.values()];
}
