// `OpenAIResponsesCompactionSession`. Its `runCompaction` returns `null` for five different reasons and says nothing of
// what it replaced, so the steps inside it are watched as well.

import type { OpenAIResponsesCompactionArgs, Session } from '@openai/agents';
import { type Entries, fromLastCompaction, isCompactionItem } from '../../src/formats/openai-agents.js';
import {
  type AdapterKit,
  type CallObserver,
  type Compaction,
  type CompactionFacts,
  fieldsOf,
  guard,
  type Item,
  type Patcher,
  readItems,
  readUsage,
  stringOf,
} from '../../src/observer/index.js';
import {
  type Activity,
  compactionActivity,
  contextIn,
  currentActivity,
  originOf,
  preserveStore,
  release,
  type SessionCalls,
  scopeOf,
} from './activity.js';
import { identify } from './conversation.js';
import { learnIfLost, watchSessionCalls } from './session-calls.js';

type Predicate = (context: { compactionCandidateItems: Entries }) => unknown;

/** With the members that the SDK's types call private. */
interface CompactionSession extends Session {
  readonly client: { readonly responses: object };
  readonly underlyingSession: Session;
  readonly compactionMode: string;
  readonly sessionItems: Entries | undefined;
  readonly shouldTriggerCompaction: Predicate;
  getAllUnderlyingSessionItems(): Promise<Entries>;
}

export interface SessionClass {
  new (options: object): CompactionSession;
  readonly prototype: CompactionSession;
}

type RunCompactionArguments = [
  args?: OpenAIResponsesCompactionArgs,
  runContext?: unknown,
  ownership?: unknown,
  modelExchange?: { responseId?: string },
];

/** How far one `runCompaction` has come. */
interface Attempt {
  readonly session: CompactionSession;
  readonly activity: Activity;
  readonly compaction: Compaction;
  sessionChanged?: boolean;
  reachedTrigger?: boolean;
  after?: readonly Item[] | undefined;
  left?: readonly Item[] | 'unknown';
}

const MAX_PROBED_THRESHOLD = 1000;

const attempts = new WeakMap<Activity, Attempt>();
const patchedPrototypes = new WeakSet<object>();

export const isPatchedCompactionSession = (prototype: object): boolean => patchedPrototypes.has(prototype);

export function patchCompactionSession(SessionClass: SessionClass, { patcher, reporter }: AdapterKit): void {
  const { prototype } = SessionClass;
  // The SDK exports neither its default predicate nor its limit. An idle session has the one, which gives the other.
  const defaultPredicate = new SessionClass({ client: {}, underlyingSession: {} }).shouldTriggerCompaction;
  const itemThreshold = thresholdOf(defaultPredicate);

  patchStep(patcher, prototype, 'ownsCompaction', (attempt) => ({
    returned(owns) {
      attempt.sessionChanged = !owns;
    },
  }));
  patchStep(patcher, prototype, 'runCompactionOperation', (attempt) => {
    attempt.reachedTrigger = true;
    // On this client alone: the class belongs to the `openai` package, and may be patched as such.
    const giveBack = patcher.borrow(attempt.session.client.responses, 'compact', duringAttempt(observeSummarizer));
    return { returned: giveBack, threw: giveBack };
  });
  patchStep(patcher, prototype, 'replaceUnderlyingSessionItems', (attempt, argument) => {
    const { activity, session } = attempt;
    const calls = { session: session.underlyingSession };
    Object.assign(activity, { calls, borrowed: [] });
    guard(() => watchSessionCalls(calls.session, patcher, activity));
    return observeReplacement(attempt, argument, calls);
  });

  patcher.method<CompactionSession, RunCompactionArguments>(prototype, 'runCompaction', (session, args) => {
    const force = args[0]?.force === true;
    const activity = compactionActivity(session, force, reporter);
    // Forced by a session that was not forced itself, it is that session's own rule that fired.
    let trigger: CompactionFacts = { trigger: force && activity.isForced ? 'manual' : 'custom' };
    if (!force && session.shouldTriggerCompaction === defaultPredicate) {
      trigger = { trigger: 'item_threshold', itemThreshold };
    }
    void identify(activity.session);
    const compaction = reporter.evaluate({ ...originOf(activity), ...trigger, strategy: 'summarize', effect: 'write' });
    return observeAttempt({ session, activity, compaction }, args);
  });
  patchedPrototypes.add(prototype);
}

