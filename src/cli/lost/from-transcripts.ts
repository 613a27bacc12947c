// The compactions of transcripts as an archive would have them, with nothing written.

import type { Context } from '../../formats/transcript/context.js';
import { type ContextItem, contextItemOf } from '../../model/archive.js';
import { archiveInto } from '../../node/facts/memory-archive.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import { readEach } from '../import/each-file.js';
import { findTranscripts } from '../import/files.js';
import { stepsIn } from '../import/read.js';
import { Replay } from '../import/replay.js';
import { isSubagent } from './follow.js';

export interface Conversation {
  readonly compactions: readonly PastCompaction[];
  /** What the user, or a hook, has added to the context since the last of them. */
  readonly since?: readonly ContextItem[];
}

const NO_OUTPUT = { append() {} };

const addedTo = (context: Context | undefined): ContextItem[] =>
  (context?.items ?? []).map(contextItemOf).filter(({ type }) => type === 'user_message' || type === 'other');

/** Gives whether every file could be read. */
export async function readTranscripts(paths: readonly string[], take: (each: Conversation) => void): Promise<boolean> {
  const compactions = new Map<string, PastCompaction>();
  const replay = new Replay({ archive: archiveInto((each) => compactions.set(each.compactionId, each)) });
  const files = (await findTranscripts(paths)).filter((file) => file.isNamed || !file.isSubagent);
  return readEach(paths, files, async (path, progress, damage) => {
    let latest: Context | undefined;
    replay.reset();
    compactions.clear();
    for await (const step of stepsIn(path, progress, damage)) {
      if (isSubagent(step.conversationId)) continue;
      latest = step.type === 'call' ? step.context : undefined;
      if (step.type === 'compaction') await replay.run(step, NO_OUTPUT);
    }
    take({ compactions: [...compactions.values()], since: addedTo(latest) });
  });
}
