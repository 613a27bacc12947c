import { anthropicMessages } from '../../src/formats/wire/index.js';
import {
  type CallObserver,
  type Fields,
  fieldsOf,
  isFields,
  itemsOf,
  type Origin,
  type Reporter,
  stringOf,
} from '../../src/observer/index.js';
import { isAbort } from '../../src/observer/provider-compactions.js';
import { observeApiPromise } from '../shared/api-promise.js';
import { readBody } from '../shared/client-body.js';
import { observeReply, planTurn, type RequestPlan } from '../shared/client-call.js';
import { instructionItems } from '../shared/instructions.js';
import { type ClientKit, followBorrowedStream } from './borrowed-stream.js';
import { awaitResending, mayBeResent, resumedBy } from './resent.js';

export function watchCreate(kit: ClientKit, body: Fields, options: Fields): CallObserver | undefined {
  const id = stringOf(fieldsOf(options.openTelemetry).conversationId);
  const origin: Origin = { framework: 'anthropic', conversation: id ? { id } : undefined };
  const sender = { isThread: false };
  const plan = isFields(body.compaction)
    ? planOnDemand(kit.reporter, body, origin, sender)
    : planTurn(kit.reporter, anthropicMessages, body, origin, instructionItems.bind(undefined, body.system));
  return (
    plan && {
      scope: plan.scope,
      threw: plan.reply.threw,
      wrapResult(result) {
        followBorrowedStream(kit, result, plan.reply, sender);
        return observeApiPromise(result, plan.reply);
      },
    }
  );
}

/** A request for a summary and nothing else, which is no turn of the conversation. */
function planOnDemand(reporter: Reporter, body: Fields, origin: Origin, sender: { isThread: boolean }): RequestPlan {
  const { history, follows, model } = readBody(anthropicMessages, body) ?? {};
  const compaction =
    resumedBy(body) ??
    reporter.evaluate({ ...origin, follows, trigger: 'manual', strategy: 'summarize', summarizerModel: model });
  const instructions = instructionItems(body.system);
  if (history) compaction.setBefore([...instructions, ...itemsOf(history)]);
  // A stream may never be read, so its span is opened only once it has ended.
  if (!body.stream) compaction.start();

  const reply = observeReply(anthropicMessages, {
    ended({ edits, failure, isUnread }) {
      if (isUnread) {
        // Any of it may be gone.
        void compaction.preserve(instructions);
        // The status of a stream comes before the work, but that of a whole reply comes after it.
        if (body.stream) return compaction.dismiss();
        compaction.learn({ inferred: true });
        return compaction.apply();
      }
      const { summaries, isWhole } = edits();
      const { summary, facts } = summaries.find((attempt) => attempt.summary) ?? summaries[0] ?? {};
      const summarizerFailed = !summary && (failure ? !isAbort(failure.error) : isWhole);
      compaction.learn({ ...facts, summary, summarizerFailed });
      if (summary) compaction.apply(history && [...instructions, summary]);
      else if (failure && sender.isThread && mayBeResent(body, failure.error))
        awaitResending(body, compaction, () => compaction.fail(failure.error));
      else compaction.fail(failure?.error);
    },
  });
  return { scope: compaction, reply: { ...reply, holdsSpan: !body.stream } };
}
