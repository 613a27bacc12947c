// A context that goes back and puts a new message of the user's where an earlier one stood.

import type { SeenPart } from '../analysis/digest.js';
import { turnEndsIn } from './align.js';
import { asksAboutConversation } from './instructions.js';
import type { Match } from './match.js';

/** Whether it goes back no further than the last compaction. Before that, nothing had been lost. */
function keepsLastCompaction(
  { manifest, oldEnd, shared, end, undoesLast }: Match,
  parts: readonly SeenPart[],
): boolean {
  const { parts: old, last, summaries, hiddenHead } = manifest;
  const bringsBack = shared < end && parts[0]?.hash !== hiddenHead;
  if (!last || undoesLast || bringsBack) return false;
  const summary = summaries.find(({ compactionId }) => compactionId === last.id);
  const summaryAt = old.findIndex(({ hash }) => hash === summary?.hash);
  return summaryAt >= 0 ? summaryAt < oldEnd : turnEndsIn(old, oldEnd).length <= (last.calls ?? 0);
}

/** Whether what it adds is the user's, said to a model that lacks what was lost. A tool that is run again is a retry. */
export function isEdit(match: Match, parts: readonly SeenPart[]): boolean {
  if (!match.isRewound || match.addedTurns > 0 || !keepsLastCompaction(match, parts)) return false;
  const added = parts.slice(match.end);
  return !added.some(({ kind, part }) => kind === 'result' || (kind === 'user' && asksAboutConversation(part.text)));
}
