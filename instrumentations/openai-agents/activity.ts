import type { Session } from '@openai/agents';
import { contextOf, type Entries } from '../../src/formats/openai-agents.js';
import {
  AsyncSlot,
  type Compaction,
  type Item,
  type Origin,
  type Reporter,
  readItems,
  type Scope,
} from '../../src/observer/index.js';
import { conversationOf } from './conversation.js';

export type Write = 'append' | 'clear' | 'pop' | 'replace' | 'edit' | 'transact';

/** What the host's calls on one session have shown. */
export interface SessionCalls {
  readonly session: Session;
  /** What it last gave, with what was added, popped or cleared since. Any other write makes this unknown. */
  entries?: Entries | undefined;
  /** It was cleared, and no write has succeeded since. */
  isEmptied?: boolean;
  /** The first write that failed. */
  failure?: { readonly error: unknown };
  hasLastWriteFailed?: boolean;
}

/** The compaction that a write to the session may belong to. */
export interface WriteListener {
  /** Gives what the write has to wait for. */
  before(write: Write): Promise<unknown> | undefined;
  after?(added: Entries): void;
  /** The run goes on from the compaction, which has thus taken effect without a write. */
  confirm?(): void;
  /** The run is over. Gives what it has to wait for. */
  abandon?(): Promise<void> | undefined;
}

/** A run, or a `runCompaction`, as the SDK's code below it cannot see it: a model knows neither session nor agent. */
export interface Activity {
  session?: Session | undefined;
  /** The activity whose owner it has, if it is part of another. */
  readonly run?: object | undefined;
  agentName?: string | undefined;
  /** Until the agent that took the run over has called its model. */
  followsHandoff?: boolean;
  readonly isCompacting?: boolean;
  /** Whether the outermost caller of `runCompaction` forced it. */
  readonly isForced?: boolean;
  calls?: SessionCalls | undefined;
  writes?: WriteListener | undefined;
  runContext?: unknown;
  /** While a run lasts: how to give back the app's methods that were wrapped for it. */
  borrowed?: (() => void)[] | undefined;
}

const activities = new AsyncSlot<Activity>();
const filteredSessions = new WeakSet<Session>();

export const currentActivity = (): Activity | undefined => activities.getStore();

export const scopeOf = (activity: Activity, inner?: Scope): Scope => ({
  run: (work) => activities.run(activity, () => (inner ? inner.run(work) : work())),
});

/** A socket or timer that was made during an activity keeps it alive, so it must let go of all content. */
export function release(activity: Activity): void {
  for (const giveBack of activity.borrowed ?? []) giveBack();
  activity.session = activity.calls = activity.writes = activity.runContext = activity.borrowed = undefined;
}

/** The activity of a `runCompaction`. One that another delegates to works for the outer one's session. */
export function compactionActivity(
  session: Session,
  force: boolean,
  reporter: Reporter,
): Activity & { session: Session; calls: SessionCalls } {
  const outer = currentActivity();
  const parent = outer?.isCompacting || outer?.session === session ? outer : undefined;
  const activity = {
    session: parent?.session ?? session,
    run: parent?.run ?? parent,
    agentName: parent?.agentName,
    calls: parent?.calls?.session === session ? parent.calls : { session },
    isCompacting: true,
    isForced: parent?.isForced ?? force,
  };
  reporter.beginRun(activity);
  return activity;
}

export const originOf = (activity: Activity | undefined): Origin => ({
  framework: 'openai_agents',
  conversation: conversationOf(activity?.session),
  agentName: activity?.agentName,
  thread: activity,
  run: activity?.run,
});

/** Its last run decides, also for a compaction that the app forces afterwards. */
export function noteFiltered(session: Session, isFiltered: boolean): void {
  if (isFiltered) filteredSessions.add(session);
  else filteredSessions.delete(session);
}

/** Archives what a rewrite takes from the store, which may hold more than the model is sent. */
export const preserveStore = (
  compaction: Compaction,
  stored: Entries | undefined,
  left: Entries,
): Promise<unknown> | undefined =>
  stored && compaction.isArchiving ? compaction.preserve(readItems(left), readItems(stored)) : undefined;

/** What the model would be sent of these entries. Behind a filter only the filter knows, and we must not call it. */
export const contextIn = (session: Session, stored: Entries | undefined): Item[] | undefined =>
  stored && !filteredSessions.has(session) ? contextOf(stored) : undefined;
