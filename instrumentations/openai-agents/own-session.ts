// A user's own session with `runCompaction`. Only its calls on itself and its result show what it did.

import type { OpenAIResponsesCompactionArgs, Session } from '@openai/agents';
import { type Entries, isCompactionItem, readAgentsUsage } from '../../src/formats/openai-agents.js';
import { type AdapterKit, type CallObserver, fieldsOf, type Reporter } from '../../src/observer/index.js';
import { type Activity, compactionActivity, contextIn, originOf, preserveStore, release, scopeOf } from './activity.js';
import { isPatchedCompactionSession } from './compaction-session.js';
import { ownerOf } from './host.js';
import { learnIfLost, readStore } from './session-calls.js';

type RunCompactionArguments = [args?: OpenAIResponsesCompactionArgs, runContext?: unknown];

export function watchOwnSession(session: Session, { patcher, reporter }: AdapterKit, run: Activity): void {
  const owner = ownerOf(session, 'runCompaction');
  if (!owner || isPatchedCompactionSession(owner)) return;
  if (Object.hasOwn(owner, 'runCompactionOperation')) {
    reporter.cannotInstrument(
      'OpenAIResponsesCompactionSession is in use but not instrumented. Pass @openai/agents-openai to manuallyInstrument().',
    );
  } else if (Object.isSealed(owner)) {
    reporter.cannotInstrument('A frozen session cannot be observed. Call traceCompaction() inside its runCompaction.');
  } else {
    const giveBack = patcher.borrow<Session, RunCompactionArguments>(owner, 'runCompaction', (self, args) =>
      observeRunCompaction(self, args, reporter),
    );
    run.borrowed?.push(giveBack);
  }
}

function observeRunCompaction(
  session: Session,
  [args, runContext]: RunCompactionArguments,
  reporter: Reporter,
): CallObserver {
  const activity = compactionActivity(session, args?.force === true, reporter);
  const { calls, session: outermost } = activity;
  // The trigger is left open, for a session that it delegates to may know better.
  const compaction = reporter.evaluate({ ...originOf(activity), startTime: Date.now() });
  let stored = calls.entries;
  let wrote = false;
  let destroyed = false;
  let archiving: Promise<unknown> | undefined;

  const describe = (): void => {
    compaction.learn({ trigger: activity.isForced ? 'manual' : 'custom' });
    const before = contextIn(outermost, stored);
    if (before?.length) compaction.setBefore(before);
  };
  activity.writes = {
    before(write) {
      const destroys = ['clear', 'pop', 'edit'].includes(write);
      compaction.learn({ ...originOf(activity), ...(destroys && { effect: 'write' }) });
      if (!wrote) {
        // Its own read is the fresher one, but it may have edited those items in place since.
        if (calls.entries?.length !== stored?.length) stored = calls.entries;
        describe();
      }
      compaction.start();
      // What it will put back is not known yet.
      if (destroys && !destroyed)
        archiving = preserveStore(compaction, stored, [])?.then(() => (archiving = undefined));
      wrote = true;
      destroyed ||= destroys;
      return archiving;
    },
  };

  const contextLeft = (left: Entries | undefined): ReturnType<typeof contextIn> => {
    if (destroyed && left) void preserveStore(compaction, stored, left);
    return contextIn(outermost, left);
  };
  const apply = (result: unknown): void => {
    // An append alone, or a clear alone, may be half of a rewrite that went past the session.
    const isWhole = destroyed ? calls.entries?.length : calls.entries?.slice(stored?.length).some(isCompactionItem);
    compaction.learn({ summarizerUsage: readAgentsUsage(fieldsOf(result).usage) });
    compaction.apply(wrote && isWhole ? contextLeft(calls.entries) : undefined);
  };
  const failAfterWrite = async (error: unknown): Promise<void> => {
    const left = await readStore(calls, runContext);
    learnIfLost(compaction, calls, stored, left);
    compaction.fail(error, contextLeft(left) ?? 'unknown');
  };
  const end = (): void => {
    compaction.learn(originOf(activity));
    release(activity);
  };
  return {
    scope: scopeOf(activity, compaction),
    returned(result) {
      end();
      if (wrote) return calls.hasLastWriteFailed ? failAfterWrite(calls.failure?.error) : apply(result);
      return compaction.conclude(() => {
        if (!result) stored = undefined;
        describe();
        return result ? apply(result) : compaction.decline();
      });
    },
    threw(error) {
      end();
      if (wrote) return failAfterWrite(error);
      return compaction.conclude(() => {
        describe();
        compaction.fail(error);
      });
    },
  };
}
