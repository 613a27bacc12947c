// What the archive adds to a report: how each compaction treated what the user said. Only counts go into the report.

import { groupBy } from '../../base/lists.js';
import type { ArchiveReader } from '../../node/archive/reader.js';
import { conversationsAmong } from '../../node/facts/conversations.js';
import { type Followed, follow } from '../lost/follow.js';
import type { Compaction } from './model.js';
import type { CompactionSpan } from './read-compaction.js';

/** Sets `statements` and what goes with it. With `isKeeping`, it also gives the conversation of each, which is content. */
export async function noteStatements(
  spans: readonly CompactionSpan[],
  archive: ArchiveReader,
  isKeeping: boolean,
): Promise<Map<Compaction, Followed>> {
  const byId = groupBy(spans, ({ compaction }) => compaction.id);
  // A conversation that has only a label is archived under no id.
  const conversationIds = new Set([undefined, ...spans.map(({ conversationId }) => conversationId)]);

  const kept = new Map<Compaction, Followed>();
  for await (const owned of archive.byOwner({}, conversationIds)) {
    for (const conversation of conversationsAmong(owned)) {
      if (!conversation.some(({ compactionId }) => byId.has(compactionId))) continue;
      const followed = follow(conversation);
      const gone = groupBy([...followed.lost, ...followed.unknown], ({ compactionId }) => compactionId);
      for (const { compactionId, conversationId } of followed.compactions) {
        const own = gone.get(compactionId) ?? [];
        const lost = own.filter(({ fate }) => fate === 'dropped');
        const rules = lost.filter(({ kind }) => kind === 'rule').length;
        // Another conversation may have used the same compaction id.
        const span = byId
          .get(compactionId)
          ?.find((each) => (conversationId ?? each.conversationId) === each.conversationId);
        if (!span) continue;
        const { compaction } = span;
        compaction.statements = { lost: lost.length, rules, unknown: own.length - lost.length };
        if (followed.unrelated.has(compactionId)) compaction.isSummaryUnrelated = true;
        if (followed.framework) compaction.codingAgent = followed.framework;
        if (isKeeping) kept.set(compaction, followed);
      }
    }
  }
  return kept;
}
