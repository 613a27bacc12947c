import type { Session } from '@openai/agents';
import {
  AsyncSlot,
  type Compaction,
  type CompactionFacts,
  type Item,
  type Origin,
  readItems,
  type Scope,
} from '../../src/observer/index.js';
import { conversationOf } from './conversation.js';
import { contextOf, type Entries } from './read.js';

/** What a store holds, as far as the host's own reads and writes have shown it. */
export interface Mirror {
  /** The session itself, or the store that it passes its reads on to. */
  store?: object | undefined;
  /** Every store that the session's `getItems` has read, with the length that it gave. */
  behind?: Map<Session, number> | undefined;
  /** The session's own `getItems` is in flight. */
  isReading?: boolean;
  entries?: Entries | undefined;
  /** What a compaction session gave the runner. It appends by ways of its own, so this is not kept up to date. */
  ownedRead?: Entries;
  /** It was cleared, and no write has succeeded since. */
  isEmptied?: boolean;
  /** Set while the last write is one that failed. */
  failedWrite?: { readonly error: unknown } | undefined;
}

/** The `runCompaction` that is in flight. */
export interface Compacting {
  /** Whether the outermost caller forced it. */
  readonly forced: boolean;
  /** The store that it rewrites, where that is known. */
  store?: Session;
  /** Gives what the write has to wait for. */
  beforeWrite?(destructive: boolean): Promise<unknown> | undefined;
}

/** An inline compaction that the store has not taken yet. */
export interface Unstored {
  readonly facts: CompactionFacts;
  /** Until it has taken effect. */
  held: { readonly compaction: Compaction; readonly after: readonly Item[] } | undefined;
  /** What the store held before the runner began to rewrite it. */
  stored?: Entries | undefined;
}

/** A run, or a `runCompaction`, as the SDK's code below it cannot see it: a model knows neither session nor agent. */
export interface Activity {
  session?: Session | undefined;
  agentName?: string | undefined;
  /** Until the agent that took the run over has called its model. */
  followsHandoff?: boolean;
  mirror: Mirror;
  compacting?: Compacting | undefined;
  unstored?: Unstored | undefined;
  /** What inline compactions have handed to the archive, of the store that the runner is yet to rewrite. */
  archived?: { readonly entries: Entries; readonly pending: Promise<unknown> } | undefined;
  /** The first write that failed. The runner then puts back what it took, so nothing that it adds is new. */
  failure?: { readonly error: unknown } | undefined;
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
  activity.session = activity.compacting = activity.unstored = undefined;
  activity.archived = activity.failure = activity.runContext = activity.borrowed = undefined;
  activity.mirror = {};
}

/** The activity of a `runCompaction`. One that another delegates to works for the outer one's session. */
export function compactionActivity(session: Session, force: boolean): Activity & { compacting: Compacting } {
  const outer = currentActivity();
  const parent = outer?.compacting || outer?.session === session ? outer : undefined;
  return {
    session: parent?.session ?? session,
    agentName: parent?.agentName,
    mirror: parent?.mirror ?? {},
    compacting: { forced: parent?.compacting?.forced ?? force },
  };
}

export const originOf = (activity: Activity | undefined): Origin => ({
  framework: 'openai_agents',
  conversation: conversationOf(activity?.session),
  agentName: activity?.agentName,
  thread: activity,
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

/** After a failed write. It is known even behind a filter, and of a store that can no longer be read. */
export const isHistoryLost = (mirror: Mirror, stored: Entries | undefined, left: Entries | undefined): boolean =>
  Boolean(stored?.length) && (left ? left.length === 0 : mirror.isEmptied === true);
