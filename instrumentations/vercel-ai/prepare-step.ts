import { type Compaction, type Fields, fieldsOf, guard, readItems } from '../../src/observer/index.js';
import { asSent, isIntact, keepsAll, type Messages, snapshot } from './messages.js';
import { type Run, watchModel } from './model.js';
import { serverHistoryOf } from './providers.js';

type PrepareStep = (step: { messages: Messages; model: unknown }) => unknown;

/** Each step consults it. What it leaves carries into the run's later steps, but not into the caller's own list. */
export function watchPrepareStep(options: Fields, run: Run): PrepareStep {
  // Returning nothing is a "not yet", unless all that it has done so far is to choose tools, a model or the like.
  let hasSetMessages = false;
  let hasSetOthers = false;
  return run.patcher.wrap(options.prepareStep as PrepareStep, (_self, [{ messages, model }]) => {
    const given = [...messages];
    const before = given.map((message) => snapshot(message));
    const compaction = run.reporter.evaluate({ ...run.origin, trigger: 'custom' });

    function prepared(result: Fields): Fields {
      // Without a list of its own, it may have edited the one that it was given.
      const after = [...((result.messages ?? messages) as Messages)];
      // To send only what is new, where the server holds the rest, is not to forget.
      const isOnServer = [result, options].some(({ providerOptions }) => serverHistoryOf(providerOptions));
      const isLoss = !isOnServer && !keepsAll(before, after);
      hasSetMessages ||= isLoss || result.messages !== undefined;
      hasSetOthers ||= Object.values(result).some((value) => value !== undefined);
      if (isLoss) report(compaction, given, before, after);
      else if (hasSetOthers && !hasSetMessages) compaction.conclude(() => compaction.dismiss());
      else compaction.decline();
      return { __proto__: result, ...result, model: watchModel(result.model ?? model, run, options, after) };
    }

    function threw(error: unknown): void {
      guard(() => compaction.setBefore(readItems(asSent(before))));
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

function report(compaction: Compaction, given: Messages, before: Messages, after: Messages): void {
  // The message objects are the caller's too, so an edit to one may well reach its store.
  const areUntouched = given.every((message, index) => isIntact(before[index], message));
  if (areUntouched) compaction.learn({ effect: 'transient' });
  compaction.setBefore(readItems(asSent(areUntouched ? given : before)));
  compaction.apply(readItems(asSent(after)));
}
