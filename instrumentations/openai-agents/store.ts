// Follows the reads and writes that the host makes on a session, so that we need none of our own.

import type { Session } from '@openai/agents';
import { type AdapterKit, type CallObserver, fieldsOf, listOf } from '../../src/observer/index.js';
import { type Activity, currentActivity } from './activity.js';
import { identify } from './conversation.js';
import { watchMethod } from './host.js';
import { beforeInlineWrite, confirmInline } from './inline.js';
import { type Entries, isCompactionItem } from './read.js';

type Plan = (session: Session, args: unknown[]) => CallObserver | undefined;

/** The entries after a write, given those before; `undefined` for unknown. */
type Change = (entries: Entries | undefined) => Entries | undefined;

const CLEAR: Change = () => [];

export function watchStore(store: object, { patcher }: AdapterKit, run?: Activity): void {
  const plans: Record<string, Plan> = {
    getItems: (session, [limit]) => (limit === undefined ? observeRead(session) : undefined),
    getItemsWithCompactionOwnership: observeOwnedRead,
    addItems: (session, [items]) =>
      'addItemsWithCompactionOwnership' in session ? undefined : observeAppend(session, items),
    addItemsWithCompactionOwnership: (session, [items]) => observeAppend(session, items),
    popItem: (session) => observeWrite(session, true, (entries) => entries?.slice(0, -1)),
    clearSession: (session) => observeRewrite(session, observeWrite(session, true, CLEAR)),
    applyHistoryMutations: (session) => observeWrite(session, true, () => undefined),
    applyHistoryTransaction: (session, [args]) =>
      observeWrite(session, false, () => undefined, Object.values(fieldsOf(fieldsOf(args).transaction)).flat()),
    replaceHistoryWithCompaction: (session, [items]) =>
      observeRewrite(
        session,
        observeWrite(session, false, () => undefined, listOf(items)),
      ),
  };
  for (const [method, plan] of Object.entries(plans))
    watchMethod<Session>(patcher, run, store, method, (session, args) => {
      const observer = plan(session, args);
      // The runner awaits each write. An app's own `runCompaction` may count on a plain function being done at once.
      const mayWait = !currentActivity()?.compacting || isAsync(Reflect.get(session, method));
      return observer?.waitFor && !mayWait ? { ...observer, waitFor: undefined } : observer;
    });
}

/** Our wrapper inherits the tag. */
const isAsync = (method: object): boolean => Reflect.get(method, Symbol.toStringTag) === 'AsyncFunction';

/** The two ways in which the runner begins to store an inline compaction. */
function observeRewrite(session: Session, write: CallObserver | undefined): CallObserver | undefined {
  const activity = currentActivity();
  const isInline = activity?.unstored && activity.session === session && !activity.failure;
  return isInline ? { ...write, waitFor: beforeInlineWrite(activity) } : write;
}

/** How the runner reads a compaction session. */
function observeOwnedRead(session: Session): CallObserver {
  const activity = currentActivity();
  return {
    returned(result) {
      if (activity?.session === session) activity.mirror.ownedRead = [...listOf(fieldsOf(result).items)];
      noteUse(session);
    },
  };
}

function noteUse(session: Session): void {
  if (currentActivity()?.session === session) void identify(session);
}

function observeRead(session: Session): CallObserver | undefined {
  const activity = currentActivity();
  if (!activity?.session) return undefined;
  const { mirror } = activity;
  if (session !== activity.session) {
    const behind = mirror.isReading ? mirror.behind : undefined;
    return {
      returned(entries) {
        behind?.set(session, listOf(entries).length);
        if (session === mirror.store && Array.isArray(entries)) mirror.entries = [...entries];
      },
    };
  }

  const behind = new Map<Session, number>();
  Object.assign(mirror, { behind, isReading: true });
  return {
    returned(entries) {
      mirror.isReading = false;
      if (!Array.isArray(entries)) return;
      // A session that hands on all that it read is only a wrapper of the innermost store, which answers first.
      const [innermost = session] = behind.keys();
      mirror.store = [...behind.values()].every((length) => length === entries.length) ? innermost : session;
      mirror.entries = [...entries];
      noteUse(session);
    },
    threw() {
      mirror.isReading = false;
    },
  };
}

function observeWrite(
  session: Session,
  destructive: boolean,
  change: Change,
  added: Entries = [],
): CallObserver | undefined {
  const activity = currentActivity();
  if (!activity) return undefined;
  const { mirror, unstored } = activity;
  const { entries } = mirror;
  const isOwn = session === activity.session;
  const isMirrored = session === (mirror.store ?? activity.session);
  const isBehind = destructive && mirror.behind?.has(session);
  const isHistory = isOwn || isMirrored || isBehind || session === activity.compacting?.store;
  const waitFor = isMirrored || isBehind ? activity.compacting?.beforeWrite?.(destructive) : undefined;
  if (isOwn && unstored && !activity.failure) unstored.stored ??= entries;
  return {
    waitFor,
    returned() {
      noteUse(session);
      if (isHistory) mirror.isEmptied = change === CLEAR;
      if (isMirrored) Object.assign(mirror, { entries: change(mirror.entries), failedWrite: undefined });
      // Unless it passed the write on to the mirrored store, the history has changed in a way that we cannot follow.
      else if (isBehind && mirror.entries === entries) mirror.entries = undefined;
      if (isOwn && unstored && !activity.failure && added.some(isCompactionItem)) {
        confirmInline(activity, true);
        activity.unstored = activity.archived = undefined;
      }
    },
    threw(error) {
      if (isOwn) activity.failure ??= { error };
      if (isMirrored || isBehind) Object.assign(mirror, { entries: undefined, failedWrite: { error } });
    },
  };
}

function observeAppend(session: Session, items: unknown): CallObserver | undefined {
  const added = [...listOf(items)];
  return observeWrite(session, false, (entries) => entries && [...entries, ...added], added);
}
