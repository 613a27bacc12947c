import {
  type CallObserver,
  type Fields,
  fieldsOf,
  historyOf,
  isFields,
  itemsOf,
  listOf,
  type Origin,
  stringOf,
} from '../../src/observer/index.js';
import { readEdits } from '../shared/anthropic-edits.js';
import { instructionItems } from '../shared/instructions.js';
import type { ClientKit } from './borrowed-stream.js';
import { compactionUsages, singleReading, soleModel } from './read-reply.js';
import { assistantTurn, contextOf, isSummary, originOf, summaryItem } from './read-request.js';
import { reportEdits } from './report-edits.js';
import { awaitResending, mayBeResent, resumedBy } from './resent.js';
import { watchReply } from './watch-reply.js';

export function watchCreate(kit: ClientKit, body: Fields, options: Fields): CallObserver {
  const origin = originOf(body, options);
  return isFields(body.compaction) ? watchOnDemand(kit, body, origin) : watchTurn(kit, body, origin);
}

/** An ordinary request, in which the server may clear or summarise before it answers. */
function watchTurn(kit: ClientKit, body: Fields, origin: Origin): CallObserver {
  const edits = readEdits(fieldsOf(body.context_management).edits);
  const mayCompact = edits.length > 0;
  // The host may add to its list before the reply is read.
  const context = contextOf(mayCompact ? [...listOf(body.messages)] : listOf(body.messages), origin);
  const call = kit.reporter.modelCall({
    ...origin,
    ...context,
    model: stringOf(body.model),
    instructions: body.system,
  });

  const isThreaded = isFields(body.thread);
  return watchReply(kit, call, { keepsText: true }, (reply, { failure }) => {
    reportEdits(call, edits, context.history, body.system, reply, failure);
    if (failure) return call.failed();
    call.replied({
      model: reply.model,
      usage: singleReading(reply),
      handle: isThreaded ? reply.id : undefined,
      output: reply.stopReason ? historyOf([assistantTurn(reply.blocks)]) : undefined,
    });
  });
}

/** A request for a summary and nothing else, which is no turn of the conversation. */
function watchOnDemand(kit: ClientKit, body: Fields, origin: Origin): CallObserver {
  const { history } = contextOf(listOf(body.messages), origin);
  const compaction =
    resumedBy(body) ??
    kit.reporter.evaluate({
      ...origin,
      trigger: 'manual',
      strategy: 'summarize',
      summarizerModel: stringOf(body.model),
    });
  const instructions = instructionItems(body.system);
  if (history) compaction.setBefore([...instructions, ...itemsOf(history)]);
  // A stream may never be read, so its span is opened only once it has ended.
  if (!body.stream) compaction.start();

  return watchReply(kit, compaction, { holdsSpan: !body.stream }, (reply, { failure, isUnread }) => {
    if (isUnread) {
      // Any of it may be gone.
      void compaction.preserve(instructions);
      // The status of a stream comes before the work, but that of a whole reply comes after it.
      if (body.stream) return compaction.dismiss();
      compaction.learn({ inferred: true });
      return compaction.apply();
    }
    const block = reply.blocks.find(isSummary);
    compaction.learn({
      summarizerModel: soleModel(reply),
      summarizerUsage: compactionUsages(reply)[0]?.bill,
      summarizerFailed: !block && (failure ? !failure.isCalledOff : reply.stopReason !== undefined),
    });
    if (block) {
      const summary = summaryItem(block);
      compaction.learn({ summary });
      compaction.apply(history && [...instructions, summary]);
    } else if (failure?.isFromThread && mayBeResent(body, failure.error))
      awaitResending(body, compaction, () => compaction.fail(failure.error));
    else compaction.fail(failure?.error);
  });
}
