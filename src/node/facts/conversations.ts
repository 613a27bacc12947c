import { groupBy, keyOf } from '../../base/lists.js';
import type { ArchiveEntry, ArchiveScope } from '../../model/archive.js';

export type Chained = ArchiveScope & Pick<ArchiveEntry, 'compactionId' | 'previousId'>;

/** Those with no id are of one conversation only where one names the other as the one before it. Takes oldest first. */
export function conversationsAmong<Entry extends Chained>(compactions: readonly Entry[]): [Entry, ...Entry[]][] {
  const keys = new Map<string | undefined, string>();
  const byKey = groupBy(compactions, ({ compactionId, previousId, conversationId, userId, appName }) => {
    if (conversationId !== undefined) return keyOf(conversationId, userId, appName);
    const key = keys.get(previousId) ?? compactionId;
    keys.set(compactionId, key);
    return key;
  });
  return [...byKey.values()] as [Entry, ...Entry[]][];
}

/** In the order given, but none before its predecessor: clocks differ, and several may share a millisecond. */
export function predecessorsFirst<Link>(links: readonly Link[], previousOf: (link: Link) => Link | undefined): Link[] {
  const ordered = new Set<Link>();
  for (const link of links) {
    const chain = new Set<Link>();
    for (let at: Link | undefined = link; at && !ordered.has(at) && !chain.has(at); at = previousOf(at)) chain.add(at);
    for (const each of [...chain].reverse()) ordered.add(each);
  }
  return [...ordered];
}