function thresholdOf(predicate: Predicate): number | undefined {
  for (let count = 0; count <= MAX_PROBED_THRESHOLD; count++) {
    if (predicate({ compactionCandidateItems: new Array(count) }) === true) return count;
  }
  return undefined;
}

type Step = (attempt: Attempt, argument: unknown) => CallObserver | undefined;

/** Watches a method only where it is called as part of a `runCompaction`. */
const duringAttempt =
  (step: Step) =>
  (_self: unknown, [argument]: unknown[]): CallObserver | undefined => {
    const activity = currentActivity();
    const attempt = activity && attempts.get(activity);
    return attempt && step(attempt, argument);
  };

const patchStep = (patcher: Patcher, target: object, method: string, step: Step): void =>
  patcher.method(target, method, duringAttempt(step));

const contextFor = ({ activity, session }: Attempt, stored: Entries | undefined): Item[] | undefined =>
  contextIn(activity.session ?? session, stored);

function setBefore(attempt: Attempt, stored: Entries | undefined): void {
  const before = contextFor(attempt, stored);
  if (before) attempt.compaction.setBefore(before);
}

function observeAttempt(attempt: Attempt, args: RunCompactionArguments): CallObserver {
  const { activity, compaction } = attempt;
  attempts.set(activity, attempt);
  const end = (): void => {
    compaction.learn(originOf(activity));
    attempts.delete(activity);
    release(activity);
  };
  return {
    scope: scopeOf(activity, compaction),
    returned(result) {
      end();
      if (result) compaction.apply(attempt.after);
      else if (attempt.reachedTrigger) compaction.decline();
      else compaction.skip(skipReasonOf(attempt, args));
    },
    threw(error) {
      end();
      compaction.fail(error, attempt.left);
    },
  };
}

/** In the order of the SDK's own checks. */
function skipReasonOf({ session, sessionChanged }: Attempt, [args, , , exchange]: RunCompactionArguments): string {
  if (sessionChanged) return 'session_changed';
  if (!exchange) return 'no_model_exchange';
  const mode = args?.compactionMode ?? session.compactionMode;
  return mode === 'previous_response_id' && !exchange.responseId ? 'no_response_id' : 'history_not_covered';
}

/** The request is the first sign that the trigger said yes. */
function observeSummarizer(attempt: Attempt, request: unknown): CallObserver {
  const { session, activity, compaction } = attempt;
  compaction.learn({ ...originOf(activity), summarizerModel: stringOf(fieldsOf(request).model) });
  setBefore(attempt, session.sessionItems);
  compaction.start();
  return {
    scope: compaction,
    returned: (reply) =>
      compaction.learn({ summarizerUsage: readUsage(fieldsOf(reply).usage), summarizerFailed: false }),
    threw: () => compaction.learn({ summarizerFailed: true }),
  };
}

function observeReplacement(attempt: Attempt, argument: unknown, calls: SessionCalls): CallObserver {
  const { previousItems, outputItems } = argument as { previousItems: Entries; outputItems: Entries };
  // Read afresh by the SDK, so truer than what it had when it called the summariser.
  setBefore(attempt, previousItems);
  attempt.after = contextFor(attempt, outputItems);
  attempt.compaction.learn({ summary: readItems(outputItems.filter(isCompactionItem)).at(-1) });
  return {
    waitFor: preserveStore(attempt.compaction, previousItems, fromLastCompaction(outputItems)),
    // The SDK only logs a failed rollback. Its queue is still held here, so no other write can come between.
    async threw() {
      const left = await attempt.session.getAllUnderlyingSessionItems().catch(() => undefined);
      attempt.left = contextFor(attempt, left) ?? 'unknown';
      learnIfLost(attempt.compaction, calls, previousItems, left);
    },
  };
}
