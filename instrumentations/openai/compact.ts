import {
  type Fields,
  fieldsOf,
  itemsOf,
  listOf,
  type Reporter,
  readItems,
  readUsage,
  stringOf,
} from '../../src/observer/index.js';
import { isAbort } from '../shared/abort.js';
import type { RequestPlan } from './client.js';
import { contextOf, inputOf, isCompactionItem, originOf, serverHoldsHistory } from './read.js';
import { noteCompacted } from './retained.js';

/** `responses.compact`. Its whole output, with the items that it retains, is the next context. */
export function planCompact(body: Fields, reporter: Reporter): RequestPlan {
  const before = serverHoldsHistory(body) ? undefined : itemsOf(contextOf(inputOf(body)).history);
  const compaction = reporter.evaluate({
    ...originOf(body),
    trigger: 'manual',
    strategy: 'summarize',
    summarizerModel: stringOf(body.model),
  });
  if (before) compaction.setBefore(before);
  compaction.start();
  const applyUnseen = (): void => {
    // Any of it may be gone.
    void compaction.preserve([]);
    compaction.apply();
  };

  return {
    scope: compaction,
    reply: {
      holdsSpan: true,
      parsed(reply) {
        const { output, usage } = fieldsOf(reply);
        noteCompacted(listOf(output));
        const after = readItems(listOf(output));
        const summary = after.findLast((item) => isCompactionItem(item.source));
        compaction.learn({ summary, summarizerUsage: readUsage(usage), summarizerFailed: false });
        // A body of another shape says nothing of what is left.
        if (Array.isArray(output)) compaction.apply(before && after);
        else applyUnseen();
      },
      event() {},
      ended: applyUnseen,
      threw(error) {
        compaction.learn({ summarizerFailed: !isAbort(error) });
        compaction.fail(error);
      },
    },
  };
}
