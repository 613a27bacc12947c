// Hears the host's own calls on the session of a run. What goes past that object is left for the requests to show.

import type { Session } from '@openai/agents';
import type { Entries } from '../../src/formats/openai-agents.js';
import { type CallObserver, type Compaction, fieldsOf, listOf, type Patcher } from '../../src/observer/index.js';
import { type Activity, currentActivity, type SessionCalls, type Write } from './activity.js';
import { identify } from './conversation.js';
import { watchMethod } from './host.js';

type Plan = (calls: SessionCalls, args: unknown[]) => CallObserver | undefined;

const PLANS: Record<string, Plan> = {
  getItems: (calls, [limit]) => (limit === undefined ? { returned: (entries) => noteRead(calls, entries) } : undefined),
  getItemsWithCompactionOwnership: (calls) => ({ returned: (result) => noteRead(calls, fieldsOf(result).items) }),
  addItems: (calls, [items]) =>
    'addItemsWithCompactionOwnership' in calls.session ? undefined : observeWrite(calls, 'append', items),
  addItemsWithCompactionOwnership: (calls, [items]) => observeWrite(calls, 'append', items),
  clearSession: (calls) => observeWrite(calls, 'clear'),
  replaceHistoryWithCompaction: (calls, [items]) => observeWrite(calls, 'replace', items),
  popItem: (calls) => observeWrite(calls, 'pop'),
  applyHistoryMutations: (calls) => observeWrite(calls, 'edit'),
  applyHistoryTransaction: (calls, [args]) =>
    observeWrite(calls, 'transact', Object.values(fieldsOf(fieldsOf(args).transaction)).flat()),
};

export function watchSessionCalls(session: Session, patcher: Patcher, run: Activity): void {
  for (const [method, plan] of Object.entries(PLANS))
    watchMethod<Session>(patcher, run, session, method, (self, args) => {
      const { calls, isCompacting } = currentActivity() ?? {};
      const observer = calls?.session === self ? plan(calls, args) : undefined;
      // The runner awaits each write. An app's own `runCompaction` may count on a plain function being done at once.
      const mayWait = !isCompacting || isAsync(Reflect.get(self, method));
      return observer?.waitFor && !mayWait ? { ...observer, waitFor: undefined } : observer;
    });
}

/** Our wrapper inherits the tag. */
const isAsync = (method: object): boolean => Reflect.get(method, Symbol.toStringTag) === 'AsyncFunction';

function noteRead(calls: SessionCalls, entries: unknown): void {
  if (Array.isArray(entries)) calls.entries = [...entries];
  void identify(calls.session);
}

function observeWrite(calls: SessionCalls, write: Write, items?: unknown): CallObserver {
  const added = [...listOf(items)];
  const listener = currentActivity()?.writes;
  return {
    waitFor: listener?.before(write),
    returned() {
      calls.isEmptied = write === 'clear';
      calls.hasLastWriteFailed = false;
      if (write === 'clear') calls.entries = [];
      else if (write === 'pop') calls.entries = calls.entries?.slice(0, -1);
      else calls.entries = write === 'append' ? calls.entries?.concat(added) : undefined;
      listener?.after?.(added);
    },
    threw(error) {
      calls.failure ??= { error };
      calls.hasLastWriteFailed = true;
      calls.entries = undefined;
    },
  };
}

/** What a failed write has left. Where the host's calls do not show it, this is the one read of ours. */
export async function readStore({ session, entries }: SessionCalls, runContext: unknown): Promise<Entries | undefined> {
  const args = 'acceptsRunContext' in session && runContext ? [undefined, runContext] : [];
  try {
    return entries ?? (await Reflect.apply(session.getItems, session, args));
  } catch {
    return undefined;
  }
}

/** After a failed write. It is known even behind a filter, and of a store that can no longer be read. */
export function learnIfLost(compaction: Compaction, calls: SessionCalls, stored?: Entries, left?: Entries): void {
  compaction.learn({ historyLost: Boolean(stored?.length) && (left ? left.length === 0 : calls.isEmptied === true) });
}
