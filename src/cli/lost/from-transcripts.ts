// The compactions of transcripts as an archive would have them, with nothing written.

import { Context } from '../../formats/transcript/context.js';
import { type CompactionStep, isSubagent, type Step } from '../../formats/transcript/steps.js';
import { type ContextItem, contextItemOf } from '../../model/archive.js';
import { archiveInto } from '../../node/facts/memory-archive.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import { readEach } from '../import/each-file.js';
import { findTranscripts } from '../import/files.js';
import { stepsIn } from '../import/read.js';
import { Replay } from '../import/replay.js';

export interface Conversation {
  readonly compactions: readonly PastCompaction[];
  /** How many compactions it has beside these, whose file does not show what they removed. */
  readonly unseen?: number;
  /** What the user, or a hook, has added to the context since the last of them. */
  readonly since?: readonly ContextItem[];
}

const NO_OUTPUT = { append() {} };

const addedTo = (context: Context | undefined): ContextItem[] =>
  (context?.items ?? []).map(contextItemOf).filter(({ type }) => type === 'user_message' || type === 'other');

/** A compaction that may take everything, since its summary is not known yet. */
const pendingOf = ({ framework, conversationId }: Step, before: Context): CompactionStep => ({
  type: 'compaction',
  framework,
  conversationId,
  keys: ['pending'],
  time: undefined,
  rowId: undefined,
  before,
  after: Context.of([]),
  facts: {},
});

/** `isCompacting`: each has a compaction more, which its file does not show yet. Gives whether all could be read. */
export async function readTranscripts(
  paths: readonly string[],
  take: (each: Conversation) => void,
  isCompacting = false,
): Promise<boolean> {
  const compactions = new Map<string, PastCompaction>();
  const replay = new Replay({ archive: archiveInto((each) => compactions.set(each.compactionId, each)) });
  const files = (await findTranscripts(paths.map((path) => ({ path })))).filter(
    (file) => file.isNamed || !file.isSubagent,
  );
  return readEach(paths, files, async ({ path }, progress, damage) => {
    let unseen = 0;
    const end: { step?: Step; context?: Context | undefined } = {};
    replay.reset();
    compactions.clear();
    for await (const step of stepsIn(path, progress, damage, (context) => Object.assign(end, { context }))) {
      if (isSubagent(step.conversationId)) continue;
      end.step = step;
      if (step.type !== 'compaction') continue;
      if (!step.before || !step.after) unseen++;
      await replay.run(step, NO_OUTPUT);
    }
    const pending = isCompacting && end.step?.type === 'call' && end.context && pendingOf(end.step, end.context);
    if (pending) await replay.run(pending, NO_OUTPUT);
    take({ compactions: [...compactions.values()], unseen, since: pending ? [] : addedTo(end.context) });
  });
}
