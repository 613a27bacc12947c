import { Snapshot, WHOLE_MESSAGE } from '../../src/formats/snapshot.js';
import { asSent, type Messages, orphansApproval, serverHistoryOf } from '../../src/formats/vercel-ai-request.js';
import { type Compaction, type Fields, fieldsOf, guard, historyOf, readItems } from '../../src/observer/index.js';
import { type Run, watchModel } from './model.js';

type PrepareStep = (step: { messages: Messages; model: unknown }) => unknown;

/**
 * An app that trims on each request hands over its whole past each time. What the model no longer reads is not copied: the
 * places of the last messages in a row that were left out, under the last of them.
 */
const leftOut = new WeakMap<object, [from: number, to: number]>();

function takeLeftOut(messages: Messages): [from: number, to: number] | undefined {
  const last = fieldsOf(messages.findLast((message, index) => leftOut.get(fieldsOf(message))?.[1] === index + 1));
  const places = leftOut.get(last);
  leftOut.delete(last);
  return places;
}

function noteLeftOut(messages: Messages, after: Messages): void {
  const kept = new Set(after);
  const to = messages.findLastIndex((message) => !kept.has(message)) + 1;
  // Most windows keep nothing ahead of that place, which spares the search.
  const from =
    kept.size === messages.length - to ? 0 : messages.findLastIndex((each, at) => at < to && kept.has(each)) + 1;
  if (from < to) leftOut.set(fieldsOf(messages[to - 1]), [from, to]);
}

/** Each step consults it. What it leaves carries into the run's later steps, but not into the caller's own list. */
export function watchPrepareStep(options: Fields, run: Run): PrepareStep {
  // Returning nothing is a "not yet", unless all that it has done so far is to choose tools, a model or the like.
  let hasSetMessages = false;
  let hasSetOthers = false;
  return run.patcher.wrap(options.prepareStep as PrepareStep, (_self, [{ messages, model }]) => {
    const before = new Snapshot(messages, WHOLE_MESSAGE, takeLeftOut(messages));
    const compaction = run.reporter.evaluate({ ...run.origin, trigger: 'custom' });

    function prepared(result: Fields): Fields {
      // Without a list of its own, it may have edited the one that it was given.
      const after = [...((result.messages ?? messages) as Messages)];
      // To send only what is new, where the server holds the rest, is not to forget.
      const isOnServer = [result, options].some(({ providerOptions }) => serverHistoryOf(providerOptions));
      const isLoss = !isOnServer && !before.isKeptIn(after);
      hasSetMessages ||= isLoss || result.messages !== undefined;
      hasSetOthers ||= Object.values(result).some((value) => value !== undefined);
      if (isLoss) report(compaction, before, after);
      else if (hasSetOthers && !hasSetMessages) compaction.conclude(() => compaction.dismiss());
      else compaction.decline();
      return { __proto__: result, ...result, model: watchModel(result.model ?? model, run, options, after) };
    }

    function threw(error: unknown): void {
      guard(() => compaction.setBefore(readItems(asSent(before.restore().entries))));
      compaction.fail(error);
    }

    return {
      scope: compaction,
      threw,
      wrapResult: (pending) =>
        Promise.resolve(pending).then(
          (result) => {
            const watched = guard(() => prepared(fieldsOf(result)));
            if (!watched) compaction.dismiss();
            return watched ?? result;
          },
          (error: unknown) => {
            threw(error);
            throw error;
          },
        ),
    };
  });
}

function report(compaction: Compaction, before: Snapshot<unknown>, after: Messages): void {
  const { entries, wereEdited } = before.restore();
  // The message objects are the caller's too, so an edit to one may well reach its store.
  if (!wereEdited) compaction.learn({ effect: 'transient' });
  if (orphansApproval(entries, after)) compaction.learn({ breaksUnsentPair: true });
  noteLeftOut(entries, after);
  compaction.setBefore(wereEdited ? readItems(asSent(entries)) : historyOf(asSent(entries)));
  compaction.apply(readItems(asSent(after)));
}
