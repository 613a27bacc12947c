import { isCompactionItem, responses } from '../../src/formats/wire/responses.js';
import { noteCompacted } from '../../src/formats/wire/retained.js';
import {
  type Fields,
  fieldsOf,
  itemsOf,
  listOf,
  type Reporter,
  readItems,
  readUsage,
} from '../../src/observer/index.js';
import { isAbort } from '../../src/observer/provider-compactions.js';
import { type RequestPlan, readBody } from '../shared/client-call.js';

/** `responses.compact`. Its whole output, with the items that it retains, is the next context. */
export function planCompact(body: Fields, reporter: Reporter): RequestPlan {
  const { history, conversation, follows, model } = readBody(responses, body) ?? {};
  const before = history && itemsOf(history);
  const compaction = reporter.evaluate({
    framework: 'openai',
    conversation,
    follows,
    trigger: 'manual',
    strategy: 'summarize',
    summarizerModel: model,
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
