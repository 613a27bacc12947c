import type { Outcome, WireRequest } from '../../src/formats/wire/index.js';
import { isCompactionItem } from '../../src/formats/wire/responses.js';
import { noteCompacted } from '../../src/formats/wire/retained.js';
import { type Compaction, itemsOf, type Origin, type Reporter } from '../../src/observer/index.js';
import { isAbort } from '../../src/observer/provider-compactions.js';

export interface CompactCall {
  readonly compaction: Compaction;
  /** `error` is what a client threw. */
  ended(outcome: Outcome, error?: unknown): void;
}

/** `/responses/compact`. Its whole output, with the items that it retains, is the next context. */
export function beginCompact(reporter: Reporter, request: WireRequest | undefined, origin: Origin = {}): CompactCall {
  const { history, conversation, follows, model } = request ?? {};
  const before = history && itemsOf(history);
  const facts = { ...origin, conversation, follows, summarizerModel: model };
  const compaction = reporter.evaluate({ ...facts, trigger: 'manual', strategy: 'summarize' });
  if (before) compaction.setBefore(before);

  const ended = (outcome: Outcome, error?: unknown): void => {
    if (outcome === 'failed') {
      compaction.learn({ summarizerFailed: !isAbort(error) });
      return void compaction.fail(error);
    }
    const after = outcome?.output && itemsOf(outcome.output);
    // A body that was not read, or is of another shape, says nothing of what is left. Any of it may be gone.
    if (!after) void compaction.preserve([]);
    else noteCompacted(after.map(({ source }) => source));
    const summary = after?.findLast(({ source }) => isCompactionItem(source));
    if (outcome) compaction.learn({ summary, summarizerUsage: outcome.usage, summarizerFailed: false });
    compaction.apply(before && after);
  };
  return { compaction, ended };
}
