// A user's own session with `runCompaction`. Only its writes and its result show what it did.

import type { OpenAIResponsesCompactionArgs, Session } from '@openai/agents';
import { type AdapterKit, type CallObserver, fieldsOf, type Reporter } from '../../src/observer/index.js';
import {
  type Activity,
  compactionActivity,
  contextIn,
  isHistoryLost,
  originOf,
  preserveStore,
  release,
  scopeOf,
} from './activity.js';
import { isPatchedCompactionSession } from './compaction-session.js';
import { ownerOf } from './host.js';
import { readStore } from './inline.js';
import { billOf, type Entries, isCompactionItem } from './read.js';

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
  const activity = compactionActivity(session, args?.force === true);
  const { mirror, compacting, session: outermost = session } = activity;
  const storedAtEntry = mirror.entries;
  // The trigger is left open, for a session that it delegates to may know better.
  const compaction = reporter.evaluate({ ...originOf(activity), startTime: Date.now() });
  const trigger = compacting.forced ? 'manual' : 'custom';
  let wrote = false;
  let destroyed = false;
  let storedBefore: Entries | undefined;
  let archiving: Promise<unknown> | undefined;

  const describe = (stored?: Entries): void => {
    compaction.learn({ trigger });
    const before = contextIn(outermost, stored);
    if (before?.length) compaction.setBefore(before);
  };
  compacting.beforeWrite = (destructive) => {
    compaction.learn({ ...originOf(activity), ...(destructive && { effect: 'write' }) });
    // Its own read is the fresher one, but it may have edited those items in place since.
    if (!wrote) {
      storedBefore = mirror.entries?.length === storedAtEntry?.length ? storedAtEntry : mirror.entries;
      describe(storedBefore);
    }
    compaction.start();
    // What it will put back is not known yet.
    if (destructive && !destroyed)
      archiving = preserveStore(compaction, storedBefore, [])?.then(() => (archiving = undefined));
    wrote = true;
    destroyed ||= destructive;
    return archiving;
  };
  const correctArchive = (left: Entries | undefined): void => {
    if (destroyed && left) void preserveStore(compaction, storedBefore, left);
  };

  /** An append alone, or a clear by one that has paid for a summary, is half of a rewrite that went by unseen. */
  const storedAfter = (result: unknown): Entries | undefined => {
    const { entries } = mirror;
    if (entries?.length === 0) return result ? undefined : entries;
    return destroyed || entries?.slice(storedAtEntry?.length).some(isCompactionItem) ? entries : undefined;
  };
  const failAfterWrite = async (error: unknown): Promise<void> => {
    const left = mirror.failedWrite ? await readStore(session, runContext) : mirror.entries;
    correctArchive(left);
    compaction.learn({ historyLost: isHistoryLost(mirror, storedBefore, left) });
    compaction.fail(error, contextIn(outermost, left) ?? 'unknown');
  };
  const end = (): void => {
    compaction.learn(originOf(activity));
    release(activity);
  };

  return {
    scope: scopeOf(activity, compaction),
    returned(result) {
      end();
      if (wrote && mirror.failedWrite) return failAfterWrite(mirror.failedWrite.error);
      const apply = (): void => {
        compaction.learn({ summarizerUsage: billOf(fieldsOf(result).usage) });
        correctArchive(storedAfter(result));
        compaction.apply(wrote ? contextIn(outermost, storedAfter(result)) : undefined);
      };
      if (wrote) return apply();
      return compaction.conclude(() => {
        describe(result ? storedAtEntry : undefined);
        if (!result) return compaction.decline();
        // It wrote where we cannot see.
        mirror.entries = undefined;
        apply();
      });
    },
    threw(error) {
      end();
      if (wrote) return failAfterWrite(error);
      return compaction.conclude(() => {
        describe(storedAtEntry);
        compaction.fail(error);
      });
    },
  };
}
